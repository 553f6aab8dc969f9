"""Saving a result as NetCDF-4, which is HDF5 with a dimension scale for each axis.

h5netcdf would take six times as long for each array, and a network may have thousands.
"""

import contextlib
import itertools
import json
import math
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from netsim.results.checksums import Span, append_checksums, chunk_spans
from netsim.results.deferred import Array, Dataset, xr
from netsim.results.files import file_names, new_file, refuse_existing
from netsim.results.result import RECORDINGS, Result

FORMAT_KEY, FORMAT = "netsim_format", 1
# Tells a file that has lost its checksums from one that was saved without any.
CHECKSUMS_KEY = "checksums"
RESULTS_FILE, SPEC_FILE = "results.nc", "spec.yaml"
# Each array has a group of its own, as they differ in length along axes of one name.
VALUES = "values"
CHUNK_VALUES = 500_000
# NetCDF's mark for an axis without coordinates.
_BARE_AXIS = "This is a netCDF dimension but not a netCDF variable."


def save(result: Result, folder: Path) -> Path:
    spec_file, spec = folder / SPEC_FILE, result.spec.encode()
    has_spec = spec_file.is_file() and spec_file.read_bytes() == spec
    refuse_existing([folder / RESULTS_FILE] + ([] if has_spec else [spec_file]))
    with new_file(folder / RESULTS_FILE) as scratch:
        with _netcdf_file(scratch) as file:
            _write_result(file, result)
            spans = _spans_by_array(file)
        append_checksums(scratch, spans)
    if not has_spec:
        with new_file(spec_file) as scratch:
            scratch.write_bytes(spec)
    return folder


@contextlib.contextmanager
def _netcdf_file(path: Path) -> Iterator[Any]:
    """On a full disk, HDF5 crashes the process if it closes an array whose chunks it has cached,
    or if it is asked about a file that it failed to close."""
    import h5py

    try:
        with contextlib.closing(h5py.File(path, "w", track_order=True, rdcc_nbytes=0)) as file:
            yield file
    except (OSError, RuntimeError) as error:
        if found := re.search(r"errno = (\d+)", str(error)):
            raise OSError(int(found[1]), os.strerror(int(found[1]))) from error
        raise


def _write_result(file: Any, result: Result) -> None:
    run = {key: getattr(result, key) for key in ("title", "status", "engine", "versions", "notes")}
    run |= {"seed": int(result.seed), "spec": result.spec}
    file.attrs.update({FORMAT_KEY: FORMAT, CHECKSUMS_KEY: "crc32", "run": json.dumps(run)})
    _write_arrays(file, "state", result.state.stored)
    _write_arrays(file, "extras", {key: _plain(array) for key, array in result.extras.items()})
    for group, stage in _members(file, "stages", result.stages):
        group.attrs["data"] = json.dumps(stage.data)
        for kind in RECORDINGS:
            _write_arrays(group, kind, getattr(stage, kind).stored)
        _write_arrays(group, "measures", stage.measures)
        for member, spikes in _members(group, "spikes", stage.spikes):
            _write_dataset(member, spikes)
        if stage.order is not None:
            _write_dataset(_new_group(group, "order"), _plain(stage.order).to_dataset(name=VALUES))
    for group, figure in _members(file, "figures", result.figure_data):
        group.attrs["spec"] = figure.spec.model_dump_json(exclude_defaults=True)
        _write_arrays(group, "arrays", figure.arrays)


def _spans_by_array(file: Any) -> dict[str, list[Span]]:
    spans = {}

    def note(name: str, item: Any) -> None:
        if getattr(item, "chunks", None):
            spans[f"/{name}"] = chunk_spans(item)

    file.visititems(note)
    return spans


def _plain(array: np.ndarray) -> Array:
    return xr.DataArray(np.asarray(array))


def _new_group(parent: Any, name: str) -> Any:
    return parent.create_group(name, track_order=True)


def _members(parent: Any, name: str, members: Mapping[str, Any]) -> Iterator[tuple[Any, Any]]:
    """A new group for each member. Their true names and order are the parent's attribute."""
    if members:
        group = _new_group(parent, name)
        names = dict(zip(members, file_names(members), strict=True))
        group.attrs["members"] = json.dumps(names)
        for key, member in members.items():
            yield _new_group(group, names[key]), member


def _write_arrays(parent: Any, name: str, arrays: Mapping[str, Array]) -> None:
    for group, array in _members(parent, name, arrays):
        _write_dataset(group, xr.DataArray(array).to_dataset(name=VALUES))


def _write_dataset(group: Any, dataset: Dataset) -> None:
    import h5py

    stored = {}
    group.attrs.update(_storable(dataset.attrs))
    if labels := [str(name) for name in dataset.coords if name not in dataset.dims]:
        group.attrs["coordinates"] = " ".join(labels)
    for name, variable in dataset.variables.items():
        kind = variable.dtype.kind
        text = h5py.string_dtype()
        dtype = {"b": np.int8, "U": text, "O": text}.get(kind, variable.dtype)
        # HDF5 keeps checksums only of numbers that are stored in chunks.
        checked = variable.ndim and variable.size and kind not in "UO"
        options = {"chunks": _piece(variable.shape), "fletcher32": True} if checked else {}
        array = stored[name] = group.create_dataset(
            str(name), variable.shape, dtype, track_order=True, **options
        )
        array.attrs.update(_storable(variable.attrs) | ({"dtype": "bool"} if kind == "b" else {}))
        for block in _blocks(variable.shape):
            array[block] = variable[block].values.astype(dtype, copy=False)
    for axis, size in dataset.sizes.items():
        is_bare = axis not in stored
        scale = group.create_dataset(str(axis), (size,), "f4") if is_bare else stored[axis]
        scale.make_scale(f"{_BARE_AXIS}{size:10}" if is_bare else str(axis))
        for name, variable in dataset.variables.items():
            if name != axis and axis in variable.dims:
                stored[name].dims[variable.dims.index(axis)].attach_scale(scale)


def _storable(attrs: Mapping[Any, Any]) -> dict[str, Any]:
    return {
        key: list(value) if isinstance(value, tuple) else value
        for key, value in attrs.items()
        if value is not None and np.size(value)
    }


def _piece(shape: tuple[int, ...]) -> tuple[int, ...]:
    """The shape of the chunks in which an array is written and read: whole rows if they fit."""
    room = (CHUNK_VALUES // math.prod(shape[n + 1 :]) for n in range(len(shape)))
    return tuple(max(1, min(size, fitting)) for size, fitting in zip(shape, room, strict=True))


def _blocks(shape: tuple[int, ...]) -> Iterator[Any]:
    if math.prod(shape):
        cuts = [
            [slice(start, min(start + step, size)) for start in range(0, size, step)]
            for size, step in zip(shape, _piece(shape), strict=True)
        ]
        yield from itertools.product(*cuts)
