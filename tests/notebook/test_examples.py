"""Every example runs, and prints what its text says that it will."""

import re
import runpy

import nbformat
import pytest

from tests.notebook.helper import EXAMPLES, outputs_of, streamed

NOTEBOOKS, SCRIPTS = sorted(EXAMPLES.glob("*.ipynb")), sorted(EXAMPLES.glob("*.py"))
# A last cell, for the claims that a notebook leaves to the eye.
CLAIMS = {
    "1": "assert abs(w @ np.linalg.eigh(np.cov(points.T))[1][:, -1]) > 0.99 * np.linalg.norm(w)",
    "2": "m = narrow['test'].measures; assert 0.3 < m['error'] < 1.1 * m['best_error']",
    "3": "assert scores[2] - scores[1] > 3 * abs(scores[5] - scores[2])",
    "4": "share = lambda it: it['train'].measures['gabor_share']\n"
    "assert share(result) > 0.5 > 2 * max(share(dense), share(scrambled))",
    "5": "count = lambda it: hierarchy[it].measures['endstopped']\n"
    "assert count('with_feedback') > 2 * count('without_feedback')",
    "6": "ends = [it['test'].measures['accuracy'][-1] for it in results.values()]\n"
    "assert min(ends) > max(ends) - 0.05 > 0.85",
}
PRINTED = {
    "closed_loop": r"20 s: (49|50|51) Hz",
    "own_data": r"diagonal\? \[ True False\]",
    "save_and_restyle": r"See restyled.pdf",
    "sweep": r"alpha 4.0: squared length 0.25, theory 0.25",
}


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda it: it.stem)
def test_notebook(path, tmp_path):
    notebook = nbformat.read(path, 4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    notebook.cells.append(nbformat.v4.new_code_cell(CLAIMS[path.name[0]]))
    outputs = outputs_of(notebook, tmp_path)
    assert any("image/png" in it.get("data", {}) for it in outputs)
    assert not re.search("Warning|Traceback", streamed(outputs, "stderr"))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("path", SCRIPTS, ids=lambda it: it.stem)
def test_script(path, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(path))
    assert re.search(PRINTED[path.stem], capsys.readouterr().out)


def test_the_index_lists_them_all():
    linked = re.findall(r"\]\(([^/)]+)\)", (EXAMPLES / "README.md").read_text(encoding="utf-8"))
    assert sorted(linked) == sorted(it.name for it in NOTEBOOKS + SCRIPTS)
