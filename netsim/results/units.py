"""The `units` attribute: its algebra, and how to show it. Saved results need no Brian2 for this."""

import re

import numpy as np

_BASES = ("metre", "kilogram", "second", "amp", "kelvin", "mole")
# Name: symbol, and the powers of the base units.
_UNITS = {
    "metre": ("m", (1, 0, 0, 0, 0, 0)),
    "kilogram": ("kg", (0, 1, 0, 0, 0, 0)),
    "second": ("s", (0, 0, 1, 0, 0, 0)),
    "amp": ("A", (0, 0, 0, 1, 0, 0)),
    "kelvin": ("K", (0, 0, 0, 0, 1, 0)),
    "mole": ("mol", (0, 0, 0, 0, 0, 1)),
    "hertz": ("Hz", (0, 0, -1, 0, 0, 0)),
    "volt": ("V", (2, 1, -3, -1, 0, 0)),
    "siemens": ("S", (-2, -1, 3, 2, 0, 0)),
    "farad": ("F", (-2, -1, 4, 2, 0, 0)),
    "ohm": ("ohm", (2, 1, -3, -2, 0, 0)),
    "coulomb": ("C", (0, 0, 1, 1, 0, 0)),
    "watt": ("W", (2, 1, -3, 0, 0, 0)),
}
_NAMES = {spelling: name for name, (symbol, _) in _UNITS.items() for spelling in (name, symbol)}
_NAMES["meter"] = "metre"
_PREFIXES = {"p": 1e-12, "n": 1e-9, "u": 1e-6, "m": 1e-3, "": 1.0, "k": 1e3, "M": 1e6}
_FACTOR = re.compile(r"\s*([*/]?)\s*([A-Za-z]+|1)(?:\s*(?:\*\*|\^)\s*(-?\d+(?:\.\d+)?))?")

# Every spelling that an expression may use, with its value in SI and its unit.
SPELLINGS = {
    prefix + spelling: (scale, name)
    for prefix, scale in (_PREFIXES | {"c": 1e-2}).items()
    for spelling, name in _NAMES.items()
    if not (prefix and name == "kilogram")
}


def powers(unit: str | None) -> np.ndarray | None:
    """The powers of the base units in text such as "volt / second"; None if it is unknown."""
    if unit is None or _FACTOR.sub("", unit).strip():
        return None
    total = np.zeros(len(_BASES))
    for operator, name, power in _FACTOR.findall(unit):
        if name in _NAMES:
            sign = -1 if operator == "/" else 1
            total += np.multiply(_UNITS[_NAMES[name]][1], sign * float(power or 1))
        elif name not in ("1", "radian", "rad"):
            return None
    return total


def product(*factors: tuple[str | None, float]) -> str | None:
    """The unit of a product of (unit, power) pairs; None if one of them is unknown."""
    total = np.zeros(len(_BASES))
    for unit, power in factors:
        if (found := powers(unit)) is None:
            return None
        total += found * power
    if not total.any():
        return "1"
    for power, ending in ((1, ""), (2, "**2")):
        for name, (_, named) in _UNITS.items():
            if np.allclose(total, np.multiply(named, power)):
                return name + ending
    for name, (_, named) in _UNITS.items():
        if np.allclose(total, np.add(named, _UNITS["hertz"][1])):
            return f"{name} / second"
    terms = (f"{base}**{power:g}" for base, power in zip(_BASES, total, strict=True) if power)
    return " * ".join(terms)


def readable(unit: str | None, values: np.ndarray) -> tuple[float, str]:
    """The factor and symbol that show these values best, such as (1000, "mV")."""
    name = product((unit, 1)) or unit
    if name in (None, "1"):
        return 1.0, ""
    if name not in _UNITS or name == "kilogram":
        return 1.0, str(name)
    largest = np.abs(values[np.isfinite(values)].astype(float)).max(initial=0) or 1.0
    smallest = {"hertz": "", "second": "m"}.get(name, "p")
    allowed = [prefix for prefix, scale in _PREFIXES.items() if scale >= _PREFIXES[smallest]]
    fitting = [prefix for prefix in allowed if _PREFIXES[prefix] <= largest] or [smallest]
    prefix = "" if name == "second" and largest >= 1 else fitting[-1]
    return 1 / _PREFIXES[prefix], prefix.replace("u", "µ") + _UNITS[name][0]
