"""A field as a recipe: described when the data set opens, and given values by a seed."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from netsim.data.entry import Entry
from netsim.data.field import Field
from netsim.language.equations.random import stream_key

# From row numbers to an array of shape (rows, *field.flat_shape), which the caller may not change.
Reader = Callable[[np.ndarray], np.ndarray]
Transform = Callable[[np.ndarray], np.ndarray]
CHUNK_VALUES = 1 << 17
CACHED_VALUES = 1 << 23


@dataclass(frozen=True, eq=False)
class Node:
    field: Field
    bind: Callable[["Draw"], Reader]
    is_sequential: bool = False
    """Whether scattered rows are much slower to read than neighbouring ones."""


@dataclass
class Draw:
    """One seed's view of a data set."""

    name: str
    seed: int
    groups: Mapping[str, np.ndarray]
    """The source's samples in each part."""
    training: np.ndarray
    """The rows that statistics are taken from."""
    row_count: int | None
    earlier: Mapping[str, np.ndarray] | None = None
    statistics: dict[str, np.ndarray] = field(default_factory=dict)
    readers: dict[Node, Reader] = field(default_factory=dict)

    def reader(self, node: Node) -> Reader:
        if node not in self.readers:
            self.readers[node] = node.bind(self)
        return self.readers[node]

    def key(self, *names: str) -> np.uint64:
        return stream_key(self.seed, "data", self.name, *names)

    def rng(self, *names: str, block: int = 0) -> np.random.Generator:
        return np.random.default_rng([int(self.key(*names)), block])

    def training_values(self, node: Node) -> Iterator[np.ndarray]:
        """In chunks of shape (samples and frames, width)."""
        read = self.reader(node)
        for chunk in chunks(len(self.training), node.field):
            yield read(self.training[chunk]).reshape(-1, node.field.width)

    def fitted(
        self,
        shapes: Mapping[str, tuple[int, ...]],
        fit: Callable[[], tuple[np.ndarray, ...]],
        entry: Entry,
    ) -> list[np.ndarray]:
        """The named statistics: an earlier run's if there is one, or else fitted now."""
        if self.earlier is None:
            values = [np.asarray(value, float) for value in fit()]
        else:
            values = [_earlier(self.earlier, key, shape, entry) for key, shape in shapes.items()]
        self.statistics.update(zip(shapes, values, strict=True))
        return values


def _earlier(
    earlier: Mapping[str, np.ndarray], key: str, shape: tuple[int, ...], entry: Entry
) -> np.ndarray:
    if key not in earlier:
        raise entry.error(f"the earlier run has no '{key}'", "Prepare the data as it did.")
    value = np.asarray(earlier[key])
    if value.shape != shape or value.dtype.kind not in "iuf":
        raise entry.error(
            f"the earlier run's '{key}' has shape {value.shape}, but this data needs {shape}",
            "Give data with the same columns or picture size.",
        )
    return value.astype(float)


def chunks(count: int, description: Field) -> Iterator[slice]:
    """Small enough for each step's temporaries to stay in the processor's cache."""
    step = max(CHUNK_VALUES // description.size, min(64, CACHED_VALUES // description.size), 1)
    return (slice(start, start + step) for start in range(0, count, step))


def gather(read: Reader, rows: np.ndarray, description: Field, dtype: np.dtype) -> np.ndarray:
    values = np.empty((len(rows), *description.flat_shape), dtype)
    for chunk in chunks(len(rows), description):
        values[chunk] = read(rows[chunk])
    return values


def stored(values: np.ndarray, description: Field) -> Node:
    flat = values.reshape(len(values), *description.flat_shape)
    return Node(description, lambda draw: flat.__getitem__)


def mapped(node: Node, function: Transform, description: Field | None = None) -> Node:
    return fitted_map(node, lambda draw: function, description)


def fitted_map(
    node: Node, fit: Callable[[Draw], Transform], description: Field | None = None
) -> Node:
    """Applies the function that `fit` returns to a float64 copy of the node's values."""

    def bind(draw: Draw) -> Reader:
        read, function = draw.reader(node), fit(draw)
        return lambda rows: function(read(rows).astype(float))

    return Node(description or node.field, bind)


def cached(node: Node, count: int) -> Node:
    """Computes all `count` rows at once, when the data set is drawn."""

    def bind(draw: Draw) -> Reader:
        return gather(node.bind(draw), np.arange(count), node.field, np.dtype(float)).__getitem__

    return Node(node.field, bind)
