"""The values at which each parameter's slider stops."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass

from netsim.errors import NetsimError, Place, SpecError
from netsim.explanation.sections import quantity
from netsim.language.equations import brian
from netsim.language.equations.quantities import Quantity, quantity_text, read_quantity
from netsim.language.equations.syntax import NAME
from netsim.language.spec.loader import require_same_units
from netsim.notebook.variants import Variants

_ROUND_NUMBERS = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8)
# Counts set the cost of a run, so they rise less far than other values do.
REACH, COUNT_REACH = 10, 4
SMALL_COUNT = 12


@dataclass(frozen=True)
class Stop:
    value: float
    """In SI units."""
    label: str
    setting: float | str
    """As `set` takes it."""


def free_parameters(variants: Variants) -> list[str]:
    """Those that do not follow from others."""
    loaded = variants.first.loaded
    return [
        name
        for name, written in loaded.spec.parameters.items()
        if name not in variants.fixed
        and math.isfinite(loaded.parameters[name].value)
        and not loaded.parameters.keys() & set(re.findall(rf"\b{NAME}", str(written)))
    ]


def stops_around(variants: Variants, name: str) -> list[Stop]:
    """Round values on both sides of the present one, which is among them."""
    present = variants.first.loaded.parameters[name]
    value, dt = present.value, variants.first.dt.value
    if not math.isfinite(value):
        raise SpecError(Place(name), "an infinite value has no range", "List the slider's values.")
    if _is_count(variants, name):
        top = max(value, 1) * COUNT_REACH
        values = [*range(1, SMALL_COUNT + 1), *_round_values(1, top)]
        values = [stop for stop in values if _is_whole(stop) and value / REACH <= stop <= top]
    elif present.dim is brian.seconds() and value >= 0 and _is_whole(value / dt):
        # It may be a duration, which must be whole steps.
        values = _round_values(max(value / REACH, dt), (value or 10 * dt) * REACH)
        values = [stop for stop in values if _is_whole(stop / dt)]
        values += [] if value else [dt, 2 * dt]
        values = values if len(values) > 2 else [value * n for n in range(1, REACH + 1)]
    elif value > 0:
        values = _round_values(value / REACH, value * REACH)
    else:
        middle = abs(value) or _written_unit(variants, name)
        values = [value + middle * n / 20 for n in range(-20, 21)]
    return _stops(values, present)


def stops_at(variants: Variants, name: str, listed: Iterable[float | str]) -> list[Stop]:
    """The user's own values, and the present one."""
    parameters, place = variants.first.loaded.parameters, Place(name)
    if isinstance(listed, str) or not isinstance(listed, Iterable):
        raise SpecError(place, "a slider needs a list of values", "Write [1, 2, 4], or None.")
    found = [read_quantity(text, parameters, place) for text in listed]
    for given in found:
        require_same_units({name: parameters[name]}, {name: given}, place)
    return _stops([given.value for given in found], parameters[name])


def _stops(values: list[float], present: Quantity) -> list[Stop]:
    """Values that read alike are one stop."""
    exact = [*(float(f"{value:.12g}") for value in values), present.value]
    by_label = {quantity(value, present.dim): value for value in exact}
    stops = [Stop(value, label, _setting(value, present.dim)) for label, value in by_label.items()]
    return sorted(stops, key=lambda stop: stop.value)


def _setting(value: float, dim: brian.Dimension) -> float | str:
    return value if dim is brian.dimensionless() else quantity_text(value, dim)


def _is_count(variants: Variants, name: str) -> bool:
    """A spec does not say which numbers are counts, but it refuses a fraction for one."""
    present = variants.first.loaded.parameters[name]
    if present.dim is not brian.dimensionless() or not present.value.is_integer():
        return False
    try:
        variants.load({name: present.value + 0.013})
    except NetsimError:
        return True
    return False


def _written_unit(variants: Variants, name: str) -> float:
    """Zero has no scale, but `0 mV` suggests one."""
    written = str(variants.first.loaded.spec.parameters[name])
    one = re.sub(r"^[-+0.]+", "1", written.strip())
    return abs(read_quantity(one, variants.first.loaded.parameters, Place(name)).value) or 1


def _round_values(low: float, high: float) -> list[float]:
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    values = (float(f"{number}e{power}") for power in powers for number in _ROUND_NUMBERS)
    return [value for value in values if low * 0.999 <= value <= high * 1.001]


def _is_whole(value: float) -> bool:
    return abs(value - round(value)) < 1e-6
