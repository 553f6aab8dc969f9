"""The second process draws the same files as the first would, and never outlives it."""

import contextlib
import subprocess
import sys

import psutil
import pytest

import netsim
from netsim.cli import main
from netsim.cli.painter import Painter
from netsim.figures import figure
from tests.results import example

FIGURES = {
    "lines": {"curve": "mean(out.v)", "x": "length", "stage": "bars", "log": "x"},
    "classes": {"bars": "mean_by(data.label, data.label, trial)"},
    "mixed": {"panels": [{"raster": "out"}, {"mosaic": "W.w"}, {"heatmap": "out.u"}]},
}
FAULTY = """
groups: {cell: {size: 2, equations: "v = i : 1"}}
protocol: {go: {measures: {total: sum(cell.v)}}}
figures: {flat: {curve: total}}
"""


def test_it_draws_the_same_bytes_and_notes(monkeypatch):
    figures, own_notes, notes = example.measured(figures=FIGURES).figure_data, [], []
    own = [figure.rendered(name, data, own_notes) for name, data in figures.items()]
    monkeypatch.setattr(figure, "rendered", None)
    with contextlib.closing(Painter()) as painter:
        painter.begin(figures)
        assert [painter.rendered(name, data, notes) for name, data in figures.items()] == own
    assert len(notes) == 1
    assert notes == own_notes


def test_figures_are_drawn_all_the_same_if_it_dies():
    figures = example.measured(figures=FIGURES).figure_data
    with contextlib.closing(Painter()) as painter:
        painter._process.kill()
        painter.begin(figures)
        assert painter.rendered("lines", figures["lines"], [])["png"].startswith(b"\x89PNG")


def test_it_ends_when_its_parent_is_killed():
    script = "from netsim.cli.painter import Painter; p = Painter(); print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as parent:
        parent.stdout.readline()
        (painter,) = psutil.Process(parent.pid).children()
        parent.kill()
    with contextlib.suppress(psutil.NoSuchProcess):
        for _ in range(600):
            if painter.status() == psutil.STATUS_ZOMBIE:
                return
            psutil.wait_procs([painter], timeout=0.1)
        pytest.fail("The painter is still there.")


def test_a_fault_in_a_figure_reaches_the_terminal_the_result_and_the_report(tmp_path):
    (tmp_path / "spec.yaml").write_text(FAULTY)
    command = [sys.executable, "-m", "netsim", "run", tmp_path / "spec.yaml", "--out"]
    done = subprocess.run([*command, tmp_path / "run"], capture_output=True, text=True, check=True)
    with netsim.open_result(tmp_path / "run") as result:
        (note,) = result.notes
    assert "cannot be drawn" in note
    assert done.stdout.index("go.total") < done.stdout.index(note)
    assert "cannot be drawn" in (tmp_path / "run" / "report.html").read_text("utf-8")


def test_apply_and_resume_print_their_measures_before_drawing(tmp_path, capsys, monkeypatch):
    def interrupt(*_):
        seen.append(capsys.readouterr().out)
        if len(seen) == 1:
            raise KeyboardInterrupt

    seen, trained = [], str(tmp_path / "trained")
    monkeypatch.setattr("netsim.api.illustrate", interrupt)
    (tmp_path / "spec.yaml").write_text(FAULTY)
    assert main(["run", str(tmp_path / "spec.yaml"), "--out", trained]) == 130
    assert main(["resume", trained]) == 0
    assert main(["apply", trained, "--stage", "go", "--out", str(tmp_path / "applied")]) == 0
    assert ["go.total" in printed for printed in seen] == [True] * 3
