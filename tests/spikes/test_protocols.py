"""Spikes under trials, batches, events and stages, and beside rates."""

import numpy as np
import pytest

import netsim
from netsim.simulation import pace
from tests.networks.agreement import assert_engines_agree, assert_same_results
from tests.spikes.helper import one_run, spike_counts, spike_list

# With a dt of 1 ms, a neuron fires in the steps `period - 1`, `2 * period - 1`, and so on.
CLOCKS = {"equations": "period : 1\nage : 1\nn : 1", "every_step": "age += 1"}
CLOCKS |= {"threshold": "age >= period", "reset": "age = 0; n += 1"}
PERIODS = np.array([[2, 3], [5, 4], [7, 1], [3, 3], [20, 6]])


def learning_spec(batch):
    """Clocks drive a counter through delayed spikes, and a rate unit reads the counter."""
    synapses = {
        "S": {
            "from": "clocks",
            "to": "counter",
            "delay": [["1 ms", "3 ms"]],
            "equations": "w : 1 (learned)",
            "on_pre": "heard_post += 1; w += 1",
        },
        "R": {"from": "counter", "to": "out", "type": {"weights": {"pre": "heard_pre"}}},
    }
    synapses["R"] |= {"initial": {"w": 2}}
    clocks = CLOCKS | {"size": 2, "reset": "age = 0; n += 1; tally += 1"}
    clocks |= {"equations": [CLOCKS["equations"], "tally : 1 (learned)\nsummary : 1 (learned)"]}
    clocks |= {"events": {"learn": "summary += n"}}
    stage = {"data": "d", "present": {"clocks.period": "period"}, "batch": batch}
    stage |= {"trial": [{"run": "12 ms"}, {"emit": "learn"}]}
    stage |= {"record": {"spikes": ["clocks"], "final": ["out.r"]}}
    return {
        "dt": "1 ms",
        "data": {"d": {"values": {"period": PERIODS.tolist()}}},
        "groups": {
            "clocks": clocks,
            "counter": {"size": 1, "equations": "heard : 1"},
            "out": {"size": 1, "type": "linear"},
        },
        "synapses": synapses,
        "protocol": {"train": stage, "test": stage | {"learn": False}},
    }


@pytest.mark.parametrize("batch", [1, 2])
def test_spikes_teach_by_the_mean_of_each_batch(batch, engine):
    result = netsim.run(learning_spec(batch), engine=engine)
    fired, arrived = 12 // PERIODS, (12 - np.array([1, 3])) // PERIODS

    def learned(counts):
        return sum(counts[first : first + batch].mean(axis=0) for first in range(0, 5, batch))

    for stage in ("train", "test"):
        np.testing.assert_array_equal(spike_counts(result[stage].spikes["clocks"]), fired)
        np.testing.assert_allclose(result[stage].final["out.r"][:, 0], 2 * arrived.sum(axis=1))
    np.testing.assert_allclose(result.state["S.w"][0], learned(arrived))
    np.testing.assert_allclose(result.state["clocks.tally"], learned(fired))
    np.testing.assert_allclose(result.state["clocks.summary"], learned(fired))


def test_a_batch_refuses_a_spike_rule_that_has_no_mean():
    spec = learning_spec(2)
    spec["synapses"]["S"]["on_pre"] = "w = clip(w + 1, 0, 3)"
    with pytest.raises(netsim.SpecError, match="batch: 1"):
        netsim.load(spec)


def rate_coded(batch, size, learn=False):
    """Pixels as Poisson rates, through plastic delayed synapses, to spikes, a rate, and back."""
    cells = {"size": 3, "type": {"integrate_and_fire": {"tau_m": "5 ms"}}}
    cells |= {"equations": "dr/dt = -r / (10*ms) : 1", "reset": "r += 1"}
    plastic = """
        w : 1 (learned)
        dx/dt = -x / (10*ms) : 1 (event-driven)
    """
    synapses = {
        "S": {"from": "eye", "to": "cells", "equations": plastic, "delay": "3*ms * rand()"},
        "up": {"from": "cells", "to": "pool", "type": "weights", "initial": {"w": "rand()"}},
        "down": {"from": "pool", "to": "cells", "delay": "2 ms"},
    }
    synapses["S"] |= {"on_pre": "v_post += w * 8*mV; x += 1", "on_post": "w += 0.01 * (x - 0.5)"}
    synapses["S"] |= {"initial": {"w": "0.5 + rand()"}}
    synapses["down"] |= {"equations": "drive_post = -r_pre * mV : volt (summed)"}
    stage = {"data": "d", "present": {"eye.rate": "pixels * 400*Hz"}, "batch": batch}
    stage |= {"learn": learn, "trial": [{"run": "40 ms"}]}
    stage |= {"record": {"spikes": ["eye", "cells"], "trace": ["pool.r"], "final": ["S.x"]}}
    pixels = np.resize(np.linspace(0, 1, 4), (size, 4))
    return {
        "dt": "1 ms",
        "data": {"d": {"values": {"pixels": pixels.tolist()}}},
        "groups": {
            "eye": {"size": 4, "type": "poisson"},
            "cells": cells,
            "pool": {"size": 2, "type": "leaky"},
        },
        "synapses": synapses,
        "protocol": {"go": stage},
    }


def test_data_presented_as_rates():
    counts = spike_counts(netsim.run(rate_coded(3, 500))["go"].spikes["eye"])
    chances = 0.4 * np.linspace(0, 1, 4)
    error = np.sqrt(40 * chances * (1 - chances) / 500)
    assert (np.abs(counts.mean(axis=0) - 40 * chances) <= 5 * error).all()


def test_without_learning_the_size_of_a_batch_changes_nothing():
    alone, together = (netsim.run(rate_coded(batch, 5))["go"] for batch in (1, 3))
    assert together.spikes["cells"].sizes["spike"] > 10
    for group in ("eye", "cells"):
        assert spike_list(alone.spikes[group], 1e-3) == spike_list(together.spikes[group], 1e-3)
    np.testing.assert_allclose(alone.trace["pool.r"], together.trace["pool.r"])
    np.testing.assert_allclose(alone.final["S.x"], together.final["S.x"])


def test_the_engines_agree_on_rates_and_spikes_that_learn_in_batches():
    assert_engines_agree(rate_coded(3, 5, learn=True))


def in_flight(protocol):
    """Three given spikes travel for 2 to 9 ms; each target keeps the time of its last arrival."""
    given = {"size": 2, "spikes": {"neurons": [1, 0, 0], "times": ["4 ms", "0 ms", "3.6 ms"]}}
    synapses = {"from": "given", "to": "sink", "on_pre": "n_post += 1; last_post = t"}
    synapses |= {"delay": [["2 ms", "9 ms"], ["7 ms", "0 ms"]]}
    groups = {"given": given, "sink": {"size": 2, "equations": "n : 1\nlast : second"}}
    return {"dt": "1 ms", "groups": groups, "synapses": {"S": synapses}, "protocol": protocol}


def runs(*lengths, **more):
    return {"trial": [{"run": f"{length} ms"} for length in lengths], **more}


@pytest.mark.parametrize(
    "protocol",
    [
        {"a": runs(14)},
        {"a": runs(1, 4), "b": runs(1), "c": runs(8)},
        {"a": runs(2, trials=7, reset=False)},
        {"loop": {"repeat": 7, "stages": {"a": runs(1), "b": runs(1, learn=False)}}},
        {"a": runs(5, trials=3, batch=2), "b": runs(9)},
        {"a": runs(5), "b": runs(14, reset=True)},
    ],
    ids=["one run", "stages", "trials", "loop", "after a batch", "after a reset"],
)
def test_spikes_in_flight_arrive_once_and_on_time(protocol, engine):
    state = netsim.run(in_flight(protocol), engine=engine).state
    np.testing.assert_array_equal(state["sink.n"], [3, 3])
    np.testing.assert_allclose(state["sink.last"], [0.013, 0.010])


def test_given_spikes_come_again_in_each_trial(engine):
    protocol = {"a": runs(5, trials=3, batch=2, record={"spikes": "given"})}
    spikes = netsim.run(in_flight(protocol), engine=engine)["a"].spikes["given"]
    each = [(0, 0), (3, 0), (4, 1)]
    assert spike_list(spikes, 1e-3) == [(trial, *spike) for trial in range(3) for spike in each]


def test_cutting_a_run_into_single_steps_changes_nothing(engine, monkeypatch):
    whole = netsim.run(rate_coded(3, 5, learn=True), engine=engine)
    monkeypatch.setattr(pace, "CHUNK_SECONDS", 1e-12)
    assert_same_results(netsim.run(rate_coded(3, 5, learn=True), engine=engine), whole, 0)


def test_a_reset_ends_refractoriness(engine):
    cell = {"size": 1, "threshold": "True", "refractory": "1 s"}
    spec = one_run("3 ms", {"cell": cell}, dt="1 ms")
    spec["protocol"]["go"]["trials"] = 2
    spikes = netsim.run(spec, engine=engine)["go"].spikes["cell"]
    assert spike_list(spikes, 1e-3) == [(0, 0, 0), (1, 0, 0)]
