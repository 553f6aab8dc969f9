"""Every function of the language against NumPy, in both precisions and at the edges."""

import mpmath
import numpy as np
import pytest

import netsim
from netsim.engines.compiled.native import machine_code
from netsim.language.equations.functions import ARITY, NUMPY, REDUCTIONS
from tests.language.helper import cell, run

UNARY = [
    name for name, count in ARITY.items() if count == 1 and name not in (*REDUCTIONS, "poisson")
]
SIZES = np.concatenate(
    [np.geomspace(1e-30, 80, 400), np.linspace(0, 3, 301), [88, 700, 1e5, np.inf]]
)


def traced(equations, values, engine, precision="double"):
    """A trace is worked out by the engine, where the final state would be by NumPy."""
    spec = cell(
        ["x : 1", *(f"y{n} = {it} : 1" for n, it in enumerate(equations))],
        "0.1 ms",
        len(values),
        initial={"x": values},
        precision=precision,
    )
    spec["protocol"]["go"]["record"] = {"trace": [f"a.y{n}" for n in range(len(equations))]}
    return [it.values[0, 0] for it in run(spec, engine)["go"].trace.values()]


@pytest.mark.parametrize(("precision", "dtype"), [("double", np.float64), ("single", np.float32)])
def test_functions_of_one_argument(precision, dtype):
    values = np.concatenate([SIZES, -SIZES]).astype(dtype)
    info = np.finfo(dtype)
    for name in UNARY:
        with np.errstate(all="ignore"):
            expected = NUMPY[name](values.astype(float)).astype(dtype)
        is_defined = ~np.isnan(expected)
        [found] = traced([f"{name}(x)"], values[is_defined], "compiled", precision)
        np.testing.assert_allclose(
            found, expected[is_defined], 4 * info.eps, info.tiny, err_msg=name
        )
        for outside in values[~is_defined][:1]:
            with pytest.raises(netsim.DivergedError):
                traced([f"{name}(x)"], [float(outside)], "compiled", precision)


@pytest.mark.parametrize(("precision", "dtype"), [("double", np.float64), ("single", np.float32)])
def test_waves_and_tanh_are_accurate_everywhere_and_stay_within_one(precision, dtype):
    rng = np.random.default_rng(0)
    quarters = rng.integers(0, 10**6, 500) * np.pi / 2
    values = np.concatenate([[0], quarters, rng.uniform(-25, 25, 9000), np.geomspace(1, 1e15, 999)])
    values = values.astype(dtype)
    found = traced(["sin(x)", "cos(x)", "tanh(x)"], values, "compiled", precision)
    for function, computed in zip((np.sin, np.cos, np.tanh), found, strict=True):
        expected = function(values.astype(float))
        np.testing.assert_allclose(computed, expected, 4 * np.finfo(dtype).eps)
        assert computed[0] == expected[0]
        assert np.abs(computed).max() <= 1


def test_operators(engine):
    x = np.array([-3.5, -2, 0, 0.5, 7])
    cases = {
        "x // 2 + 10 * (x % 3)": x // 2 + 10 * (x % 3),
        "abs(x)**1.5 + x**3 + 2**x": abs(x) ** 1.5 + x**3 + 2**x,
        "(x > 0) - (x <= -2 or x == 7) + (not x) + (x and x != 0.5)": [0, 0, 1, 1, 1],
        "where(x > 0, maximum(x, 1), minimum(x, -3)) + clip(x, -1, 1)": [-4.5, -4, -3, 1.5, 8],
        "(x + 1)**-2 + (x + 1)**-1 + x**7": (x + 1) ** -2 + 1 / (x + 1) + x**7,
        "int(x * 1e10)": x * 1e10,
    }
    for found, expected in zip(traced(cases, x, engine), cases.values(), strict=True):
        np.testing.assert_allclose(found, expected, 1e-14)


def test_changing_a_parameter_or_a_size_compiles_nothing():
    def spec(tau, gain, size):
        equations = "dx/dt = (gain * tanh(x) - x) / tau : 1"
        return cell(equations, size=size, parameters={"tau": tau, "gain": gain})

    run(spec("10 ms", 2, 5))
    before = len(machine_code._addresses)
    run(spec("3 ms", 0, 50))
    run(spec("1 ms", 1, 7))
    assert len(machine_code._addresses) == before


@pytest.mark.parametrize(("precision", "dtype"), [("double", np.float64), ("single", np.float32)])
def test_exprel_holds_to_the_ends_of_the_range(precision, dtype, engine):
    edge = np.log(np.finfo(dtype).max) + 2
    values = np.array([-1e6, -30, -1e-7, -1e-20, 0, 1e-20, 1e-7, 1e-3, 41, edge], dtype)
    expected = [mpmath.expm1(float(x)) / float(x) if x else 1 for x in values]
    [found] = traced(["exprel(x)"], values, engine, precision)
    np.testing.assert_allclose(found, np.array(expected, float), 4 * np.finfo(dtype).eps)
