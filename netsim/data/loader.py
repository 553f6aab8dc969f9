"""Opens a data set from its spec, or from what the user gave in place of its source."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from netsim.data.dataset import Dataset, Preparation
from netsim.data.entry import Entry
from netsim.data.readers.arrays import from_arrays
from netsim.data.readers.bundled import read_bundled
from netsim.data.readers.files import read_files
from netsim.data.readers.tables import from_frame
from netsim.data.readers.values import read_values
from netsim.data.roles import own_roles
from netsim.data.source import Source
from netsim.errors import SpecError
from netsim.language.equations.quantities import Quantity
from netsim.language.spec.base import Places
from netsim.language.spec.data import PATH_KEYS, SOURCE_KEYS, DataSpec


def open_dataset(
    name: str,
    spec: DataSpec,
    parameters: Mapping[str, Quantity],
    places: Places,
    override: object | None = None,
    preparation: Preparation | None = None,
) -> Dataset:
    """Reads and checks a data set.

    `override` replaces the source alone: a path, an array, a mapping of arrays or a data frame.
    With an earlier run's `preparation`, the fields have its classes and every draw its statistics.
    """
    entry = Entry(("data", name), parameters, places)
    spec, source = read_source(spec, entry, override)
    return Dataset(name, source, spec, entry, preparation)


def read_source(spec: DataSpec, entry: Entry, override: object | None) -> tuple[DataSpec, Source]:
    """The spec with the override in place, and what it reads, before any column has a role."""
    if override is None or isinstance(override, str | os.PathLike):
        spec = resolved_spec(str(entry.keys[1]), spec, entry.places, override)
        return spec, _own_source(spec, entry)
    spec = _without_source(spec)
    return spec, _from_memory(override, spec, entry)


def resolved_spec(
    name: str, spec: DataSpec, places: Places, override: object | None = None
) -> DataSpec:
    """A spec that opens the same data from any folder; unchanged for data given in memory."""
    if isinstance(override, str | os.PathLike):
        if not os.fspath(override):
            raise SpecError(places("data", name), "the path is empty", "Give a file or a folder.")
        key = "file" if spec.images is None else "images"
        return _without_source(spec).model_copy(update={key: _absolute(Path(), override)})
    for key in PATH_KEYS if override is None else ():
        given, folder = getattr(spec, key), places.folder("data", name, key)
        if isinstance(given, list):
            return spec.model_copy(update={key: [_absolute(folder, path) for path in given]})
        if given is not None:
            return spec.model_copy(update={key: _absolute(folder, given)})
    return spec


def _absolute(folder: Path, path: str | os.PathLike) -> str:
    return str((folder / os.path.expanduser(path)).absolute())


def _without_source(spec: DataSpec) -> DataSpec:
    """Keeps the names that the old source gave, as stand-ins for the new one's."""
    stand_ins = {name: role for name, role in own_roles(spec).items() if name != role}
    if spec.label == "label" or (spec.label is None and "label" in (spec.values or ())):
        stand_ins["label"] = "label"
    emptied = dict.fromkeys([*SOURCE_KEYS, "samples"])
    return spec.model_copy(update=emptied | {"stand_ins": stand_ins | spec.stand_ins})


def _own_source(spec: DataSpec, entry: Entry) -> Source:
    for key in PATH_KEYS:
        if (given := getattr(spec, key)) is not None:
            paths = [Path(path) for path in (given if isinstance(given, list) else [given])]
            return read_files(paths, spec, entry.at(key))
    if spec.values is not None:
        return read_values(spec.values, entry.at("values"))
    if spec.bundled is not None:
        return read_bundled(spec.bundled, spec, entry.at("bundled"))
    if not spec.generate:
        keys, name = ", ".join(SOURCE_KEYS), entry.keys[1]
        way_out = f"Give it one of {keys}, or run with --data {name}=PATH."
        raise entry.error("this data set has no source", way_out)
    for key in ("patch", "whiten", "surround", "variance", "control"):
        if getattr(spec, key) not in (None, False):
            cause = f"'{key}' applies to pictures that are read, not to generated fields"
            raise entry.at(key).error(cause, "Prepare those under 'fields'.")
    return Source("the generated fields", {})


def _from_memory(given: object, spec: DataSpec, entry: Entry) -> Source:
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(given, pandas.DataFrame):
        return from_frame(given, entry, spec.decimal)
    if isinstance(given, Mapping):
        return from_arrays({str(key): given[key] for key in given}, "the arrays given", entry)
    if isinstance(given, list | tuple) and all(isinstance(p, str | os.PathLike) for p in given):
        return read_files([Path(_absolute(Path(), path)) for path in given], spec, entry)
    if isinstance(given, np.ndarray | list | tuple) or hasattr(given, "__array__"):
        return from_arrays({"inputs": given}, "the array given", entry)
    raise entry.error(
        f"a {type(given).__name__} is not data",
        "Give a path, an array, a mapping of arrays or a data frame.",
    )
