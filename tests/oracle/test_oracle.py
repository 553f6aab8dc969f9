"""The oracle itself, against worked answers, closed forms, SciPy and mpmath."""

import ast
from pathlib import Path

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from ruamel.yaml import YAML
from scipy.integrate import solve_ivp

from .arithmetic import RandomRounding
from .integrators import matrix_exponential
from .protocol import simulate
from .tolerances import Unjudgeable, disagreement, expectations

HERE = Path(__file__).parent
WORKED = {
    name: case
    for file in ("rates.yaml", "spikes.yaml")
    for name, case in YAML(typ="safe").load(HERE.parent / "language/conformance" / file).items()
}


def one_group(duration, group, **top):
    protocol = {"go": {"trial": [{"run": duration}]}}
    return simulate({"groups": {"G": {"size": 1, **group}}, "protocol": protocol, **top})


def test_it_imports_neither_netsim_nor_brian2():
    for path in set(HERE.glob("*.py")) - set(HERE.glob("test_*.py")):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                assert not any(name in ast.unparse(node) for name in ("netsim", "brian2")), path


@pytest.mark.parametrize("name", WORKED)
def test_worked_answer(name):
    case = WORKED[name]
    arrays = simulate(case["spec"])
    for path, expected in case["expect"].items():
        found = arrays[path]
        if "/spikes/" in path:
            found = found[:, 1] * 1e-3
        if isinstance(expected, dict):
            found, expected = found[tuple(expected["at"])], expected["is"]
        assert found.shape == np.shape(expected), path
        assert_allclose(found, expected, 0, case.get("within", 1e-9), err_msg=path)


@pytest.mark.parametrize("gap", [0, 1e-13, 1e-9, 1e-3, 5])
@pytest.mark.parametrize("time", [1e-4, 0.3])
def test_matrix_exponential_with_picoamps_beside_volts(gap, time):
    matrix = time * np.array([[-100, 5e9, -7], [0, -100 * (1 + gap), 1e-9], [0, 0, 0]])
    with mpmath.workdps(60):
        expected = np.array(mpmath.expm(mpmath.matrix(matrix.tolist())).tolist(), float)
    units = np.array([1, 1e-10, 1])
    in_units = units[None, :] / units[:, None]
    assert_allclose(matrix_exponential(matrix) * in_units, expected * in_units, 1e-14, 1e-15)


def test_exact_with_equal_and_unequal_time_constants():
    equations = ["dv/dt = (g - v) / tau : 1", "dg/dt = -g / (8*ms) : 1", "tau : second"]
    group = {"size": 2, "equations": equations, "initial": {"g": 1, "tau": ["8 ms", "4 ms"]}}
    found = one_group("8 ms", group, method="exact")["state/G.v"]
    assert_allclose(found, [np.exp(-1), 2 * (np.exp(-1) - np.exp(-2))], rtol=1e-13)


@pytest.mark.parametrize(
    "method, order", [("euler", 1), ("exponential_euler", 1), ("rk2", 2), ("rk4", 4)]
)
def test_methods_reach_scipys_solution_at_their_order(method, order):
    def slopes(t, values):
        x, y = values
        return [np.cos(t) - x * y, x**2 - y]

    right = solve_ivp(slopes, (0, 1), [1, 0.5], "DOP853", rtol=1e-13, atol=1e-13).y[0, -1]
    equations = [
        "dx/dt = (cos(t / second) - x * y) / second : 1",
        "dy/dt = (x**2 - y) / second : 1",
    ]
    group = {"equations": equations, "initial": {"x": 1, "y": 0.5}}
    coarse, fine = (
        one_group("1 s", group, method=method, dt=dt)["state/G.x"][0] - right
        for dt in ("10 ms", "5 ms")
    )
    assert_allclose(np.log2(coarse / fine), order, atol=0.1)


def test_random_rounding_picks_either_neighbour_and_spares_exact_values():
    values = np.random.default_rng(0).uniform(1, 2, 1000)
    errors = RandomRounding(24, seed=0).round(values) - values
    assert np.abs(errors).max() < 2.0**-23
    assert 400 < np.count_nonzero(errors > 0) < 600
    exact = np.array([0, -3, 0.5, np.inf, np.nan])
    assert_array_equal(RandomRounding(24, seed=0).round(exact), exact)


@pytest.mark.parametrize("precision, error", [("single", 1e-4), ("double", 1e-11)])
def test_tolerances_pass_rounding_and_catch_a_small_error(precision, error):
    group = {"size": 3, "equations": "dx/dt = (0.3 - x) / ms : 1", "initial": {"x": "i"}}
    protocol = {"go": {"trial": [{"run": "2 ms"}]}}
    spec = {"precision": precision, "groups": {"G": group}, "protocol": protocol}
    expected = expectations(spec)["state/G.x"]
    number = np.float32 if precision == "single" else np.float64
    x = np.arange(3, dtype=number)
    for _ in range(20):
        x += number(0.1) * (number(0.3) - x)
    assert disagreement(x, expected) is None
    assert disagreement(x * (1 + error), expected)
    assert disagreement(x * np.nan, expected)


@pytest.mark.parametrize(
    "rule, reason", [("x = 3.9 * x * (1 - x)", "too far"), ("x = int(x + 1e-15 > x)", "too close")]
)
def test_chaos_and_near_ties_are_not_judged(rule, reason):
    group = {"size": 1, "equations": "x : 1", "initial": {"x": 0.3}, "every_step": rule}
    with pytest.raises(Unjudgeable, match=reason):
        expectations({"groups": {"G": group}, "protocol": {"go": {"trial": [{"run": "9 ms"}]}}})
