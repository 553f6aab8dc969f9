"""Chooses a small, drawable part of a variable, whatever the size of its group or synapse set."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from netsim.model.instance import Instance
from netsim.model.terms import SIDES, Side, opposite
from netsim.model.wiring import Wiring

MAX_TILES = 64
MAX_LISTED = 256
MAX_PICTURE = 4096
# Sparse synapses are looked for among this many, so that the search is short in any network.
MAX_SEARCHED = 500_000


@dataclass(frozen=True)
class Window:
    """Some of an owner's values, laid out as (tiles, rows, columns)."""

    shape: tuple[int, int, int]
    elements: np.ndarray
    cells: np.ndarray
    """For each element, its place in the flat layout. Those that share one are averaged."""
    axes: tuple[str, str]
    """What runs across and what runs down."""
    remark: str = ""

    def fill(self, values: np.ndarray) -> np.ndarray:
        """The flat layout, with NaN where there is no synapse."""
        sums = np.bincount(self.cells, values[self.elements], len(self._counts))
        return (sums / self._counts).astype(np.float32)

    @cached_property
    def _counts(self) -> np.ndarray:
        return np.bincount(self.cells, minlength=math.prod(self.shape)).astype(float)


def window_of(instance: Instance, owner: str, room: int) -> Window:
    """`room` is about the most cells that it may have."""
    network = instance.network
    if owner in network.groups:
        return _neurons(network.groups[owner].shape, min(room, MAX_PICTURE))
    wiring, sides = instance.wiring(owner), network.sides[owner]
    if wiring.count <= max(wiring.sizes.values()) and not wiring.is_full:
        return _listed(wiring.count, "synapse")
    shapes = {side: network.groups[sides[side]].shape for side in SIDES}
    pictured = [side for side in SIDES if _picture(shapes[side], room)]
    if pictured:
        side = max(pictured, key=lambda side: wiring.sizes[side])
        return _fields(wiring, side, shapes[side], sides[opposite(side)], sides[side], room)
    if wiring.is_full and min(wiring.sizes.values()) == 1:
        longer = max(SIDES, key=lambda side: wiring.sizes[side])
        return _listed(wiring.count, f"neuron of {sides[longer]}")
    return _matrix(wiring, sides["pre"], sides["post"], room)


def _picture(shape: tuple[int, ...], room: int) -> tuple[int, int, int] | None:
    """Rows, columns and colours, if the group is a picture that fits."""
    is_coloured = len(shape) == 3 and shape[2] == 3 < min(shape[:2])
    rows, columns, colours = shape if is_coloured else (*(1, *shape)[-2:], 1)
    # Two axes may also be a few modules of unordered neurons.
    fits = min(rows, columns) > 1 and max(rows, columns) <= 8 * min(rows, columns)
    return (rows, columns, colours) if fits and rows * columns <= room else None


def _part(shown: int, total: int) -> str:
    return f"the first {shown:,} of {total:,}" if shown < total else ""


def _listed(count: int, what: str) -> Window:
    first = np.arange(min(count, MAX_LISTED))
    return Window((1, 1, len(first)), first, first, (what, ""), _part(len(first), count))


def _neurons(shape: tuple[int, ...], room: int) -> Window:
    if not (picture := _picture(shape, room)):
        return _listed(math.prod(shape), "neuron")
    rows, columns, colours = picture
    total = math.prod(shape) // math.prod(picture)
    tiles = min(total, room // (rows * columns), MAX_TILES)
    first = np.arange(tiles * math.prod(picture))
    return Window(
        (tiles, rows, columns), first, first // colours, ("column", "row"), _part(tiles, total)
    )


def _corner(wiring: Wiring, limits: dict[Side, int]) -> tuple[np.ndarray, dict[Side, np.ndarray]]:
    """The synapses between the first neurons of each side, and their neurons."""
    outer, inner = wiring.outer, opposite(wiring.outer)
    if wiring.is_full:
        rows, columns = np.indices((limits[outer], limits[inner])).reshape(2, -1)
        return rows * wiring.sizes[inner] + columns, {outer: rows, inner: columns}
    if not (stop := min(int(wiring.starts[limits[outer]]), MAX_SEARCHED)):
        return np.zeros(0, int), dict.fromkeys(SIDES, np.zeros(0, int))
    pairs = wiring.pairs(0, stop)
    found = np.flatnonzero(pairs[inner] < limits[inner])
    return found, {side: pairs[side][found].astype(int) for side in SIDES}


def _fields(
    wiring: Wiring, side: Side, shape: tuple[int, ...], each: str, over: str, room: int
) -> Window:
    picture = _picture(shape, room)
    assert picture
    rows, columns, colours = picture
    other, area = opposite(side), rows * columns
    tiles = min(wiring.sizes[other], room // area, MAX_TILES)
    reach = min(wiring.sizes[side], MAX_TILES * area)
    found, pairs = _corner(wiring, {other: tiles, side: reach})
    cells = pairs[other] * area + pairs[side] // colours % area
    remarks = [f"a tile for each neuron of {each}", _part(tiles, wiring.sizes[other])]
    remarks += ["the mean of its maps"] if np.bincount(cells).max(initial=0) > 1 else []
    axes = (f"column of {over}", f"row of {over}")
    return Window((tiles, rows, columns), found, cells, axes, ", ".join(filter(None, remarks)))


def _matrix(wiring: Wiring, source: str, target: str, room: int) -> Window:
    sources = min(wiring.sizes["pre"], max(math.isqrt(room), room // wiring.sizes["post"]), 512)
    targets = min(wiring.sizes["post"], room // sources, 512)
    found, pairs = _corner(wiring, {"pre": sources, "post": targets})
    whole = (targets, sources) == (wiring.sizes["post"], wiring.sizes["pre"])
    return Window(
        (1, targets, sources),
        found,
        pairs["post"] * sources + pairs["pre"],
        (f"neuron of {source}", f"neuron of {target}"),
        "" if whole else f"the first {targets:,} targets and {sources:,} sources",
    )
