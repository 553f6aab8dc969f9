"""How a Python function becomes one of the language's.

Its annotations say how to read each argument: `Array`, `Axis`, `NewAxis`, `Spikes`, `int` or
`float`. A list of axes that the user leaves empty means all but `repeat` and the swept ones.
"""

import inspect
import math
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NewType, get_args

from netsim.errors import SpecError
from netsim.results.deferred import Array, xr
from netsim.results.measures.arrays import (
    aligned,
    axes_text,
    loaded,
    unit_of,
    with_shapes,
    with_unit,
)
from netsim.results.units import product

Axis = NewType("Axis", str)
NewAxis = NewType("NewAxis", str)


@dataclass(frozen=True)
class Function:
    compute: Callable[..., Array]
    name: str = ""
    # The power of each array's unit in the result's; None if `compute` sets the attributes.
    unit: tuple[float, ...] | None = None
    # A raw function gets its arrays as they are: unmatched, and perhaps still on the disk.
    raw: bool = False

    @cached_property
    def signature(self) -> inspect.Signature:
        return inspect.signature(self.compute)

    @property
    def usage(self) -> str:
        words = map(_as_written, self.signature.parameters.values())
        return f"{self.name}({', '.join(words)})"

    def kinds(self, count: int) -> list[Any]:
        annotations = (parameter.annotation for parameter in self.signature.parameters.values())
        kinds = [(get_args(annotation) or [annotation])[0] for annotation in annotations]
        return (kinds + kinds[-1:] * count)[:count]

    def apply(self, arguments: list[Any], outer_axes: Collection[str] = ()) -> Array:
        arrays = [argument for argument in arguments if isinstance(argument, xr.DataArray)]
        if not self.raw:
            arrays = [loaded(array) for array in aligned(arrays)]
            prepared = iter(arrays)
            arguments = [next(prepared) if isinstance(a, xr.DataArray) else a for a in arguments]
        result = self.compute(*arguments, *self._default_axes(arguments, arrays, outer_axes))
        if self.unit is not None:
            unit = product(*zip(map(unit_of, arrays), self.unit, strict=False))
            result = with_unit(result.drop_attrs(deep=False), unit)
        return with_shapes(result, arrays)

    def _default_axes(
        self, arguments: list[Any], arrays: list[Array], outer: Collection[str]
    ) -> list[Any]:
        present = list(dict.fromkeys(axis for array in arrays for axis in array.dims))
        for argument, kind in zip(arguments, self.kinds(len(arguments)), strict=True):
            if kind is Axis and argument not in present:
                cause = f"{self.name}() finds no axis '{argument}'"
                raise SpecError(None, cause, f"The array has {axes_text(arrays[0])}.")
        parameters = self.signature.parameters
        left_empty = "axes" in parameters and len(arguments) < len(parameters)
        return [axis for axis in present if axis not in outer] if left_empty else []


def _as_written(parameter: inspect.Parameter) -> str:
    if parameter.kind is parameter.VAR_POSITIONAL:
        return f"{parameter.name}..."
    return parameter.name if parameter.default is parameter.empty else f"[{parameter.name}]"


FUNCTIONS: dict[str, Function] = {}


def function(
    unit: tuple[float, ...] | None = None, raw: bool = False, name: str = ""
) -> Callable[[Callable[..., Array]], Callable[..., Array]]:
    def register(compute: Callable[..., Array]) -> Callable[..., Array]:
        public = name or compute.__name__.rstrip("_")
        FUNCTIONS[public] = Function(compute, public, unit, raw)
        return compute

    return register


def as_number(array: Array, kind: type, text: str) -> float:
    if array.size != 1:
        raise SpecError(None, f"'{text}' must be one number, but has the axes {axes_text(array)}")
    number = float(array.values.item())
    if kind is int and not (math.isfinite(number) and number >= 1 and number == round(number)):
        raise SpecError(None, f"'{text}' must be a whole number from 1 up, but is {number:g}")
    return kind(number)
