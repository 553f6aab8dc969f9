"""The checksums that cover every byte of a saved result.

They follow the HDF5 data, where other readers do not look. HDF5 may crash or hang on damage to its
own bookkeeping, so all of that is checked before HDF5 sees the file. An array's chunks are checked
when they are read, which keeps opening quick.
"""

import itertools
import json
import math
import os
import struct
import threading
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np

from netsim.results.deferred import xr

# The file's last bytes: the length of the table of checksums, its own checksum, and the mark.
_ENDING, _MARK = struct.Struct("<QI8s"), b"netsimCS"
_BYTES_AT_ONCE = 1 << 20

Span = tuple[int, int]
"""A first byte and a length."""


def chunk_spans(dataset: Any) -> list[Span]:
    """Where each chunk of an h5py dataset lies, row by row."""
    chunks: list[Any] = []
    dataset.id.chunk_iter(chunks.append)
    chunks.sort(key=lambda chunk: chunk.chunk_offset)
    return [(chunk.byte_offset, chunk.size) for chunk in chunks]


def append_checksums(path: Path, spans_by_array: dict[str, list[Span]]) -> None:
    with path.open("rb+") as file:
        arrays = {
            name: [(*span, _checksum(file, [span])) for span in spans]
            for name, spans in spans_by_array.items()
        }
        length = file.seek(0, os.SEEK_END)
        rest = _checksum(file, _between_chunks(arrays, length))
        table = json.dumps({"length": length, "rest": rest, "arrays": arrays}).encode()
        file.seek(length)
        file.write(table + _ENDING.pack(len(table), zlib.crc32(table), _MARK))


class Checksums:
    """Making one checks all but the arrays' chunks. Damage raises ValueError."""

    def __init__(self, path: Path) -> None:
        # Like the arrays' own file, this is opened again if they are used after closing.
        self._file: Any = xr.backends.CachingFileManager(open, path.absolute(), mode="rb")
        self._lock = threading.Lock()
        self._sound_chunks: set[Span] = set()
        with self._file.acquire_context() as file:
            table = _read_table(file)
            self.are_present = table is not None
            self._arrays: dict[str, list[list[int]]] = table["arrays"] if table else {}
            rest = _between_chunks(self._arrays, table["length"]) if table else ()
            if table and _checksum(file, rest) != table["rest"]:
                raise ValueError("its spec, labels or layout fail their checksum")

    def check_all(self) -> None:
        for name in self._arrays:
            self.check_array(name)

    def check_array(self, name: str) -> None:
        self._check_chunks(name, self._arrays.get(name, ()))

    def check_part(self, name: str, variable: "xr.Variable", key: tuple[Any, ...]) -> None:
        """The chunks that `variable[key]` reads."""
        if name not in self._arrays:
            return
        axes = list(zip(key, variable.shape, variable.encoding["chunksizes"], strict=True))
        touched = [_chunks_along(*axis) for axis in axes]
        counts = [math.ceil(size / step) for _, size, step in axes]
        numbers = (np.ravel_multi_index(place, counts) for place in itertools.product(*touched))
        self._check_chunks(name, (self._arrays[name][number] for number in numbers))

    def _check_chunks(self, name: str, chunks: Iterable[Sequence[int]]) -> None:
        for start, length, expected in chunks:
            if (span := (start, length)) not in self._sound_chunks:
                with self._lock, self._file.acquire_context() as file:
                    if _checksum(file, [span]) != expected:
                        raise ValueError(f"{name} fails its checksum")
                self._sound_chunks.add(span)

    def close(self) -> None:
        self._file.close()


def _chunks_along(index: Any, size: int, step: int) -> Iterable[int]:
    if not isinstance(index, slice):
        return np.unique(np.asarray(index, np.int64) % size // step).tolist()
    positions = range(size)[index]
    if positions and 0 < positions.step <= step:
        return range(positions[0] // step, positions[-1] // step + 1)
    return {position // step for position in positions}


def _read_table(file: IO[bytes]) -> dict[str, Any] | None:
    end = file.seek(0, os.SEEK_END) - _ENDING.size
    if end < 0:
        return None
    file.seek(end)
    length, expected, mark = _ENDING.unpack(file.read())
    if mark != _MARK:
        return None
    if length > end or _checksum(file, [(end - length, length)]) != expected:
        raise ValueError("its table of checksums is damaged")
    file.seek(end - length)
    table = json.loads(file.read(length))
    if table["length"] != end - length:
        raise ValueError("its length has changed")
    return table


def _between_chunks(arrays: dict[str, Any], length: int) -> Iterator[Span]:
    position = 0
    for start, size, _ in sorted(itertools.chain(*arrays.values())):
        yield position, start - position
        position = start + size
    yield position, length - position


def _checksum(file: IO[bytes], spans: Iterable[Span]) -> int:
    checksum = 0
    for start, length in spans:
        file.seek(start)
        while length > 0:
            if not (piece := file.read(min(length, _BYTES_AT_ONCE))):
                raise ValueError("it is cut short")
            checksum = zlib.crc32(piece, checksum)
            length -= len(piece)
    return checksum
