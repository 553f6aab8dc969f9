"""Which synapses exist, stored as compressed rows without ever forming the full matrix."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from netsim.errors import SpecError
from netsim.language.equations.tree import Expr, Num, Param
from netsim.model.memory import require_memory
from netsim.model.parts import Rule
from netsim.model.terms import Side, opposite
from netsim.model.windows import Windows

CHUNK = 1 << 16
# NumPy's temporaries of this many values stay in cache, and need no fresh pages from the system.
PIECE = 12_000
MAX_TESTED_PAIRS = 4e9
# Rows shorter than this gain nothing from being walked as dense blocks.
MIN_BLOCK_WIDTH = 4
# Smaller blocks are quicker for NumPy as one list.
MIN_RECTANGLE = 2000

STRAY_ADVICE = (
    "Give 0 there. A matrix has a row for each target, and random connections follow the seed."
)

Pairs = dict[Side, np.ndarray]


@dataclass(frozen=True)
class Piece:
    """Some neighbouring synapses, as a list or as a rectangle of whole rows."""

    span: slice
    shape: tuple[int, ...]
    find_pairs: Callable[[], Pairs]

    @cached_property
    def pairs(self) -> Pairs:
        """They broadcast to the shape, so in a rectangle each neuron stands only once."""
        return self.find_pairs()


@dataclass(frozen=True, eq=False)
class Wiring:
    """Synapses are numbered row by row: by their neuron on the `outer` side, then by the other."""

    sizes: dict[Side, int]
    outer: Side
    starts: np.ndarray
    """The number of each row's first synapse, and then of all."""
    inner: np.ndarray | None
    """Each synapse's neuron on the other side; None if the rows are unbroken runs."""
    firsts: np.ndarray | None = None
    """For unbroken runs, the neuron at which each row begins."""
    windows: Windows | None = None
    """The geometry, where that alone says which synapses exist."""

    @cached_property
    def count(self) -> int:
        return int(self.starts[-1])

    @property
    def is_full(self) -> bool:
        return self.count == self.sizes["pre"] * self.sizes["post"]

    @cached_property
    def leaves_out(self) -> dict[Side, bool]:
        """Whether some neuron on a side has no synapse."""
        reached = np.zeros(self.sizes[opposite(self.outer)], dtype=bool)
        if self.inner is not None:
            reached[self.inner] = True
        else:
            for _, _, first, width, _ in self.blocks:
                reached[first : first + width] = True
        return {self.outer: not np.diff(self.starts).all(), opposite(self.outer): not reached.all()}

    @cached_property
    def has_one_per_row(self) -> bool:
        return self.inner is not None and bool((np.diff(self.starts) == 1).all())

    @cached_property
    def is_one_to_one(self) -> bool:
        if self.inner is None or not self.has_one_per_row:
            return False
        return np.array_equal(self.inner, np.arange(self.sizes[opposite(self.outer)]))

    @cached_property
    def blocks(self) -> np.ndarray:
        """Dense rectangles, as [first row, rows, first column, columns, first synapse]."""
        assert self.firsts is not None
        widths = np.diff(self.starts)
        rows = np.flatnonzero(np.diff(widths, prepend=-1) | np.diff(self.firsts, prepend=-1))
        heights = np.diff(rows, append=len(widths))
        table = [rows, heights, self.firsts[rows], widths[rows], self.starts[rows]]
        return np.column_stack(table).astype(np.int64)

    def pairs(self, start: int = 0, stop: int | None = None) -> Pairs:
        """The two neurons of each synapse in a range."""
        stop = self.count if stop is None else stop
        first, last = np.searchsorted(self.starts, [start, stop - 1], side="right") - 1
        lengths = np.diff(np.clip(self.starts[first : last + 2], start, stop))
        rows = np.repeat(np.arange(first, first + len(lengths), dtype=np.int32), lengths)
        if self.inner is not None:
            return {self.outer: rows, opposite(self.outer): self.inner[start:stop]}
        assert self.firsts is not None
        columns = np.arange(start, stop) - self.starts[rows] + self.firsts[rows]
        return {self.outer: rows, opposite(self.outer): columns.astype(np.int32)}

    @cached_property
    def all_pairs(self) -> Pairs:
        return self.pairs()

    def pieces(self) -> Iterator[Piece]:
        """All synapses in order, some thousands at a time."""
        if self.inner is None and self.count >= MIN_RECTANGLE * len(self.blocks):
            for first, rows, column, width, _ in self.blocks[self.blocks[:, 3] > 0].tolist():
                height = max(PIECE // width, 1)
                for row in range(first, first + rows, height):
                    stop = min(row + height, first + rows)
                    outer, inner = np.arange(row, stop)[:, None], np.arange(column, column + width)
                    pairs = {self.outer: outer, opposite(self.outer): inner}
                    span = slice(self.starts[row], self.starts[stop])
                    yield Piece(span, (stop - row, width), pairs.copy)
        elif 0 < self.count <= CHUNK:
            yield Piece(slice(None), (self.count,), lambda: self.all_pairs)
        else:
            for start in range(0, self.count, CHUNK):
                stop = min(start + CHUNK, self.count)
                yield Piece(slice(start, stop), (stop - start,), partial(self.pairs, start, stop))

    def from_matrix(self, matrix: np.ndarray) -> np.ndarray:
        """Each synapse's entry of a (target, source) matrix."""
        return matrix[self.all_pairs["post"], self.all_pairs["pre"]]

    def from_listed(self, pairs: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Each synapse's value, of those for sorted [source, target] rows that include it."""
        width = np.int64(self.sizes["post"])
        cells = self.all_pairs["pre"] * width + self.all_pairs["post"]
        return values[np.searchsorted(pairs[:, 0] * width + pairs[:, 1], cells)]

    def stray_values(self, matrix: np.ndarray, what: str) -> str:
        """Words for the entries of a (target, source) matrix that have no synapse and are not 0."""
        if self.is_full:
            return ""
        is_stray = matrix != 0
        is_stray[self.all_pairs["post"], self.all_pairs["pre"]] = False
        if not (count := np.count_nonzero(is_stray)):
            return ""
        target, source = np.unravel_index(is_stray.argmax(), is_stray.shape)
        return (
            f"{what} is given {matrix[target, source]:g} from source {source} to target {target}, "
            f"where `connect` makes no synapse ({count:,} such in all)"
        )

    def as_matrix(self, values: np.ndarray) -> np.ndarray:
        """A view of a full set's values whose last two axes are (target, source)."""
        shape = (*values.shape[:-1], self.sizes[self.outer], self.sizes[opposite(self.outer)])
        return values.reshape(shape) if self.outer == "post" else values.reshape(shape).mT


def in_modules(sizes: dict[Side, int], outer: Side, modules: int = 1) -> Wiring:
    """All to all within each of some equal modules."""
    rows, width = np.arange(sizes[outer] + 1), sizes[opposite(outer)] // modules
    return Wiring(sizes, outer, rows * width, None, rows[:-1] // (sizes[outer] // modules) * width)


def wire(
    rule: Rule,
    sizes: dict[Side, int],
    outer: Side,
    modules: int,
    rng: np.random.Generator,
    value_for: Callable[[Expr, Pairs], np.ndarray],
) -> Wiring:
    if isinstance(rule.candidates, str) and not rule.is_thinned:
        return in_modules(sizes, outer, modules if rule.candidates == "modules" else 1)
    width = sizes[opposite(outer)]
    probability, chance = rule.probability, 1.0
    if (listed := rule.pairs) is not None:
        rows, columns = listed.T if outer == "pre" else listed.T[::-1]
        cells: Iterable[np.ndarray] = [np.sort(rows * width + columns)]
    else:
        if isinstance(probability, Num | Param):
            chance, probability = probability.value, None
        _require_feasible(rule, sizes[outer] * width * chance, probability)
        cells = _sampled_cells(sizes[outer] * width, chance, rng)

    def kept(chunk: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows, columns = np.divmod(chunk, width)
        pairs = {outer: rows, opposite(outer): columns}
        keep = np.ones(len(chunk), dtype=bool)
        if rule.condition is not None:
            keep &= value_for(rule.condition, pairs) != 0
        if probability is not None:
            keep &= rng.random(len(chunk)) < value_for(probability, pairs)
        return rows[keep], columns[keep].astype(np.int32)

    wiring = _compressed(map(kept, cells), sizes, outer, rule)
    if isinstance(rule.candidates, Windows) and not rule.is_thinned:
        return replace(wiring, windows=rule.candidates)
    return wiring


def _require_feasible(rule: Rule, candidates: float, probability: Expr | None) -> None:
    if rule.condition is None and probability is None:
        require_memory(8 * candidates, f"{candidates:.3g} synapses", rule.place)
    elif candidates > MAX_TESTED_PAIRS:
        raise SpecError(
            rule.place,
            f"this would test {candidates:.3g} pairs, over the limit of {MAX_TESTED_PAIRS:.3g}",
            "Use a plain number for `p`, or `field`, `modules` or `pairs`.",
        )


def _sampled_cells(cells: int, chance: float, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Cells of the matrix in order, each with the given chance, by drawing the gaps between."""
    position = -1
    while position < cells - 1 and chance > 0:
        size = int(min(CHUNK, cells * chance + 16))
        gaps = rng.geometric(chance, size) if chance < 1 else np.ones(size, dtype=np.int64)
        chunk = position + np.cumsum(np.minimum(gaps, cells + 1))
        yield chunk[: np.argmax(chunk >= cells) if (chunk >= cells).any() else None]
        position = cells if (chunk >= cells).any() else chunk[-1]


def _compressed(
    chunks: Iterable[tuple[np.ndarray, np.ndarray]], sizes: dict[Side, int], outer: Side, rule: Rule
) -> Wiring:
    lengths, pieces, count = np.zeros(sizes[outer], dtype=np.int64), [np.zeros(0, np.int32)], 0
    for rows, columns in chunks:
        if len(rows):
            lengths[rows[0] : rows[-1] + 1] += np.bincount(rows - rows[0])
            pieces.append(columns)
            count += len(rows)
            require_memory(8 * count, f"over {count:.3g} synapses", rule.place)
    starts, inner = np.concatenate([[0], np.cumsum(lengths)]), np.concatenate(pieces)
    if count >= MIN_BLOCK_WIDTH * len(lengths) or count == sizes["pre"] * sizes["post"]:
        filled = lengths > 0
        firsts = np.where(filled, inner[np.minimum(starts[:-1], count - 1)], 0).astype(np.int64)
        if np.array_equal((inner[starts[1:] - 1] - firsts + 1)[filled], lengths[filled]):
            return Wiring(sizes, outer, starts, None, firsts)
    return Wiring(sizes, outer, starts, inner)
