"""Going on from a checkpoint at every point of a run, and refusing those that do not fit."""

import contextlib
import json
import shutil
import signal
import zipfile
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import netsim
from netsim.program.workspace import Capacity
from netsim.simulation import runner as runners
from netsim.simulation.pace import Pace
from tests.simulation.example import SETTLING, SPIKING, arrays, assert_same_bits, written

FIXTURE = Path(__file__).parent / "format_1"
QUIET = {"progress": False, "figures": False}


def interrupt_every(monkeypatch, chunks, only_in_trial=False):
    advance, done = runners.Runner.advance, []

    def interrupted(runner):
        advance(runner)
        if only_in_trial and not runner.position.is_in_trial:
            return
        done.append(runner.position.is_in_trial)
        if len(done) % chunks == 0:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(runners.Runner, "advance", interrupted)
    return done


def cut_trials(monkeypatch, steps):
    monkeypatch.setattr(runners, "choose_pace", lambda *_: Pace(Capacity(1, steps), False, 1.0))


def stopped(network, folder, chunks=3, **options):
    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        cut_trials(patch, 5)
        interrupt_every(patch, chunks)
        netsim.run(network, out=folder, **QUIET, **options)
    return folder


@pytest.mark.parametrize("batch", [1, 3])
@pytest.mark.parametrize("text", [SPIKING, SETTLING], ids=["spiking", "settling"])
def test_a_run_broken_off_again_and_again_gives_the_same_bits(
    tmp_path, monkeypatch, engine, text, batch
):
    network = netsim.load(written(tmp_path, text), {"batch": batch})
    cut_trials(monkeypatch, 5)
    unbroken = netsim.run(network, 3, engine, progress=False)
    # Brian2 takes long to build its objects, so it is stopped less often.
    chunks = 7 if engine == "compiled" else 19
    in_trial = interrupt_every(monkeypatch, chunks, only_in_trial=engine == "brian2")
    with pytest.raises(KeyboardInterrupt):
        netsim.run(network, 3, engine, out=tmp_path / "run", **QUIET)
    while not (tmp_path / "run/results.nc").exists():
        try:
            result = netsim.resume(tmp_path / "run", progress=False)
        except KeyboardInterrupt:
            continue
    assert any(in_trial[chunks - 1 :: chunks])
    assert_same_bits(result, unbroken)
    assert_same_bits(netsim.resume(tmp_path / "run"), unbroken)
    assert {it.name for it in (tmp_path / "run").iterdir()} == {"results.nc", "spec.yaml"}


def test_a_checkpoint_of_format_1_goes_on(tmp_path):
    folder = shutil.copytree(FIXTURE, tmp_path / "run")
    unbroken = arrays(netsim.run(folder / "spec.yaml", progress=False))
    resumed = arrays(netsim.resume(folder, progress=False))
    for name in (name for name in unbroken if not name.startswith("extras")):
        np.testing.assert_allclose(resumed[name], unbroken[name], atol=1e-9, err_msg=name)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    home = tmp_path_factory.mktemp("original")
    network = netsim.load(written(home, SETTLING))
    return stopped(network, home / "run", 9), netsim.run(network, progress=False)


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original[0], tmp_path / "run")


@settings(max_examples=15)
@given(st.floats(0, 1, exclude_max=True), st.booleans())
def test_damage_is_refused_by_name_or_does_no_harm(original, tmp_path_factory, where, cut):
    folder = shutil.copytree(original[0], tmp_path_factory.mktemp("damaged") / "run")
    content = bytearray((path := folder / "checkpoint/state.npz").read_bytes())
    content[int(where * len(content))] ^= 0x10
    path.write_bytes(content[: int(where * len(content))] if cut else content)
    try:
        result = netsim.resume(folder, progress=False)
    except netsim.SpecError as error:
        assert "state.npz: this checkpoint is damaged" in str(error)
        assert path.exists()
    else:
        np.testing.assert_allclose(result.state["W.w"], original[1].state["W.w"], rtol=1e-12)


@pytest.mark.parametrize("damage", [lambda it: it[:-8], lambda it: it[:-1] + b"\1", None])
def test_a_damaged_recording_is_refused(folder, damage):
    path = folder / "checkpoint/recording-1.bin"
    path.write_bytes(damage(path.read_bytes())) if damage else path.unlink()
    with pytest.raises(netsim.SpecError, match=r"'train/trace/output.r' is damaged"):
        netsim.resume(folder)


@pytest.mark.parametrize(
    "change, message",
    [
        (lambda it: it.update(format=2), "has format 2"),
        (lambda it: it["progress"].update(position=[0, 2, 99]), "place in the protocol"),
        (lambda it: it["progress"].update(position=[7, 1, 0]), "place in the protocol"),
        (lambda it: it["setup"].pop("seed"), "damaged"),
    ],
)
def test_a_manifest_that_does_not_fit_is_refused(folder, change, message):
    with zipfile.ZipFile(path := folder / "checkpoint/state.npz") as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    change(manifest := json.loads(members["manifest.json"]))
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (members | {"manifest.json": json.dumps(manifest)}).items():
            archive.writestr(name, content)
    with pytest.raises(netsim.SpecError, match=message):
        netsim.resume(folder)


def test_a_changed_spec_is_refused(folder):
    spec = folder / "spec.yaml"
    spec.write_text(spec.read_text().replace("0.05", "0.06"))
    with pytest.raises(netsim.SpecError, match=r"spec\.yaml: this has changed"):
        netsim.resume(folder)


def test_changed_data_is_refused_and_moved_data_is_found(tmp_path):
    values = np.arange(10.0).reshape(5, 2) ** 2
    np.savez(path := tmp_path / "points.npz", x=values)
    network = netsim.load(written(tmp_path, SETTLING), data={"points": path})
    folder = stopped(network, tmp_path / "run")
    path.rename(tmp_path / "moved.npz")
    np.savez(path, x=values + 1e-9)
    with pytest.raises(netsim.SpecError, match="the data 'points' has changed"):
        netsim.resume(folder)
    result = netsim.resume(folder, {"points": tmp_path / "moved.npz"}, progress=False)
    assert_same_bits(result, netsim.run(network, progress=False))


def test_data_from_python_is_asked_for_again(tmp_path):
    data = {"points": np.arange(10.0).reshape(5, 2) ** 2}
    network = netsim.load(written(tmp_path, SETTLING), data=data)
    folder = stopped(network, tmp_path / "run")
    with pytest.raises(netsim.SpecError, match="'points' was handed over in Python"):
        netsim.resume(folder)
    assert_same_bits(netsim.resume(folder, data, progress=False), netsim.run(network))


def test_a_changed_file_of_initial_values_is_refused(tmp_path):
    np.save(tmp_path / "w.npy", np.eye(2))
    folder = stopped(
        written(tmp_path, SETTLING.replace("randn()", "{file: w.npy}")), tmp_path / "a"
    )
    np.save(tmp_path / "w.npy", 2 * np.eye(2))
    with pytest.raises(netsim.SpecError, match=r"initial value of 'W\.w' has changed"):
        netsim.resume(folder)


def delayed_by_graph(path, *delays):
    edges = [(n, 1 - n, {"delay": f"{delay} ms"}) for n, delay in enumerate(delays)]
    nx.write_graphml(nx.DiGraph(edges), path)
    cells = {"size": 2, "equations": "v : 1", "threshold": "t < 2*ms"}
    synapses = {"from": "G", "to": "G", "on_pre": "v_post += 1", "connect": {"graph": str(path)}}
    stage = {"trial": [{"run": "30 ms"}], "measures": {"v": "mean(G.v)"}}
    return {
        "dt": "1 ms",
        "groups": {"G": cells},
        "synapses": {"S": synapses},
        "protocol": {"go": stage},
    }


@pytest.mark.parametrize("before, after", [((2, 2), (3, 3)), ((1, 3), (3, 1))])
def test_changed_delays_in_a_graph_are_refused(tmp_path, before, after):
    folder = stopped(delayed_by_graph(tmp_path / "g.graphml", *before), tmp_path / "run")
    delayed_by_graph(tmp_path / "g.graphml", *after)
    with pytest.raises(netsim.SpecError, match="the delay of 'S' has changed"):
        netsim.resume(folder)
    delayed_by_graph(tmp_path / "g.graphml", *before)
    assert netsim.resume(folder, **QUIET).state["G.v"].values.tolist() == [2, 2]


def test_a_spec_with_a_big_array_in_it_goes_on(tmp_path):
    start = np.random.default_rng(0).random(120_000)
    cells = {"size": len(start), "equations": "dv/dt = -v / second : 1", "initial": {"v": start}}
    spec = {"groups": {"cells": cells}, "protocol": {"go": {"trial": [{"run": "2 ms"}]}}}
    result = netsim.resume(stopped(spec, tmp_path / "run"), progress=False)
    np.testing.assert_allclose(result.state["cells.v"], start * (1 - 1e-4) ** 20, rtol=1e-12)


def test_folders_that_are_in_use_or_hold_no_run_are_left_alone(folder, tmp_path):
    with pytest.raises(netsim.SpecError, match=r"never overwrites.*netsim resume"):
        netsim.run(folder / "spec.yaml", out=folder)
    with pytest.raises(netsim.SpecError, match="no run here"):
        netsim.resume(tmp_path)
    with pytest.raises(netsim.SpecError, match="never overwrites"):
        netsim.run(folder / "spec.yaml", out=tmp_path)
    assert [it.name for it in tmp_path.iterdir()] == ["run"]
    assert netsim.resume(folder, progress=False).status == "finished"


def test_handlers_are_in_place_only_during_a_run_and_the_callers_own_is_called(
    tmp_path, monkeypatch
):
    seen = []
    usual = signal.signal(signal.SIGINT, own := lambda *_: seen.append(1))
    try:
        interrupt_every(monkeypatch, 4)
        result = netsim.run(written(tmp_path, SETTLING), out=tmp_path / "run", **QUIET)
        assert signal.getsignal(signal.SIGINT) is own
        assert signal.getsignal(signal.SIGTERM) is signal.SIG_DFL
    finally:
        signal.signal(signal.SIGINT, usual)
    assert seen and result.status == "finished"


def test_nothing_is_written_through_a_link(folder, tmp_path):
    (tmp_path / "mine").mkdir()
    (folder / "checkpoint/outputs").symlink_to(tmp_path / "mine")
    with pytest.raises(netsim.SpecError, match="outputs: this is a link"):
        netsim.resume(folder)


def test_ctrl_c_does_not_wait_for_compiling(tmp_path, monkeypatch):
    network = netsim.load(written(tmp_path, SETTLING.replace("epochs: 2", "epochs: 20")))

    def compiling(executor, what):
        signal.raise_signal(signal.SIGINT)
        waited.append(what)

    waited = []
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("netsim.engines.compiled.executor.CompiledExecutor._assemble", compiling)
        netsim.run(network, out=tmp_path / "run", **QUIET)
    assert not waited
    assert_same_bits(netsim.resume(tmp_path / "run", progress=False), netsim.run(network))


COUNTING = """
dt: 1 ms
precision: single
groups:
  G:
    size: 2
    equations: ["n : integer (learned)", "k : integer (transient)", "dv/dt = 1 / (4*ms) : 1"]
    every_step: ["n += 1", "k += 1"]
    threshold: v > 1
    reset: v = 0
    refractory: 2 ms
protocol:
  before: {learn: false, measures: {early: mean(G.n)}}
  train:
    trials: 4
    batch: 2
    trial: [run: 30 ms]
    record: {trace: [G.k]}
    measures: {late: mean(G.n)}
  more: {trial: [run: 1 ms]}
"""


@contextlib.contextmanager
def edited_checkpoint(folder):
    """Gives the manifest's progress and the arrays, and writes back what is made of them."""
    with np.load(path := folder / "checkpoint/state.npz") as archive:
        members = dict(archive)
    manifest = json.loads(members.pop("manifest.json"))
    yield manifest["progress"], members
    np.savez(path, **members)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("manifest.json", json.dumps(manifest))


@pytest.fixture
def counting(tmp_path):
    network = netsim.load(written(tmp_path, COUNTING))
    return stopped(network, tmp_path / "run", 6), netsim.run(network, progress=False)


def test_a_stages_state_outlasts_an_interruption(counting):
    folder, unbroken = counting
    assert [unbroken["before"].measures["early"], unbroken["train"].measures["late"]] == [0, 60]
    assert_same_bits(netsim.resume(folder, progress=False), unbroken)


def test_a_measure_whose_state_the_checkpoint_lacks_is_left_out(counting):
    folder, _ = counting
    with edited_checkpoint(folder) as (progress, _):
        progress["tapes"] = {"train/trace/G.k": progress["tapes"]["train/trace/G.k"]}
    (folder / "checkpoint/state-0.bin").unlink()
    result = netsim.resume(folder, progress=False)
    assert not result["before"].measures
    assert "did not hold 'G.n' as the stage 'before' left it" in result.notes[-1]
    assert result["train"].measures["late"] == 60


def test_a_checkpoint_in_single_precision_is_widened(counting):
    folder, unbroken = counting
    path = folder / "checkpoint/recording-0.bin"
    (narrow := np.fromfile(path).astype(np.float32)).tofile(path)
    with edited_checkpoint(folder) as (progress, members):
        del progress["tape_dtypes"]
        progress["tapes"]["train/trace/G.k"][1] = int(narrow.view("u4").sum(dtype="u8"))
        for name in ("values/G.k", "batch/values/G.k"):
            members[name] = members[name].astype(np.float32)
    # An attempt that dies before its own checkpoint must leave the first one sound.
    with pytest.MonkeyPatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(runners.Runner, "advance", lambda _: 1 / 0)
        netsim.resume(folder, progress=False)
    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        interrupt_every(patch, 1)
        netsim.resume(folder, progress=False)
    result = netsim.resume(folder, progress=False)
    np.testing.assert_array_equal(result["train"].trace["G.k"], unbroken["train"].trace["G.k"])
    assert result["train"].trace["G.k"].dtype == np.float64


def test_only_bookkeeping_may_be_absent_from_a_checkpoint(counting, tmp_path):
    folder, unbroken = counting
    other = shutil.copytree(folder, tmp_path / "other")
    with edited_checkpoint(folder) as (_, members):
        del members["values/G.not_refractory"], members["batch/values/G.not_refractory"]
    np.testing.assert_allclose(netsim.resume(folder).state["G.v"], unbroken.state["G.v"])
    with edited_checkpoint(other) as (_, members):
        del members["values/G.v"]
    with pytest.raises(netsim.SpecError, match="damaged"):
        netsim.resume(other)


@pytest.mark.parametrize(
    "line, start",
    [("s : 1 (shared)", "inf"), ("s : boolean (shared)", True), ("s : 1 (shared)", 2)],
)
def test_a_shared_variable_may_be_stored_for_each_neuron(tmp_path, line, start):
    group = {
        "size": 3,
        "equations": f"dv/dt = int(s > 0) / ms : 1\n{line}",
        "initial": {"s": start},
    }
    spec = {"dt": "1 ms", "groups": {"G": group}, "protocol": {"go": {"trial": [{"run": "20 ms"}]}}}
    folder = stopped(spec, tmp_path / "run")
    with edited_checkpoint(folder) as (_, members):
        members["values/G.s"] = np.repeat(members["values/G.s"], 3, axis=1)
    np.testing.assert_allclose(netsim.resume(folder, **QUIET).state["G.v"], 20)
