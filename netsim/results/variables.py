"""Variables by name, with sparse synapses kept as lists until a matrix is asked for."""

import math
from collections.abc import Iterator, Mapping
from types import MappingProxyType

import numpy as np

from netsim.errors import SpecError, suggest
from netsim.results.deferred import Array, xr

MAX_DENSE_VALUES = 250_000_000


class UnknownNameError(KeyError):
    def __str__(self) -> str:
        # A plain KeyError would print the message in quotes.
        return str(self.args[0])


def shape_key(axis: object) -> str:
    """The attribute that holds the shape of the group along an axis."""
    return "shape" if axis == "neuron" else f"{axis}_shape"


def shape_along(array: Array, axis: object) -> tuple[int, ...]:
    """The shape of the group along an axis; empty if there is none."""
    return tuple(int(side) for side in np.atleast_1d(array.attrs.get(shape_key(axis), ())))


class Variables(Mapping[str, Array]):
    """A read-only mapping from "NAME.VARIABLE" to its values.

    `stored` has them as they were given, so with sparse synapses in list form.
    """

    def __init__(self, arrays: Mapping[str, Array] | None = None) -> None:
        self._arrays = arrays or {}

    @property
    def stored(self) -> Mapping[str, Array]:
        return MappingProxyType(self._arrays)

    def __getitem__(self, name: str) -> Array:
        array = self._find(name)
        return _as_matrix(name, array) if "synapse" in array.dims else array

    def synapses(self, name: str) -> Array:
        """One value for each synapse, along `synapse`, with coordinates `source` and `target`."""
        array = self._find(name)
        if "synapse" in array.dims:
            return array
        if not {"target", "source"} <= set(array.dims):
            raise SpecError(None, f"'{name}' is not a variable of synapses")
        array = array.transpose(..., "target", "source")
        targets, sources = array["target"].values, array["source"].values
        listed = xr.DataArray(
            array.values.reshape(*array.shape[:-2], -1),
            dims=(*array.dims[:-2], "synapse"),
            coords=array.drop_vars(["target", "source"], errors="ignore").coords,
            attrs=array.attrs,
        )
        return listed.assign_coords(
            target=("synapse", np.repeat(targets, len(sources))),
            source=("synapse", np.tile(sources, len(targets))),
        )

    def _find(self, name: str) -> Array:
        if name not in self._arrays:
            raise UnknownNameError(f"There is no '{name}' here. {suggest(str(name), self)}")
        return self._arrays[name]

    def __contains__(self, name: object) -> bool:
        return name in self._arrays

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __len__(self) -> int:
        return len(self._arrays)

    def __repr__(self) -> str:
        return f"Variables({', '.join(self)})"


def _as_matrix(name: str, listed: Array) -> Array:
    listed = listed.transpose(..., "synapse")
    sides = [math.prod(shape_along(listed, side)) for side in ("target", "source")]
    shape = (*listed.shape[:-1], *sides)
    if math.prod(shape) > MAX_DENSE_VALUES:
        raise SpecError(
            None,
            f"As a matrix '{name}' would hold {math.prod(shape):,} values, "
            f"and the limit is {MAX_DENSE_VALUES:,}",
            f"Ask for the list of its synapses: synapses('{name}').",
        )
    matrix = np.zeros(shape, listed.dtype)
    matrix[..., listed["target"].values, listed["source"].values] = listed.values
    coords = {key: value for key, value in listed.coords.items() if "synapse" not in value.dims}
    dims = (*listed.dims[:-1], "target", "source")
    return xr.DataArray(matrix, dims=dims, coords=coords, attrs=listed.attrs, name=listed.name)
