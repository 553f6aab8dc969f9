"""The compile cache, as several processes share it and as disks treat it."""

import ctypes
import json
import os

import numpy as np
import pytest

from netsim.engines.compiled.kernels import cache, compiler
from tests.sweeping.helper import DECAY, decayed, python

NOBODY = 65534
RUN = f"""
import json, sys, netsim
from numba.core.ccallback import CFunc
compiled, compile = [], CFunc._compile_uncached
CFunc._compile_uncached = lambda self: compiled.append(self.__name__) or compile(self)
network = netsim.load({DECAY})
print(flush=True)
sys.stdin.readline()
print(json.dumps([float(netsim.run(network)["go"].measures["x"]), compiled]))
"""
HOLD = """
import sys, filelock
with filelock.FileLock(sys.argv[1]):
    print(flush=True)
    sys.stdin.readline()
"""


def test_runs_at_the_same_time_compile_each_kernel_once(tmp_path):
    runs = [python("-c", RUN, env={"NETSIM_CACHE": str(tmp_path)}, stdin=-1) for _ in range(2)]
    for run in runs:
        run.stdout.readline()
    for run in runs:
        print(file=run.stdin, flush=True)
    answers, compiled = zip(*(json.loads(run.communicate()[0]) for run in runs), strict=True)
    assert answers[0] == answers[1] == pytest.approx(decayed(0.01))
    assert len(compiled[0] + compiled[1]) == len(list(tmp_path.glob("kernels/*.bin"))) > 0


@pytest.fixture
def multiply(tmp_path, monkeypatch):
    """Gets a kernel as a new process would, checks its answer, and says if it was compiled."""
    monkeypatch.setenv("NETSIM_CACHE", str(tmp_path))

    def call(factor=7):
        kernel = compiler.compile_kernel.__wrapped__(f"    arguments[0] *= {factor}", False)
        values = np.array([6], np.int64)
        pointer = values.ctypes.data_as(ctypes.POINTER(ctypes.c_int64))
        kernel.ctypes(pointer, pointer)
        assert values[0] == 6 * factor
        return "loaded" if kernel.cache_hits else "compiled"

    return call


def test_a_damaged_file_is_never_loaded_and_is_mended(multiply, tmp_path):
    assert [multiply(), multiply()] == ["compiled", "loaded"]
    [path] = tmp_path.glob("kernels/*.bin")
    whole = path.read_bytes()
    multiply(8)
    [other] = set(tmp_path.glob("kernels/*.bin")) - {path}
    damaged = [b"", whole[:20], whole[:-1], whole + b"0", other.read_bytes()]
    for place in np.linspace(0, len(whole) - 1, 8, dtype=int):
        damaged.append(whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :])
    for content in damaged:
        path.write_bytes(content)
        assert [multiply(), multiply()] == ["compiled", "loaded"]


def test_a_cache_that_cannot_be_written_costs_only_time(multiply, tmp_path):
    multiply()
    for path in list(tmp_path.glob("kernels/*")):
        path.unlink()
        path.mkdir()
    assert multiply() == "compiled"
    (tmp_path / "kernels").rename(tmp_path / "away")
    (tmp_path / "kernels").write_text("not a folder")
    assert multiply() == "compiled"


def test_a_read_only_cache_is_read(multiply, tmp_path, monkeypatch):
    multiply()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NETSIM_CACHE", ".")
    before = sorted(tmp_path.glob("kernels/*"))
    tmp_path.chmod(0o755)
    (tmp_path / "kernels").chmod(0o555)
    user = os.geteuid()
    try:
        os.seteuid(user or NOBODY)  # Permissions do not bind root.
        found = [multiply(), multiply(9), multiply(9)]
    finally:
        os.seteuid(user)
        (tmp_path / "kernels").chmod(0o755)
    assert found == ["loaded", "compiled", "compiled"]
    assert sorted(tmp_path.glob("kernels/*")) == before


def test_a_stuck_or_killed_holder_of_the_lock_stops_nobody(multiply, tmp_path, monkeypatch):
    multiply()
    [path] = tmp_path.glob("kernels/*.bin")
    with python("-c", HOLD, path.with_suffix(".lock"), stdin=-1) as holder:
        holder.stdout.readline()
        path.unlink()
        monkeypatch.setattr(cache, "MAX_WAIT_SECONDS", 0.1)
        assert multiply() == "compiled"
        holder.kill()
    path.unlink()
    monkeypatch.setattr(cache, "MAX_WAIT_SECONDS", 1e6)
    assert multiply() == "compiled"
