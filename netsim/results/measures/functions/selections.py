"""Parts of an array. Only the part is read from the disk or made from the data."""

import numpy as np

from netsim.errors import SpecError
from netsim.results.deferred import Array
from netsim.results.measures.arrays import (
    COORDINATE_OF,
    aligned,
    common_unit,
    loaded,
    selected,
)
from netsim.results.measures.functions.axes import coordinate
from netsim.results.measures.functions.registry import Axis, as_number, function
from netsim.results.measures.sources import TIME_DECIMALS


def _part(x: Array, axis: Axis, positions: object) -> Array:
    # Coordinates keep the numbers that the selected neurons had.
    part = selected(x.assign_coords({axis: coordinate(x, axis).variable}), axis, positions)
    if part.size == 0 and x.size:
        raise SpecError(None, f"The selection along '{axis}' is empty")
    return part


@function(raw=True)
def at(x: Array, axis: Axis, position: Array) -> Array:
    if axis not in position.dims:
        x, position = aligned([x, position])
    if position.attrs.get(COORDINATE_OF) == axis and axis in x.coords:
        position = _positions_of(position, x, axis)
    size, wanted = x.sizes[axis], position.values
    if not np.all((wanted == np.round(wanted)) & (-size <= wanted) & (wanted < size)):
        cause = f"A position along '{axis}' must be a whole number from 0 to {size - 1}"
        raise SpecError(None, cause, "To select by coordinate, use nearest().")
    if position.dims in ((), ("item",), (axis,)):
        return _part(x, axis, wanted.astype(int))
    return loaded(x).isel({axis: position.astype(int)}).drop_vars(axis, errors="ignore")


def _positions_of(coordinates: Array, x: Array, axis: Axis) -> Array:
    """argmax() gives coordinates, which are no positions in a thinned or selected array."""
    positions = x.indexes[axis].get_indexer(coordinates.values.ravel())
    if (positions < 0).any():
        raise SpecError(None, f"This array lacks a {axis} that argmax() or argmin() gave")
    return coordinates.copy(data=positions.reshape(coordinates.shape))


@function(raw=True)
def first(x: Array, axis: Axis, count: int | None = None) -> Array:
    return _part(x, axis, slice(count) if count else 0)


@function(raw=True)
def last(x: Array, axis: Axis, count: int | None = None) -> Array:
    return _part(x, axis, slice(-count, None) if count else -1)


@function(raw=True)
def every(x: Array, axis: Axis, step: int) -> Array:
    return _part(x, axis, slice(None, None, step))


def _on_axis(line: Array, value: Array) -> float:
    common_unit(line, value)
    if np.isnan(number := as_number(value, float, "A coordinate")):
        raise SpecError(None, "A coordinate is NaN")
    return number


@function(raw=True)
def between(x: Array, axis: Axis, low: Array, high: Array) -> Array:
    line = coordinate(x, axis)
    start, stop = _on_axis(line, low), _on_axis(line, high)
    # 3 * 0.1 ms is not exactly 0.3 ms.
    slack = 10.0**-TIME_DECIMALS if axis == "time" else 0
    start, stop = start - abs(start) * 1e-12 - slack, stop + abs(stop) * 1e-12 + slack
    inside = (line >= start) & (line <= stop)
    return _part(x, axis, np.flatnonzero(inside))


@function(raw=True)
def nearest(x: Array, axis: Axis, value: Array) -> Array:
    line = coordinate(x, axis)
    wanted = np.clip(_on_axis(line, value), line.values.min(), line.values.max())
    return _part(x, axis, np.abs(line.values - wanted).argmin())


def _one_per_place(x: Array, axis: Axis, key: Array) -> tuple[Array, np.ndarray]:
    x, key = aligned([x, key])
    key = key.squeeze([other for other in key.dims if other != axis and key.sizes[other] == 1])
    if key.dims != (axis,):
        raise SpecError(None, f"The last argument must have the axis '{axis}' and no other")
    return x, key.values


@function(raw=True)
def keep(x: Array, axis: Axis, condition: Array) -> Array:
    x, wanted = _one_per_place(x, axis, condition)
    if np.isnan(wanted).any():
        raise SpecError(
            None, "The condition holds a NaN", "Compare it, or test it with isfinite()."
        )
    return _part(x, axis, np.flatnonzero(wanted))


@function(raw=True)
def sort(x: Array, axis: Axis, by: Array | None = None) -> Array:
    if by is None:
        x = loaded(x)
        ordered = x.copy(data=np.sort(x.values, x.get_axis_num(axis)))
        ordered = ordered.drop_vars([name for name, line in x.coords.items() if axis in line.dims])
    else:
        x, key = _one_per_place(x, axis, by)
        ordered = x.isel({axis: np.argsort(key, kind="stable")})
    return ordered.drop_vars(axis, errors="ignore")
