import gzip
import struct
import tomllib
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy.io import savemat, wavfile

from netsim.data import open_dataset, resolved_spec
from netsim.data.readers import bundled
from netsim.errors import Place, SpecError
from netsim.language.spec.base import Places
from netsim.language.spec.data import DataSpec
from tests.data.helper import everything, opened

PIXELS = np.random.default_rng(1).integers(0, 256, (12, 5, 5), np.uint8)
PIXELS[:, 0, :2] = 0, 255
LABELS = np.repeat([3, 5, 7], 4).astype(np.uint8)
CLASSIFIER = {
    "bundled": "digits",
    "fields": {"pixels": {"range": [0, 1]}, "target": {"from": "label", "one_hot": True}},
    "split": {"test": 0.25},
}


def idx(values):
    return struct.pack(f">HBB{values.ndim}I", 0, 8, values.ndim, *values.shape) + values.tobytes()


def as_npz(folder):
    x, y = PIXELS, LABELS
    np.savez(folder / "d.npz", X_train=x[:9], y_train=y[:9], X_test=x[9:], y_test=y[9:])
    return folder / "d.npz"


def as_idx_folder(folder):
    for part, rows in (("train", slice(9)), ("t10k", slice(9, None))):
        (folder / f"{part}-images-idx3-ubyte.gz").write_bytes(gzip.compress(idx(PIXELS[rows])))
        (folder / f"{part}-labels.idx1-ubyte").write_bytes(idx(LABELS[rows]))
    return folder


def as_idx_file(folder):
    (folder / "train-labels-idx1-ubyte").write_bytes(idx(LABELS))
    (folder / "train-images-idx3-ubyte").write_bytes(idx(PIXELS))
    return folder / "train-images-idx3-ubyte"


def as_matlab(folder):
    savemat(folder / "d.mat", {"faces": np.moveaxis(PIXELS, 0, -1), "who": LABELS, "s": {"a": 1}})
    return folder / "d.mat"


def as_matlab_73(folder):
    with h5py.File(folder / "d.mat", "w", userblock_size=512) as file:
        file["faces"] = np.moveaxis(PIXELS, 0, -1).T
        file["who"] = LABELS[None]
        for name in file:
            file[name].attrs["MATLAB_class"] = np.bytes_("uint8")
        file.create_group("s").attrs["MATLAB_class"] = np.bytes_("struct")
    with (folder / "d.mat").open("r+b") as stream:
        stream.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    return folder / "d.mat"


def as_pictures(folder):
    for k, (picture, label) in enumerate(zip(PIXELS, LABELS, strict=True)):
        (folder / str(label)).mkdir(exist_ok=True)
        Image.fromarray(picture).save(folder / str(label) / f"{k:02}.png")
    return folder


def as_frame(folder):
    return pd.DataFrame(PIXELS.reshape(12, -1)).add_prefix("p").assign(digit=LABELS)


def as_table(folder):
    as_frame(folder).to_csv(folder / "d.csv")
    return str(folder / "d.csv")


def as_mapping(folder):
    return {"x": PIXELS, "y": LABELS[:, None] == [3, 5, 7]}


@pytest.mark.parametrize(
    "save",
    [
        *(as_npz, as_idx_folder, as_idx_file, as_matlab, as_matlab_73),
        *(as_pictures, as_frame, as_table, as_mapping),
    ],
)
def test_one_classifier_runs_on_every_layout(tmp_path, save):
    dataset = opened(CLASSIFIER, save(tmp_path))
    assert dataset.parts == {"": 12, "train": 9, "test": 3}
    assert_allclose(everything(dataset, "pixels"), PIXELS.reshape(12, -1) / 255, atol=1e-6)
    assert_array_equal(everything(dataset, "target"), LABELS[:, None] == [3, 5, 7])
    assert_array_equal(everything(dataset, "target_index").ravel(), np.repeat([0, 1, 2], 4))


@pytest.mark.parametrize("name", ["digits", "iris", "wine"])
def test_bundled_sets_match_scikit_learn(name):
    from sklearn import datasets

    inputs, label = getattr(datasets, f"load_{name}")(return_X_y=True)
    dataset = opened({"bundled": name})
    assert_array_equal(everything(dataset, "inputs"), inputs)
    assert_array_equal(everything(dataset, "label").ravel(), label)


def test_bundled_faces():
    dataset = opened({"bundled": "faces"})
    assert dataset.fields["pixels"].shape == (25, 25)
    assert everything(dataset, "label").ravel().tolist() == [1] * 100 + [0] * 100


def test_names_of_written_values_find_a_tables_columns(tmp_path):
    spec = {"values": {"u": [[0, 1]], "y": [1]}}
    (tmp_path / "t.csv").write_text("x,y,z,answer\n1,2,3,-1\n4,5,6,1\n")
    resolved = resolved_spec("d", DataSpec(**spec), Places(), tmp_path / "t.csv")
    stored = resolved.model_dump(by_alias=True, exclude_defaults=True)
    for dataset in (opened(spec, tmp_path / "t.csv"), opened(stored)):
        assert everything(dataset, "u").tolist() == [[1, 2, 3], [4, 5, 6]]
        assert everything(dataset, "y").tolist() == [[-1], [1]]


def test_generated_roads_can_be_replaced_by_colour_frames():
    spec = {
        "samples": 4,
        "generate": {"angle": "rand()", "pixels": {"shape": [5, 5], "formula": "col * angle"}},
        "label": "angle",
        "channel": "blue",
        "fields": {"twice": "2 * angle"},
    }
    frames = np.stack([0 * PIXELS, 0 * PIXELS, PIXELS], axis=-1)
    dataset = opened(spec, {"images": frames, "steering": LABELS})
    assert_array_equal(everything(dataset, "pixels"), PIXELS.reshape(12, -1))
    assert_array_equal(everything(dataset, "twice").ravel(), 2 * LABELS)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ({"x": PIXELS, "subject": LABELS, "shot": LABELS}, "any of 'subject', 'shot'"),
        ({"a": PIXELS, "b": PIXELS, "y": LABELS}, "any of 'a', 'b'"),
        ({"x": PIXELS, "y": LABELS[1:]}, r"shape \(11,\)"),
        ({"x": PIXELS, "y": np.arange(12) / 7}, "measurements"),
        (pd.DataFrame({"kind": ["a", "a"], "v": [1, 2], "year": [7, 8]}), "any of 'kind', 'year'"),
        (PIXELS, "needs labels"),
        (3, "not data"),
    ],
)
def test_an_unclear_override_is_refused(data, cause):
    with pytest.raises(SpecError, match=cause):
        opened(CLASSIFIER, data)


def test_paths_start_at_the_spec_and_do_not_enter_the_fingerprint(tmp_path):
    np.save(tmp_path / "a.npy", PIXELS)
    places = Places({("data",): Place(str(tmp_path / "spec.yaml"), 3)})
    spec = DataSpec(file="a.npy")
    assert Path(resolved_spec("d", spec, places).file) == tmp_path / "a.npy"
    first = open_dataset("d", spec, {}, places).fingerprint()
    assert opened({"file": str(tmp_path / "a.npy")}).fingerprint() == first
    np.save(tmp_path / "a.npy", PIXELS[::-1])
    assert open_dataset("d", spec, {}, places).fingerprint() != first
    with pytest.raises(SpecError, match=r"spec.yaml:3: data.d.file: .*Did you mean 'a.npy'"):
        open_dataset("d", DataSpec(file="aa.npy"), {}, places)


def test_sounds_lie_side_by_side(tmp_path):
    def tone(rate, seconds):
        return 0.5 * np.sin(2 * np.pi * 50 * np.arange(rate * seconds) / rate)

    stereo = np.column_stack([tone(8000, 1), -tone(8000, 1)])
    wavfile.write(tmp_path / "a.wav", 8000, (stereo * 2**15).astype(np.int16))
    wavfile.write(tmp_path / "b.WAV", 16000, tone(16000, 2).astype(np.float32))
    wavfile.write(tmp_path / "c.wav", 8000, np.round(tone(8000, 1) * 128 + 128).astype(np.uint8))
    dataset = opened({}, tmp_path)
    assert dataset.fields["sound"].rate == 8000
    assert dataset.fields["sound"].columns == ("a 1", "a 2", "b", "c")
    assert_allclose(everything(dataset, "sound"), stereo[:, [0, 1, 0, 0]], atol=0.005)


@pytest.mark.parametrize("suffix", [".npy", ".npz", ".mat", ".wav", ".xlsx", "-idx3-ubyte"])
def test_a_damaged_file_gets_a_message_wherever_it_is_cut(tmp_path, suffix):
    path = tmp_path / f"d{suffix}"
    {
        ".npy": lambda: np.save(path, PIXELS),
        ".npz": lambda: np.savez_compressed(path, x=PIXELS),
        ".mat": lambda: savemat(path, {"x": PIXELS}, do_compression=True),
        ".wav": lambda: wavfile.write(path, 8000, PIXELS.ravel()),
        ".xlsx": lambda: as_frame(tmp_path).to_excel(path),
        "-idx3-ubyte": lambda: path.write_bytes(idx(PIXELS)),
    }[suffix]()
    content = path.read_bytes()
    for length in range(0, len(content) - 8, len(content) // 6):
        path.write_bytes(content[:length])
        with pytest.raises(SpecError):
            opened({}, path)


def test_a_matlab_file_with_a_wrong_type_code_does_not_crash(tmp_path):
    savemat(tmp_path / "d.mat", {"x": PIXELS[0]})
    content = bytearray((tmp_path / "d.mat").read_bytes())
    content[content.index(PIXELS[0].tobytes("F")) - 7] = 200
    (tmp_path / "d.mat").write_bytes(content)
    with pytest.raises(SpecError, match="damaged"):
        opened({}, tmp_path / "d.mat")


def test_pickles_and_huge_headers_are_refused(tmp_path):
    np.savez(tmp_path / "p.npz", x=np.array([{}], object))
    with pytest.raises(SpecError, match="could run code"):
        opened({}, tmp_path / "p.npz")
    (tmp_path / "h-idx3-ubyte").write_bytes(struct.pack(">HBB3I", 0, 8, 3, *[10**6] * 3))
    with (tmp_path / "h.npy").open("wb") as stream:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
        np.lib.format.write_array_header_1_0(stream, header)
    for name in ("h-idx3-ubyte", "h.npy"):
        with pytest.raises(SpecError, match="limit is 4 GiB"):
            opened({}, tmp_path / name)


def test_only_labels_show_which_axis_of_a_matlab_matrix_holds_samples(tmp_path):
    path, matrix = tmp_path / "d.mat", np.random.default_rng(0).normal(size=(12, 5))
    savemat(path, {"X": matrix, "mu": matrix.mean(axis=0)})
    with pytest.raises(SpecError, match="sample_axis"):
        opened({}, path)
    assert_array_equal(everything(opened({"sample_axis": "first"}, path), "X"), matrix)
    assert_array_equal(everything(opened({"sample_axis": "last"}, path), "X"), matrix.T)
    for stored in (matrix, matrix.T):
        savemat(path, {"X": stored, "mu": matrix.mean(axis=0), "who": LABELS})
        assert_array_equal(everything(opened({}, path), "X"), matrix)


def test_the_packages_that_hold_bundled_data_are_bounded(monkeypatch):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    assert set(bundled._RELEASES.values()) <= set(project["dependencies"])
    monkeypatch.setattr(bundled, "_PHOTOS", ("moved.png",))
    with pytest.raises(SpecError, match=r"moved.png .* pip install 'scikit-image>="):
        opened({"bundled": "photos"})


@pytest.mark.parametrize(
    ("steps", "cause"),
    [({"frame_duration": "1 ms"}, "time axis"), ({"range_of": "sample"}, "needs")],
)
def test_a_step_that_cannot_act_on_a_column_is_refused(steps, cause):
    with pytest.raises(SpecError, match=cause):
        opened({"fields": {"u": steps}}, pd.DataFrame({"u": [1, 2, 3]}))


def test_generated_fields_can_be_listed_as_the_inputs():
    dataset = opened({"samples": 1, "generate": {"a": 1, "b": 2, "c": 3}, "inputs": ["b", "a"]})
    assert everything(dataset, "inputs").tolist() == [[2, 1]]


@pytest.mark.parametrize("stem", ["values", "valence", "testosterone", "interval", "strain"])
@pytest.mark.parametrize("spelling", ["{stem}_{part}", "{part}_{stem}"])
def test_a_name_that_begins_or_ends_like_a_part_is_still_split(stem, spelling):
    given = {"train": [1.0, 2.0, 3.0], "test": [4.0]}
    dataset = opened({}, {spelling.format(stem=stem, part=part): given[part] for part in given})
    assert {part: everything(dataset, stem, part).ravel().tolist() for part in given} == given


def test_no_array_beside_the_parts_is_lost_in_silence():
    parts = {"x_train": [1, 2], "x_test": [3]}
    assert "Left out 'values'" in opened({}, parts | {"values": [4, 5]}).notes[0]
    with pytest.raises(SpecError, match=r"'x_train' and 'train_x' .* the same array"):
        opened({}, parts | {"train_x": [4, 5]})


@pytest.mark.parametrize(
    ("names", "are_parts"),
    [(("train", "latest"), False), (("xtrain", "xtest"), True), (("a_train", "bTest"), True)],
)
def test_tables_are_parts_only_if_their_names_say_so(names, are_parts, tmp_path):
    for name in names:
        (tmp_path / f"{name}.csv").write_text("a,b\n1,2\n3,4\n")
    if are_parts:
        assert opened({"file": str(tmp_path)}).parts["test"] == 2
    else:
        with pytest.raises(SpecError, match="Name one"):
            opened({"file": str(tmp_path)})
