"""Checks a value that Python assigns to a variable."""

from typing import Any

import numpy as np

from netsim.errors import Place, SpecError
from netsim.language.equations.brian import dimensionless, unit_name
from netsim.language.equations.foreign_units import in_si
from netsim.language.equations.quantities import read_in_unit
from netsim.model.instance import Instance
from netsim.model.parts import Variable
from netsim.model.wiring import STRAY_ADVICE
from netsim.simulation.labels import flattened


def stored_form(instance: Instance, item: Variable, value: Any) -> np.ndarray:
    """One number, or one for each neuron or synapse in the engine's order."""
    values = _numbers(item, value)
    if "shared" in item.flags and values.min() != values.max():
        raise SpecError(None, f"'{item}' is (shared), but these values differ", "Give one.")
    if item.type == "boolean" and not np.isin(values, (0, 1)).all():
        raise SpecError(None, f"'{item}' is declared boolean", "Give true or false.")
    if item.type == "integer" and (values % 1).any():
        raise SpecError(None, f"'{item}' is declared integer", "Give whole numbers.")
    if values.size == 1:
        return values.ravel()
    if group := instance.network.groups.get(item.owner):
        if values.shape in ((group.size,), group.shape):
            return values.ravel()
        way_out = f"Give one value or {group.size}, flat or in the group's shape."
    else:
        wiring = instance.wiring(item.owner)
        matrix = wiring.sizes["post"], wiring.sizes["pre"]
        if values.shape == matrix:
            if "shared" not in item.flags and (cause := wiring.stray_values(values, f"'{item}'")):
                raise SpecError(None, cause, STRAY_ADVICE)
            return flattened(instance, item, values)
        if values.shape == (wiring.count,) and (not wiring.is_full or 1 in matrix):
            return values
        way_out = f"Give a row for each of {matrix[0]} targets, with {matrix[1]} sources in each."
    raise SpecError(None, f"the values for '{item}' have the shape {list(values.shape)}", way_out)


def _numbers(item: Variable, value: Any) -> np.ndarray:
    if isinstance(value, str):
        return np.array(read_in_unit(value, item.dim, {}, Place(str(item))))
    # What carries no unit is taken to be in SI units.
    plain, dim = in_si(value, Place(str(item)))
    dim = dim or dimensionless()
    if plain is not value and dim is not item.dim:
        cause = f"'{item}' has the unit {unit_name(item.dim)}, and this has {unit_name(dim)}"
        raise SpecError(None, cause, "Keep the unit.")
    try:
        # As floats, masked entries, complex numbers and time spans would lose their meaning.
        is_real = not np.ma.is_masked(plain) and np.asarray(plain).dtype.kind not in "cmM"
        values = np.asarray(plain if is_real else np.nan, float)
    except (TypeError, ValueError):
        values = np.array(np.nan)
    if not values.size or np.isnan(values).any():
        raise SpecError(None, f"'{item}' takes numbers only", "Look for NaN, None or text.")
    return values
