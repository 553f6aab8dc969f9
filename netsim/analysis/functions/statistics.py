"""Reductions over named axes, and statistics along one. A NaN is never skipped."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from netsim.analysis.arrays import Array, check_broadcast, floating, unit_of, with_unit
from netsim.analysis.functions.arranging import coordinate
from netsim.analysis.functions.registry import Axis, function
from netsim.errors import SpecError


def _reduction(operation: Callable[..., Any]) -> Callable[..., Array]:
    def compute(x: Array, *axes: Axis) -> Array:
        return x.reduce(operation, axes)

    return compute


# Long sums in single precision would drift.
_mean, _sum = partial(np.mean, dtype=float), partial(np.sum, dtype=float)
_KEEPING_UNIT: dict[str, Callable[..., Any]] = {
    "mean": _mean,
    "sum": _sum,
    "std": partial(np.std, dtype=float),
    "min": np.min,
    "max": np.max,
}
for _name in _KEEPING_UNIT:
    function(unit=(1,), name=_name)(_reduction(_KEEPING_UNIT[_name]))
for _name in ("any", "all"):
    function(unit=(), name=_name)(_reduction(getattr(np, _name)))
function(unit=(), name="count")(_reduction(np.count_nonzero))
function(unit=(2,), name="var")(_reduction(partial(np.var, dtype=float)))


@function(unit=(1,))
def median(x: Array, *axes: Axis) -> Array:
    return floating(x).reduce(np.median, axes)


@function(unit=(1,))
def quantile(x: Array, fraction: float, *axes: Axis) -> Array:
    return floating(x).reduce(np.quantile, axes, q=fraction)


@function(unit=(), raw=True)
def size(x: Array, *axes: Axis) -> Array:
    return Array(np.prod([x.sizes[axis] for axis in axes], dtype=int))


@function(unit=(1,))
def rms(x: Array, *axes: Axis) -> Array:
    return (floating(x) ** 2).reduce(_mean, axes) ** 0.5


@function(unit=(1,))
def norm(x: Array, *axes: Axis) -> Array:
    return (floating(x) ** 2).reduce(_sum, axes) ** 0.5


def centred(x: Array, axes: tuple[Axis, ...]) -> Array:
    return x - x.reduce(_mean, axes)


@function(unit=())
def kurtosis(x: Array, *axes: Axis) -> Array:
    squares = centred(x, axes) ** 2
    return (squares**2).reduce(_mean, axes) / squares.reduce(_mean, axes) ** 2 - 3


@function(unit=())
def entropy(x: Array, bin_width: float, *axes: Axis) -> Array:
    def bits(values: np.ndarray) -> float:
        shares = np.unique(np.round(values / bin_width), return_counts=True)[1] / values.size
        return float(-shares @ np.log2(shares)) if np.isfinite(values).all() else np.nan

    return xr.apply_ufunc(bits, x, input_core_dims=[axes], vectorize=True)


def _position(x: Array, axis: Axis, find: Callable[..., Any]) -> Array:
    line = coordinate(x, axis)
    found = x.reduce(lambda values, axis: line.values[find(values, axis=axis)], axis)
    if (undefined := x.isnull().any(axis)).any():
        found = found.where(~undefined)
    return with_unit(found.drop_attrs(deep=False), unit_of(line))


@function()
def argmax(x: Array, axis: Axis) -> Array:
    return _position(x, axis, np.argmax)


@function()
def argmin(x: Array, axis: Axis) -> Array:
    return _position(x, axis, np.argmin)


@function(unit=(1,))
def diff(x: Array, axis: Axis) -> Array:
    return floating(x).diff(axis)


@function(unit=(1,))
def cumsum(x: Array, axis: Axis) -> Array:
    return x.copy(data=np.cumsum(x.values, x.get_axis_num(axis), float))


@function(unit=(1,))
def cummean(x: Array, axis: Axis) -> Array:
    return cumsum(x, axis) / Array(np.arange(1, x.sizes[axis] + 1), dims=axis)


@function(unit=(1,))
def running_mean(x: Array, axis: Axis, width: int) -> Array:
    import pandas as pd

    columns = floating(x).transpose(axis, ...)
    table = pd.DataFrame(columns.values.reshape(len(columns), -1))
    window = min(width, len(table))
    means = table.rolling(window, min_periods=1).mean()
    undefined = (~np.isfinite(table)).rolling(window, min_periods=1).sum() > 0
    return columns.copy(data=means.mask(undefined).values.reshape(columns.shape)).transpose(*x.dims)


@function(unit=(1,))
def block_mean(x: Array, axis: Axis, width: int) -> Array:
    starts = np.arange(0, x.sizes[axis], width)
    lengths = np.diff(starts, append=x.sizes[axis])
    sums = np.add.reduceat(floating(x).values, starts, x.get_axis_num(axis), float)
    ends = x.assign_coords({axis: coordinate(x, axis)}).isel({axis: starts + lengths - 1})
    return ends.copy(data=sums) / Array(lengths, dims=axis)


@function(unit=(1,))
def mean_by(x: Array, labels: Array, axis: Axis) -> Array:
    if axis not in labels.dims:
        raise SpecError(None, f"mean_by() needs a label for each {axis}")
    present = np.unique(labels.values)
    names = labels.attrs.get("classes")
    classes = Array(present, {"label": present}, "label")
    if names:
        classes["label"].attrs["classes"] = tuple(names[int(label)] for label in present)
    check_broadcast(labels, classes)
    members = floating(labels == classes)
    return xr.dot(members, floating(x), dim=axis, optimize=True) / members.sum(axis)
