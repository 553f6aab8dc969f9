"""Reads `initial`: a quantity, an expression, a list or a file for each variable."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from netsim.data import read_array
from netsim.errors import Place, SpecError, suggest
from netsim.language.equations import brian
from netsim.language.equations.quantities import Parameters, is_unit_of, read_amount, read_in_unit
from netsim.language.equations.translator import require_unit
from netsim.language.equations.tree import ONE, Num
from netsim.language.spec.schema import FromFile
from netsim.model.definitions import Definitions
from netsim.model.edges import PerPair
from netsim.model.parts import Initial, Variable
from netsim.model.statements import for_variable
from netsim.model.terms import SIDES, Slot

# Brian2's value, long enough ago that no neuron starts refractory.
_DEFAULTS = {"lastspike": Num(-1e4), "not_refractory": ONE}


def read_initial(definitions: Definitions, owner: str) -> dict[Slot, Initial]:
    declared = definitions.declared
    own = declared.variables[owner]
    values: dict[Slot, Initial] = {
        item.slot: _DEFAULTS[name]
        for name, item in own.items()
        if name in _DEFAULTS and item.var in declared.bookkeeping and item.slot
    }
    entries: Mapping[str, Any] = declared.bodies[owner].initial
    for name, raw in entries.items():
        place = declared.place(owner, "initial", name)
        if name not in own:
            raise SpecError(place, f"'{owner}' has no variable '{name}'", suggest(name, own))
        item = own[name]
        if item.slot is None:
            cause = f"'{name}' is worked out from other values, so it takes no initial value"
            raise SpecError(place, cause, "Remove the entry.")
        if isinstance(raw, FromFile):
            path = declared.places.folder(*declared.keys(owner), "initial", name, "file") / raw.file
            raw = _from_file(path, raw.name, item, place)
        value = read_per_element(definitions, owner, raw, item.dim, name, place)
        if isinstance(value, np.ndarray):
            _require_fitting(value, item, place)
            values[item.slot] = (value != 0) * 1.0 if item.type == "boolean" else value
        else:
            values[item.slot] = for_variable(item, value, definitions, place)
    return values


def _require_fitting(values: np.ndarray, item: Variable, place: Place) -> None:
    if "shared" in item.flags and len(np.unique(values)) > 1:
        raise SpecError(place, f"'{item}' is (shared), but these values differ", "Give one.")
    if item.type != "float" and (values != np.trunc(values)).any():
        raise SpecError(place, f"'{item}' is declared {item.type}", "Give whole numbers.")


def read_per_element(
    definitions: Definitions, owner: str, raw: Any, dim: brian.Dimension, name: str, place: Place
) -> Initial:
    """An expression or an array: for synapses (target, source), or flat along the rule's pairs."""
    is_per_pair = isinstance(raw, PerPair)
    if is_per_pair and not dim.is_dimensionless and any(map(_is_bare, raw)):
        raise SpecError(
            place,
            f"the edges' values for '{name}' have no unit, and need {brian.unit_name(dim)}",
            "Give each as a quantity, or as text such as '2 ms'.",
        )
    if not isinstance(raw, list | np.ndarray):
        found = read_amount(raw, definitions.scopes.of(owner), place, f"{owner}.{name}")
        return definitions.expand(
            owner, require_unit(found, dim, f"'{name}'", place), at_start=True
        )
    if isinstance(raw, list):
        raw = _numbers(raw, dim, definitions.declared.loaded.parameters, place)
    if np.isnan(raw).any():
        raise SpecError(place, f"'{name}' would start as not-a-number", "Fill in the gaps.")
    if is_per_pair:
        return raw
    shapes = definitions.scopes.shapes
    if owner in shapes:
        wanted: tuple[int, ...] = (int(np.prod(shapes[owner])),)
        layout = f"Give {wanted[0]} values, flat or in the group's shape."
        raw = raw.ravel() if raw.shape == shapes[owner] else raw
    else:
        groups = (definitions.declared.group_at(owner, side) for side in reversed(SIDES))
        wanted = tuple(int(np.prod(shapes[group])) for group in groups)
        layout = f"Give a row for each of {wanted[0]} targets, with {wanted[1]} sources in each."
        raw = raw.reshape(wanted) if 1 in wanted and raw.shape == (max(wanted),) else raw
    if raw.shape != wanted:
        raise SpecError(place, f"the values for '{name}' have the shape {list(raw.shape)}", layout)
    return raw


def _is_bare(entry: Any) -> bool:
    return not isinstance(entry, str) and entry != 0


def _numbers(raw: list[Any], dim: brian.Dimension, known: Parameters, place: Place) -> np.ndarray:
    def number(entry: Any) -> Any:
        if isinstance(entry, list):
            return [number(inner) for inner in entry]
        if not isinstance(entry, int | float | str):
            raise SpecError(place, "a list of values can hold only numbers and quantities")
        is_bare = not isinstance(entry, str) and dim.is_dimensionless
        return entry if is_bare else read_in_unit(entry, dim, known, place)

    try:
        return np.array(number(raw), dtype=float)
    except ValueError:
        raise SpecError(place, "the rows differ in length", "Make them equal.") from None


def _from_file(path: Path, name: str | None, item: Variable, place: Place) -> np.ndarray:
    """Files hold numbers in SI units."""
    if not path.is_dir():
        return read_array(path, name, item.var.name, place)
    from netsim.results import open_result

    state, name = open_result(path).state, name or str(item)
    if name not in state:
        raise SpecError(place, f"the run in {path} has no '{name}'", suggest(name, state))
    if not is_unit_of(item.dim, state[name].attrs["units"]):
        cause = f"'{name}' in that run has the unit {state[name].attrs['units']}"
        raise SpecError(place, cause, f"'{item}' needs {brian.unit_name(item.dim)}.")
    return np.asarray(state[name], dtype=float)
