import json
import os
import signal
import threading

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

import netsim
from netsim.cli import main
from netsim.language.spec.loader import load_spec
from netsim.sweeps.grid import read_axes
from tests.sweeps.helper import DECAY, FOREVER, decayed, is_gone, python, wait_for, workers_of


@pytest.fixture
def spec(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (path := tmp_path / "decay.yaml").write_text(json.dumps(DECAY))
    return path


def test_a_grid_gives_a_table_and_a_plot_and_survives_divergence(spec, capsys):
    grid = ["--grid", "tau=10ms, 5ms,1us", "--grid", "start=1:2:2"]
    command = ["sweep", str(spec), *grid, "--seeds", "2", "--workers", "2", "--out", "out"]
    assert main(command) == 0
    assert "8 finished, 4 diverged" in capsys.readouterr().out

    table = xr.load_dataset("out/table.nc")
    assert table["go.x"].dims == ("tau", "start", "seed")
    assert table["tau"].attrs["units"] == "second"
    np.testing.assert_allclose(table["go.x"][:2, :, 1], decayed([0.01, 0.005], [1, 2]))
    assert table["go.x"][2].isnull().all() and "'a.x' blew up" in str(table["message"][2].values)
    alone = netsim.run(DECAY, seed=1)["go"].measures["luck"]
    np.testing.assert_array_equal(table["go.luck"].sel(seed=1)[0, 0], alone)

    rows = pd.read_csv("out/table.csv")
    assert list(rows) == [
        *("tau (second)", "start", "seed", "go.x", "go.luck[neuron=0]", "go.luck[neuron=1]"),
        *("status", "message"),
    ]
    np.testing.assert_allclose(rows["go.x"], table["go.x"].values.ravel())
    assert (spec.parent / "out/plot.png").read_bytes().startswith(b"\x89PNG")

    stamps = {path: path.stat().st_mtime_ns for path in spec.parent.glob("out/points/*")}
    assert main(command) == 0
    assert len(stamps) == 12 and all(it.stat().st_mtime_ns == stamps[it] for it in stamps)
    assert main([*command, "--set", "duration=5ms"]) == 2
    assert "the spec has changed" in capsys.readouterr().err


def test_a_script_without_a_main_guard_sweeps_choices_copies_and_data_in_memory(tmp_path):
    spec = {
        "choices": {"sign": ["+", "-"]},
        "parameters": {"depth": 1, "last": "depth + 1"},
        "data": {"d": {"values": {"u": [[0]]}}},
        "groups": {
            "g$k": {"each": {"k": [1, "last"]}, "size": "$k", "equations": "u : 1\ny = $sign u : 1"}
        },
        "protocol": {
            "go": {"data": "d", "present": {"g$last.u": "u"}, "record": {"final": "g$last.y"}}
        },
    }
    spec["protocol"]["go"]["measures"] = {"total": "sum(g$last.y)", "all": "g$last.y"}
    (script := tmp_path / "script.py").write_text(
        "import netsim, numpy\nprint('started')\n"
        f"netsim.sweep({spec}, dict(sign=['+', '-'], depth=range(1, 3)), workers=1, keep=True,"
        "data=dict(d=dict(u=numpy.array([[7.0]]))), out='out', engine='brian2')"
    )
    (work := tmp_path / "work").mkdir()
    (work / "queue.py").write_text("raise SystemExit('the working directory was imported')")
    output, errors = python(script, cwd=work).communicate()
    assert output == "started\n", errors
    rows = pd.read_csv(work / "out/table.csv")
    assert rows["go.total"].tolist() == [14, 21, -14, -21]
    assert rows["sign"].tolist() == ["'+", "'+", "'-", "'-"]
    assert rows["go.all[trial=0, neuron=2]"].isna().tolist() == [True, False, True, False]
    with netsim.open_result(work / "out" / rows["run"][3]) as result:
        assert result["go"].final["g3.y"].values.tolist() == [[-7, -7, -7]]


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_sweep_leaves_no_worker_and_keeps_its_points(spec, ending):
    grid = ["--grid", f"duration=20ms,10ms,{FOREVER}", "--workers", "1", "--out", "out"]
    with python("-m", "netsim", "sweep", spec, *grid) as process:
        try:
            wait_for(lambda: len(list(spec.parent.glob("out/points/[!.]*.json"))) == 2)
            [worker] = workers_of(process.pid)
        finally:
            process.send_signal(ending)
        errors = process.communicate(timeout=120)[1]
    wait_for(lambda: is_gone(worker))
    if ending == signal.SIGINT:
        assert process.returncode == 130 and "--out out" in errors
        return
    intact, damaged = sorted(spec.parent.glob("out/points/*.json"))
    stamp = intact.stat().st_mtime_ns
    damaged.write_text(damaged.read_text().replace('"data": 0.', '"data": 9.'))
    found = netsim.sweep(spec, {"duration": "20ms,10ms,5ms"}, workers=1, out="out")
    np.testing.assert_allclose(found.to_dataframe()["go.x"], 0.9 ** np.array([20, 10, 5]))
    assert intact.stat().st_mtime_ns == stamp


def test_a_point_that_kills_its_worker_costs_only_itself(spec):
    def kill_two():
        for _ in range(2):
            [worker] = wait_for(lambda: workers_of(os.getpid()))
            worker.kill()
            wait_for(lambda: is_gone(worker))  # noqa: B023

    (killer := threading.Thread(target=kill_two, daemon=True)).start()
    grid = {"duration": [FOREVER, "0.5 ms", "20 ms"]}
    measures = {"twice": "2 * mean(a.x)"}
    found = netsim.sweep(netsim.load(spec), grid, workers=1, measures=measures, out="out")
    killer.join()
    rows = found.to_dataframe()
    assert rows["status"].tolist() == ["crashed", "refused", "finished"]
    assert "signal 9" in rows["message"][0] and "whole number of steps" in rows["message"][1]
    assert rows["go.twice"][2] == pytest.approx(2 * decayed(0.01))
    assert len(list(spec.parent.glob("out/points/*"))) == 1  # The others are tried again.
    assert not workers_of(os.getpid())


def test_a_folder_whose_data_has_changed_is_refused(tmp_path):
    from netsim.sweeps.folder import SweepFolder
    from netsim.sweeps.plan import make_plan

    def open_with(text):
        (tmp_path / "d.csv").write_text(text)
        spec = DECAY | {"data": {"d": {"file": str(tmp_path / "d.csv")}}}
        SweepFolder(tmp_path / "out", make_plan(spec, {}, 1, {}, {}, {}), "compiled")

    open_with("a,b\n1,2\n3,4\n")
    open_with("a;b\n1;2\n3;4\n")
    with pytest.raises(netsim.SpecError, match="the data has changed"):
        open_with("a,b\n1,2\n3,5\n")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--grid tua=1ms", "Did you mean 'tau'"),
        ("--grid tau=1,2", "unit second"),
        ("--grid tau=1ms,1ms", "listed twice"),
        ("--grid tau=1ms --grid tau=2ms", "given twice"),
        ("--grid tau=1ms --set tau=2ms", "also in --set"),
        ("--grid start=0:1:3:log", "no range"),
        ("--grid start=0:1", "FIRST:LAST:COUNT"),
        ("--grid start=0:1:99999 --seeds 9", "at most 100,000"),
        ("--seeds 99999999999999", "at most 100,000"),
        ("--grid seed=1,2", "--seeds"),
        ("--grid method=euler,best", "does not fit"),
        ("--measure stop.x=1", "no stage 'stop'"),
        ("--measure y=a.y", "a.y"),
        ("--workers 0", "1 to 256"),
        ("--engine fast", "no engine"),
        ("--out .", "not a sweep's folder"),
    ],
)
def test_faults_are_told_before_anything_runs(spec, capsys, options, words):
    assert main(["sweep", str(spec), *options.split()]) == 2
    assert words in capsys.readouterr().err
    assert not list(spec.parent.glob("runs/*"))


def test_a_loaded_network_cannot_change_its_copies():
    groups = {"g$k": {"each": {"k": [1, "start"]}, "size": 1}, **DECAY["groups"]}
    with pytest.raises(netsim.SpecError, match="'start' shapes the spec"):
        netsim.sweep(netsim.load(DECAY | {"groups": groups}), {"start": [1, 2]})


@given(st.text("0123456789.:,;e- msVlog[]*/", max_size=12))
def test_any_text_is_values_or_a_clear_refusal(text):
    try:
        [axis] = read_axes({"start": text}, load_spec(DECAY, {}))
    except netsim.SpecError:
        return
    assert len(set(axis.values)) == len(axis.values) > 0 and not np.isnan(axis.values).any()


def test_ranges_and_arrays():
    grid = {"tau": "1ms:100ms:3:log", "start": np.arange(2), "dt": "0:1 ms:3"}
    found = [axis.values for axis in read_axes(grid, load_spec(DECAY, {}))]
    assert found == [(0.001, 0.01, 0.1), (0, 1), (0, 0.0005, 0.001)]
