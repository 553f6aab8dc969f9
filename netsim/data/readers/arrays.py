"""NumPy, MATLAB and IDX files, and arrays given from Python."""

import gzip
import math
import re
import struct
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import numpy as np

from netsim.data.entry import Entry, listed
from netsim.data.source import PARTS, Array, Source, join_parts, split_name

IDX_NAME = re.compile(r"([-._]idx\d?([-._]\w+)??|[-._]ubyte)(\.gz)?$", re.IGNORECASE)
_IDX_TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}
_MATLAB_BYTES = {"int8": 1, "uint8": 1, "logical": 1, "int16": 2, "uint16": 2, "single": 4}
_MATLAB_CONTAINERS = {"struct", "object", "function", "opaque", "sparse", "cell", "unknown"}
_MATLAB_TO_NPZ = """
import sys, numpy, scipy.io
source, target, *names = sys.argv[1:]
loaded = scipy.io.loadmat(source, variable_names=names)
numpy.savez(target, *[loaded[name] for name in names])
"""


def from_arrays(named: Mapping[str, Any], origin: str, entry: Entry) -> Source:
    """Names such as `x_train` and `x_test` become the parts of one array `x`."""
    by_part: dict[str | None, dict[str, Any]] = {}
    for name, values in named.items():
        part, rest = split_name(name)
        by_part.setdefault(part, {})[rest] = values
    train = by_part.get("train", {}).keys()
    held_out = [part for part in PARTS[1:] if train & by_part.get(part, {}).keys()]
    if not held_out:
        return _aligned(named, origin, entry)
    if loose := by_part.get(None):
        entry.note(f"Left out {listed(loose)} of {origin}: not in a train or test part.")
    parts = {part: _aligned(by_part[part], origin, entry) for part in ("train", *held_out)}
    joined = join_parts(parts, origin, entry)
    reasons = {name: why for part in parts.values() for name, why in part.unusable.items()}
    return replace(joined, unusable=joined.unusable | reasons)


def _aligned(named: Mapping[str, Any], origin: str, entry: Entry) -> Source:
    """Keeps the arrays that have as many rows as the largest."""
    arrays = {name: _plain(name, values, entry) for name, values in named.items()}
    largest = max(arrays, key=lambda name: arrays[name].size, default=None)
    if largest is None or not arrays[largest].size:
        raise entry.error(f"{origin} holds no samples")
    count = len(arrays[largest])
    unusable = {
        name: f"it has shape {values.shape} and '{largest}' has {count} samples"
        for name, values in arrays.items()
        if len(values) != count or not values.size
    }
    for name, reason in unusable.items():
        entry.note(f"Left out '{name}' of {origin}: {reason}.")
    kept = {name: Array(values) for name, values in arrays.items() if name not in unusable}
    return Source(origin, kept, unusable=unusable)


def _plain(name: str, given: Any, entry: Entry) -> np.ndarray:
    try:
        values = np.atleast_1d(np.asarray(given))
    except ValueError:
        raise entry.error(f"the samples of '{name}' differ in shape") from None
    if np.ma.is_masked(given) and values.dtype.kind in "biuf":
        return np.ma.filled(given.astype(float), np.nan)
    if values.dtype.kind == "O" and all(isinstance(value, str) for value in values.flat):
        values = values.astype(str)
    if values.dtype.kind in "SU":
        return np.char.strip(values.astype(str))
    if values.dtype.kind not in "biuf":
        raise entry.error(f"'{name}' holds {values.dtype} values", "Give real numbers or text.")
    return values


def read_npy(path: Path, entry: Entry) -> dict[str, np.ndarray]:
    with path.open("rb") as stream:
        return {path.stem: _npy(stream, path.name, entry)}


def read_npz(path: Path, entry: Entry) -> dict[str, np.ndarray]:
    arrays = {}
    with zipfile.ZipFile(path) as archive:
        members = [member for member in archive.infolist() if member.filename.endswith(".npy")]
        entry.check_bytes(sum(member.file_size for member in members), path.name)
        for member in members:
            name = member.filename.removesuffix(".npy")
            with archive.open(member) as stream:
                arrays[name] = _npy(stream, f"'{name}' in {path.name}", entry)
    return arrays


def _npy(stream: IO[bytes], what: str, entry: Entry) -> np.ndarray:
    npy = np.lib.format
    is_first = npy.read_magic(stream) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0)(stream)
    if dtype.hasobject:
        raise entry.error(
            f"{what} holds Python objects, and loading those could run code",
            "Save it again as numbers or text, with .astype(float) or .astype(str).",
        )
    entry.check_bytes(math.prod(shape) * max(dtype.itemsize, 1), what)
    stream.seek(0)
    return npy.read_array(stream, allow_pickle=False)


def read_idx(path: Path, entry: Entry) -> dict[str, np.ndarray]:
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
        zero, code, axes = struct.unpack(">HBB", stream.read(4))
        if zero or code not in _IDX_TYPES:
            raise ValueError("it does not start as an IDX file does")
        shape = struct.unpack(f">{axes}I", stream.read(4 * axes))
        size = math.prod(shape) * np.dtype(_IDX_TYPES[code]).itemsize
        entry.check_bytes(size, path.name)
        content = stream.read(size + 1)
    if len(content) != size:
        raise ValueError(f"its length does not match the shape {shape} in its header")
    name = IDX_NAME.sub("", path.name)
    return {name: np.frombuffer(content, _IDX_TYPES[code]).reshape(shape)}


def read_mat(path: Path, entry: Entry) -> dict[str, np.ndarray]:
    arrays = read_mat_as_saved(path, entry)
    lengths = {len(values) for values in arrays.values() if values.ndim == 1}
    return {name: _samples_first(name, values, lengths, entry) for name, values in arrays.items()}


def read_mat_as_saved(path: Path, entry: Entry) -> dict[str, np.ndarray]:
    from scipy.io import whosmat

    try:
        listing = whosmat(path)
    except NotImplementedError:
        raise entry.error(
            f"{path.name} is in MATLAB's version 7.3 format", "Save it with save(..., '-v7')."
        ) from None
    if skipped := [name for name, _, kind in listing if kind in _MATLAB_CONTAINERS]:
        entry.note(f"Left out {listed(skipped)} of {path.name}: not a plain, full array.")
    plain = {name: (shape, kind) for name, shape, kind in listing if name not in skipped}
    size = sum(math.prod(shape) * _MATLAB_BYTES.get(kind, 8) for shape, kind in plain.values())
    entry.check_bytes(size, path.name)
    if not plain:
        raise entry.error(f"{path.name} has no plain arrays", "Save them outside cells or structs.")
    loaded = _load_apart(path, list(plain), entry)
    # MATLAB has no one-dimensional arrays.
    return {
        name: loaded[name].ravel() if loaded[name].size in loaded[name].shape else loaded[name]
        for name in plain
    }


def _load_apart(path: Path, names: list[str], entry: Entry) -> dict[str, np.ndarray]:
    """In another process, since a damaged file can crash SciPy's reader outright."""
    with tempfile.TemporaryDirectory() as folder:
        target = Path(folder, "arrays.npz")
        command = [sys.executable, "-P", "-c", _MATLAB_TO_NPZ, str(path), str(target), *names]
        if subprocess.run(command, capture_output=True, check=False).returncode:
            raise ValueError("it is damaged or incomplete")
        return dict(zip(names, read_npz(target, entry).values(), strict=True))


def _samples_first(name: str, values: np.ndarray, lengths: set[int], entry: Entry) -> np.ndarray:
    """MATLAB users stack samples along the last axis; the file's vectors show when they did."""
    if values.ndim == 1 or len(values) in lengths:
        return values
    is_stack = values.ndim > 2 and values.shape[0] == values.shape[1]
    if not is_stack and values.shape[-1] not in lengths:
        return values
    entry.note(f"Took the last axis of '{name}' {values.shape} as its samples.")
    return np.ascontiguousarray(np.moveaxis(values, -1, 0))
