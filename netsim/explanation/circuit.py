"""The circuit as people draw it: groups in levels, and arrows that go up, down or sideways."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from graphlib import TopologicalSorter
from itertools import islice
from typing import Literal

from netsim.explanation.graphs import Graph, distances, edges_of, graph_of, reach, short_loops
from netsim.language.equations.tree import Name
from netsim.model.dependencies import Channel, Flow, presented
from netsim.model.parts import Group
from netsim.model.terms import Side

Direction = Literal["feedforward", "feedback", "recurrent"]
MAX_LOOPS, MAX_LOOP_LENGTH = 16, 8
MAX_PARALLEL = 4


@dataclass(frozen=True)
class Arrow:
    synapses: str
    sender: str
    receiver: str
    direction: Direction
    plastic: bool
    transposed: bool
    """It runs backwards through the weights that also carry the signal forwards."""

    @property
    def label(self) -> str:
        return self.synapses + "ᵀ" * self.transposed


@dataclass(frozen=True)
class Circuit:
    groups: dict[str, Group]
    levels: dict[str, int]
    inputs: dict[str, list[str]]
    """For each group that is presented to, the fields that it gets."""
    arrows: list[Arrow]

    def between(self, sender: str, receiver: str) -> list[Arrow]:
        return [one for one in self.arrows if (one.sender, one.receiver) == (sender, receiver)]

    def bundled(self) -> "Circuit":
        """For drawing: many parallel arrows of one kind become one, and upward ones come first."""
        bundles: dict[Arrow, list[Arrow]] = defaultdict(list)
        for arrow in sorted(self.arrows, key=lambda arrow: arrow.direction == "feedback"):
            bundles[replace(arrow, synapses="")].append(arrow)
        arrows = []
        for first, *rest in bundles.values():
            merged = replace(first, synapses=f"{first.synapses} and {len(rest)} more")
            arrows += [first, *rest] if len(rest) < MAX_PARALLEL else [merged]
        return replace(self, arrows=arrows)

    def loops(self) -> tuple[list[list[str]], bool]:
        """The shortest loops, and whether they are all."""
        graph = graph_of(self.groups, ((arrow.sender, arrow.receiver) for arrow in self.arrows))
        order = sorted(self.groups, key=self.levels.__getitem__)
        loops = list(islice(short_loops(graph, order, MAX_LOOP_LENGTH), MAX_LOOPS + 1))
        if len(loops) > MAX_LOOPS or len(graph) <= MAX_LOOP_LENGTH:
            return loops[:MAX_LOOPS], len(loops) <= MAX_LOOPS
        import networkx as nx

        of_any_length = islice(nx.simple_cycles(nx.DiGraph(graph)), MAX_LOOPS + 1)
        return loops, len(list(of_any_length)) == len(loops)


def circuit_of(flow: Flow) -> Circuit:
    network = flow.network
    channels: dict[str, list[Channel]] = {name: [] for name in network.synapses}
    for channel in flow.channels:
        channels[channel.synapses].append(channel)
    learning = {slot.owner for slot in flow.plastic}
    routes = [(name, side) for name, own in channels.items() for side in _sides(own)]
    ends = {
        (name, side): tuple(network.sides[name].values())[:: 1 if side == "post" else -1]
        for name, side in routes
    }
    graph = graph_of(network.groups, ((a, b) for a, b in ends.values() if a != b))
    levels = _levels(graph, _entrances(flow, graph))
    arrows = []
    for (name, side), (sender, receiver) in ends.items():
        rise = levels[receiver] - levels[sender]
        direction: Direction = "feedforward" if rise > 0 else "feedback" if rise else "recurrent"
        own = [channel for channel in channels[name] if channel.side == side]
        plastic = any(map(flow.is_plastic, own)) if own else name in learning
        transposed = side == "pre" and any(flow.tied_weights(channel) for channel in own)
        arrows.append(Arrow(name, sender, receiver, direction, plastic, transposed))
    return Circuit(dict(network.groups), levels, _inputs(flow), arrows)


def _sides(channels: list[Channel]) -> list[Side]:
    return sorted({channel.side for channel in channels}) or ["post"]


def _inputs(flow: Flow) -> dict[str, list[str]]:
    found: dict[str, dict[str, None]] = {}
    main = max(flow.stages, key=lambda stage: stage.trials * max(stage.duration, 1))
    for stage in flow.stages:
        for slot, value in presented(stage).items():
            # Silencing a group for one experiment does not make it an input.
            if (fields := [field.name for field in value.find(Name)]) or stage is main:
                found.setdefault(slot.owner, {}).update(dict.fromkeys(fields))
    return {name: list(fields) for name, fields in found.items()}


def _entrances(flow: Flow, graph: Graph) -> list[str]:
    """The groups, likeliest first to be the senses. A label is presented in fewer stages."""
    shown = Counter(g for stage in flow.stages for g in {slot.owner for slot in presented(stage)})
    reached = reach(graph)
    receivers = {receiver for _, receiver in edges_of(graph)}

    def likelihood(name: str) -> tuple[int, bool, int, int]:
        size = flow.network.groups[name].size if shown[name] else 0
        return shown[name], name not in receivers, reached[name], size

    return sorted(graph, key=likelihood, reverse=True)


def _levels(graph: Graph, entrances: list[str]) -> dict[str, int]:
    """Each arrow points up, unless that would close a loop; those nearer the senses go first."""
    distance: dict[str, int] = {}
    for entrance in entrances:
        if entrance not in distance:
            distance = distances(graph, entrance) | distance

    def urgency(edge: tuple[str, str]) -> tuple[bool, int]:
        sender, receiver = edge
        return distance[receiver] <= distance[sender], distance[sender]

    upward = graph_of(graph, ())
    for sender, receiver in sorted(edges_of(graph), key=urgency):
        if sender not in distances(upward, receiver):
            upward[sender].append(receiver)
    below = graph_of(graph, (edge[::-1] for edge in edges_of(upward)))
    levels: dict[str, int] = {}
    for name in TopologicalSorter(below).static_order():
        levels[name] = max((levels[lower] + 1 for lower in below[name]), default=0)
    for name in graph:
        if upward[name] and not below[name]:
            levels[name] = min(levels[above] for above in upward[name]) - 1
    return levels
