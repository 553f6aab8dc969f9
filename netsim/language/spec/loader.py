"""From a path, a name or a mapping to a validated spec with nothing left to write out."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from netsim import catalogue
from netsim.errors import Place, SpecError, suggest
from netsim.language.equations import brian
from netsim.language.equations.quantities import Parameters, Quantity, read_quantity
from netsim.language.equations.syntax import check_variable_name, shorten
from netsim.language.spec.base import Amount, Keys, Places
from netsim.language.spec.document import NOTHING, QUOTE_ADVICE, Entry, read_file, read_mapping
from netsim.language.spec.reuse import Table, Types, merged, with_borrowed_files
from netsim.language.spec.revisions import is_in_saved_text, is_of_revision_1, migrated
from netsim.language.spec.schema import FORMAT, Spec
from netsim.language.spec.templates import Templates

Source = str | Path | Mapping[str, Any]
_SETTINGS = ("dt", "method", "precision")


@dataclass(frozen=True)
class LoadedSpec:
    name: str
    spec: Spec
    places: Places
    parameters: Parameters
    shaping: frozenset[str]
    """Names that `$` or `each` read."""
    changed: frozenset[str] = frozenset()
    """The parameters and choices that `--set` gave."""
    is_saved: bool = False
    """It comes from a run, to resume or apply that."""

    def refuse(self, place: Place, cause: str, way_out: str) -> None:
        """For what revision 1 passes over: a run that was saved with it must still go on."""
        is_early = self.spec.first_revision == 1 and self.spec.made_with
        if not (is_early and is_in_saved_text(place, self.places)):
            raise SpecError(place, cause, way_out)


def load_spec(source: Source | Entry, changes: Mapping[str, Any]) -> LoadedSpec:
    if isinstance(source, Entry):
        name, root = Path(source.place.file or "network").stem, source
    elif isinstance(source, Mapping):
        name, root = "network", read_mapping(source)
    elif isinstance(source, str | Path):
        path = catalogue.locate(source)
        name, root = path.stem, read_file(path)
    else:
        cause = f"a {type(source).__name__} is not a spec"
        raise SpecError(None, cause, "Give a path, a shipped network's name or a mapping.")
    table = with_borrowed_files(root).table("a spec")
    _check_format(table.get("netsim", Entry(FORMAT)))
    choices = _apply_changes(table, read_mapping(changes).table("set"))
    parameters = _values(table.get("parameters", NOTHING).table("parameters"))
    templates = Templates(parameters, choices)
    table = templates.fill(Entry(table), {}).value
    types = Types(table.pop("types", NOTHING).table("types"), set(parameters))
    for key in {"groups", "synapses"} & table.keys():
        objects = table[key].table(key).items()
        table[key] = Entry({name: types.expand(entry) for name, entry in objects}, table[key].place)
    whole = Entry({k: entry for k, entry in table.items() if entry.value is not None}, root.place)
    places = Places(whole.places())
    spec = _validated(whole.plain(), places)
    if is_of_revision_1(spec):
        spec = migrated(spec, places)
    is_saved = isinstance(source, Entry) and bool(spec.made_with)
    changed = frozenset(changes.keys() & {*parameters, *choices} - templates.chosen)
    return LoadedSpec(name, spec, places, parameters, frozenset(templates.used), changed, is_saved)


def evaluate_parameters(
    written: Mapping[str, Amount | Quantity], places: Places
) -> dict[str, Quantity]:
    values: dict[str, Quantity] = {}
    for name, raw in written.items():
        place = places("parameters", name)
        check_variable_name(name, place)
        values[name] = read_quantity(raw, values, place)
    return values


def require_same_units(before: Parameters, after: Parameters, place: Place) -> None:
    for name, old in before.items():
        if after[name].dim is not old.dim:
            raise SpecError(
                place,
                f"the parameter '{name}' has the unit {brian.unit_name(old.dim)}, "
                f"but its new value has {brian.unit_name(after[name].dim)}",
                "Keep the unit; a time, for one, is written as 20ms.",
            )


def _check_format(entry: Entry) -> None:
    if entry.plain() != FORMAT:
        raise SpecError(
            entry.place,
            f"the spec has format {entry.plain()!r}, and this netsim reads format {FORMAT}",
            "Install a newer netsim.",
        )


def _apply_changes(table: Table, changes: Table) -> dict[str, str]:
    """Write `--set` values into the spec, and return what was chosen of each choice."""
    parameters = table.get("parameters", NOTHING).table("parameters")
    options = {
        name: [str(item.scalar("a choice")) for item in entry.items()] or [""]
        for name, entry in table.pop("choices", NOTHING).table("choices").items()
    }
    chosen = {name: listed[0] for name, listed in options.items()}
    changed = dict(parameters)
    for name, given in changes.items():
        entry = replace(given, place=Place(f"--set {name}"))
        if name in options:
            chosen[name] = str(entry.scalar(name))
            if chosen[name] not in options[name]:
                cause = f"'{chosen[name]}' is not a choice"
                raise SpecError(entry.place, cause, suggest(chosen[name], options[name]))
        elif name in parameters:
            changed[name] = entry
        elif name in _SETTINGS:
            table[name] = entry
        elif "." in name and name.partition(".")[0] in table.get("data", NOTHING).table("data"):
            table["data"] = merged(table["data"], _nested(name.split("."), entry))
        else:
            known = [*parameters, *options, *_SETTINGS]
            raise SpecError(entry.place, f"there is no parameter '{name}'", suggest(name, known))
    if changes.keys() & parameters.keys():
        require_same_units(_values(parameters), _values(changed), Place("--set"))
        table["parameters"] = Entry(changed, table["parameters"].place)
    return chosen


def _nested(keys: list[str], entry: Entry) -> Entry:
    for key in reversed(keys):
        entry = Entry({key: entry}, entry.place)
    return entry


def _values(written: Table) -> Parameters:
    raw = {key: entry.scalar(f"the parameter '{key}'") for key, entry in written.items()}
    places = Places({("parameters", key): entry.place for key, entry in written.items()})
    return evaluate_parameters(raw, places)


def _validated(plain: dict[str, Any], places: Places) -> Spec:
    try:
        return Spec.model_validate(plain)
    except ValidationError as failure:
        faults = [(_keys_in(plain, fault["loc"]), fault) for fault in failure.errors()]
    # Of the forms that a key may take, the one that got furthest is the one the user meant.
    keys, fault = max(faults, key=lambda pair: (pair[1]["type"] == "unknown_key", len(pair[0])))
    if fault["type"] == "unknown_key":
        raise SpecError(places(*keys, fault["ctx"]["key"]), fault["msg"], fault["ctx"]["way_out"])
    if fault["type"] == "missing":
        raise SpecError(places(*keys), f"the key '{fault['loc'][-1]}' is missing", "Add it.")
    if fault["type"] == "value_error":
        raise SpecError(places(*keys), fault["msg"].removeprefix("Value error, "))
    wanted = dict.fromkeys(_wanted(other) for where, other in faults if where == keys)
    is_code = isinstance(fault["input"], dict) and fault["type"] == "string_type"
    if is_code and {"on_pre", "on_post"} & set(keys):
        raise SpecError(places(*keys), "pathways have no names", "Use a synapse set for each.")
    raise SpecError(
        places(*keys),
        f"{shorten(repr(fault['input']))} does not fit here",
        QUOTE_ADVICE if is_code else f"It should be {' or '.join(wanted)}.",
    )


def _wanted(fault: Any) -> str:
    plain_words = {
        **dict.fromkeys(("float_type", "float_parsing"), "a number"),
        **dict.fromkeys(("dict_type", "model_type"), "a mapping of `key: value`"),
        "string_type": "text",
        "list_type": "a list",
        "bool_type": "true or false",
        "too_short": "longer",
        "too_long": "shorter",
    }
    return plain_words.get(fault["type"], fault["msg"].removeprefix("Input should be "))


def _keys_in(plain: Any, location: Keys) -> Keys:
    """Pydantic's location without the names of the alternatives that it tried."""
    keys = []
    for key in location:
        if isinstance(plain, dict | list) and key in (
            plain if isinstance(plain, dict) else range(len(plain))
        ):
            keys.append(key)
            plain = plain[key]  # type: ignore[index]
    return tuple(keys)
