"""Operators, and functions of each value by itself."""

import ast
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
import xarray as xr

from netsim.analysis.arrays import Array, check_broadcast, common_unit, floating, unit_of, with_unit
from netsim.analysis.functions.arranging import stack
from netsim.analysis.functions.registry import Function, function
from netsim.results.units import product


def _each(operation: Callable[..., Any], *arrays: Array) -> Array:
    check_broadcast(*arrays)
    result = xr.apply_ufunc(operation, *map(floating, arrays), keep_attrs="drop_conflicts")
    return result.drop_attrs(deep=False)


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


def _logical(operation: np.ufunc) -> Function:
    def compute(*conditions: Array) -> Array:
        return _each(lambda *values: reduce(operation, [v != 0 for v in values]), *conditions)

    return Function(compute, unit=())


def _power(base: Array, exponent: Array) -> Array:
    # A varying power has a known unit only if the base has none.
    varying = "1" if unit_of(base) == "1" else None
    unit = product((unit_of(base), float(exponent))) if exponent.ndim == 0 else varying
    return with_unit(_each(np.power, base, exponent), unit)


def _list(*items: Array) -> Array:
    return stack("item", *items)


listed = Function(_list)
_COMPARISONS = {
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
    ast.Not: Function(_plain(np.logical_not), unit=()),
    ast.And: _logical(np.logical_and),
    ast.Or: _logical(np.logical_or),
    **{node: Function(_in_one_unit(test), unit=()) for node, test in _COMPARISONS.items()},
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
    return with_unit(_each(np.where, condition, a, b), common_unit(a, b))


@function(unit=())
def normal_cdf(x: Array) -> Array:
    from scipy.special import ndtr

    return _each(ndtr, x)
