import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from imagecodecs import png_encode
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps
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


def test_frames_are_in_the_order_of_their_numbers(tmp_path):
    names = ["f.png", "f0.25.png", "f0.5.png", "f2.png", "f10.png", "f10_2.png", "f10_11.png"]
    for level, name in enumerate(names):
        Image.fromarray(0 * GREY + level).save(tmp_path / name)
    assert_allclose(255 * whole(tmp_path)[:, 0, 0], range(len(names)), atol=1e-4)


@pytest.mark.parametrize("dtype", ["u1", "u2", "u4", "i1", "i2", "i4", "f2", "f4", "f8"])
@pytest.mark.parametrize("photometric", ["minisblack", "miniswhite", "rgb"])
def test_tiffs_of_every_depth_with_several_pages(tmp_path, dtype, photometric):
    full_scale = 1 if dtype[0] == "f" else np.iinfo(dtype).max
    stored = (np.array([GREY, 255 - GREY]) / 255 * full_scale).astype(dtype)
    share = stored.astype(float) / full_scale
    right = 1 - share if photometric == "miniswhite" else share
    stored = np.stack([stored] * 3, axis=-1) if photometric == "rgb" else stored
    tifffile.imwrite(tmp_path / "a.tif", stored, photometric=photometric, compression="lzw")
    assert_allclose(whole(tmp_path), right, atol=1e-6)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("stored", [GREY, GREY / 255], ids=["bytes", "floats"])
def test_a_tiff_is_turned_upright(tmp_path, stored, orientation):
    tifffile.imwrite(tmp_path / "a.tif", stored, extratags=[(274, "H", 1, orientation, True)])
    image = Image.fromarray(GREY)
    image.getexif()[274] = orientation
    assert_allclose(255 * whole(tmp_path)[0], ImageOps.exif_transpose(image), atol=1e-3)


def test_deep_colour_keeps_its_depth(tmp_path):
    dim = np.dstack([GREY, GREY // 2, GREY // 3]).astype("u2")
    (tmp_path / "a.png").write_bytes(png_encode(dim))
    tifffile.imwrite(tmp_path / "b.tif", np.moveaxis(dim, 2, 0), photometric="rgb")
    tifffile.imwrite(tmp_path / "c.tif", np.dstack([dim, 0 * dim[..., 0]]), photometric="rgb")
    assert_allclose(65535 * whole(tmp_path, channel="rgb"), [dim, dim, 0 * dim + 65535], rtol=1e-6)


def test_a_thumbnail_is_not_a_page_and_a_cut_stack_is_refused(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as writer:
        writer.write(GREY)
        writer.write(GREY[::4, ::4], subfiletype=1)
        writer.write(GREY)
    assert whole(tmp_path).shape == (2, 24, 36)
    with tifffile.TiffFile(tmp_path / "a.tif") as tiff:
        last = tiff.pages[2].offset
    (tmp_path / "a.tif").write_bytes((tmp_path / "a.tif").read_bytes()[: last - 2])
    with pytest.raises(SpecError, match="of its pages"):
        whole(tmp_path)


@pytest.mark.parametrize("name", ["a.gif", "a.png"])
def test_an_animation_gives_every_frame(tmp_path, name):
    first, second = Image.fromarray(GREY), Image.fromarray(255 - GREY)
    first.save(tmp_path / name, save_all=True, append_images=[second])
    assert_allclose(255 * whole(tmp_path), [GREY, 255 - GREY], atol=1e-3)


def test_a_phones_heic_is_turned_upright(tmp_path):
    import pillow_heif

    stored = np.zeros((64, 96, 3), np.uint8)
    stored[:, :48] = 255
    exif = Image.Exif()
    exif[0x0112] = 6  # The stored left edge is the top.
    heif = pillow_heif.from_bytes("RGB", (96, 64), stored.tobytes())
    heif.save(tmp_path / "IMG_1.HEIC", exif=exif.tobytes())
    (picture,) = whole(tmp_path)
    assert picture.shape == (96, 64)
    assert_allclose([picture[:44].mean(), picture[52:].mean()], [1, 0], atol=0.02)


def test_a_damaged_whole_picture_is_dropped_only_on_request(tmp_path):
    Image.fromarray(GREY).save(tmp_path / "a.png")
    (tmp_path / "b.png").write_bytes(b"")
    with pytest.raises(SpecError, match=r"b.png cannot be read.*missing: drop"):
        whole(tmp_path)
    assert len(whole(tmp_path, missing="drop")) == 1


def test_max_side_alone_reduces_an_array_of_pictures():
    assert opened({"max_side": 18}, GREY[None]).fields["pixels"].shape == (12, 18)
