"""A spec as a tree of entries that know their file and line, read from YAML or a mapping."""

import hashlib
import json
import math
import os
import sys
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from ruamel.yaml import YAML, MappingNode, SequenceNode
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from netsim import catalogue
from netsim.cache import cached_bytes
from netsim.errors import Place, SpecError
from netsim.language.equations.foreign_units import in_si
from netsim.language.equations.quantities import quantity_text
from netsim.language.spec.base import Keys
from netsim.language.spec.graphs import graph_entries

LIBRARY = Path(__file__).parents[2] / "library"
MAX_BYTES = 2_000_000
MAX_NESTING = 40
MAX_ENTRIES = 1_000_000

_LINE = "#line"  # No shipped file has such a key.
_TAG = "tag:yaml.org,2002:"
QUOTE_ADVICE = "Text with a colon in it, such as an equation, goes in quotes or below a '|'."


@dataclass(frozen=True)
class Entry:
    """`value` is a dict or list of entries, a scalar, or a NumPy array."""

    value: Any
    place: Place = field(default_factory=Place)

    def table(self, what: str) -> dict[str, "Entry"]:
        """A copy of a mapping's entries; nothing at all counts as an empty one."""
        if self.value is not None and not isinstance(self.value, dict):
            raise SpecError(self.place, f"{what} must be a mapping", "Write `name: value` lines.")
        return dict(self.value or {})

    def items(self) -> list["Entry"]:
        """A list's entries; anything else counts as a list of one."""
        return [] if self.value is None else self.value if isinstance(self.value, list) else [self]

    def scalar(self, what: str) -> float | str:
        if not isinstance(self.value, int | float | str):
            raise SpecError(self.place, f"{what} must be one number, name or expression")
        return self.value

    def plain(self) -> Any:
        if isinstance(self.value, dict):
            return {key: entry.plain() for key, entry in self.value.items()}
        if isinstance(self.value, list):
            return [entry.plain() for entry in self.value]
        return self.value.tolist() if isinstance(self.value, np.ndarray) else self.value

    def places(self, keys: Keys = ()) -> dict[Keys, Place]:
        found = {keys: self.place}
        if isinstance(self.value, dict | list):
            pairs = self.value.items() if isinstance(self.value, dict) else enumerate(self.value)
            for key, entry in pairs:
                found |= entry.places((*keys, key))
        return found


NOTHING = Entry(None)


def read_file(path: Path) -> Entry:
    return _read_shipped(path) if path.parent in (catalogue.FOLDER, LIBRARY) else _parse_file(path)


def _parse_file(path: Path) -> Entry:
    place = Place(str(path))
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise SpecError(place, f"cannot read the file: {error.strerror}") from None
    if len(content) > MAX_BYTES:
        raise SpecError(
            place, f"a spec may have {MAX_BYTES:,} bytes at most", "Move big arrays to data files."
        )
    return read_text(content, place)


def _read_shipped(path: Path) -> Entry:
    """The tree is cached as JSON, which is read many times faster than YAML."""

    def flattened(entry: Entry) -> dict[str, Any]:
        return {_LINE: entry.place.line, "value": entry.value}

    def rebuilt(table: dict[str, Any]) -> Any:
        return Entry(table["value"], Place(str(path), table[_LINE])) if _LINE in table else table

    def parse() -> bytes:
        return json.dumps(_parse_file(path), default=flattened).encode()

    name = hashlib.sha256(path.read_bytes() + Path(__file__).read_bytes()).hexdigest()
    return json.loads(cached_bytes("specs", name, parse), object_hook=rebuilt)


def read_text(content: bytes | str, place: Place) -> Entry:
    yaml = YAML(typ="safe", pure=True)
    try:
        with warnings.catch_warnings(action="ignore"):
            root = yaml.compose(content)
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        where = Place(place.file, mark.line + 1 if mark else None)
        problem = error.problem or error.context
        raise SpecError(where, f"this is not valid YAML: {problem}", _advice(error)) from None
    except (YAMLError, ValueError, OverflowError, AssertionError) as error:
        cause = f"this is not YAML text: {str(error).splitlines()[0]}"
        raise SpecError(place, cause, "Save it as plain UTF-8.") from None
    except RecursionError:
        raise _too_deep(place) from None
    if root is None:
        raise SpecError(place, "the file is empty", "`netsim new NAME` writes one to start from.")
    return _Reader(yaml, place.file).from_yaml(root, root.start_mark.line + 1, 0)


def _advice(error: MarkedYAMLError) -> str:
    if "\\t" in str(error.problem):
        return "Indent with spaces, not tabs."
    if "`" in str(error.problem):
        return "Remove the ``` lines that came with the text."
    if "\N{NO-BREAK SPACE}" in str(getattr(error.problem_mark, "buffer", "")):
        return "The file has no-break spaces, as copied text may; replace them by plain ones."
    return QUOTE_ADVICE


def read_mapping(mapping: Any) -> Entry:
    return _Reader(None, None).from_python(mapping, 0)


def _too_deep(place: Place) -> SpecError:
    return SpecError(place, f"entries are nested more than {MAX_NESTING} deep", "Flatten them.")


class _Reader:
    def __init__(self, yaml: Any, file: str | None) -> None:
        self.yaml, self.file, self.size = yaml, file, 0
        self.seen: dict[tuple[int, int, int], tuple[Entry, int]] = {}

    def _admit(self, place: Place, depth: int, characters: int = 0) -> None:
        self.size += 1 + characters // 20
        if depth > MAX_NESTING:
            raise _too_deep(place)
        if self.size > MAX_ENTRIES:
            raise SpecError(
                place,
                f"with its aliases written out, the spec has over {MAX_ENTRIES:,} entries",
                "Move big arrays to data files.",
            )

    def from_yaml(self, node: Any, line: int, depth: int) -> Entry:
        """An alias is read once and then only counted, so that a flood of them is refused fast."""
        key, before = (id(node), line, depth), self.size
        if key in self.seen:
            entry, size = self.seen[key]
            self.size += size - 1
            self._admit(entry.place, depth)
        else:
            self.seen[key] = (entry := self._entry(node, line, depth)), self.size - before
        return entry

    def _entry(self, node: Any, line: int, depth: int) -> Entry:
        place = Place(self.file, line)
        self._admit(place, depth, len(node.value) if isinstance(node.value, str) else 0)
        if not str(node.tag).startswith(_TAG) or "python" in str(node.tag):
            raise SpecError(place, f"a spec cannot hold the tag {node.tag}", "Remove it.")
        if isinstance(node, MappingNode):
            return Entry(self._pairs(node, depth), place)
        if isinstance(node, SequenceNode):
            lines = ((item, item.start_mark.line + 1) for item in node.value)
            return Entry([self.from_yaml(*pair, depth + 1) for pair in lines], place)
        if str(node.tag).removeprefix(_TAG) in ("int", "float", "bool", "null"):
            try:
                return Entry(_bounded(self.yaml.constructor.construct_object(node)), place)
            except (ValueError, KeyError, IndexError):
                raise SpecError(place, f"cannot read the value '{node.value[:40]}'") from None
        # The text of a block starts on the line below its '|'.
        start = node.start_mark.line + (2 if node.style in ("|", ">") else 1)
        return Entry(node.value, Place(self.file, start))

    def _pairs(self, node: MappingNode, depth: int) -> dict[str, Entry]:
        own: dict[str, Entry] = {}
        inherited: dict[str, Entry] = {}
        for key, value in node.value:
            line = key.start_mark.line + 1
            place = Place(self.file, line)
            if not isinstance(key.value, str):
                raise SpecError(place, "a key must be a name", QUOTE_ADVICE)
            entry = self.from_yaml(value, line, depth + 1)
            if key.value == "<<":
                for base in entry.items():
                    inherited = base.table("what '<<' merges") | inherited
            elif key.value in own:
                raise SpecError(place, f"'{key.value}' is given twice", "Remove or rename one.")
            else:
                own[key.value] = entry
        return inherited | own

    def from_python(self, value: Any, depth: int) -> Entry:
        self._admit(Place(), depth)
        networkx = sys.modules.get("networkx")  # Whoever has a graph has imported it.
        if networkx and isinstance(value, networkx.Graph):
            value = graph_entries(value)
        if isinstance(value, Mapping):
            return Entry({str(k): self.from_python(v, depth + 1) for k, v in value.items()})
        if isinstance(value, np.ma.MaskedArray):
            value = np.ma.filled(value.astype(float), np.nan)
        if not isinstance(value, list | tuple | int | float | str):
            value, dim = in_si(value, Place())
            if dim is not None:
                texts = np.frompyfunc(lambda number: quantity_text(float(number), dim), 1, 1)
                return self.from_python(np.asarray(texts(value)).tolist(), depth)
        if hasattr(value, "__array__") and np.asarray(value).dtype.kind in "biuf":
            array = np.asarray(value)
            return Entry(array if array.ndim else array.item())
        if isinstance(value, list | tuple | range):
            return Entry([self.from_python(item, depth + 1) for item in value])
        if isinstance(value, os.PathLike):
            return Entry(os.fspath(value))
        if value is None or isinstance(value, int | float | str):
            return Entry(_bounded(value))
        raise SpecError(
            None, f"a spec cannot hold a {type(value).__name__}", "Use numbers, text and lists."
        )


def _bounded(value: Any) -> Any:
    """An integer too big for a float is infinite, as the same number with a point would be."""
    if isinstance(value, int) and abs(value) > 1e308:
        return math.inf if value > 0 else -math.inf
    return value
