"""Writes out what a spec borrows: the spec that it extends, and its neuron and synapse types."""

import functools
import re
from collections.abc import Callable
from pathlib import Path

from netsim import catalogue
from netsim.errors import SpecError, suggest
from netsim.language.equations.lines import split_equations
from netsim.language.equations.quantities import as_expression
from netsim.language.equations.syntax import NAME
from netsim.language.spec.document import LIBRARY, MAX_BYTES, NOTHING, Entry, read_file

MAX_CHAIN = 20
MAX_TYPE_USES = 50_000

CODE_KEYS = ("equations", "every_step", "reset", "on_pre", "on_post")
Table = dict[str, Entry]


def merged(base: Entry, change: Entry) -> Entry:
    """Mappings merge key by key, and `null` removes a key; anything else is replaced."""
    if not (isinstance(base.value, dict) and isinstance(change.value, dict)):
        return change
    table = dict(base.value)
    for key, entry in change.value.items():
        # These say one thing with several keys, so half of an old one would be wrong.
        whole = key in ("type", "connect", "sweep", "size")
        table[key] = entry if whole else merged(table.get(key, NOTHING), entry)
    kept = {key: entry for key, entry in table.items() if entry.value is not None}
    return Entry(kept, change.place if change.place.line else base.place)


def with_borrowed_files(root: Entry) -> Entry:
    """The spec with `extends` and `imports` followed."""
    opened = 0

    def open_beside(entry: Entry) -> Entry:
        nonlocal opened
        if (opened := opened + 1) > MAX_CHAIN:
            raise SpecError(
                entry.place,
                f"a spec may borrow from {MAX_CHAIN} files at most",
                "Does a file extend or import itself?",
            )
        folder = Path(entry.place.file).parent if entry.place.file else Path()
        name = str(entry.scalar("a file's name"))
        return follow(read_file(catalogue.locate(name, folder, entry.place)))

    def follow(spec: Entry) -> Entry:
        table = spec.table("a spec")
        types: Table = {}
        for entry in table.pop("imports", NOTHING).items():
            types |= open_beside(entry).value.get("types", NOTHING).table("types")
        if types:
            table["types"] = Entry(types | table.get("types", NOTHING).table("types"), spec.place)
        parent = table.pop("extends", None)
        own = Entry(table, spec.place)
        return merged(open_beside(parent), own) if parent else own

    return follow(root)


@functools.cache
def _types_in(path: Path) -> Table:
    return read_file(path).value["types"].value


@functools.cache
def library(mentioning: str = "") -> Table:
    """The shipped types. YAML is slow to parse, so a name picks out the files that hold it."""
    paths = sorted(LIBRARY.glob("*.yaml"))
    likely = [path for path in paths if mentioning in path.read_text(encoding="utf-8")]
    return {name: body for path in likely for name, body in _types_in(path).items()}


class Types:
    """Pastes types into groups and synapse sets, with their parameters filled in."""

    def __init__(self, own: Table, spec_parameters: set[str]) -> None:
        self.own, self.spec_parameters, self.uses = own, spec_parameters, 0

    def expand(self, entry: Entry, depth: int = 0) -> Entry:
        own = entry.table("a group, a synapse set or a type")
        table: Table = {}
        for use in own.pop("type", NOTHING).items():
            named = use.value if isinstance(use.value, dict) else {use.scalar("a type"): NOTHING}
            for name, arguments in named.items():
                _add(
                    table,
                    self.expand(self._body(str(name), arguments, use, depth), depth + 1).value,
                )
        _add(table, own)
        return Entry(table, entry.place)

    def _body(self, name: str, arguments: Entry, use: Entry, depth: int) -> Entry:
        self.uses += 1
        if depth > MAX_CHAIN or self.uses > MAX_TYPE_USES:
            raise SpecError(use.place, "types build on types too often", "Does one use itself?")
        definition = self.own.get(name) or library(f" {name}:").get(name)
        if definition is None:
            known = [*self.own, *library()]
            raise SpecError(use.place, f"there is no type '{name}'", suggest(str(name), known))
        body = definition.table(f"the type '{name}'")
        body.pop("about", None)
        defaults = body.pop("parameters", NOTHING).table("a type's parameters")
        given = arguments.table(f"the parameters of '{name}'")
        for key in given.keys() - defaults.keys():
            cause = f"the type '{name}' has no parameter '{key}'"
            raise SpecError(given[key].place, cause, suggest(key, defaults))
        chosen = {k: v for k, v in defaults.items() if k not in self.spec_parameters} | given
        for key, entry in chosen.items():
            if entry.value is None:
                cause = f"the type '{name}' needs a value for '{key}'"
                raise SpecError(use.place, cause, f"Write type: {{{name}: {{{key}: ...}}}}.")
        values = {key: as_expression(entry.scalar(key)) for key, entry in chosen.items()}
        fill = _filler(values, _declared(body))
        filled = {key: _fill_entry(key, entry, fill, use) for key, entry in body.items()}
        return Entry(filled, use.place)


def _declared(body: Table) -> set[str]:
    pieces = [piece for piece in body.get("equations", NOTHING).items() if _is_text(piece)]
    return {line.name for piece in pieces for line in split_equations(piece.value, piece.place)}


def _is_text(entry: Entry) -> bool:
    return isinstance(entry.value, str)


def _filler(values: dict[str, str], declared: set[str]) -> Callable[[str], str]:
    """Replaces parameters in text. Renaming `w` also renames `w_pre`, and the type's `w_mean`."""

    def replace(word: str) -> str:
        stem, _, ending = word.partition("_")
        if word not in values and stem in values and re.fullmatch(NAME, values[stem]):
            follows = ending in ("pre", "post") or word in declared
            return f"{values[stem]}_{ending}" if follows else word
        return values.get(word, word)

    def fill(text: str) -> str:
        pattern = rf"(?m)^(\s*d)({NAME})(?= ?/ ?dt *=)|\b({NAME})\b(?!\()"
        return re.sub(pattern, lambda hit: (hit[1] or "") + replace(hit[2] or hit[3]), text)

    return fill


def _fill_entry(key: str, entry: Entry, fill: Callable[[str], str], use: Entry) -> Entry:
    value = entry.value
    if isinstance(value, dict):
        rename = fill if key in ("initial", "events") else str
        value = {rename(name): _fill_entry(name, item, fill, use) for name, item in value.items()}
    elif isinstance(value, list):
        value = [_fill_entry(key, item, fill, use) for item in value]
    elif isinstance(value, str) and key != "type":
        value = fill(value)
        if len(value) > MAX_BYTES // 10:
            raise SpecError(use.place, "a type's text grows too long", "Use subexpressions.")
    # A fault in a shipped type comes from how it is used, so that is the line to show.
    shipped = entry.place.file and Path(entry.place.file).parent == LIBRARY
    return Entry(value, use.place if shipped else entry.place)


def _add(table: Table, more: Table) -> None:
    """Equations and statements follow those already there; other keys replace them."""
    for key, entry in more.items():
        before = table.get(key, NOTHING)
        if key in CODE_KEYS:
            table[key] = _joined(before, entry)
        elif key == "events":
            events = before.table("events")
            for name, code in entry.table("events").items():
                events[name] = _joined(events.get(name, NOTHING), code)
            table[key] = Entry(events, entry.place)
        elif key == "initial":
            table[key] = Entry(before.table(key) | entry.table(key), entry.place)
        else:
            table[key] = entry


def _joined(first: Entry, second: Entry) -> Entry:
    return Entry([*first.items(), *second.items()], second.place)
