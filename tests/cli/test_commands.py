"""The command line, as a user meets it."""

import io
import json
import subprocess
import sys

import numpy as np
import pytest
import xarray as xr
from PIL import Image

import netsim
from netsim.catalogue import shipped
from netsim.cli import main
from netsim.language.spec.document import read_file


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_new_then_check_then_run(tmp_path, capsys):
    assert main(["new", "mine"]) == 0
    assert main(["check", "mine.yaml", "--plan"]) == 0
    printed = capsys.readouterr().out
    assert all(words in printed for words in ("learned:  w", "reset:    v", "Memory:", "each step"))
    assert main(["run", "mine.yaml", "--seed", "3", "--set", "stretch=4"]) == 0
    [folder] = (tmp_path / "runs").iterdir()
    weights = netsim.open_result(folder).state["W.w"].values
    np.testing.assert_allclose(abs(weights), [[1, 0]], atol=0.1)
    with xr.open_datatree(folder / "results.nc") as tree:
        assert "train" in str(tree)
    assert (folder / "figures" / "weights.png").exists()
    # The resolved spec has the seed and the changed parameter in it.
    np.testing.assert_array_equal(netsim.run(folder / "spec.yaml").state["W.w"], weights)


def test_nothing_is_overwritten(tmp_path, capsys):
    (tmp_path / "mine.yaml").write_text("precious")
    assert main(["new", "mine", "--from", "oja"]) == 2
    assert main(["run", "oja", "--out", "."]) == 2
    assert [(it.name, it.read_text()) for it in tmp_path.iterdir()] == [("mine.yaml", "precious")]
    assert "Choose another" in capsys.readouterr().err


def test_the_main_job_on_a_folder_of_photographs(tmp_path, capsys):
    (photos := tmp_path / "holiday").mkdir()
    pixels = np.random.default_rng(0).integers(0, 255, (60, 80, 3), np.uint8)
    Image.fromarray(pixels).save(photos / "IMG_1.JPG")
    (photos / "notes.docx").write_text("not a picture")
    small = ["--set", "patches=300", "--set", "causes=9", "--set", "patch=8"]
    assert main(["run", "sparse_coding", "--data", "photos=holiday", "--out", "out", *small]) == 0
    assert "Skipped 1 other file" in "".join(capsys.readouterr())
    weights = netsim.open_result("out").state["G.w"]
    np.testing.assert_allclose(np.linalg.norm(weights, axis=0), np.ones(9), rtol=1e-5)
    assert {"basis.png", "learning.png"} <= {it.name for it in (tmp_path / "out/figures").iterdir()}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["run", "sparse_codng"], "Did you mean 'sparse_coding'"),
        (["run", "sparse_coding", "--set", "cuases=3"], "Did you mean 'causes'"),
        (["run", "sparse_coding", "--set", "tau=3"], "unit second"),
        (["run", "sparse_coding", "--data", "photo=x"], "Did you mean 'photos'"),
        (["run", "sparse_coding", "--data", "photos=nowhere"], "no file or folder"),
        (["run", "oja", "--engine", "brian"], "Did you mean 'brian2'"),
        (["run", "oja", "--seed", "-1"], "cannot be a seed"),
        (["check", "sparse_coding", "--set", "causes=1e9"], "memory"),
    ],
)
def test_faults_in_the_input_exit_with_2(arguments, words, tmp_path, capsys):
    assert main(arguments) == 2
    printed = capsys.readouterr()
    assert words in printed.err and printed.out == ""
    assert not list(tmp_path.glob("runs/*"))


def test_list_gives_every_title(capsys):
    assert main(["list"]) == 0
    listed = dict(line.split(maxsplit=1) for line in capsys.readouterr().out.splitlines())
    assert listed == {name: read_file(it).value["title"].value for name, it in shipped().items()}


def test_schema_is_json(capsys):
    assert main(["schema"]) == 0
    assert "groups" in json.loads(capsys.readouterr().out)["properties"]


def test_listing_imports_nothing_heavy():
    code = "import sys; from netsim.cli import main; main(['list']); print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).endswith("False\n")


def test_a_title_that_the_terminal_cannot_show(tmp_path, monkeypatch):
    (tmp_path / "a.yaml").write_text("extends: oja\ntitle: Zoë", encoding="utf-8")
    monkeypatch.setattr(sys, "stdout", terminal := io.TextIOWrapper(io.BytesIO(), "ascii"))
    assert main(["check", "a.yaml"]) == 0
    terminal.flush()
    assert terminal.buffer.getvalue().startswith(rb"Zo\xeb")
