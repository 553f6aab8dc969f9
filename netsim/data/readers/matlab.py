"""MATLAB files of every version."""

import math
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from netsim.data.entry import Entry, listed
from netsim.data.readers.arrays import read_npz
from netsim.data.roles import LABEL_NAMES, names_used
from netsim.data.source import split_name
from netsim.language.spec.data import DataSpec

_MATLAB_BYTES = {"int8": 1, "uint8": 1, "logical": 1, "int16": 2, "uint16": 2, "single": 4}
_MATLAB_CONTAINERS = {"struct", "object", "function", "opaque", "sparse", "cell", "unknown"}
_MATLAB_TO_NPZ = """
import sys, numpy, scipy.io
source, target, *names = sys.argv[1:]
loaded = scipy.io.loadmat(source, variable_names=names)
numpy.savez(target, *[loaded[name] for name in names])
"""
_PLAIN_CLASSES = {*_MATLAB_BYTES, "double", "int32", "uint32", "int64", "uint64", "char"}


def read_mat(path: Path, spec: DataSpec, entry: Entry) -> dict[str, np.ndarray]:
    """With each array's samples along its first axis."""
    arrays = read_mat_as_saved(path, entry)
    vectors = {name: values for name, values in arrays.items() if values.ndim == 1}
    for name in [name for name in arrays if name not in vectors]:
        shape = arrays[name].shape
        if (spec.sample_axis or _sample_axis(name, shape, vectors, spec, entry)) == "last":
            entry.note(f"Took the last axis of '{name}' {shape} as its samples.")
            arrays[name] = np.ascontiguousarray(np.moveaxis(arrays[name], -1, 0))
    return arrays


def _sample_axis(
    name: str, shape: tuple[int, ...], vectors: dict[str, np.ndarray], spec: DataSpec, entry: Entry
) -> str:
    """MATLAB users stack samples along either end; the file's labels show which."""
    labelled = {len(values) for key, values in vectors.items() if _is_label(key, values, spec)}
    if shape[0] in labelled:
        return "first"
    if shape[-1] in labelled:
        return "last"
    lengths = {len(values): key for key, values in vectors.items()}
    if shape[0] in lengths and shape[-1] not in lengths:
        return "first"
    if len(shape) > 2 and shape[0] == shape[1] and shape[0] not in lengths:
        return "last"  # A stack of square pictures.
    if shape[-1] in lengths and shape[-1] != shape[0]:
        raise entry.error(
            f"either axis of '{name}' {shape} could hold its samples, since "
            f"'{lengths[shape[-1]]}' could have a value per sample or per feature",
            "Add 'sample_axis: first' or 'sample_axis: last' to the data set.",
        )
    return "first"


def _is_label(name: str, values: np.ndarray, spec: DataSpec) -> bool:
    if name == spec.label or name in names_used(spec) or split_name(name)[1].lower() in LABEL_NAMES:
        return True
    if values.dtype.kind == "f" and not np.array_equal(values, values.round()):
        return False
    return 1 < len(np.unique(values)) <= len(values) / 2


def read_mat_as_saved(path: Path, entry: Entry) -> dict[str, np.ndarray]:
    from scipy.io.matlab import matfile_version

    is_hdf5 = matfile_version(str(path))[0] == 2
    arrays, skipped = (_read_hdf5 if is_hdf5 else _read_classic)(path, entry)
    if not arrays:
        raise entry.error(f"{path.name} has no plain arrays", "Save them outside cells or structs.")
    if skipped:
        entry.note(f"Left out {listed(skipped)} of {path.name}: not a plain, full array.")
    # MATLAB has no one-dimensional arrays.
    return {
        name: values.ravel() if values.size in values.shape else values
        for name, values in arrays.items()
    }


def _read_hdf5(path: Path, entry: Entry) -> tuple[dict[str, np.ndarray], list[str]]:
    """Version 7.3: the plain arrays, and the names of the rest."""
    import h5py

    with h5py.File(path, "r") as file:
        names = [name for name in file if not name.startswith("#")]
        plain = {name: file[name] for name in names if _is_plain(file, name)}
        entry.check_bytes(sum(stored.nbytes for stored in plain.values()), path.name)
        arrays = {name: _from_hdf5(stored) for name, stored in plain.items()}
    return arrays, [name for name in names if name not in arrays]


def _is_plain(file: Any, name: str) -> bool:
    import h5py

    # MATLAB writes no links or outside storage, which would let a file read other files.
    if not isinstance(file.get(name, getlink=True), h5py.HardLink):
        return False
    stored = file[name]
    if not isinstance(stored, h5py.Dataset) or stored.external or stored.is_virtual:
        return False
    return _class_of(stored) in _PLAIN_CLASSES and not stored.attrs.get("MATLAB_empty")


def _class_of(stored: Any) -> str:
    return str(np.asarray(stored.attrs.get("MATLAB_class", "")).astype(str))


def _from_hdf5(stored: Any) -> np.ndarray:
    values = np.asarray(stored).T  # MATLAB stores its axes in reverse.
    if _class_of(stored) == "char":
        return np.array([row.astype("<u2").tobytes().decode("utf-16-le") for row in values])
    return values


def _read_classic(path: Path, entry: Entry) -> tuple[dict[str, np.ndarray], list[str]]:
    """Up to version 7: the plain arrays, and the names of the rest."""
    from scipy.io import whosmat

    listing = whosmat(path)
    skipped = [name for name, _, kind in listing if kind in _MATLAB_CONTAINERS]
    plain = {name: (shape, kind) for name, shape, kind in listing if name not in skipped}
    size = sum(math.prod(shape) * _MATLAB_BYTES.get(kind, 8) for shape, kind in plain.values())
    entry.check_bytes(size, path.name)
    return _load_apart(path, list(plain), entry) if plain else {}, skipped


def _load_apart(path: Path, names: list[str], entry: Entry) -> dict[str, np.ndarray]:
    """In another process, since a damaged file can crash SciPy's reader outright."""
    with tempfile.TemporaryDirectory() as folder:
        target = Path(folder, "arrays.npz")
        command = [sys.executable, "-P", "-c", _MATLAB_TO_NPZ, str(path), str(target), *names]
        if subprocess.run(command, capture_output=True, check=False).returncode:
            raise ValueError("it is damaged or incomplete")
        return dict(zip(names, read_npz(target, entry).values(), strict=True))
