"""Arrays that carry another library's units: Brian2, `quantities` (and so Neo), or Pint."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from netsim.errors import Place, SpecError
from netsim.language.equations import brian
from netsim.language.equations.dimension import BASE_UNITS, Dimension

# Each SI base unit, by its symbol and by its name, to its symbol.
_BASE_UNITS = {
    **{symbol: symbol for symbol in BASE_UNITS},
    "meter": "m",
    "kilogram": "kg",
    "second": "s",
    "ampere": "A",
    "kelvin": "K",
    "mole": "mol",
    "candela": "cd",
}
_PLAIN_UNITS = ("dimensionless", "radian", "steradian", "count")


def in_si(given: Any, place: Place) -> tuple[Any, Dimension | None]:
    """The values in SI base units, and their dimension.

    Whatever has no units comes back as it is, with None. Otherwise the values are a plain array,
    and the dimension is None only for a pure number such as a percentage. A list is converted
    item by item, since NumPy would drop its items' units.
    """
    if type(given) in (float, int, np.ndarray):
        return given, None
    if isinstance(given, list | tuple):
        return _list_in_si(given, place)
    if _comes_from(given, "brian2") and hasattr(given, "dim"):
        # `[:]` reads a group's variable.
        values = given if isinstance(given, np.ndarray) else given[:]
        return np.asarray(values), None if given.dim.is_dimensionless else Dimension.from_brian(
            given.dim
        )
    if _comes_from(given, "quantities"):
        return _from_quantities(given, place)
    if _comes_from(given, "pint") and hasattr(given, "to_root_units"):
        return _from_pint(given, place)
    if _comes_from(given, "xarray") and _comes_from(getattr(given, "data", None), "pint"):
        return _from_pint(given.data, place)
    if _comes_from(given, "xarray") and isinstance(unit := given.attrs.get("units"), str):
        return _from_named_unit(given, unit)
    if _comes_from(given, "astropy.units") or _comes_from(given, "unyt"):
        cause = f"the units of {type(given).__module__} cannot be read"
        raise SpecError(place, cause, "Give plain numbers in SI base units.")
    return given, None


def _comes_from(given: Any, package: str) -> bool:
    """Asks the class, so that no package has to be imported."""
    return any(f"{kind.__module__}.".startswith(f"{package}.") for kind in type(given).__mro__)


def _list_in_si(items: list[Any] | tuple[Any, ...], place: Place) -> tuple[Any, Dimension | None]:
    if set(map(type, items)) <= {bool, int, float, str}:
        return items, None
    converted = [in_si(item, place) for item in items]
    if all(values is item for (values, _), item in zip(converted, items, strict=True)):
        return items, None
    # A bare 0 goes with any unit.
    dims = {dim for values, dim in converted if dim is not None or np.any(values)}
    if len(dims) > 1:
        names = sorted("1" if dim is None else brian.unit_name(dim) for dim in dims)
        cause = f"these values have different units: {' and '.join(names)}"
        raise SpecError(place, cause, "Use one kind of unit.")
    try:
        return np.array([values for values, _ in converted]), next(iter(dims), None)
    except ValueError:
        raise SpecError(place, "these values differ in shape", "Give them one shape.") from None


def _from_quantities(given: Any, place: Place) -> tuple[np.ndarray, Dimension | None]:
    # The package scales these to kelvin without moving their zero.
    if {unit.name for unit in given.dimensionality} & {"Celsius", "Fahrenheit"}:
        cause = f"{given.dimensionality} could be a temperature or a difference"
        raise SpecError(place, cause, "Give it in kelvin.")
    # `simplified` would follow the user's default units, which need not be SI.
    unit = given.units._reference
    powers = {base.symbol or base.name: power for base, power in unit.dimensionality.items()}
    values = np.asarray(given)
    return values.astype(np.result_type(values, float)) * float(unit), _dimension(powers, place)


def _from_pint(given: Any, place: Place) -> tuple[np.ndarray, Dimension | None]:
    # Pint's base units follow the user's system; its root units are SI, but for the gram.
    root = given.to_root_units()
    powers = dict(root.unit_items())
    powers["kilogram"] = powers.pop("gram", 0)
    return np.asarray(root.magnitude) / 1000.0 ** powers["kilogram"], _dimension(powers, place)


def _from_named_unit(given: Any, unit: str) -> tuple[Any, Dimension | None]:
    """The attribute is free text, so only Brian2's names for multiples of a unit are acted on."""
    factor, dim = brian.built_in_values().get(unit, (1, None))
    if factor == 1 or dim is None or dim.is_dimensionless:
        return given, None
    return np.asarray(given, float) * factor, dim


def _dimension(powers: Mapping[str, float], place: Place) -> Dimension | None:
    powers = {unit: power for unit, power in powers.items() if unit not in _PLAIN_UNITS}
    if unknown := [unit for unit in powers if unit not in _BASE_UNITS]:
        raise SpecError(place, f"'{unknown[0]}' is not an SI unit", "Give plain numbers.")
    exponents = {_BASE_UNITS[unit]: power for unit, power in powers.items()}
    dim = Dimension.of(**exponents)
    return None if dim.is_dimensionless else dim
