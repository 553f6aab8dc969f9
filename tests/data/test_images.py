import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy.ndimage import gaussian_filter

from netsim.data import filters
from netsim.data.readers import pictures
from netsim.errors import SpecError
from tests.data.helper import everything, opened

GREY = np.random.default_rng(0).integers(0, 256, (24, 36), np.uint8)


def whole(path, **options):
    dataset = opened({"images": str(path), **options})
    return everything(dataset, "pixels").reshape(-1, *dataset.fields["pixels"].shape)


@pytest.mark.parametrize("name", ["a.png", "a.PNG", "a.tif", "a.TIFF", "a.pgm"])
@pytest.mark.parametrize("bits", [8, 16])
def test_formats_and_depths_give_the_same_levels(tmp_path, name, bits):
    Image.fromarray(GREY if bits == 8 else GREY.astype(np.uint16) * 257).save(tmp_path / name)
    assert_allclose(whole(tmp_path)[0], GREY / 255, atol=1e-6)


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "LA", "P", "CMYK"])
def test_colour_modes_give_the_same_grey(tmp_path, mode):
    Image.fromarray(GREY).convert(mode).save(tmp_path / "a.tif")
    assert_allclose(whole(tmp_path)[0], GREY / 255, atol=1e-6)


def test_what_lies_under_transparency_is_not_seen(tmp_path):
    Image.fromarray(np.dstack([GREY] * 3 + [0 * GREY])).save(tmp_path / "a.png")
    assert_array_equal(whole(tmp_path), 1)


def test_channels(tmp_path):
    colour = np.dstack([GREY, GREY // 2, GREY // 3])
    Image.fromarray(colour).save(tmp_path / "a.png")
    assert_allclose(whole(tmp_path, channel="blue")[0], colour[..., 2] / 255, atol=1e-6)
    assert_allclose(whole(tmp_path, channel="rgb")[0], colour / 255, atol=1e-6)
    assert_allclose(whole(tmp_path)[0], colour @ [0.299, 0.587, 0.114] / 255, atol=0.003)


def test_a_phone_photo_is_turned_upright_and_reduced(tmp_path):
    stored = np.zeros((1500, 2000), np.uint8)
    stored[:, :1000] = 255
    exif = Image.Exif()
    exif[0x0112] = 6  # The stored left edge is the top.
    Image.fromarray(stored).convert("RGB").save(tmp_path / "IMG_1.JPG", exif=exif)
    (picture,) = whole(tmp_path)
    assert picture.shape == (640, 480)
    assert_allclose([picture[:310].mean(), picture[330:].mean()], [1, 0], atol=0.01)


def test_unusable_files_are_skipped_and_counted(tmp_path):
    Image.fromarray(GREY).save(tmp_path / "good.png")
    Image.fromarray(GREY[:9]).save(tmp_path / "small.png")
    Image.fromarray(0 * GREY + 7).save(tmp_path / "flat.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "good.png").read_bytes()[:200])
    for name in ("notes.txt", "film.mov", "list.csv", "._good.png"):
        (tmp_path / name).write_text("x")
    dataset = opened({"images": str(tmp_path), "patch": 8, "whiten": True})
    for words in ("3 other file", "1 unreadable", "smaller than 16x16", "flat", "from 1 picture"):
        assert words in " ".join(dataset.notes)
    assert np.isfinite(everything(dataset, "pixels", count=50)).all()


def test_refusals(tmp_path):
    with pytest.raises(SpecError, match="no files to read"):
        whole(tmp_path)
    with pytest.raises(SpecError, match="no file or folder"):
        whole(tmp_path / "nowhere")
    (tmp_path / "huge.pgm").write_bytes(b"P5 60000 60000 255 ")
    with pytest.raises(SpecError, match="pixels"):
        whole(tmp_path)
    Image.fromarray(GREY).save(tmp_path / "a.png")
    Image.fromarray(GREY.T).save(tmp_path / "b.png")
    with pytest.raises(SpecError, match="smaller than 48x48"):
        whole(tmp_path, patch=40)


def test_whole_pictures_get_one_size(tmp_path):
    for name, picture in (("a", GREY.T), ("b", GREY), ("c", GREY)):
        Image.fromarray(picture).save(tmp_path / f"{name}.png")
    assert whole(tmp_path).shape == (3, 24, 36)
    assert_allclose(whole(tmp_path)[1], GREY / 255, atol=1e-6)
    assert whole(tmp_path, size=[5, 6]).shape == (3, 5, 6)


def test_a_large_folder_is_sampled(tmp_path, monkeypatch):
    monkeypatch.setattr(pictures, "PATCH_SOURCE_VALUES", 3 * GREY.size)
    for k in range(10):
        Image.fromarray(GREY).save(tmp_path / f"{k}.png")
    dataset = opened({"images": str(tmp_path), "patch": 4})
    assert dataset.nbytes == 3 * GREY.size * 4
    assert "Used 3 of the 10" in dataset.notes[0]


def test_subfolders_give_parts_and_classes(tmp_path):
    for level, folder in enumerate(["test/s10", "train/s10", "train/s2"]):
        (tmp_path / folder).mkdir(parents=True)
        Image.fromarray(0 * GREY + level).save(tmp_path / folder / "a.png")
    dataset = opened({"images": str(tmp_path)})
    assert dataset.parts == {"": 3, "train": 2, "test": 1}
    assert dataset.fields["label"].labels == ("s2", "s10")
    assert everything(dataset, "label", "train").ravel().tolist() == [1, 0]
    assert_allclose(everything(dataset, "pixels", "train")[:, 0] * 255, [1, 2], rtol=1e-6)


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.integers(1, 6), st.integers(1, 6), st.sampled_from(["grey", "rgb"]))
def test_patches_are_windows_from_every_place_inside_the_border(rows, cols, channel):
    numbered = np.arange(2 * 15 * 17.0).reshape(2, 15, 17)
    dataset = opened({"patch": [rows, cols], "channel": channel}, numbered)
    patches = everything(dataset, "pixels", count=3000).reshape(3000, rows, cols, -1)
    window = np.arange(rows)[:, None, None] * 17 + np.arange(cols)[:, None]
    assert (patches == patches[:, :1, :1, :1] + window).all()
    assert set(patches[:, 0, 0, 0]) == set(numbered[:, 4 : 12 - rows, 4 : 14 - cols].flat)


def test_held_out_patches_come_from_held_out_pictures():
    stack = np.arange(5)[:, None, None] + GREY / 256
    dataset = opened({"patch": 4, "split": {"test": 2}}, stack)
    assert dataset.parts == {"": None, "train": None, "test": None}
    train, test = (
        set(everything(dataset, "pixels", part, count=200).astype(int).flat)
        for part in ("train", "test")
    )
    assert (len(train), len(test), len(train | test)) == (3, 2, 5)


def test_whitening_is_the_published_filter_on_the_mirrored_picture():
    mirrored = np.pad(GREY.astype(float), ((0, 24), (0, 36)), "symmetric")
    f = np.hypot(np.fft.fftfreq(48)[:, None], np.fft.fftfreq(72))
    expected = np.fft.ifft2(np.fft.fft2(mirrored) * f * np.exp(-((f / 0.4) ** 4))).real[:24, :36]
    expected *= np.sqrt(0.1 / expected.var())
    # Brightness and contrast do not matter.
    result = everything(opened({"whiten": True}, np.array([GREY, GREY / 50 + 3])), "pixels")
    assert_allclose(result, [expected.ravel()] * 2, atol=1e-5)


def test_centre_surround_matches_scipy():
    picture = GREY / 255
    expected = gaussian_filter(picture, 1.3, truncate=8) - gaussian_filter(picture, 2.6, truncate=8)
    assert_allclose(filters.centre_surround(picture, 1.3, 2.6), expected, atol=1e-4)
    as_field = opened({"fields": {"inputs": {"surround": [1.3, 2.6]}}}, picture[None])
    assert_allclose(everything(as_field, "inputs")[0], expected.ravel(), atol=1e-4)


def test_controls():
    scrambled = everything(opened({"control": "scrambled"}, GREY[None]), "pixels").reshape(24, 36)
    assert_allclose(abs(np.fft.fft2(scrambled)), abs(np.fft.fft2(GREY)), atol=0.01)
    assert abs(np.corrcoef(scrambled.ravel(), GREY.ravel())[0, 1]) < 0.15
    dataset = opened({"bundled": "photos", "patch": 2, "control": "noise", "variance": 2})
    assert_allclose(np.cov(everything(dataset, "pixels", count=20000).T), 2 * np.eye(4), atol=0.1)


def test_bundled_photos():
    spec = {"bundled": "photos", "patch": "side", "whiten": True}
    dataset = opened(spec, side=16)
    assert dataset.fields["pixels"].shape == (16, 16)
    assert everything(dataset, "pixels", count=5000).var() == pytest.approx(0.1, rel=0.1)
    each = opened(spec | {"fields": {"pixels": {"standardise": "sample"}}}, side=16)
    patches = everything(each, "pixels", count=100)
    assert_allclose([patches.mean(axis=1) + 1, patches.std(axis=1)], 1)
