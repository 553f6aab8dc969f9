"""Places the circuit's boxes, arrows and labels, with the senses at the bottom.

Between two rows of groups lies a row of labels. An arrow has a place of its own in each row that
it crosses, so nothing overlaps.
"""

import textwrap
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean

from netsim.explanation.circuit import Arrow, Circuit

Point = tuple[float, float]
# Widths of a character in the fixed-width type of names, and at most in that of details.
NAME_WIDTH, LABEL_WIDTH, DETAIL_WIDTH = 8.6, 7.4, 6.3
LABEL_HEIGHT, LOOP_REACH, LOOP_HEIGHT = 18, 26, 30
GAP, RISE, MARGIN = 16, 24, 12
SWEEPS = 8


@dataclass(eq=False)
class Spot:
    row: int
    width: float
    height: float = 0
    overhang: float = 0
    """Room to the right, for a group's loops."""
    x: float = 0
    y: float = 0
    neighbours: list["Spot"] = field(default_factory=list)


@dataclass(frozen=True)
class Box:
    name: str
    details: list[str]
    is_input: bool
    spot: Spot


@dataclass(frozen=True)
class Route:
    arrow: Arrow
    points: list[Point]
    """A start, and then three points for each cubic Bezier curve."""
    label: Point


@dataclass(frozen=True)
class Layout:
    boxes: list[Box]
    routes: list[Route]
    width: float
    height: float


def label_width(arrow: Arrow) -> float:
    return LABEL_WIDTH * len(arrow.label) + 14


def details(circuit: Circuit, name: str) -> list[str]:
    group = circuit.groups[name]
    size = " \N{MULTIPLICATION SIGN} ".join(f"{side:,}" for side in group.shape)
    noun = f"{'spiking ' * group.spikes}neuron{'s' * (group.size > 1)}"
    if (fields := circuit.inputs.get(name)) is None:
        return [f"{size} {noun}"]
    given = textwrap.shorten(f"given {', '.join(fields)}", 28, placeholder=" …")
    return [f"{size} {noun}", given if fields else "clamped"]


def lay_out(circuit: Circuit) -> Layout:
    boxes = {name: _box(circuit, name) for name in circuit.groups}
    crossing = (arrow for arrow in circuit.arrows if arrow.sender != arrow.receiver)
    chains = {arrow: _chain(arrow, boxes) for arrow in crossing}
    rows: dict[int, list[Spot]] = defaultdict(list)
    between = (spot for chain in chains.values() for spot in chain[1:-1])
    for spot in (*(box.spot for box in boxes.values()), *between):
        rows[spot.row].append(spot)
    width, height = _spread([rows[n] for n in sorted(rows)]), _stack(rows)
    ports = _ports(list(chains.values()))
    routes = [_route(arrow, chain, ports) for arrow, chain in chains.items()]
    for name, box in boxes.items():
        loops = circuit.between(name, name)
        routes += [_loop(loop, box.spot, n - (len(loops) - 1) / 2) for n, loop in enumerate(loops)]
    return Layout(list(boxes.values()), routes, width, height)


def _box(circuit: Circuit, name: str) -> Box:
    lines, loops = details(circuit, name), circuit.between(name, name)
    width = max(96, NAME_WIDTH * len(name), *(DETAIL_WIDTH * len(line) for line in lines)) + 24
    height = max(28 + 14 * len(lines), LOOP_HEIGHT * len(loops) + 8)
    overhang = max((LOOP_REACH + label_width(arrow) for arrow in loops), default=0)
    spot = Spot(2 * circuit.levels[name], width, height, overhang)
    return Box(name, lines, name in circuit.inputs, spot)


def _chain(arrow: Arrow, boxes: dict[str, Box]) -> list[Spot]:
    """The arrow's places from its sender to its receiver. The first between bears the label."""
    start, end = boxes[arrow.sender].spot, boxes[arrow.receiver].spot
    step = 1 if end.row > start.row else -1
    between = [Spot(row, 0) for row in range(start.row + step, end.row, step)]
    between[0].width, between[0].height = label_width(arrow), LABEL_HEIGHT
    for one, other in pairwise(chain := [start, *between, end]):
        one.neighbours.append(other)
        other.neighbours.append(one)
    return chain


def _spread(rows: list[list[Spot]]) -> float:
    """Draw each place towards its neighbours, sweeping up and down. Returns the width."""
    for row in rows:
        _pack(row, dict.fromkeys(row, 0))
    for sweep in range(2 * SWEEPS):
        towards = 1 if sweep % 2 else -1
        for row in rows[::-towards]:
            wishes = {}
            for spot in row:
                behind = [other for other in spot.neighbours if other.row == spot.row + towards]
                pulling = behind if sweep < SWEEPS and behind else spot.neighbours or [spot]
                wishes[spot] = fmean(neighbour.x for neighbour in pulling)
            if sweep < SWEEPS:
                row.sort(key=lambda spot, wishes=wishes: round(wishes[spot], 3))  # type: ignore[misc]
            _pack(row, wishes)
    spots = [spot for row in rows for spot in row]
    left = min(spot.x - spot.width / 2 for spot in spots) - MARGIN
    for spot in spots:
        spot.x -= left
    return max(spot.x + spot.width / 2 + spot.overhang for spot in spots) + MARGIN


def _pack(row: list[Spot], wishes: dict[Spot, float]) -> None:
    """The places nearest to the wishes that keep the row's order and its gaps."""
    offsets = [0.0]
    for left, right in pairwise(row):
        offsets.append(offsets[-1] + (left.width + right.width) / 2 + left.overhang + GAP)
    pools: list[list[float]] = []
    for spot, offset in zip(row, offsets, strict=True):
        pools.append([wishes[spot] - offset])
        while len(pools) > 1 and fmean(pools[-2]) > fmean(pools[-1]):
            pools[-2:] = [pools[-2] + pools[-1]]
    shifts = (shift for pool in pools for shift in [fmean(pool)] * len(pool))
    for spot, offset, shift in zip(row, offsets, shifts, strict=True):
        spot.x = offset + shift


def _stack(rows: dict[int, list[Spot]]) -> float:
    top: float = MARGIN
    for number in sorted(rows, reverse=True):
        height = max(spot.height for spot in rows[number])
        for spot in rows[number]:
            spot.y = top + height / 2
        links = ((spot, other) for spot in rows[number] for other in spot.neighbours)
        sideways = (abs(other.x - spot.x) for spot, other in links if other.row < number)
        # Arrows that travel far sideways need more height to turn in.
        rise = RISE + min(max(sideways, default=0) / 10, 2 * RISE)
        top += height + rise
    return top - rise + MARGIN


def _ports(chains: list[list[Spot]]) -> dict[tuple[Spot, Spot], float]:
    """Where each arrow meets a box: as straight as it can, and apart from the others."""
    edges: dict[tuple[Spot, int], list[Spot]] = defaultdict(list)
    for chain in chains:
        for box, near in ((chain[0], chain[1]), (chain[-1], chain[-2])):
            edges[box, near.row].append(near)
    ports = {}
    for (box, _), nears in edges.items():
        nears.sort(key=lambda spot: spot.x)
        reach = box.width / 2 - 14
        gap = min(GAP, 2 * reach / len(nears))
        for number, near in enumerate(nears):
            low = box.x - reach + number * gap
            high = box.x + reach - (len(nears) - 1 - number) * gap
            ports[box, near] = min(max(near.x, low), high)
    return ports


def _route(arrow: Arrow, chain: list[Spot], ports: dict[tuple[Spot, Spot], float]) -> Route:
    start, end = chain[0], chain[-1]
    way = 1 if end.y > start.y else -1
    points = [(ports[start, chain[1]], start.y + way * start.height / 2)]
    stops = [(spot.x, spot.y, 0 if spot.row % 2 else 16) for spot in chain[1:-1]]
    # The arrowhead needs a straight end.
    stops.append((ports[end, chain[-2]], end.y - way * (end.height / 2 + 5), 4))
    for x, y, half in stops:
        (x0, y0), entry, leaving = points[-1], y - way * half, y + way * half
        points += [(x0, (y0 + entry) / 2), (x, (y0 + entry) / 2), (x, entry)]
        points += [(x, y), (x, y), (x, leaving)] if half else []
    return Route(arrow, points, (chain[1].x, chain[1].y))


def _loop(arrow: Arrow, box: Spot, shift: float) -> Route:
    x, y = box.x + box.width / 2, box.y + shift * LOOP_HEIGHT
    far = x + LOOP_REACH * 4 / 3
    points = [(x, y + 8), (far, y + 14), (far, y - 14), (x + 1, y - 8)]
    return Route(arrow, points, (x + LOOP_REACH + label_width(arrow) / 2, y))
