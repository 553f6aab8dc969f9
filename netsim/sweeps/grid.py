"""Reads the values that a sweep goes through."""

import math
import numbers
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from netsim.errors import Place, SpecError
from netsim.language.equations import brian
from netsim.language.equations.quantities import Quantity, read_quantity
from netsim.language.spec.document import read_mapping
from netsim.language.spec.loader import LoadedSpec, require_same_units

MAX_POINTS = 100_000
_COLUMNS = ("seed", "status", "message", "run")


@dataclass(frozen=True)
class Axis:
    name: str
    values: tuple[Any, ...]
    """Numbers in SI units, or the words of a choice."""
    unit: str = "1"

    def setting(self, value: float | str) -> float | str:
        return value if self.unit == "1" else f"{value!r} * {self.unit}"


def read_axes(grid: Mapping[str, Any], loaded: LoadedSpec) -> list[Axis]:
    if not isinstance(grid, Mapping):
        raise SpecError(None, "the grid must be a mapping", 'Write {"tau": ["5 ms", "10 ms"]}.')
    return [_axis(name, given, loaded) for name, given in grid.items()]


def _axis(name: str, given: Any, loaded: LoadedSpec) -> Axis:
    place = Place(f"--grid {name}")
    if name in _COLUMNS:
        way_out = "Give seeds with --seeds." if name == "seed" else "Rename the parameter."
        raise SpecError(place, f"the table already has a column '{name}'", way_out)
    raws = _items(given, place)
    if name not in loaded.parameters and name != "dt":
        return Axis(name, _distinct([str(raw) for raw in raws], place))
    own = loaded.parameters.get(name, Quantity(0, brian.seconds()))
    found = [quantity for raw in raws for quantity in _quantities(raw, place)]
    for quantity in found:
        require_same_units({name: own}, {name: quantity}, place)
    return Axis(
        name, _distinct([quantity.value for quantity in found], place), brian.unit_name(own.dim)
    )


def _items(given: Any, place: Place) -> list[Any]:
    if isinstance(given, str):
        return [item.strip() for item in re.split(r"[,;]", given.strip(" []")) if item.strip()]
    if isinstance(given, Iterable) and getattr(given, "shape", None) != ():
        given = [item for _, item in zip(range(MAX_POINTS + 1), given, strict=False)]
    return [entry.scalar(f"a value of {place}") for entry in read_mapping(given).items()]


def _quantities(raw: float | str, place: Place) -> list[Quantity]:
    """One value, or those of FIRST:LAST:COUNT or FIRST:LAST:COUNT:log."""
    if not isinstance(raw, str) or ":" not in raw:
        return [read_quantity(raw, {}, place)]
    way_out = "Write FIRST:LAST:COUNT, or FIRST:LAST:COUNT:log between two positive values."
    if not (span := re.fullmatch(r"([^:]+):([^:]+): *(\d{1,5}) *(: *log)?", raw, re.IGNORECASE)):
        raise SpecError(place, f"cannot read the range '{raw}'", way_out)
    first, last = (read_quantity(text, {}, place) for text in span.group(1, 2))
    ends = (first.value, last.value)
    fits = first.dim is last.dim or not first.value
    if not (fits and int(span[3]) > 1 and math.isfinite(sum(ends))) or (span[4] and min(ends) <= 0):
        raise SpecError(place, f"there is no range '{raw}'", way_out)
    values = (np.geomspace if span[4] else np.linspace)(*ends, int(span[3]))
    return [Quantity(float(f"{value:.14g}"), last.dim) for value in values]


def _distinct(values: list[Any], place: Place) -> tuple[Any, ...]:
    if not values or len(set(values)) < len(values):
        cause = "a value is listed twice" if values else "there are no values"
        raise SpecError(place, cause, "List each value once; write decimals with a point.")
    return tuple(values)


def read_seeds(given: int | Iterable[int] | None, first: int) -> tuple[int, ...]:
    """A count of seeds from `first` on, or the seeds themselves."""
    if given is None or isinstance(given, numbers.Integral):
        given = range(first, first + (1 if given is None else int(given)))
    items = given if isinstance(given, Iterable) else [given]
    seeds = [seed for _, seed in zip(range(MAX_POINTS + 1), items, strict=False)]
    if not all(isinstance(seed, numbers.Integral) and 0 <= seed < 2**63 for seed in seeds):
        raise SpecError(
            Place("--seeds"), "seeds are whole numbers from 0", "Give a count or a list."
        )
    return _distinct([int(seed) for seed in seeds], Place("--seeds"))
