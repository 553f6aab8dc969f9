"""The operators and functions of the language, and what each computes on NumPy arrays.

Every value is a float; a comparison gives 0 or 1.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from netsim.language.equations.propagator import propagator


def _exprel(x: Any) -> Any:
    """(exp(x) - 1) / x. Far out it takes two halves, as it stays finite a little beyond exp(x)."""
    x = np.asarray(x, float)
    far = np.exp(x / 2) / np.minimum(x, 1e4) * np.exp(x / 2)
    return np.where(x == 0, 1.0, np.where(x > 40, far, np.expm1(x) / x))


def _poisson(mean: Any, quantile: Any) -> Any:
    from scipy.stats import poisson

    return poisson.ppf(quantile, mean)


def _as_number(test: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *values: test(*values) * 1.0


COMPARISONS = {
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "==": np.equal,
    "!=": np.not_equal,
}
LOGIC = {"and": np.logical_and, "or": np.logical_or, "not": np.logical_not}
ARITHMETIC = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "**": np.power,
    "//": np.floor_divide,
    "%": np.mod,
}
# These are infinite or not a number for some ordinary arguments.
PARTIAL = {"/", "**", "//", "%", "log", "log10", "log1p", "sqrt", "arcsin", "arccos"}
_UNARY = (
    *("exp", "log", "log10", "expm1", "log1p", "sqrt", "abs", "sign", "floor", "ceil"),
    *("sin", "cos", "tan", "sinh", "cosh", "tanh", "arcsin", "arccos", "arctan"),
)
REDUCTIONS: dict[str, Callable[..., Any]] = {
    "sum": np.sum,
    "mean": np.mean,
    "max": np.max,
    "min": np.min,
}

# What a user may call, and with how many arguments.
ARITY = {
    **dict.fromkeys((*_UNARY, *REDUCTIONS, "exprel", "int", "poisson"), 1),
    "rand": 0,
    "randn": 0,
    "timestep": 2,
    "maximum": 2,
    "minimum": 2,
    "clip": 3,
    "where": 3,
}

NUMPY: dict[str, Callable[..., Any]] = {
    **ARITHMETIC,
    **{name: _as_number(test) for name, test in (COMPARISONS | LOGIC).items()},
    **{name: getattr(np, name) for name in (*_UNARY, "maximum", "minimum")},
    "neg": np.negative,
    "int": np.trunc,
    "exprel": _exprel,
    "propagator": propagator,
    # These change only the precision in which an engine goes on.
    "single": np.positive,
    "double": lambda value: np.asarray(value, float),
    "poisson": _poisson,
    # Only for turns from 0 to 1. A sine is quicker within a quarter turn of 0.
    "cos_of_turns": lambda turns: np.sin((np.abs(turns - 0.5) - 0.25) * (2 * np.pi)),
    "where": lambda condition, yes, no: np.where(condition != 0, yes, no),
}
