"""The integration methods against closed forms, and the traps that both engines would share."""

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import expm
from scipy.special import exprel

import netsim
from netsim.language.equations.propagator import propagator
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


@pytest.mark.parametrize("precision", ["single", "double"])
@pytest.mark.parametrize("gap", [0, 1e-13, 1e-9, 1e-4])
def test_exact_with_time_constants_that_meet_in_one_neuron(gap, precision, engine):
    equations = ["dv/dt = (g - v) / tau : 1", "dg/dt = -g / (9*ms) : 1", "tau : second"]
    initial = {"g": 1, "tau": f"(8.9 + 0.1 * i) * ms * (1 + {gap})"}
    spec = cell(equations, "9 ms", 3, method="exact", initial=initial, precision=precision)
    excess = 9 / ((8.9 + 0.1 * np.arange(3)) * (1 + gap)) - 1
    expected = (1 + excess) * np.exp(-1) * exprel(-excess)
    within = 1e-13 if precision == "double" else 1e-5
    np.testing.assert_allclose(run(spec, engine).state["a.v"], expected, within)


@given(st.integers(0, 10**6), st.integers(1, 4), st.sampled_from([1e-9, 1, 30, 1e6]))
@settings(max_examples=25)
def test_the_propagator_is_the_matrix_exponential(seed, size, speed):
    rng = np.random.default_rng(seed)
    rates = np.triu(rng.normal(size=(size, size)), 1) - np.diag(rng.choice([0, 1, speed], size))
    rates[-1, 0] -= rng.choice([0, 0.5]) * (speed <= 30)
    with mpmath.workdps(50):
        whole = np.block([[rates, np.eye(size)], [np.zeros((size, 2 * size))]])
        exact = np.array(mpmath.expm(mpmath.matrix(whole.tolist())).tolist(), float)
    units = 1e9 ** np.arange(size)
    scaling = units[:, None] / units
    found = [propagator(cell, *(rates * scaling).ravel()) for cell in range(2 * size * size)]
    expected = [exact[:size, :size], exact[:size, size:]]
    np.testing.assert_allclose(np.reshape(found, (2, size, size)) / scaling, expected, 1e-12, 1e-14)


def test_equal_time_constants_between_spikes(engine):
    spec = """
        groups:
          A: {size: 1, spikes: {neurons: [0, 0], times: [0 ms, 10 ms]}}
          B: {size: 3, equations: "q : 1"}
        synapses:
          S:
            from: A
            to: B
            equations: |
              dx/dt = -x / (10*ms) : 1 (event-driven)
              dy/dt = (x - y) / tau : 1 (event-driven)
              tau : second (constant)
            on_pre: x += 1; q_post += y
            initial: {tau: (5 + 5 * j) * ms}
        protocol: {go: {trial: [run: 12 ms]}}"""
    ratio = 10 / np.array([5, 10, 15])
    expected = ratio * np.exp(-1) * exprel(1 - ratio)
    np.testing.assert_allclose(run(spec, engine).state["B.q"], expected, 1e-13)


def decaying_trace(**changes):
    synapses = {
        "from": "a",
        "to": "a",
        "equations": ["dx/dt = -k * x / tau : 1 (event-driven)", "k : 1"],
        "on_pre": "x += 1",
        "initial": {"k": 1},
    }
    spec = cell("dv/dt = -v / ms : 1", parameters={"tau": "10 ms"})
    spec["groups"]["a"]["spikes"] = {"neurons": [0], "times": ["0 ms"]}
    return spec | {"synapses": {"S": synapses | changes}}


@pytest.mark.parametrize("change", [{"set": {"tau": "5 ms"}}, {"emit": "hurry"}])
def test_an_event_driven_variable_follows_a_rate_that_changes(change, engine):
    spec = decaying_trace(events={"hurry": "k = 2"})
    spec["protocol"]["go"]["trial"] = [{"run": "10 ms"}, change, {"run": "10 ms"}]
    assert run(spec, engine).state["S.x"].item() == pytest.approx(np.exp(-3))


def test_an_event_driven_variable_cannot_follow_a_moving_neuron():
    spec = decaying_trace(equations=["dx/dt = (v_post - x) / tau : 1 (event-driven)", "k : 1"])
    with pytest.raises(netsim.SpecError, match=r"a\.v.*clock-driven"):
        netsim.load(spec)


@pytest.mark.parametrize("method", ["rk2", "rk4", "heun", "milstein"])
@pytest.mark.parametrize(
    ("rate", "expected"),
    [
        ("1 / exprel(-(v + 40*mV) / (10*mV))", 0.01),
        ("1 / (1 + exp(-(v + 40*mV) / (0.04*mV)))", 0.005),
    ],
)
def test_an_own_method_leaves_expressions_as_written(method, rate, expected, engine):
    equations = ["dv/dt = -v / (1000*second) : volt", f"dm/dt = ({rate}) / ms : 1"]
    spec = cell(equations, "0.01 ms", method=method, initial={"v": "-40 mV"}, dt="0.01 ms")
    assert run(spec, engine).state["a.m"].item() == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("period", ["(1 + 2 * rand()) * ms", "drawn"])
def test_a_random_refractory_period_is_drawn_once_a_spike(period, engine):
    equations = ["v : 1", "drawn = (1 + 2 * rand()) * ms : second (constant over dt)"]
    spec = cell(equations, "30 ms", 200, dt="0.05 ms")
    spec["groups"]["a"] |= {"threshold": "v > -1", "refractory": period}
    spec["protocol"]["go"]["record"] = {"spikes": ["a"]}
    spikes = run(spec, engine)["go"].spikes["a"]
    first_gaps = [np.diff(spikes.time[spikes.neuron == n])[:5] for n in range(200)]
    assert np.mean(first_gaps) == pytest.approx(1.975e-3, abs=6e-5)
    assert np.std(first_gaps) == pytest.approx(2e-3 / 12**0.5, rel=0.06)


@pytest.mark.parametrize("method", ["exact", "rk4"])
def test_a_synapse_holds_the_time_within_its_neurons_rate(method, engine):
    spec = cell("r = t / ms : 1", "3 ms", dt="1 ms")
    synapses = {"from": "a", "to": "a", "equations": "dw/dt = r_pre / ms : 1", "method": method}
    assert run(spec | {"synapses": {"S": synapses}}, engine).state["S.w"].item() == pytest.approx(3)
