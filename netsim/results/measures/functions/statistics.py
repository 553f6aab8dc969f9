"""Reductions over named axes, and statistics along one. A NaN is never skipped."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from netsim.errors import SpecError
from netsim.results.deferred import Array, xr
from netsim.results.measures.arrays import (
    COORDINATE_OF,
    check_broadcast,
    common_unit,
    floating,
    unit_of,
    with_unit,
)
from netsim.results.measures.functions.axes import coordinate
from netsim.results.measures.functions.elementwise import undefined_where
from netsim.results.measures.functions.registry import Axis, as_number, function


def _reduction(operation: Callable[..., Any]) -> Callable[..., Array]:
    def compute(x: Array, *axes: Axis) -> Array:
        return x.reduce(operation, axes)

    return compute


def _of_truths(operation: Callable[..., Any]) -> Callable[..., Array]:
    """A NaN is neither true nor false."""

    def decide(values: np.ndarray, axis: Any = None) -> np.ndarray:
        return undefined_where(np.isnan(values).any(axis), operation(values, axis=axis))

    return _reduction(decide)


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
    function(unit=(), name=_name)(_of_truths(getattr(np, _name)))
function(unit=(), name="count")(_of_truths(np.count_nonzero))
function(unit=(2,), name="var")(_reduction(partial(np.var, dtype=float)))


@function(unit=(1,))
def median(x: Array, *axes: Axis) -> Array:
    return floating(x).reduce(np.median, axes)


@function(unit=(1,))
def quantile(x: Array, fraction: float, *axes: Axis) -> Array:
    return floating(x).reduce(np.quantile, axes, q=fraction)


@function(unit=(), raw=True)
def size(x: Array, *axes: Axis) -> Array:
    return xr.DataArray(np.prod([x.sizes[axis] for axis in axes], dtype=int))


@function(unit=(1,))
def rms(x: Array, *axes: Axis) -> Array:
    return (floating(x) ** 2).reduce(_mean, axes) ** 0.5


@function(unit=(1,))
def norm(x: Array, *axes: Axis) -> Array:
    return (floating(x) ** 2).reduce(_sum, axes) ** 0.5


def centred(x: Array, axes: tuple[Axis, ...]) -> Array:
    """Exactly 0 for a constant, whose mean may round to something else."""
    shifted = floating(x) - floating(x).isel(dict.fromkeys(axes, 0), drop=True)
    return shifted - shifted.reduce(_mean, axes)


@function(unit=())
def kurtosis(x: Array, *axes: Axis) -> Array:
    squares = centred(x, axes) ** 2
    return (squares**2).reduce(_mean, axes) / squares.reduce(_mean, axes) ** 2 - 3


@function(unit=())
def entropy(x: Array, bin_width: Array, *axes: Axis) -> Array:
    common_unit(x, bin_width)
    if not (width := as_number(bin_width, float, "bin_width")) > 0:
        raise SpecError(None, "A bin's width must be above 0")

    def bits(values: np.ndarray) -> float:
        # A value on an edge is in the upper bin, despite rounding.
        bins = np.floor(values / width + 0.5 + 1e-9)
        shares = np.unique(bins, return_counts=True)[1] / values.size
        return float(-shares @ np.log2(shares)) if np.isfinite(values).all() else np.nan

    return xr.apply_ufunc(bits, x, input_core_dims=[axes], vectorize=True)


def _position(x: Array, axis: Axis, find: Callable[..., Any]) -> Array:
    line = coordinate(x, axis)
    found = x.reduce(lambda values, axis: line.values[find(values, axis=axis)], axis)
    if (undefined := x.isnull().any(axis)).any():
        found = found.where(~undefined)
    found = with_unit(found.drop_attrs(deep=False), unit_of(line))
    return found.assign_attrs({COORDINATE_OF: axis} if axis in x.coords else {})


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
    return cumsum(x, axis) / xr.DataArray(np.arange(1, x.sizes[axis] + 1), dims=axis)


@function(unit=(1,))
def running_mean(x: Array, axis: Axis, width: int) -> Array:
    """A window is the end of one block and the start of the next.

    Nothing is subtracted, so a large value or a NaN leaves no trace once it is out of the window.
    """
    rows = floating(x).transpose(..., axis)
    *others, length = rows.shape
    width = min(width, length)
    padded = np.pad(rows.values, [(0, 0)] * len(others) + [(0, -length % width)])
    blocks = padded.reshape(*others, -1, width)
    sums = np.cumsum(blocks, -1, float)
    sums[..., 1:, :-1] += np.cumsum(blocks[..., :-1, :0:-1], -1, float)[..., ::-1]
    counts = np.minimum(np.arange(1, length + 1), width)
    return rows.copy(data=sums.reshape(*others, -1)[..., :length] / counts).transpose(*x.dims)


@function(unit=(1,))
def block_mean(x: Array, axis: Axis, width: int) -> Array:
    starts = np.arange(0, x.sizes[axis], width)
    lengths = np.diff(starts, append=x.sizes[axis])
    sums = np.add.reduceat(floating(x).values, starts, x.get_axis_num(axis), float)
    ends = x.assign_coords({axis: coordinate(x, axis)}).isel({axis: starts + lengths - 1})
    return ends.copy(data=sums) / xr.DataArray(lengths, dims=axis)


@function(unit=(1,))
def mean_by(x: Array, labels: Array, axis: Axis) -> Array:
    if axis not in labels.dims:
        raise SpecError(None, f"mean_by() needs a label for each {axis}")
    if labels.isnull().any():
        raise SpecError(None, "A label is NaN", "Select the others with keep() and isfinite().")
    present = np.unique(labels.values)
    names = labels.attrs.get("classes")
    classes = xr.DataArray(present, {"label": present}, "label")
    if unit_of(labels) not in (None, "1"):
        classes["label"].attrs["units"] = unit_of(labels)
    if names:
        classes["label"].attrs["classes"] = tuple(names[int(label)] for label in present)
    check_broadcast(labels, classes)
    members = floating(labels == classes)

    def total(values: Array) -> Array:
        return xr.dot(members, floating(values), dim=axis, optimize=True)

    if (is_finite := x.copy(data=np.isfinite(x.values))).all():
        return total(x) / members.sum(axis)
    # In a product, a NaN or an infinity would reach the other labels too.
    sums = total(x.where(is_finite, 0))
    for odd, is_odd in ((np.nan, x.isnull()), (np.inf, x == np.inf), (-np.inf, x == -np.inf)):
        sums = sums + xr.where(total(is_odd) > 0, odd, 0)
    return sums / members.sum(axis)
