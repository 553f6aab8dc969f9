"""Single precision gives way to double wherever it could not carry a value."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import netsim
from tests.language.helper import cell, parsed, run


def single(equations, steps=20_000, **keys):
    return cell(equations, f"{steps} ms", precision="single", dt="1 ms", **keys)


SLOW = 1 - 0.5 * np.exp(-20 / 1e5)


@pytest.mark.parametrize(
    ("equations", "keys", "expected"),
    [
        ("dx/dt = (1 - x) / (1e5*second) : 1", {}, SLOW),
        ("dx/dt = (1 - x) / (1e5*second) : 1", {"method": "exact"}, SLOW),
        ("dx/dt = (1 - x) / (1e5*second) : 1", {"method": "rk4"}, SLOW),
        (["dx/dt = -k * x : 1", "k : Hz"], {"method": "exact", "k": "1e-5 Hz"}, 1 - SLOW),
        (["dx/dt = (1 - x) * k / ms : 1", "k : 1"], {"k": 1e-8}, SLOW),
        ("dx/dt = 0.1 / ms : 1", {}, 2000.5),
        ("x : 1", {"every_step": "x += 1e-8 * (1 - x)"}, SLOW),
        ("x : 1", {"every_step": "x *= 1 - 1e-8"}, 1 - SLOW),
        ("x : 1", {"every_step": "x = clip(x + 1e-9, 0, 1)"}, 0.50002),
        ("x : 1", {"every_step": "x = (x + 1e-9) % 7"}, 0.50002),
        ("x : 1", {"every_step": "x = 1 - (1 - x) * exp(-1e-8)"}, SLOW),
        (["dx/dt = (k * x - x + 1e-8) / (10*ms) : 1", "k : 1"], {"k": 1}, 0.50002),
        (["dx/dt = (y - x + 2e-8) / (10*ms) : 1", "dy/dt = (x - y) / (10*ms) : 1"], {}, 0.25002),
        (["x : 1", "y : 1"], {"every_step": "y = x + 1e-9; x = y"}, 0.50002),
    ],
)
def test_a_slow_variable_moves(equations, keys, expected):
    keys = dict(keys)
    initial = {"x": 0.5} | ({"k": keys.pop("k")} if "k" in keys else {})
    assert_allclose(run(single(equations, initial=initial, **keys)).state["a.x"], expected, 1e-7)


@pytest.mark.parametrize("batch", [1, 20])
def test_slow_weights_move_and_still_drive_their_targets(batch, engine):
    spec = parsed(f"""
        precision: single
        groups: {{G: {{size: 20, equations: ["u : 1", "d : 1"]}}}}
        synapses:
          S:
            from: G
            to: G
            equations: ["w : 1 (learned)", "d_post = w * u_pre : 1 (summed)"]
            initial: {{w: 0.5}}
            events: {{learn: w += 1e-9 * u_pre * u_post}}
        protocol:
          go:
            present: {{G.u: 1}}
            trials: {200 * batch}
            batch: {batch}
            trial: [emit: learn]
            record: {{final: [G.d]}}""")
    result = run(spec, engine)
    assert_allclose(result.state["S.w"], 0.5 + 2e-7, 1e-11)
    assert_allclose(result["go"].final["G.d"], 10, 1e-6)


def test_a_stage_that_slows_a_variable_down_counts():
    spec = single("dx/dt = (1 - x) / tau : 1", initial={"x": 0.5}, parameters={"tau": "10 ms"})
    assert run(spec).state["a.x"].dtype == np.float32
    with pytest.raises(netsim.SpecError, match=r"a\.x.*single"):
        netsim.Simulation(spec).set(tau="1e5 s")
    spec["protocol"]["go"]["set"] = {"tau": "1e5 s"}
    assert_allclose(run(spec).state["a.x"], SLOW, 1e-7)


@pytest.mark.parametrize(
    ("unit", "stamp", "gap"),
    [("second", "t", "(t - arrival) / ms"), ("1", "t / ms", "t / ms - arrival")],
)
def test_a_stored_time_late_in_a_run(unit, stamp, gap):
    spec = parsed(f"""
        precision: single
        groups:
          a: {{size: 1, spikes: {{neurons: [0], times: [500.0001 s]}}}}
          b: {{size: 1, spikes: {{neurons: [0], times: [500.0004 s]}}}}
        synapses:
          S:
            from: a
            to: b
            equations: ["arrival : {unit}", "w : 1"]
            on_pre: arrival = {stamp}
            on_post: w += exp(-({gap}))
        protocol: {{go: {{trial: [run: 500.001 s]}}}}""")
    assert_allclose(run(spec).state["S.w"], np.exp(-0.3), 1e-6)


def test_powers_of_tiny_quantities(engine):
    equations = [
        "dI/dt = -I / (10*ms) : amp",
        "x : 1",
        "y = I**4 / pA**4 + (x * pA)**4 / pA**4 : 1",
    ]
    spec = single(equations, 1, initial={"I": "2 pA", "x": 3})
    spec["protocol"]["go"]["record"] = {"trace": ["a.y"]}
    assert_allclose(run(spec, engine)["go"].trace["a.y"], 16 + 81, 1e-6)


@pytest.mark.parametrize("name", ["sparse_coding", "predictive_classifier"])
def test_ordinary_learning_stays_single(name):
    network = netsim.load(name)
    assert {network.dtype_of(slot) for slot in network.stored} == {np.dtype(np.float32)}


@pytest.mark.parametrize(
    ("changes", "stage", "expected"),
    [
        (
            {"equations": "dw/dt = r_pre * r_post / second : 1 (learned)"},
            {"trial": [{"run": "9 s"}]},
            9e-6,
        ),
        ({"events": {"learn": "w += 0.01 * r_pre * r_post"}}, {"trials": 5000}, 5e-5),
        ({"events": {"learn": "w += 100 * r_pre"}}, {"trials": 100_000}, 1e4),
    ],
)
def test_weights_follow_small_activities_and_long_totals(changes, stage, expected):
    spec = single("r : 1")
    synapses = {"from": "a", "to": "a", "equations": "w : 1 (learned)", "initial": {"w": 0.75}}
    spec["synapses"] = {"S": synapses | changes}
    spec["protocol"]["go"] = {"present": {"a.r": 1e-3}, "trial": [{"emit": "learn"}]} | stage
    assert_allclose(run(spec).state["S.w"] - 0.75, expected, 1e-6)
