"""A worker reads what the sweep was given, though only JSON and plain arrays reach it."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

import netsim
from netsim.language.equations.brian import brian2
from netsim.sweeps.job import Job, packed_job
from netsim.sweeps.plan import make_plan
from netsim.sweeps.points import Outcome, Point, as_line

neo, pint, pq = map(pytest.importorskip, ("neo", "pint", "quantities"))

ROWS = np.arange(12.0).reshape(4, 3) / 7
SPEC = {
    "data": {"d": {"values": {"u": [[1.0]]}, "missing": "drop"}},
    "groups": {"a": {"size": 1, "equations": "x : 1"}},
    "protocol": {"go": {"measures": {"x": "mean(a.x)"}}},
}


def signal(unit):
    return neo.AnalogSignal(ROWS, units=unit, sampling_period=0.3 * pq.ms)


def frame():
    columns = {
        0: ROWS[:, 0],
        "count": pd.array([1, 2, None, 4], "Int64"),
        "written": ["1,5", "2,5", None, "4"],
        "kind": pd.Categorical(["é", "b", "é", "b"]),
    }
    return pd.DataFrame(columns, index=[9, 3, 3, 1])


GIVEN = {
    "nothing": lambda: None,
    "array": lambda: ROWS.astype(np.float32),
    "lists": ROWS.tolist,
    "mapping": lambda: {"x": ROWS, "label": np.array(list("abab"), object), 3: [1, 2]},
    "parts": lambda: {"x_train": ROWS, "x_test": ROWS[:2]},
    "masked": lambda: {"x": ROWS, "gappy": np.ma.masked_equal([1, 2, 3, 4], 2)},
    "frame": frame,
    "brian2": lambda: ROWS * brian2().mV,
    "scalars": lambda: {"x": [0, 2 * brian2().nA]},
    "pint": lambda: {"x": pint.Quantity(ROWS, "ms")},
    "xarray": lambda: xr.DataArray(ROWS, attrs={"units": "mV"}),
    "signal": lambda: signal("mV"),
    "signals": lambda: [signal("pA"), signal("nA")],
    "pure signals": lambda: [signal("dimensionless")] * 2,
}


def received(spec, data):
    plan = make_plan(spec, {}, None, {}, data, {})
    return plan.points[0], Job(packed_job(plan, "compiled", None).partition(b"\n")[2])


@pytest.mark.parametrize("kind", GIVEN)
def test_data_in_memory_reads_the_same_in_a_worker(kind):
    data = {"d": GIVEN[kind]()}
    point, job = received(SPEC, data)
    here = netsim.load(SPEC, data=data).datasets["d"]
    there = netsim.load(job.specs[point.spec], data=job.data).datasets["d"]
    assert dict(there.fields) == dict(here.fields)
    assert there.fingerprint() == here.fingerprint()


def test_listed_files_are_found_from_any_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("rows.npy", ROWS)
    _, job = received(SPEC, {"d": ["rows.npy"]})
    assert job.data == {"d": [str(tmp_path / "rows.npy")]}


def test_a_graph_in_memory_reaches_a_worker():
    graph = nx.DiGraph([(0, 1, {"w": 0.5}), (0, 2, {"w": 2.0}), (1, 2, {"w": 4.0})])
    links = {
        "from": "a",
        "to": "a",
        "connect": graph,
        "equations": "w : 1\nx_post = w : 1 (summed)",
    }
    spec = {
        "groups": {"a": {"size": 3, "equations": "x : 1"}},
        "synapses": {"links": links},
        "protocol": {"go": {"trial": [{"run": "1 ms"}], "measures": {"x": "a.x"}}},
    }
    point, job = received(spec, {})
    assert job.outcome(point).measures["go.x"]["data"] == [0, 0.5, 6]


@given(st.text(), st.floats(allow_nan=False))
def test_any_point_and_outcome_fit_on_one_line(text, number):
    point = Point("spec", (("choice", text), ("gain", number)), 2**63 - 1)
    outcome = Outcome("finished", text, {"go.x": {"data": [number]}})
    for message in (point, outcome):
        (line,) = as_line(message).splitlines()
        assert type(message).from_line(line) == message
