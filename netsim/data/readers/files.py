"""Chooses the reader for a file, a folder or a list of them."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np

from netsim.data.entry import Entry, listed
from netsim.data.readers import arrays, delimited, matlab, pictures, sounds, workbooks
from netsim.data.source import PARTS, Source, join_parts, part_named, split_name, stands_apart
from netsim.errors import NetsimError, Place, SpecError, suggest
from netsim.language.spec.base import Places
from netsim.language.spec.data import DataSpec

MAX_FILES = 500_000
_ARRAY_READERS = {
    ".npy": arrays.read_npy,
    ".npz": arrays.read_npz,
    ".mat": matlab.read_mat_as_saved,
}
_TABLE_READERS = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".txt", ".dat", ".data"], delimited.read_delimited),
    **dict.fromkeys([".xlsx", ".xlsm"], workbooks.read_workbook),
}
_READING_KEYS = {
    "sheet": (".xlsx", ".xlsm"),
    "sample_axis": (".mat",),
    "decimal": tuple(_TABLE_READERS),
    "header": tuple(_TABLE_READERS),
}
_KNOWN = "JPEG, HEIC, PNG, TIFF, PGM, CSV, .xlsx, .npy, .npz, .mat, IDX and WAV files can be read."
Files = dict[Path, tuple[str, ...]]


def read_files(paths: list[Path], spec: DataSpec, entry: Entry) -> Source:
    files = _chosen(paths, spec, entry)
    origin = listed([path.name for path in paths], 3).replace("'", "")
    kind = _kind(next(iter(files)))
    _check_reading_keys(files, origin, spec, entry)
    if kind == "pictures":
        return pictures.read_pictures(files, spec, entry)
    with _reading(origin, entry):
        entry.check_bytes(sum(path.stat().st_size for path in files), origin)
    if kind == "sounds":
        return _sounds(files, origin, entry)
    if kind == "tables":
        return _tables(files, origin, spec, entry)
    return _arrays(_with_idx_labels(list(files)), origin, spec, entry)


def _check_reading_keys(files: Files, origin: str, spec: DataSpec, entry: Entry) -> None:
    """Keys for one kind of file stay in the spec when `--data` gives another kind."""
    suffixes = {path.suffix.lower() for path in files}
    are_arrays = _kind(next(iter(files))) == "arrays"
    if spec.sample_axis == "last" and are_arrays and ".mat" not in suffixes:
        cause = f"'sample_axis' is for MATLAB files, and {origin} is not one"
        raise entry.error(cause, "Save the samples along the first axis, and remove the key.")
    for key, fitting in _READING_KEYS.items():
        if getattr(spec, key) is not None and suffixes.isdisjoint(fitting):
            entry.note(f"'{key}' does not apply to {origin}.")


def _kind(path: Path) -> str | None:
    suffix = path.suffix.lower()
    if suffix in pictures.PICTURE_SUFFIXES:
        return "pictures"
    if suffix in _TABLE_READERS:
        return "tables"
    if suffix in (".wav", ".wave"):
        return "sounds"
    return "arrays" if suffix in _ARRAY_READERS or arrays.IDX_NAME.search(path.name) else None


def _chosen(paths: list[Path], spec: DataSpec, entry: Entry) -> Files:
    """The files to read, all of one kind, each with the subfolders that it lies in."""
    files: Files = {}
    for path in paths:
        with _reading(path.name[:200], entry):
            files |= _listing(path, spec, entry)
    by_kind: dict[str | None, Files] = {}
    for path, folders in files.items():
        by_kind.setdefault(_kind(path), {})[path] = folders
    by_kind.pop(None, None)
    # Notes and licences in a folder are text files too.
    if len(by_kind) > 1 and all(p.suffix.lower() == ".txt" for p in by_kind.get("tables", ())):
        by_kind.pop("tables", None)
    if not by_kind:
        found = f" but {listed(sorted({p.suffix or p.name for p in files}))}" if files else ""
        raise entry.error(f"there are no files to read in {listed(paths)}{found}", _KNOWN)
    wants_pictures = spec.images is not None or spec.patch is not None
    most, *others = sorted(by_kind, key=lambda kind: -len(by_kind[kind]))
    if wants_pictures and "pictures" in by_kind:
        most = "pictures"
    elif others and len(by_kind[others[0]]) * 2 > len(by_kind[most]):
        raise entry.error(f"{listed(paths)} holds {most} and {others[0]}", "Name the file to use.")
    if any(path.suffix.lower() != ".txt" for path in by_kind[most]):
        by_kind[most] = {p: f for p, f in by_kind[most].items() if p.suffix.lower() != ".txt"}
    if refused := [path for path in paths if path in files and path not in by_kind[most]]:
        raise entry.error(f"{refused[0].name} cannot be read together with {most}")
    if skipped := [path.name for path in files if path not in by_kind[most]]:
        entry.note(f"Skipped {len(skipped)} other file(s): {listed(skipped, 3)}.")
    return by_kind[most]


def _listing(path: Path, spec: DataSpec, entry: Entry) -> Files:
    if path.is_file():
        if not _kind(path):
            raise entry.error(f"{path.name} is not a kind of file that netsim reads", _KNOWN)
        return {path: ()}
    if not path.is_dir():
        nearby = [other.name for other in path.parent.iterdir()] if path.parent.is_dir() else []
        way_out = suggest(path.name, nearby) if nearby else ""
        raise entry.error(f"there is no file or folder '{path}'", way_out)
    files: Files = {}
    visited = set()
    # Patches come from pictures chosen at random, so their order means nothing.
    order: Callable[[str], Any] = _by_number if spec.patch is None or spec.in_order else str
    for folder, subfolders, names in os.walk(path, followlinks=True):
        visited.add(os.path.realpath(folder))
        inside = Path(folder).relative_to(path).parts
        # The first subfolders are parts or classes, and not steps of a sequence.
        holds_classes = all(map(part_named, inside))
        subfolders[:] = [
            name
            for name in sorted(_visible(subfolders), key=str if holds_classes else order)
            if os.path.realpath(os.path.join(folder, name)) not in visited
        ]
        found = (Path(folder, name) for name in sorted(_visible(names), key=order))
        files |= {file: inside for file in found if file.is_file()}
        if len(files) + len(visited) > MAX_FILES:
            raise entry.error(f"'{path}' holds over {MAX_FILES:,} files", "Choose a subfolder.")
    return files


def _visible(names: list[str]) -> list[str]:
    return [name for name in names if not name.startswith((".", "__MACOSX", "~$"))]


def _by_number(name: str) -> tuple[list[Any], str]:
    """Sorts frame2 before frame10, and t0.25 before t0.5; otherwise as text sorts."""
    pieces = re.split(r"([0-9]+(?:\.[0-9]+)?)", name)
    # The 0 stands for the digits that follow, so that `a.png` still comes before `a1.png`.
    key = [Decimal(piece) if k % 2 else f"{piece}0" for k, piece in enumerate(pieces[:-1])]
    return [*key, pieces[-1]], name


@contextmanager
def _reading(name: str, entry: Entry) -> Iterator[None]:
    try:
        yield
    except NetsimError:
        raise
    except Exception as error:  # The parsers fail on damaged files in many undocumented ways.
        reason = str(error).replace("Error tokenizing data. C error: ", "").strip()
        reason = reason.replace("EOF inside string", "a quotation mark is never closed,")
        raise entry.error(f"{name} cannot be read: {reason}") from None


def _sounds(files: Files, origin: str, entry: Entry) -> Source:
    tracks = {}
    for path in files:
        with _reading(path.name, entry):
            tracks[path] = sounds.read_wav(path, entry)
    return sounds.side_by_side(tracks, origin, entry)


def _tables(files: Files, origin: str, spec: DataSpec, entry: Entry) -> Source:
    def read(path: Path) -> Source:
        with _reading(path.name, entry):
            return _TABLE_READERS[path.suffix.lower()](path, spec, entry)

    paths = list(files)
    if len(paths) == 1:
        return read(paths[0])
    by_part = {split_name(path.stem)[0]: path for path in paths}
    # The rest of the names must agree, as `latest` is no partner of `train`.
    rests = {split_name(path.stem)[1].lower() for path in paths}
    is_one_set = len(rests) == 1 or all(stands_apart(path.stem) for path in paths)
    if len(by_part) < len(paths) or None in by_part or "train" not in by_part or not is_one_set:
        raise entry.error(
            f"{origin} holds the tables {listed(path.name for path in paths)}",
            "Name one of them, or call them train and test.",
        )
    return join_parts({p: read(by_part[p]) for p in PARTS if p in by_part}, origin, entry)


def _with_idx_labels(paths: list[Path]) -> list[Path]:
    """IDX pictures and their labels are always two files."""
    if len(paths) == 1 and arrays.IDX_NAME.search(paths[0].name):
        labels = paths[0].with_name(re.sub("images(.)idx3", r"labels\1idx1", paths[0].name))
        if labels != paths[0] and labels.is_file():
            return [*paths, labels]
    # Downloaders leave each archive beside what they unpacked from it.
    return [path for path in paths if path.suffix != ".gz" or path.with_suffix("") not in paths]


def _arrays(paths: list[Path], origin: str, spec: DataSpec, entry: Entry) -> Source:
    named: dict[str, object] = {}
    for path in paths:
        with _reading(path.name, entry):
            if path.suffix.lower() == ".mat":
                read = matlab.read_mat(path, spec, entry)
            else:
                read = _ARRAY_READERS.get(path.suffix.lower(), arrays.read_idx)(path, entry)
        if clash := named.keys() & read.keys():
            raise entry.error(f"several files in {origin} hold {listed(clash)}", "Name one file.")
        named |= read
        entry.check_bytes(sum(getattr(array, "nbytes", 0) for array in named.values()), origin)
    return arrays.from_arrays(named, origin, entry)


def read_array(path: Path, name: str | None, own_name: str, place: Place) -> np.ndarray:
    """One array of numbers in the shape that it was saved in, as initial values need."""
    entry = Entry((), {}, Places({(): place}))
    reader = _ARRAY_READERS.get(path.suffix.lower())
    if reader is None:
        raise SpecError(place, f"'{path}' is no run folder, .npy, .npz or .mat file", "Use one.")
    with _reading(str(path), entry):
        found = reader(path, entry)
    name = name or (next(iter(found)) if len(found) == 1 else own_name)
    if name not in found or found[name].dtype.kind not in "biuf":
        raise SpecError(place, f"{path.name} has no numbers called '{name}'", suggest(name, found))
    return found[name].astype(float)
