"""Very many spikes, very many neurons, late times and single precision."""

import tracemalloc

import numpy as np
import pytest

import netsim
from netsim.model.instance import Instance
from netsim.simulation import pace
from tests.networks.agreement import assert_same_results
from tests.spikes.helper import one_run, spike_list


@pytest.mark.parametrize(("engine", "steps"), [("compiled", 3000), ("brian2", 60)])
def test_no_spike_is_dropped_when_all_fire_at_every_step(engine, steps, monkeypatch):
    monkeypatch.setattr(pace, "SPIKE_BUFFER_BYTES", 16 * 131 * steps // 7)
    cells = {"size": 131, "equations": "heard : 1", "threshold": "True"}
    loop = {"from": "cells", "to": "cells", "on_pre": "heard_post += 1", "delay": "(i % 5) * dt"}
    result = netsim.run(one_run(f"{steps} * dt", {"cells": cells}, {"S": loop}), engine=engine)
    spikes = result["go"].spikes["cells"]
    np.testing.assert_array_equal(spikes["neuron"], np.tile(np.arange(131), steps))
    np.testing.assert_allclose(spikes["time"], np.repeat(np.arange(steps), 131) * 1e-4)
    assert (result.state["cells.heard"] == (steps - np.arange(131) % 5).sum()).all()


def sparse(neurons):
    cells = {"size": neurons, "equations": "heard : 1", "threshold": "t == 0*ms"}
    synapses = {"from": "cells", "to": "cells", "on_pre": "heard_post += w", "equations": "w : 1"}
    synapses |= {"connect": {"where": "i != j", "p": 10 / neurons}, "initial": {"w": "i % 3"}}
    return one_run("1 ms", {"cells": cells}, {"S": synapses | {"delay": "(j % 4) * dt"}})


def test_a_hundred_thousand_neurons_never_form_their_matrix():
    netsim.run(sparse(100))  # Compiling is slow while memory is traced.
    tracemalloc.start()
    result = netsim.run(sparse(100_000))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2e8  # The matrix would take 1e10 bytes even as flags.
    weights = result.state.synapses("S.w")
    assert weights.size == pytest.approx(1e6, abs=5e3)
    assert (weights["source"] != weights["target"]).all()
    heard = np.bincount(weights["target"], weights["source"] % 3, 100_000)
    np.testing.assert_array_equal(result.state["cells.heard"], heard)


def test_random_connections_give_binomial_degrees():
    pairs = Instance(netsim.load(sparse(20_000)), seed=0).wiring("S").pairs()
    for neurons in pairs.values():
        degrees = np.bincount(neurons, minlength=20_000)
        assert degrees.var() == pytest.approx(10, rel=5 * np.sqrt(2.1 / 20_000))


def test_single_precision_keeps_time_exactly_late_in_a_run():
    """Past 2**24 steps, a clock in single precision could not tell one step from the next."""
    start = 2**24 + 1
    cell = {"size": 1, "threshold": f"t > {start - 0.5} * dt", "refractory": "3 * dt"}
    traced = {"from": "cell", "to": "cell", "on_pre": "x += 1"}
    traced |= {"equations": "dx/dt = -x / (2*dt) : 1 (event-driven)"}
    spec = one_run(f"{start + 10} * dt", {"cell": cell}, {"S": traced}, precision="single")
    result = netsim.run(spec, progress=False)
    steps = start + np.array([0, 3, 6, 9])
    assert spike_list(result["go"].spikes["cell"], 1e-4) == [(0, step, 0) for step in steps]
    trace = np.exp((steps - (start + 10)) / 2).sum()
    assert result.state["S.x"].item() == pytest.approx(trace, rel=1e-5)


def test_threads_do_not_change_the_spikes():
    network = netsim.load("cuba", {"neurons": 30_000, "inputs": 20, "duration": "20 ms"})
    assert_same_results(*(netsim.run(network, threads=it, progress=False) for it in (1, 3)), 0)
