"""Scalars are stored once, sums have a reducer, and parameters stay inputs."""

import numpy as np
import pytest

import netsim
from netsim.model.instance import Instance
from netsim.program.state import State
from netsim.simulation.interactive import actions
from tests.language.helper import cell, parsed, run

SHARED = """
    dt: 1 ms
    groups:
      G:
        size: 60
        equations: ["x : 1", "d : 1", "e : 1", "gain : 1 (shared, learned)", "top = max(x) : 1"]
        initial: {gain: 2}
        events: {learn: before = gain; gain += mean(x); gain += before / 2}
    synapses:
      S:
        from: G
        to: G
        equations: |
          w : 1 (shared, learned)
          d_post = w * x_pre : 1 (summed)
          e_post = w * gain_pre * top_pre : 1 (summed)
        initial: {w: 0.5}
        events: {learn: w += gain_post}
    protocol:
      go:
        present: {G.x: (i == 0) * 60}
        trials: 2 * BATCH
        batch: BATCH
        trial: [run: 2 ms, emit: learn]
        record: {final: [G.d, G.e, S.w]}"""


@pytest.mark.parametrize("batch", [1, 20])
def test_a_shared_variable_is_stored_once_and_seen_everywhere(batch, engine):
    network = netsim.load(parsed(SHARED.replace("BATCH", str(batch))))
    stored = State(Instance(network, 0)).values
    assert {str(slot): values.size for slot, values in stored.items()} == {
        "G.x": 60,
        "G.gain": 1,
        "S.w": 1,
    }
    result = netsim.run(network, engine=engine, threads=2)
    np.testing.assert_array_equal(result.state["G.gain"], np.full(60, 7))
    np.testing.assert_array_equal(result.state["S.w"], np.full((60, 60), 6.5))
    np.testing.assert_array_equal(result["go"].final["G.d"][-1], 2.5 * 60)
    np.testing.assert_array_equal(result["go"].final["G.e"][-1], 60 * 2.5 * 4 * 60)


@pytest.mark.parametrize("batch", [1, 20])
@pytest.mark.parametrize("side", ["pre", "post"])
@pytest.mark.parametrize("where", ["1", "i < j", "(i * j) % 3 == 1", "i == j"])
def test_the_greatest_term(where, side, batch, engine):
    size = 150 if engine == "compiled" else 12
    x, w = np.random.default_rng(0).normal(size=(2, size)) - [[3], [0]]
    spec = cell(["x : 1", "k : 1", "m : 1"], "0.2 ms", size, initial={"k": w})
    term = f"m_{side} = x_pre * k_post - k_pre : 1 (max)"
    spec["synapses"] = {
        "S": {"from": "a", "to": "a", "connect": {"where": where}, "equations": term}
    }
    spec["groups"]["a"] |= {"initial": {"k": w, "x": x}, "every_step": "x += 0"}
    spec["protocol"]["go"] |= {"trials": batch, "batch": batch, "record": {"trace": ["a.m"]}}
    j, i = np.indices((size, size))
    exists = np.broadcast_to(eval(where), i.shape) > 0
    axis = int(side == "post")
    greatest = np.where(exists, x[i] * w[j] - w[i], -np.inf).max(axis)
    expected = np.where(exists.any(axis), greatest, 0)
    result = run(spec, engine, threads=3)
    np.testing.assert_allclose(result["go"].trace["a.m"][-1, -1], expected, atol=1e-14)
    np.testing.assert_allclose(result.state["a.m"], expected, atol=1e-14)


def two_sets(flag):
    spec = cell(["x : 1", "m : 1"], size=3, initial={"x": [-3, -1, -2]})
    sets = {"S": ([[0, 0], [0, 1]], "max"), "T": ([[2, 1]], flag)}
    spec["synapses"] = {
        name: {
            "from": "a",
            "to": "a",
            "connect": {"pairs": pairs},
            "equations": f"m_post = x_pre : 1 ({how})",
        }
        for name, (pairs, how) in sets.items()
    }
    return spec


def test_several_sets_give_the_greatest_of_all_their_terms():
    assert run(two_sets("max")).state["a.m"].values.tolist() == [-3, -2, 0]
    with pytest.raises(netsim.SpecError, match=r"both a \(summed\) and a \(max\)"):
        netsim.load(two_sets("summed"))


def test_a_simulation_takes_new_parameters_without_a_new_program(monkeypatch):
    equations = ["dv/dt = (g - v) / tau : 1", "dg/dt = -k * g / tau : 1"]
    spec = cell(equations, method="exact", initial={"g": 1}, parameters={"tau": "9 ms", "k": 1})
    simulation, lowered, lower = netsim.Simulation(spec), [], actions.lower
    monkeypatch.setattr(actions, "lower", lambda *a, **k: lowered.append(a) or lower(*a, **k))
    for tau in (2, 5, 10):
        simulation.set(tau=f"{tau} ms")
        simulation.run(f"{tau} ms")
    assert simulation["a.v"].item() == pytest.approx(3 * np.exp(-3), rel=1e-12)
    assert not lowered
    simulation.set(k=0)
    simulation.run("10 ms")
    assert simulation["a.g"].item() == pytest.approx(np.exp(-3), rel=1e-12)
