"""The compile cache, as several processes share it and as disks treat it."""

import json
import os

import numpy as np
import pytest

from netsim.cache import cached_bytes
from tests.sweeps.helper import DECAY, decayed, python

NOBODY = 65534
RUN = f"""
import json, sys, netsim
network = netsim.load({DECAY})
print(flush=True)
sys.stdin.readline()
print(json.dumps(float(netsim.run(network)["go"].measures["x"])))
"""
WEIGHTED = """
import sys, netsim
from netsim.engines.compiled.native import processor
processor.LANE_BYTES = int(sys.argv[1])
spec = {
    "groups": {
        "a": {"size": 90, "equations": "dx/dt = 0*Hz : 1", "initial": {"x": "i"}},
        "b": {"size": 70, "equations": ["dy/dt = d / ms : 1", "d : 1"]},
    },
    "synapses": {"S": {"from": "a", "to": "b", "initial": {"w": "j"},
                       "equations": ["w : 1", "d_post = w * x_pre : 1 (summed)"]}},
    "protocol": {"go": {"trials": 20, "batch": 20, "trial": [{"run": "1 ms"}]}},
}
print(netsim.run(spec).state["b.y"].values.tolist())
"""


def test_runs_at_the_same_time_share_an_empty_cache(tmp_path):
    runs = [python("-c", RUN, env={"NETSIM_CACHE": str(tmp_path)}, stdin=-1) for _ in range(2)]
    for run in runs:
        run.stdout.readline()
    for run in runs:
        print(file=run.stdin, flush=True)
    answers = [json.loads(run.communicate()[0]) for run in runs]
    assert answers[0] == answers[1] == pytest.approx(decayed(0.01))
    assert {path.suffix for path in tmp_path.glob("kernels/*")} == {".bin"}


def test_machines_with_other_vector_widths_share_a_cache(tmp_path):
    for width in ("64", "128"):
        printed, _ = python(
            "-c", WEIGHTED, width, env={"NETSIM_CACHE": str(tmp_path)}
        ).communicate()
        np.testing.assert_allclose(json.loads(printed), np.arange(70) * np.arange(90).sum())


@pytest.fixture
def multiply(tmp_path, monkeypatch):
    """Gets an entry as a new process would, checks it, and says if it had to be made."""
    monkeypatch.setenv("NETSIM_CACHE", str(tmp_path))

    def call(factor=7):
        made, content = [], b"machine code" * factor
        assert cached_bytes("kernels", f"k{factor}", lambda: made.append(1) or content) == content
        return "compiled" if made else "loaded"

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
