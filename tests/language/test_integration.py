"""The integration methods against closed forms, and the traps that both engines would share."""

import numpy as np
import pytest
from scipy.linalg import expm

import netsim
from tests.language.helper import cell, run


def logistic_error(method, dt, own):
    spec = cell("dx/dt = x * (1 - x) / (10*ms) : 1", "20 ms", initial={"x": 0.1}, dt=dt)
    (spec["groups"]["a"] if own else spec)["method"] = method
    return abs(run(spec).state["a.x"].item() - 1 / (1 + 9 * np.exp(-2)))


@pytest.mark.parametrize("own", [False, True])
@pytest.mark.parametrize(("method", "order"), [("euler", 1), ("rk2", 2), ("rk4", 4)])
def test_order_of_convergence(method, order, own):
    ratio = logistic_error(method, "0.5 ms", own) / logistic_error(method, "0.25 ms", own)
    assert np.log2(ratio) == pytest.approx(order, abs=0.15)


def test_runge_kutta_stages_have_their_own_time(engine):
    spec = cell("dx/dt = cos(t / ms) / ms : 1", "3 ms") | {"method": "rk4"}
    assert run(spec, engine).state["a.x"].item() == pytest.approx(np.sin(3), abs=1e-7)


@pytest.mark.parametrize("method", ["exact", "exponential_euler"])
def test_oja_with_a_silent_neuron_stays_finite(method, engine):
    result = run(
        f"""
        groups:
          a: {{size: 1, equations: "r : 1", initial: {{r: 3}}}}
          b: {{size: 2, equations: "r : 1", initial: {{r: [0, 2]}}}}
        synapses:
          S:
            from: a
            to: b
            method: {method}
            equations: "dw/dt = r_post * (r_pre - r_post * w) / (10*ms) : 1"
            initial: {{w: 0.5}}
        protocol: {{go: {{trial: [run: 5 ms]}}}}
        """,
        engine,
    )
    np.testing.assert_allclose(result.state["S.w"], [[0.5], [1.5 - np.exp(-2)]], atol=1e-12)


@pytest.mark.parametrize("method", ["exact", "exponential_euler"])
@pytest.mark.parametrize("slope", ["x * (1 - x)", "-x + x**2", "tanh(x)", "y * x", "1 / x"])
def test_linear_methods_refuse_nonlinear_equations(method, slope):
    spec = cell(f"dx/dt = ({slope}) / ms : 1\ny = x : 1", method=method)
    with pytest.raises(netsim.SpecError, match="linear"):
        netsim.load(spec)


@pytest.mark.parametrize(
    "rates",
    [[[-1, 1], [0, -1]], [[0, 1], [-1, 0]], [[0, 1], [0, 0]], [[-1, 2], [0, -0.25]]],
    ids=["equal time constants", "oscillator", "integrator", "distinct"],
)
def test_exact_solves_any_coupled_linear_system(rates, engine):
    (a, b), (c, d) = rates
    equations = f"dx/dt = ({a}*x + {b}*y) / ms : 1\ndy/dt = ({c}*x + {d}*y + u) / ms : 1\nu : 1"
    spec = cell(equations, "2 ms", method="exact", initial={"x": 1, "u": 3}, dt="1 ms")
    state = run(spec, engine).state
    expected = expm(2 * np.array([[a, b, 0], [c, d, 1], [0, 0, 0]])) @ [1, 0, 3]
    np.testing.assert_allclose([state["a.x"][0], state["a.y"][0]], expected[:2], atol=1e-12)


@pytest.mark.parametrize(
    ("slope", "start"), [("x**2 / ms", 1), ("log(x - 2) / ms", 1), ("-3 * x / dt", 1)]
)
def test_a_blow_up_is_never_a_result(slope, start, engine):
    with pytest.raises(netsim.DivergedError, match=r"'a.x' blew up at t = "):
        run(cell(f"dx/dt = {slope} : 1", "20 ms", initial={"x": start}), engine)


def test_a_blow_up_in_one_sample_is_not_wiped_by_the_next_reset(engine):
    spec = cell("dx/dt = 1 / (sample - 5) / ms : 1")
    spec["protocol"]["go"] |= {"trials": 8, "batch": 2}
    with pytest.raises(netsim.DivergedError, match="trial 5"):
        run(spec, engine)


def test_weights_that_blow_up_are_named(engine):
    spec = cell("r : 1") | {
        "synapses": {"S": {"from": "a", "to": "a", "equations": "dw/dt = 1 / r_pre / ms : 1"}}
    }
    with pytest.raises(netsim.DivergedError, match=r"'S.w'"):
        run(spec, engine)


@pytest.mark.parametrize("method", ["rk4", "heun"])
def test_the_branch_not_taken_does_not_count(method, engine):
    slope = "where(x > 0, log(x), 1) + maximum(x, 0)"
    spec = cell(f"dx/dt = ({slope}) / second : 1", "3 ms", method=method, initial={"x": -1})
    assert run(spec, engine).state["a.x"].item() == pytest.approx(-0.997)
