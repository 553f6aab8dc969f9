"""The order in which spikes take effect, equations that are solved exactly, and refusals."""

import numpy as np
import pytest
from scipy.linalg import expm

import netsim
from tests.spikes.helper import one_run


def volley(on_pre, **more):
    """Three neurons fire once, at all three."""
    cells = {"size": 3, "equations": "g : 1", "threshold": "t == 0*ms", "initial": {"g": "i + 1"}}
    loop = {"from": "cells", "to": "cells", "equations": "y : 1", "on_pre": on_pre}
    return one_run("1 ms", {"cells": cells}, {"S": loop | more}, dt="1 ms")


def test_synapses_act_one_after_another_and_line_by_line(engine):
    on_pre = "g_post += g_pre / 2; y = g_post; g_pre *= 0.9; g_post -= 1"
    g, y = np.array([1.0, 2, 3]), np.zeros((3, 3))
    for source, target in np.ndindex(3, 3):
        g[target] += g[source] / 2
        y[target, source] = g[target]
        g[source] *= 0.9
        g[target] -= 1
    state = netsim.run(volley(on_pre), engine=engine).state
    np.testing.assert_allclose(state["cells.g"], g)
    np.testing.assert_allclose(state["S.y"], y)


def test_a_synapse_reads_only_the_input_that_came_before_it(engine):
    state = netsim.run(volley("g_post += 1; y = g_post"), engine=engine).state
    np.testing.assert_allclose(state["S.y"], np.add.outer([1, 2, 3], [1, 2, 3]))


@pytest.mark.parametrize(("tau_v", "tau_g"), [("5*ms", "2 ms"), ("5*ms", "5 ms"), ("tau", "2 ms")])
def test_exact_solves_a_synaptic_current(tau_v, tau_g, engine):
    """With equal time constants, the textbook's difference of two exponentials divides by zero."""
    equations = f"dv/dt = (g - v) / ({tau_v}) : 1\ndg/dt = -g / tau_g : 1\ntau : second"
    cell = {"size": 1, "equations": equations, "initial": {"g": 1, "tau": "5 ms"}}
    spec = one_run("8 ms", {"cell": cell | {"method": "exact"}}, parameters={"tau_g": tau_g})
    rates = np.array([[-1 / 5, 1 / 5], [0, -1 / float(tau_g.split()[0])]])
    found = netsim.run(spec, engine=engine).state["cell.v"].item()
    assert found == pytest.approx(expm(8 * rates)[0, 1], rel=1e-10)


def test_coupled_event_driven_traces_give_an_alpha_function(engine):
    equations = """
        dx/dt = (y - x) / (5*ms) : 1 (event-driven)
        dy/dt = -y / (5*ms) : 1 (event-driven)
    """
    spec = volley("y += 1", equations=equations, connect="one_to_one")
    spec["protocol"]["go"] = {"trial": [{"run": "9 ms"}], "record": {"trace": ["S.x"]}}
    trace = netsim.run(spec, engine=engine)["go"].trace["S.x"].values.reshape(9, -1)[:, 0]
    np.testing.assert_allclose(trace, np.arange(9) / 5 * np.exp(-np.arange(9) / 5))


def given(neurons, times, **more):
    return one_run(
        "1 ms", {"a": {"size": 2, "spikes": {"neurons": neurons, "times": times}, **more}}
    )


def cell(**entries):
    return one_run("1 ms", {"a": {"size": 1, "equations": "v : volt", **entries}})


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        (volley("g += 1", equations="delay : second"), "does not delay spikes"),
        (volley("g += 1", delay="(i - 1) * ms"), "a delay must last from 0"),
        (volley("g += 1", delay=3), "unit second"),
        (given([0, 2], ["1 ms", "2 ms"]), "a neuron from 0 to 1"),
        (given([0], ["1 ms", "2 ms"]), "each spike needs a time"),
        (given([1, 1], ["1 ms", "1.02 ms"]), "twice in one step"),
        (given([1], ["1 ms"], threshold="True"), "cannot have a threshold"),
        (cell(threshold="v"), "must be a condition"),
        (cell(reset="v = 0*mV"), "needs a `threshold`"),
        (cell(threshold="v > 1*mV", refractory="-1 ms"), "cannot be negative"),
    ],
)
def test_refusal(spec, words):
    with pytest.raises(netsim.SpecError, match=words):
        netsim.run(spec)


def test_a_delay_can_be_a_variable_that_statements_read(engine):
    own = {"equations": "d : second\ny : 1", "initial": {"d": "(i + j) * ms"}, "delay": "d"}
    spec = volley("y = 1 + (t + d) / ms", **own)
    spec["protocol"]["go"]["trial"] = [{"run": "5 ms"}]
    found = netsim.run(spec, engine=engine).state["S.y"]
    np.testing.assert_allclose(found, 1 + 2 * np.add.outer(range(3), range(3)))


def test_traces_kept_by_hand_with_lastupdate(engine):
    on_pre = "y = y * exp((lastupdate - t) / (3*ms)) + 1; lastupdate = t"
    spec = volley(on_pre, equations="y : 1\nlastupdate : second")
    spec["groups"]["cells"]["threshold"] = "t_in_timesteps % 3 == 0"
    spec["protocol"]["go"]["trial"] = [{"run": "8 ms"}]
    found = netsim.run(spec, engine=engine).state["S.y"]
    np.testing.assert_allclose(found, np.exp([0, -1, -2]).sum())
