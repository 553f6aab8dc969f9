"""Reads quantities: `10 ms`, `10ms`, `10*ms`, or an expression of parameters."""

import contextlib
import functools
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass

from netsim.errors import Place, SpecError, suggest
from netsim.language.equations import brian
from netsim.language.equations.brian import Dimension
from netsim.language.equations.syntax import NAME, shorten
from netsim.language.equations.translator import Scope, Typed, plain, require_unit, translate
from netsim.language.equations.tree import Num, Param

_NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_NUMBER_UNIT = re.compile(rf"(?>({_NUMBER})) *({NAME})")
_SHORT_UNITS = {"s": "second", "V": "volt", "A": "amp"}


@dataclass(frozen=True)
class Quantity:
    """A value in SI base units."""

    value: float
    dim: Dimension


Parameters = Mapping[str, Quantity]


def parameter_names(parameters: Parameters) -> dict[str, Typed]:
    return {name: Typed(Param(name, item.value), item.dim) for name, item in parameters.items()}


def _with_plain_micro(text: str) -> str:
    """Micro has two characters in Unicode."""
    return text.replace("\N{MICRO SIGN}", "u").replace("\N{GREEK SMALL LETTER MU}", "u")


def read_amount(raw: float | str, scope: Scope, place: Place, stream: str = "") -> Typed:
    """A number, NUMBER UNIT, or any expression that the scope gives a meaning to."""
    if not isinstance(raw, str):
        return plain(Num(float(raw)))
    text = _with_plain_micro(raw.strip())
    if not (found := _NUMBER_UNIT.fullmatch(text)):
        return translate(text, scope, place, stream)
    units = brian.built_in_values()
    word = _SHORT_UNITS.get(found[2], found[2])
    if word not in units:
        way_out = f"For a product, write {found[1]}*{word}."
        raise SpecError(
            place,
            f"'{shorten(word)}' is not a unit",
            way_out if word in scope.names else suggest(word, units),
        )
    return Typed(Num(float(found[1]) * units[word][0]), units[word][1])


def read_quantity(raw: float | str | Quantity, parameters: Parameters, place: Place) -> Quantity:
    if isinstance(raw, Quantity):
        return raw
    names = re.findall(NAME, _with_plain_micro(str(raw)))
    mentioned = {name: parameters[name] for name in names if name in parameters}
    # A fault is told with all names at hand. As keys, 0 and -0 would be one.
    if raw and all(quantity.value for quantity in mentioned.values()):
        with contextlib.suppress(SpecError):
            return _remembered(raw, *mentioned.items())
    return _evaluated(raw, parameters, place)


@functools.lru_cache(maxsize=4096)
def _remembered(raw: float | str, *mentioned: tuple[str, Quantity]) -> Quantity:
    """Each copy of a group and each value of a sweep reads the same quantities again."""
    return _evaluated(raw, dict(mentioned), Place())


def _evaluated(raw: float | str, parameters: Parameters, place: Place) -> Quantity:
    found = read_amount(raw, Scope(parameter_names(parameters)), place)
    if not isinstance(found.expr, Num | Param):
        raise SpecError(place, f"'{raw}' is not a fixed number", "Use rand() in `initial`.")
    if math.isnan(found.expr.value):
        raise SpecError(place, f"'{raw}' is not a number", "Is something divided by zero?")
    return Quantity(found.expr.value, found.dim)


def read_in_unit(raw: float | str, dim: Dimension, parameters: Parameters, place: Place) -> float:
    found = read_quantity(raw, parameters, place)
    shown = shorten(raw) if isinstance(raw, str) else f"{raw:g}"
    if found.dim is not dim:
        require_unit(Typed(Num(found.value), found.dim), dim, f"'{shown}'", place)
    if math.isinf(found.value):
        raise SpecError(place, f"'{shown}' is infinite", "Give a finite value.")
    return found.value


def is_unit_of(dim: Dimension, unit: str) -> bool:
    """For a saved array's `units`, which the run that saved it may have spelled in another way."""
    with contextlib.suppress(SpecError):
        return unit == brian.unit_name(dim) or read_quantity(unit, {}, Place()).dim is dim
    return False


def read_number(raw: float | str, parameters: Parameters, place: Place) -> float:
    return read_in_unit(raw, brian.dimensionless(), parameters, place)


def read_seconds(raw: float | str, parameters: Parameters, place: Place) -> float:
    return read_in_unit(raw, brian.seconds(), parameters, place)


def read_duration(raw: float | str, parameters: Parameters, dt: float, place: Place) -> float:
    """In seconds. It may mention `dt`."""
    return read_seconds(raw, {**parameters, "dt": Quantity(dt, brian.seconds())}, place)


def read_count(raw: float | str, parameters: Parameters, place: Place, least: int = 1) -> int:
    value = read_number(raw, parameters, place)
    if abs(value - round(value)) > 1e-9 or not least <= round(value) <= 2**53:
        raise SpecError(
            place, f"{value:g} cannot be a count", f"Give a whole number of at least {least}."
        )
    return round(value)


def quantity_text(value: float, dim: Dimension) -> str:
    """Text that `read_quantity` gives back, also where a parameter is called `amp`."""
    unit = brian.unit_name(dim)
    if unit.isidentifier():  # After a bare number, no parameter can hide it.
        return f"{value!r} {unit}"
    return f"{value!r} * " + re.sub(r"\bamp\b", "ampere", unit)


def as_expression(raw: float | str) -> str:
    """An amount as text that can stand inside a longer expression."""
    text = str(raw).strip()
    if found := _NUMBER_UNIT.fullmatch(text):
        return f"({found[1]}*{_SHORT_UNITS.get(found[2], found[2])})"
    return text if re.fullmatch(NAME, text) else f"({text})"


def whole_steps(duration: float, dt: float, place: Place, least: int = 0) -> int:
    """How many steps a duration lasts; both arguments are in seconds."""
    steps = duration / dt
    if not 0 <= steps <= 2**53:
        raise SpecError(place, f"{show_seconds(duration)} cannot be a duration", "Check its value.")
    if abs(steps - round(steps)) > 1e-4 or round(steps) < least:
        raise SpecError(
            place,
            f"{show_seconds(duration)} is not a whole number of steps of {show_seconds(dt)}",
            "Change it, or dt.",
        )
    return round(steps)


def show_seconds(duration: float) -> str:
    return f"{duration * 1000:.6g} ms" if 0 < abs(duration) < 1 else f"{duration:.6g} s"
