"""Naming, making, joining and splitting axes."""

import math

import numpy as np

from netsim.errors import SpecError
from netsim.results.deferred import Array, xr
from netsim.results.measures.arrays import (
    SAMPLES,
    aligned,
    check_size,
    common_unit,
    image_axis,
    loaded,
    unit_of,
    with_samples,
    with_unit,
)
from netsim.results.measures.functions.registry import Axis, NewAxis, as_number, function
from netsim.results.variables import shape_along, shape_key


@function(raw=True)
def coordinate(x: Array, axis: Axis) -> Array:
    line = x[axis].reset_coords(drop=True)
    return line.assign_attrs(units=line.attrs.get("units", "1"))


def renamed(x: Array, names: dict[str, str]) -> Array:
    names = {old: new for old, new in names.items() if old in x.dims}
    after = [names.get(str(axis), axis) for axis in x.dims]
    if len(set(after)) < len(after):
        raise SpecError(None, f"Two axes would have one name: ({', '.join(map(str, after))})")
    attrs = {key: value for key, value in x.attrs.items() if key not in map(shape_key, names)}
    attrs |= {shape_key(new): shape_along(x, old) for old, new in names.items()}
    x = with_samples(x, None) if "trial" in names else x
    return x.rename(names).drop_attrs(deep=False).assign_attrs(attrs)


@function(raw=True)
def rename(x: Array, old: Axis, new: NewAxis) -> Array:
    return renamed(x, {old: new})


@function(raw=True)
def transpose(matrix: Array) -> Array:
    swapped = renamed(as_matrix(matrix), {"target": "source", "source": "target"})
    return swapped.transpose(..., "target", "source")


def as_matrix(x: Array) -> Array:
    if not {"target", "source"} <= set(x.dims):
        cause = f"A matrix has the axes target and source, but this has {x.dims}"
        raise SpecError(None, cause, "Name them with rename().")
    return x.transpose(..., "target", "source")


@function(raw=True)
def reshape(x: Array, axis: Axis, rows: int, cols: int) -> Array:
    if rows * cols != x.sizes[axis]:
        raise SpecError(None, f"{x.sizes[axis]} values along '{axis}' are not {rows} x {cols}")
    return x.assign_attrs({shape_key(axis): (rows, cols)})


@function(unit=(1,))
def unflatten(x: Array, axis: Axis | None = None) -> Array:
    name, shape = image_axis(x, axis)
    x = x.transpose(..., name)
    coords = {key: line for key, line in x.coords.items() if name not in line.dims}
    dims = (*x.dims[:-1], *("row", "col", "channel")[: len(shape)])
    return xr.DataArray(x.values.reshape(*x.shape[:-1], *shape), coords, dims)


@function(unit=(1,))
def flatten(x: Array, new: NewAxis, *axes: Axis) -> Array:
    x = x.transpose(..., *axes)
    kept = x.dims[: x.ndim - len(axes)]
    coords = {key: line for key, line in x.coords.items() if set(line.dims) <= set(kept)}
    return xr.DataArray(x.values.reshape(*x.shape[: len(kept)], -1), coords, (*kept, new))


@function(raw=True)
def stack(axis: NewAxis, x: Array, *others: Array) -> Array:
    """Along a new axis, or end to end along one that the arrays have."""
    parts = [x, *others]
    # Side by side, two stages' learning curves need not be of the same samples.
    if len({part["trial"].attrs.get(SAMPLES) for part in parts if "trial" in part.coords}) > 1:
        parts = [with_samples(part, None) for part in parts]
    parts = [part if axis in part.dims else part.expand_dims(axis) for part in parts]
    # Each part gets an axis of its own while the other axes are matched.
    parts = aligned(
        [p.drop_vars(axis, errors="ignore").rename({axis: str(n)}) for n, p in enumerate(parts)]
    )
    parts = [part.rename({str(n): axis}) for n, part in enumerate(parts)]
    sizes = {name: size for part in parts for name, size in part.sizes.items() if name != axis}
    check_size([sum(part.sizes[axis] for part in parts), math.prod(sizes.values())])
    parts = list(xr.broadcast(*map(loaded, parts), exclude=[axis]))
    joined = xr.concat(parts, axis, coords="minimal", compat="override", join="override")
    joined = joined.transpose(..., *x.dims) if axis in x.dims else joined.transpose(axis, ...)
    return with_unit(joined.drop_attrs(deep=False), common_unit(x, *others))


@function()
def grid(axis: NewAxis, low: Array, high: Array, count: int) -> Array:
    check_size([count])
    values = np.linspace(as_number(low, float, "low"), as_number(high, float, "high"), count)
    line = with_unit(xr.DataArray(values, dims=axis), common_unit(low, high))
    return line.assign_coords({axis: (axis, values, {"units": unit_of(line) or "1"})})


@function(unit=(1,))
def roll(x: Array, axis: Axis, places: float) -> Array:
    return x.roll({axis: round(places)})
