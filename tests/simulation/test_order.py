"""The order of the samples across the repeats of a stage."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import netsim
from netsim.language.spec.document import read_mapping
from netsim.language.spec.loader import load_spec
from netsim.model.network import build_network
from netsim.simulation.order import sample_order
from tests.simulation.test_resuming import QUIET, stopped


def looped(samples=10, trials=3, **keys):
    stage = {"data": "d", "trials": trials, "present": {"G.r": "u"}, "trial": [{"emit": "learn"}]}
    counter = {"equations": "n : 1 (learned)", "events": {"learn": "n += r"}}
    return {
        "data": {"d": {"values": {"u": list(range(samples))}}},
        "groups": {"G": {"size": 1, "type": "input"} | counter},
        "protocol": {"go": {"repeat": 3, "stages": {"s": stage | keys}}},
    }


def orders(network, repeats):
    stage = network.plans["s"].variants[0]
    return np.array([sample_order(stage, 0, repeat) for repeat in range(repeats)])


def test_a_repeat_goes_on_through_the_data(engine):
    result = netsim.run(looped(), engine=engine, progress=False)
    assert result.state["G.n"] == sum(range(9))
    assert_array_equal(result["s"].order.ravel(), range(9))


@settings(max_examples=30)
@given(st.integers(1, 12), st.integers(1, 12), st.booleans())
def test_no_sample_comes_again_before_all_have_come(trials, samples, shuffle):
    epochs = orders(netsim.load(looped(samples, trials, shuffle=shuffle)), samples)
    for epoch in epochs.reshape(trials, samples):
        assert_array_equal(np.sort(epoch) if shuffle else epoch, range(samples))


@pytest.mark.parametrize(
    "keys, second",
    [({"learn": False}, 0), ({"restart": True}, 0), ({"learn": False, "restart": False}, 3)],
)
def test_a_test_meets_the_same_samples_unless_told_otherwise(keys, second):
    assert orders(netsim.load(looped(**keys)), 2)[:, 0].tolist() == [0, second]


def test_a_resumed_run_goes_on_through_the_data(tmp_path):
    folder = stopped(netsim.load(looped()), tmp_path / "run")
    assert netsim.resume(folder, **QUIET).state["G.n"] == sum(range(9))


def test_a_run_saved_under_revision_1_keeps_its_order_and_its_weights(tmp_path):
    nx.write_graphml(nx.DiGraph([(0, 0, {"weight": 2})]), tmp_path / "g.graphml")
    connect = {"graph": tmp_path / "g.graphml"}
    synapses = {"W": {"from": "G", "to": "G", "equations": "w : 1", "connect": connect}}
    saved = looped() | {"synapses": synapses, "made_with": {"engine": "compiled"}}
    network = build_network(load_spec(read_mapping(saved), {}), {})
    assert_array_equal(orders(network, 2), [[0, 1, 2], [0, 1, 2]])
    assert network.synapses["W"].initial == {}


def test_what_revision_1_passed_over_stays_so_in_the_runs_that_follow(tmp_path):
    early = looped(record={"final": "G.n", "every": "1 ms"}) | {"made_with": {"engine": "compiled"}}
    netsim.run(early, out=tmp_path / "trained", **QUIET)
    netsim.apply(tmp_path / "trained", out=tmp_path / "applied", **QUIET)
    assert netsim.load(tmp_path / "applied/spec.yaml").plans.keys() == {"s"}
    assert netsim.apply(tmp_path / "applied", **QUIET).state["G.n"] == 3 * sum(range(3))
    new = {"more": {"record": {"final": "G.n", "every": "1 ms"}}}
    with pytest.raises(netsim.SpecError, match="`every` needs"):
        netsim.apply(tmp_path / "applied", protocol=new, **QUIET)
