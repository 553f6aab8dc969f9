"""Operators, and functions of each value by itself."""

import ast
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np

from netsim.results.deferred import Array, xr
from netsim.results.measures.arrays import (
    check_broadcast,
    common_unit,
    floating,
    unit_of,
    with_unit,
)
from netsim.results.measures.functions.axes import stack
from netsim.results.measures.functions.registry import Function, function
from netsim.results.units import product

# 9 * 0.001 is not exactly 0.009.
ROUNDING = 4 * np.finfo(float).eps


def _each(operation: Callable[..., Any], *arrays: Array) -> Array:
    check_broadcast(*arrays)
    result = xr.apply_ufunc(operation, *map(floating, arrays), keep_attrs="drop_conflicts")
    result.attrs = {}
    return result


def _plain(operation: Callable[..., Any]) -> Callable[..., Array]:
    def compute(x: Array) -> Array:
        return _each(operation, x)

    return compute


def _in_one_unit(operation: Callable[..., Any]) -> Callable[..., Array]:
    def compute(a: Array, b: Array) -> Array:
        return with_unit(_each(operation, a, b), common_unit(a, b))

    return compute


def _in_any_units(operation: Callable[..., Any]) -> Callable[..., Array]:
    def compute(a: Array, b: Array) -> Array:
        return _each(operation, a, b)

    return compute


def _logical(operation: Callable[[list[np.ndarray]], np.ndarray]) -> Function:
    def decide(*values: np.ndarray) -> np.ndarray:
        truth = operation([value != 0 for value in values])
        return undefined_where(reduce(np.logical_or, map(np.isnan, values)), truth)

    def compute(*conditions: Array) -> Array:
        return _each(decide, *conditions)

    return Function(compute, unit=())


def undefined_where(is_undefined: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Truth values and counts keep their type unless there is a NaN to hold."""
    return np.where(is_undefined, np.nan, values) if np.any(is_undefined) else values


def comparison(operator: type, is_single_precision: bool) -> Function:
    """Values that differ only by rounding are equal: a weight clipped at 0.01 is >= 0.01."""

    def compare(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        is_tie = np.abs(a - b) < ROUNDING * np.abs(b)
        if is_single_precision:
            is_stored_form = (a == b.astype(np.float32)) | (b == a.astype(np.float32))
            # Counts and trial numbers are exact at any size.
            is_tie |= (
                is_stored_form & (a * b > 0) & np.isfinite(a - b) & ((a % 1 != 0) | (b % 1 != 0))
            )
        return COMPARISONS[operator](np.where(is_tie, b, a), b)

    return Function(_in_one_unit(partial(_in_pieces, compare)), unit=())


def _in_pieces(test: Callable[..., np.ndarray], a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """In double precision, without widening the whole of a large array."""
    truth = np.empty(np.broadcast_shapes(np.shape(a), np.shape(b)), bool)
    with np.nditer(
        [a, b, truth],
        flags=["external_loop", "buffered", "zerosize_ok"],
        op_flags=[["readonly"], ["readonly"], ["writeonly"]],
        op_dtypes=[float, float, bool],
    ) as pieces:
        for left, right, found in pieces:
            found[...] = test(left, right)
    return truth


def _power(base: Array, exponent: Array) -> Array:
    # A varying power has a known unit only if the base has none.
    varying = "1" if unit_of(base) == "1" else None
    unit = product((unit_of(base), float(exponent))) if exponent.ndim == 0 else varying
    return with_unit(_each(np.power, base, exponent), unit)


def _list(*items: Array) -> Array:
    return stack("item", *items)


listed = Function(_list)
COMPARISONS: dict[type, np.ufunc] = {
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
}
OPERATORS: dict[type, Function] = {
    ast.Add: Function(_in_one_unit(np.add)),
    ast.Sub: Function(_in_one_unit(np.subtract)),
    ast.Mod: Function(_in_one_unit(np.mod)),
    ast.Mult: Function(_in_any_units(np.multiply), unit=(1, 1)),
    ast.Div: Function(_in_any_units(np.divide), unit=(1, -1)),
    ast.FloorDiv: Function(_in_any_units(np.floor_divide), unit=(1, -1)),
    ast.Pow: Function(_power),
    ast.USub: Function(_plain(np.negative), unit=(1,)),
    ast.UAdd: Function(_plain(np.positive), unit=(1,)),
    ast.Not: _logical(lambda truths: ~truths[0]),
    ast.And: _logical(partial(reduce, np.logical_and)),
    ast.Or: _logical(partial(reduce, np.logical_or)),
}

for _name in ("exp", "log", "log2", "log10", "sin", "cos", "tan", "sinh", "cosh", "tanh", "sign"):
    function(unit=(), name=_name)(_plain(getattr(np, _name)))
for _name in ("arcsin", "arccos", "arctan", "isfinite"):
    function(unit=(), name=_name)(_plain(getattr(np, _name)))
for _name in ("abs", "floor", "ceil", "round"):
    function(unit=(1,), name=_name)(_plain(getattr(np, _name)))
for _name in ("minimum", "maximum"):
    function(name=_name)(_in_one_unit(getattr(np, _name)))
function(unit=(0.5,), name="sqrt")(_plain(np.sqrt))
function(unit=(), name="arctan2")(_in_one_unit(np.arctan2))


@function()
def clip(x: Array, low: Array, high: Array) -> Array:
    return with_unit(_each(np.clip, x, low, high), common_unit(x, low, high))


@function()
def where(condition: Array, a: Array, b: Array) -> Array:
    def choose(test: np.ndarray, if_true: np.ndarray, if_false: np.ndarray) -> np.ndarray:
        return undefined_where(np.isnan(test), np.where(test, if_true, if_false))

    return with_unit(_each(choose, condition, a, b), common_unit(a, b))


@function(unit=())
def normal_cdf(x: Array) -> Array:
    from scipy.special import ndtr

    return _each(ndtr, x)
