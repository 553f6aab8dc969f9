"""Reads the spec that a result holds, and finds the paths in it."""

import contextlib
import json
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from netsim.errors import Place, SpecError
from netsim.language.spec.data import PATH_KEYS
from netsim.language.spec.document import Entry, read_mapping, read_text

_TEXT_OR_INFINITY = re.compile(r'("(?:[^"\\]|\\.)*")|\.inf')


def read_saved(text: str, place: Place) -> Entry:
    """A spec with big arrays in it was saved as JSON, and may be past the limits of a typed one."""
    if not text.startswith("{"):
        return read_text(text, place)
    try:
        whole = json.loads(_yaml_as_json(text), object_hook=_with_arrays, strict=False)
        return Entry(read_mapping(whole).value, place)
    except (ValueError, RecursionError) as error:
        raise SpecError(place, f"this is damaged ({error})", "Use another copy.") from None


def _yaml_as_json(text: str) -> str:
    """YAML has its own spelling of infinity, and of characters beyond ASCII."""

    def character(found: re.Match[str]) -> str:
        return chr(int(found[1], 16)) if found[1] else found[0]

    text = _TEXT_OR_INFINITY.sub(lambda found: found[1] or "Infinity", text)
    return re.sub(r"\\U([0-9a-f]{8})|\\.", character, text)


def _with_arrays(table: dict[str, Any]) -> dict[str, Any]:
    for key, value in table.items():
        if isinstance(value, list):
            with contextlib.suppress(ValueError):  # Its rows differ in length.
                array = np.array(value)
                table[key] = array if array.size > 100 and array.dtype.kind in "if" else value
    return table


def data_paths(whole: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for name, data in whole.get("data", {}).items():
        for given in (data[key] for key in PATH_KEYS if key in data):
            yield from ((name, path) for path in (given if isinstance(given, list) else [given]))


def paths_in(whole: dict[str, Any]) -> Iterator[str]:
    """Those of data, initial values and graphs in a spec that is written out."""
    yield from (path for _, path in data_paths(whole))
    for body in (*whole.get("groups", {}).values(), *whole.get("synapses", {}).values()):
        for entry in (*body.get("initial", {}).values(), body.get("connect")):
            if isinstance(entry, dict):
                yield from (entry[key] for key in ("file", "graph") if key in entry)
