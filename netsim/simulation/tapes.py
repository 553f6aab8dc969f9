"""Flat arrays that are written piece by piece, in memory or in a file."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path

import numpy as np

PIECE_VALUES = 1 << 20
# A longer tape is mapped into memory instead of being read.
MAX_READ_BYTES = 16_000_000


class Tape(ABC):
    def __init__(self, dtype: np.dtype) -> None:
        self.dtype, self.end = dtype, 0
        self._starts: dict[int, int] = {}
        """The start of each written stretch, by its end."""

    @abstractmethod
    def _put(self, start: int, flat: np.ndarray) -> None: ...

    @abstractmethod
    def values(self, count: int) -> np.ndarray:
        """The first so many. What was never written has no meaning."""

    def write(self, start: int, values: np.ndarray) -> None:
        if values.size:
            self._put(start, np.ascontiguousarray(values, self.dtype).ravel())
            self._note(start, start + values.size)

    def _note(self, start: int, stop: int) -> None:
        self._starts[stop] = self._starts.pop(start, start)
        self.end = max(self.end, stop)

    def stretches(self) -> list[tuple[int, int]]:
        """The start and the end of each written stretch, in order."""
        apart, self._starts = sorted(self._starts.items()), {}
        for stop, start in apart:
            self._note(start, stop)
        return [(start, stop) for stop, start in self._starts.items()]

    def fill_gaps(self, end: int) -> None:
        """Mark as missing all that has not been written before `end`."""
        reached = 0
        for start, stop in [*self.stretches(), (end, end)]:
            for first, count in _pieces(reached, min(start, end)):
                self.write(first, np.full(count, missing(self.dtype), self.dtype))
            reached = stop


class MemoryTape(Tape):
    def __init__(self, dtype: np.dtype, expected: int) -> None:
        super().__init__(dtype)
        self._values = np.zeros(expected, dtype)

    def _put(self, start: int, flat: np.ndarray) -> None:
        if (stop := start + len(flat)) > len(self._values):
            before, self._values = self._values, np.zeros(2 * stop, self.dtype)
            self._values[: self.end] = before[: self.end]
        self._values[start:stop] = flat

    def values(self, count: int) -> np.ndarray:
        return self._values[:count]


class FileTape(Tape):
    """It is never written through a memory map, where a full disk would kill the process."""

    def __init__(self, dtype: np.dtype, path: Path) -> None:
        super().__init__(dtype)
        self.path = path
        self.checksum = 0
        """A sum, since the stretches are not written in order."""
        self._is_synced = True

    def _put(self, start: int, flat: np.ndarray) -> None:
        if not self.end:
            self.path.touch()
        with self.path.open("r+b") as file:
            file.seek(start * self.dtype.itemsize)
            file.write(flat.data)
        self.checksum, self._is_synced = _added(self.checksum, flat), False

    def values(self, count: int) -> np.ndarray:
        if not self.end:
            return np.zeros(count, self.dtype)
        if count > self.end:
            os.truncate(self.path, count * self.dtype.itemsize)
        if count * self.dtype.itemsize <= MAX_READ_BYTES:
            return np.fromfile(self.path, self.dtype, count)
        return np.memmap(self.path, self.dtype, "r", shape=(count,))

    def sync(self) -> None:
        if not self._is_synced:
            with self.path.open("r+b") as file:
                os.fsync(file.fileno())
            self._is_synced = True

    def take_up(self, stretches: list[tuple[int, int]], checksum: int) -> bool:
        """Go on from a checkpoint. False if the file does not hold what it did then."""
        if stretches and not self.path.is_file():
            return False
        for start, stop in stretches:
            if not 0 <= start < stop <= self.path.stat().st_size // self.dtype.itemsize:
                return False
            for first, count in _pieces(start, stop):
                self.checksum = _added(self.checksum, self._read(first, count))
            self._note(start, stop)
        return self.checksum == checksum

    def take_up_single(self, stretches: list[tuple[int, int]], checksum: int) -> bool:
        """The same, where the checkpoint's file is in single precision and this tape in double.

        That file stays as it is, since the checkpoint needs it until the next is written.
        """
        single = FileTape(np.dtype(np.float32), self.path)
        if not single.take_up(stretches, checksum):
            return False
        self.path = self.widened_path
        self.path.write_bytes(b"")
        for start, stop in stretches:
            for first, count in _pieces(start, stop):
                self.write(first, single._read(first, count))
        return True

    @property
    def widened_path(self) -> Path:
        return self.path.with_suffix(".double.bin")

    def _read(self, first: int, count: int) -> np.ndarray:
        return np.fromfile(self.path, self.dtype, count, "", first * self.dtype.itemsize)


def missing(dtype: np.dtype) -> float:
    return np.nan if dtype.kind == "f" else 0


def _pieces(start: int, stop: int) -> Iterator[tuple[int, int]]:
    return ((first, min(PIECE_VALUES, stop - first)) for first in range(start, stop, PIECE_VALUES))


def _added(checksum: int, flat: np.ndarray) -> int:
    words = flat.view(f"u{min(flat.itemsize, 4)}")
    return (checksum + int(words.sum(dtype=np.uint64))) % 2**64
