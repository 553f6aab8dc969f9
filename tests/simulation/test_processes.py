"""Real processes, stopped by real signals and by a disk that takes no more."""

import contextlib
import json
import shutil
import signal
import subprocess
import sys
import zipfile

import numpy as np
import pytest

import netsim
from netsim.cli import main
from netsim.simulation.checkpoints.folder import BusyError
from tests.simulation.example import SPIKING, assert_same_bits, written

resource = pytest.importorskip("resource")

# The command line, with a checkpoint after every chunk and no figures. After three chunks the run
# dawdles, so that it is under way when a signal comes, however slow or fast the machine is.
DAWDLING = """
import signal, sys, time
from netsim.cli import main
from netsim.simulation import runner
from netsim import api
from netsim.simulation.checkpoints import keeper

signal.signal(signal.SIGINT, signal.default_int_handler)
keeper.SHORTEST_PAUSE, keeper.PAUSE_SHARE, keeper.COST_SHARE = float(sys.argv[1]), 0, 1e9
api.illustrate = lambda *_: None
advance, chunks = runner.Runner.advance, []

def dawdle(self):
    advance(self)
    chunks.append(self)
    if len(chunks) >= 3:
        print("under way", flush=True)
        time.sleep(0.5)

runner.Runner.advance = dawdle
sys.exit(main(sys.argv[2:]))
"""

WIDE = """
dt: 1 ms
parameters: {cells: 2000, steps: 400}
groups:
  cells:
    size: cells
    equations: "v = i + t / ms : 1"
protocol:
  go: {trial: [run: steps * ms], record: {trace: [cells.v]}}
figures:
  first: {curve: "first(cells.v, neuron, 1)"}
"""


@contextlib.contextmanager
def under_way(*arguments, pause):
    command = [sys.executable, "-c", DAWDLING, str(pause), *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as process:
        try:
            assert process.stdout.readline() == "under way\n", process.stderr.read()
            yield process
        finally:
            process.kill()


def batches_saved(folder):
    with zipfile.ZipFile(folder / "checkpoint/state.npz") as archive:
        if progress := json.loads(archive.read("manifest.json"))["progress"]:
            return progress["position"], int(np.load(archive.open("counters.npy"))[3])
    return [0, 0, 0], 0


def test_a_run_survives_ctrl_c_then_sigterm_then_kill(tmp_path, capsys):
    spec, folder = written(tmp_path, SPIKING), tmp_path / "run"
    start = ("run", spec, "--out", folder, "--set", "trials=100", "--threads", 1)
    reached = [([0, 0, 0], 0)]
    for command, number, status, pause in [
        (start, signal.SIGINT, 130, 1e9),
        (("resume", folder), signal.SIGTERM, -signal.SIGTERM, 1e9),
        (("resume", folder), signal.SIGKILL, -signal.SIGKILL, 0),
    ]:
        with under_way(*command, pause=pause) as process:
            with pytest.raises(BusyError, match="another netsim is working"):
                netsim.resume(folder)
            process.send_signal(number)
            said = process.communicate(timeout=60)[1]
        assert process.returncode == status
        assert "Traceback" not in said
        assert (f"netsim resume {folder}" in said) == (number != signal.SIGKILL)
        reached.append(batches_saved(folder))
        assert reached[-1] > reached[-2]
    assert main(["resume", str(folder)]) == 0
    assert f"Saved in {folder}" in capsys.readouterr().out
    unbroken = netsim.run(netsim.load(spec, {"trials": 100}), threads=1, progress=False)
    assert_same_bits(netsim.open_result(folder), unbroken)
    assert not (folder / "checkpoint").exists()


def test_a_kill_before_any_state_is_saved_is_survived_on_brian2(tmp_path):
    spec, folder = written(tmp_path, SPIKING), tmp_path / "run"
    with under_way("run", spec, "--out", folder, "--engine", "brian2", pause=1e9) as process:
        process.kill()
    assert batches_saved(folder) == ([0, 0, 0], 0)
    moved = shutil.move(folder, tmp_path / "elsewhere")
    resumed = netsim.resume(moved, progress=False)
    assert_same_bits(resumed, netsim.run(spec, engine="brian2", progress=False))


@contextlib.contextmanager
def files_up_to(size):
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


def test_a_disk_that_fills_at_any_point_loses_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr("netsim.simulation.checkpoints.keeper.SHORTEST_PAUSE", 0)
    network, folder = netsim.load(written(tmp_path, WIDE)), tmp_path / "run"
    unbroken = netsim.run(network, progress=False)
    refusal = {"expected_exception": netsim.NetsimError, "match": r"Make room.*netsim resume"}
    with files_up_to(20_000), pytest.raises(**refusal):  # The recording does not fit.
        netsim.run(network, out=folder, progress=False, figures=False)
    for size in (100_000, 3_000_000, 6_400_001):  # A checkpoint, the recording, results.nc.
        with files_up_to(size), pytest.raises(**refusal):
            netsim.resume(folder, progress=False)
        assert not list(folder.rglob("*.partial")) + list(folder.rglob("*.nc"))
    assert batches_saved(folder)[0] == [1, 0, 0]
    assert_same_bits(netsim.resume(folder, progress=False), unbroken)


def test_recordings_that_cannot_fit_are_refused_before_the_run(tmp_path):
    network = netsim.load(written(tmp_path, WIDE), {"steps": 10**12})
    with pytest.raises(netsim.SpecError, match="are free here"):
        netsim.run(network, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


CAPPED = """
import resource, sys, psutil, netsim
spec, out = sys.argv[1:]
netsim.run(spec, out=out + "-warm", progress=False, figures=False)
cap = psutil.Process().memory_info().data + 150_000_000
resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
result = netsim.run(netsim.load(spec, {"steps": 20_000}), out=out, progress=False, figures=False)
assert not result.notes, result.notes
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux caps a process's own memory so")
def test_recordings_may_exceed_memory(tmp_path):
    command = [sys.executable, "-c", CAPPED, written(tmp_path, WIDE), tmp_path / "run"]
    subprocess.run(command, check=True)
    with netsim.open_result(tmp_path / "run") as result:
        trace = result["go"].trace["cells.v"]
        assert trace.nbytes == 320_000_000
        np.testing.assert_allclose(trace[0, ::777, -1], 1999 + np.arange(0, 20_000, 777))
    shutil.rmtree(tmp_path / "run")


def test_a_short_sound_run_imports_neither_the_diagnosis_nor_the_bar():
    script = (
        "import sys, netsim\n"
        "from netsim.simulation import runs, progress\n"
        "progress.QUIET_SECONDS = 1e9\n"
        "runner = runs.new_runner(netsim.load('oja'), 0, 'compiled', 1, None)\n"
        "with progress.advancing(runner, True) as advance:\n"
        "    while not runner.finished: advance()\n"
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "netsim.simulation.runner" in loaded
    assert {"tqdm", "netsim.simulation.trouble.diagnosis"}.isdisjoint(loaded)
