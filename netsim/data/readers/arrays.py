"""NumPy and IDX files, and arrays given from Python."""

import gzip
import math
import re
import struct
import zipfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import numpy as np

from netsim.data.entry import Entry, listed
from netsim.data.source import PARTS, Array, Source, join_parts, split_name
from netsim.language.equations.foreign_units import in_si

IDX_NAME = re.compile(r"([-._]idx\d?([-._]\w+)??|[-._]ubyte)(\.gz)?$", re.IGNORECASE)
_IDX_TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}


def from_arrays(named: Mapping[str, Any], origin: str, entry: Entry) -> Source:
    """Names such as `x_train` and `x_test` become the parts of one array `x`."""
    by_part: dict[str | None, list[str]] = {}
    stems = {}
    for name in named:
        part, stems[name] = split_name(name)
        by_part.setdefault(part, []).append(name)
    train = {stems[name] for name in by_part.get("train", ())}
    held_out = [part for part in PARTS[1:] if train & set(map(stems.get, by_part.get(part, ())))]
    if not held_out:
        return _aligned(named, origin, entry)
    used = {part: by_part.pop(part) for part in ("train", *held_out)}
    if loose := [name for names in by_part.values() for name in names]:
        entry.note(f"Left out {listed(loose)} of {origin}: not in a train or test part.")
    parts = {}
    for part, names in used.items():
        kept = {stems[name]: name for name in names}
        if twins := [name for name in names if kept[stems[name]] != name]:
            cause = f"'{twins[0]}' and '{kept[stems[twins[0]]]}' of {origin} name the same array"
            raise entry.error(cause, "Rename one of them.")
        parts[part] = _aligned({stem: named[name] for stem, name in kept.items()}, origin, entry)
    joined = join_parts(parts, origin, entry)
    reasons = {name: why for part in parts.values() for name, why in part.unusable.items()}
    return replace(joined, unusable=joined.unusable | reasons)


def _aligned(named: Mapping[str, Any], origin: str, entry: Entry) -> Source:
    """Keeps the arrays that have as many rows as the largest."""
    described = {name: _described(name, given, entry) for name, given in named.items()}
    arrays = {name: array.values for name, array in described.items()}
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
    kept = {name: array for name, array in described.items() if name not in unusable}
    if len({round(array.rate, 6) for array in kept.values() if array.rate}) > 1:
        raise entry.error(f"the signals in {origin} differ in their rates", "Resample them.")
    return Source(origin, kept, unusable=unusable)


def _described(name: str, given: Any, entry: Entry) -> Array:
    """One Neo signal has a sample per instant; in a list, each is a sample with a time axis."""
    values, dim = in_si(given, entry.place)
    array = Array(_plain(name, values, entry), dim=dim)
    if not isinstance(given, list | tuple):
        period = _sampling_period(name, given, entry)
        return replace(array, rate=period and 1 / period)
    if values is given:
        return array
    first, *others = (_sampling_period(name, signal, entry) for signal in given)
    if not all(math.isclose(first or 0, other or 0) for other in others):
        raise entry.error(f"the signals of '{name}' differ in their rates", "Resample them.")
    return replace(array, frame_duration=first)


def _sampling_period(name: str, signal: Any, entry: Entry) -> float | None:
    if hasattr(signal, "sampling_intervals"):
        raise entry.error(f"'{name}' is sampled at irregular times", "Resample it.")
    if not hasattr(signal, "sampling_period") or not hasattr(signal, "t_start"):
        return None
    if hasattr(signal, "waveforms"):  # A spike train's period is that of its waveforms.
        return None
    return float(in_si(signal.sampling_period, entry.place)[0])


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
