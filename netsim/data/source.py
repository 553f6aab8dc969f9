"""What every reader returns: named arrays with a sample per row."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from netsim.data.entry import Entry, listed

PARTS = ("train", "validation", "test")
_PART_WORD = re.compile(
    r"(?P<train>train(?:ing)?)|(?P<test>test(?:ing)?|t10k)|(?P<validation>val(?:id(?:ation)?)?)",
    re.IGNORECASE,
)
_MID_WORD = re.compile(r"(?<=[A-Za-z])[a-z]|(?<=[A-Z])[A-Z]")


class Fault(NamedTuple):
    """Why a column cannot be trusted; raised only if the column is used."""

    cause: str
    way_out: str
    is_numeric: bool = False


@dataclass(frozen=True)
class Array:
    """Numbers, with NaN where one is missing, or text, with "" where it is."""

    values: np.ndarray
    columns: tuple[str, ...] | None = None
    rate: float | None = None
    dim: Any = None
    fault: Fault | None = None
    spellings: np.ndarray | None = None
    """How numbers were written, which tells the class 1.1 from 1.10."""
    frame_duration: float | None = None
    """Set if each sample is a recorded signal, whose first axis is time."""

    def keep(self, rows: np.ndarray) -> "Array":
        spellings = None if self.spellings is None else self.spellings[rows]
        return replace(self, values=self.values[rows], spellings=spellings)

    @property
    def is_text(self) -> bool:
        return self.values.dtype.kind in "UO"

    @property
    def is_single(self) -> bool:
        return self.values.size == len(self.values)

    @cached_property
    def distinct(self) -> int:
        """How many different values it holds."""
        return len(set(self.values.flat))

    def gaps(self) -> np.ndarray:
        """Whether each sample has a missing or infinite value."""
        flat = self.values.reshape(len(self.values), -1)
        if self.is_text:
            return (flat == "").any(axis=1)
        if flat.dtype.kind == "f":
            return ~np.isfinite(flat).all(axis=1)
        return np.zeros(len(flat), bool)


@dataclass(frozen=True)
class Source:
    origin: str
    """What messages call it."""
    arrays: dict[str, Array]
    part_of: np.ndarray | None = None
    """Each sample's position in PARTS, if the source comes split."""
    is_table: bool = False
    lines: np.ndarray | None = None
    """Each sample's line in a table's file."""
    pictures: list[np.ndarray] | None = None
    """Pictures that may differ in size."""
    unusable: dict[str, str] = field(default_factory=dict)
    """Why an array or column is left out."""

    @property
    def count(self) -> int:
        if self.pictures is not None:
            return len(self.pictures)
        return len(next(iter(self.arrays.values())).values)

    def keep(self, rows: np.ndarray) -> "Source":
        """`rows` is true for each sample to keep."""
        return replace(
            self,
            arrays={name: array.keep(rows) for name, array in self.arrays.items()},
            part_of=None if self.part_of is None else self.part_of[rows],
            lines=None if self.lines is None else self.lines[rows],
            pictures=self.pictures and list(compress(self.pictures, rows)),
        )


def part_named(name: str) -> str | None:
    match = _PART_WORD.fullmatch(name)
    return match.lastgroup if match else None


def split_name(name: str) -> tuple[str | None, str]:
    """The part that a name such as `x_train` or `testLabels` mentions, and the rest of it."""
    words = _PART_WORD.finditer(name)
    at_ends = [word for word in words if word.start() == 0 or word.end() == len(name)]
    if not at_ends:
        return None, name
    # In `values_train`, the word that stands apart is the part.
    word = min(at_ends, key=lambda word: bool(_MID_WORD.match(name, word.start() or word.end())))
    return word.lastgroup, (name[: word.start()] + name[word.end() :]).strip("_-. ") or "inputs"


def stands_apart(name: str) -> bool:
    """Whether a part's name is a word of its own in this one."""
    return any(map(part_named, re.findall(r"t10k|[A-Z]?[a-z]+|[A-Z]+", name)))


def join_parts(parts: Mapping[str, Source], origin: str, entry: Entry) -> Source:
    """One source from a source per part, with the arrays that all of them have."""
    sources = list(parts.values())
    names = dict.fromkeys(name for source in sources for name in source.arrays)
    shared = [name for name in names if all(name in source.arrays for source in sources)]
    if not shared:
        raise entry.error(f"the parts of {origin} have no array or column in common")
    arrays = {name: _joined(name, sources, origin, entry) for name in shared}
    unusable = {name: "not every part has it" for name in names if name not in shared}
    part_of = np.repeat([PARTS.index(part) for part in parts], [s.count for s in sources])
    is_table = all(source.is_table for source in sources)
    return Source(origin, arrays, part_of, is_table, unusable=unusable)


def _joined(name: str, sources: list[Source], origin: str, entry: Entry) -> Array:
    arrays = [source.arrays[name] for source in sources]
    kinds = {"text" if a.is_text else f"numbers of shape {a.values.shape[1:]}" for a in arrays}
    fault = next((array.fault for array in arrays if array.fault), None)
    if len(kinds) > 1 and fault:
        raise entry.error(fault.cause, fault.way_out)
    if len(kinds) > 1:
        raise entry.error(f"the parts of {origin} hold '{name}' as {listed(sorted(kinds))}")
    if len({(array.dim, array.frame_duration) for array in arrays}) > 1:
        raise entry.error(f"the parts of {origin} hold '{name}' in different units or time steps")
    spelt = [array.spellings for array in arrays if array.spellings is not None]
    spellings = np.concatenate(spelt) if len(spelt) == len(arrays) else None
    values = np.concatenate([array.values for array in arrays])
    return replace(arrays[0], values=values, fault=fault, spellings=spellings)
