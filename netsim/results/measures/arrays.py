"""How labelled arrays meet: matching axes, units, shapes and size limits."""

import math
from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import combinations
from typing import Any

import numpy as np

from netsim.errors import SpecError
from netsim.results.deferred import Array, xr
from netsim.results.units import powers
from netsim.results.variables import MAX_DENSE_VALUES, shape_along, shape_key

AXES = (
    *("repeat", "trial", "time", "neuron", "target", "source", "synapse", "sample"),
    *("row", "col", "channel", "component", "frequency", "lag", "label", "pair", "item"),
)
# Cadences and the classes present may differ, so along these axes coordinates are matched.
MATCHED_AXES = ("repeat", "trial", "time", "label")
# Attributes that live only while measuring. A trial axis says which samples it stands for, and
# the result of argmax() says along which axis it holds coordinates.
SAMPLES, COORDINATE_OF = "_samples", "_coordinate_of"
# Larger arrays stay in single precision, to spare memory.
MAX_WIDENED_VALUES = 20_000_000


def with_unit(array: Any, unit: str | None) -> Array:
    """A view of the array with this unit; None stands for one that is not known."""
    array = xr.DataArray(array) if not isinstance(array, xr.DataArray) else array.copy(deep=False)
    others = {key: value for key, value in array.attrs.items() if key != "units"}
    array.attrs = others if unit is None else others | {"units": unit}
    return array


def unit_of(array: Array) -> str | None:
    return array.attrs.get("units")


def common_unit(*arrays: Array) -> str | None:
    units = [unit for array in arrays if (unit := unit_of(array)) is not None]
    known = [(unit, found) for unit in units if (found := powers(unit)) is not None]
    for unit, found in known[1:]:
        if not np.allclose(found, known[0][1]):
            cause = f"The units '{known[0][0]}' and '{unit}' do not match"
            raise SpecError(None, cause, "Give numbers their unit, as in -50 mV.")
    return units[0] if units else None


def check_size(shape: Iterable[int]) -> None:
    if (size := math.prod(shape)) > MAX_DENSE_VALUES:
        cause = f"This would take {size:,} values, and the limit is {MAX_DENSE_VALUES:,}"
        raise SpecError(None, cause, "Select a part first, with first(), last() or every().")


def loaded(array: Array) -> Array:
    """The array in memory, in double precision unless it is very large."""
    check_size(array.shape)
    values = array.values
    if values.dtype.kind == "f" and values.size <= MAX_WIDENED_VALUES:
        values = values.astype(float, copy=False)
    return array.copy(deep=False, data=values)


def floating(array: Array) -> Array:
    """Small integers would wrap around, and truth values would not add."""
    return array if array.dtype.kind == "f" else array.astype(float)


def aligned(arrays: Sequence[Array]) -> list[Array]:
    """The arrays, equally long and with the same coordinates along each axis that they share."""
    arrays = list(arrays)
    for axis in dict.fromkeys(axis for array in arrays for axis in array.dims):
        sharing = [n for n, array in enumerate(arrays) if axis in array.dims]
        if len(sharing) > 1:
            for n, array in zip(sharing, _match([arrays[n] for n in sharing], axis), strict=True):
                arrays[n] = array
    return arrays


def _match(arrays: list[Array], axis: Any) -> list[Array]:
    labelled = [array for array in arrays if axis in array.coords]
    _require_same_samples([array[axis] for array in labelled])
    if len(labelled) == len(arrays):
        lines = [array[axis].values for array in arrays]
        is_alike = all(np.array_equal(line, lines[0]) for line in lines)
        if axis in MATCHED_AXES and is_alike:
            return arrays
        if axis in MATCHED_AXES:
            if not (shared := reduce(np.intersect1d, lines)).size:
                raise SpecError(None, f"These arrays have no {axis} in common")
            return [
                selected(array, axis, array.indexes[axis].get_indexer(shared)) for array in arrays
            ]
        # Two stages may sweep the same values in different orders.
        is_reordered = all(np.array_equal(np.sort(line), np.unique(lines[0])) for line in lines)
        if axis not in AXES and is_reordered and not is_alike:
            return [array.sel({axis: lines[0]}) for array in arrays]
    if len(sizes := {array.sizes[axis] for array in arrays}) > 1:
        cause = f"These arrays have {' and '.join(map(str, sorted(sizes)))} values along '{axis}'"
        raise SpecError(None, cause, "Select with at(), or give one axis a new name with rename().")
    if not labelled:
        return arrays
    return [array.assign_coords({axis: labelled[0][axis].variable}) for array in arrays]


def _require_same_samples(lines: list[Array]) -> None:
    orders = dict.fromkeys(line.attrs[SAMPLES] for line in lines if SAMPLES in line.attrs)
    for (data, one), (other_data, other) in combinations(orders, 2):
        if data == other_data:
            raise SpecError(
                None,
                f"These arrays' trials are not of the same samples: {one}, and {other}",
                "Name one stage throughout, reduce over trial first, or present the data in one "
                "order. To pair trials all the same, rename() the axis in both.",
            )


def with_samples(array: Array, samples: tuple[str, str] | None) -> Array:
    """Says which data set the trials show and in what order; None takes that back."""
    array = array.copy(deep=False)
    for name, line in array.coords.variables.items():
        if SAMPLES in line.attrs or name == "trial":
            others = {key: value for key, value in line.attrs.items() if key != SAMPLES}
            line.attrs = others | ({SAMPLES: samples} if samples else {})
    return array


def selected(array: Array, axis: Any, positions: Any) -> Array:
    """Some positions along an axis. The names of classes follow their labels."""
    part = array.isel({axis: positions}, drop=True)
    if axis in part.dims and "classes" in array[axis].attrs:
        names = np.atleast_1d(array[axis].attrs["classes"])[positions].tolist()
        part = part.assign_coords({axis: part[axis].assign_attrs(classes=tuple(names)).variable})
    return part


def check_broadcast(*arrays: Array) -> None:
    check_size({axis: size for array in arrays for axis, size in array.sizes.items()}.values())


def with_shapes(result: Array, inputs: Sequence[Array]) -> Array:
    """The result with the group shapes that still fit its axes, and no others."""
    attrs = {key: value for key, value in result.attrs.items() if not key.endswith("shape")}
    for axis, size in result.sizes.items():
        shapes = (shape_along(array, axis) for array in (result, *inputs))
        fitting = [shape for shape in shapes if len(shape) > 1 and math.prod(shape) == size]
        if fitting:
            attrs[shape_key(axis)] = fitting[0]
    result = result.copy(deep=False)
    result.attrs = attrs
    return result


def image_axis(array: Array, axis: str | None = None) -> tuple[str, tuple[int, ...]]:
    """The axis that holds an image's pixels, and the image's shape."""
    shaped = [str(name) for name in array.dims if len(shape_along(array, name)) > 1]
    if not shaped or axis not in (None, *shaped):
        cause = f"There are no images along {axis or 'any of ' + axes_text(array)}"
        raise SpecError(None, cause, "Give the group a shape, or use reshape(x, AXIS, ROWS, COLS).")
    return axis or shaped[-1], shape_along(array, axis or shaped[-1])


def axes_text(array: Array) -> str:
    return f"({', '.join(map(str, array.dims))})"
