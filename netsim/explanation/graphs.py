"""Distances and loops among groups. Importing networkx would take longer than most explanations."""

from collections.abc import Iterable, Iterator, Sequence

# Each node, with those that it points to.
Graph = dict[str, list[str]]


def graph_of(nodes: Iterable[str], edges: Iterable[tuple[str, str]]) -> Graph:
    graph: Graph = {node: [] for node in nodes}
    for sender, receiver in dict.fromkeys(edges):
        graph[sender].append(receiver)
    return graph


def edges_of(graph: Graph) -> list[tuple[str, str]]:
    return [(sender, receiver) for sender in graph for receiver in graph[sender]]


def distances(graph: Graph, start: str, most: int | None = None) -> dict[str, int]:
    """The fewest edges from `start` to each node that it reaches, within `most` edges."""
    found = {start: 0}
    queue = [start]
    for node in queue:
        for neighbour in graph[node] if found[node] != most else ():
            if neighbour not in found:
                found[neighbour] = found[node] + 1
                queue.append(neighbour)
    return found


def reach(graph: Graph) -> dict[str, int]:
    """How many nodes each node leads to, itself among them."""
    reached = {node: 1 << number for number, node in enumerate(graph)}  # Sets, as bits.
    order = list(graph)
    while True:
        before = dict(reached)
        order.reverse()  # A chain settles in one sweep from its far end.
        for node in order:
            for neighbour in graph[node]:
                reached[node] |= reached[neighbour]
        if reached == before:
            return {node: bits.bit_count() for node, bits in reached.items()}


def short_loops(graph: Graph, order: Sequence[str], longest: int) -> Iterator[list[str]]:
    """Loops by length and then by `order`, each beginning at its earliest node."""
    rank = {node: number for number, node in enumerate(order)}
    backwards = graph_of(graph, (edge[::-1] for edge in edges_of(graph)))

    def closing(path: list[str], left: int, way_home: dict[str, int]) -> Iterator[list[str]]:
        for node in sorted(graph[path[-1]], key=rank.__getitem__):
            if node == path[0] and not left:
                yield path
            is_open = rank[node] > rank[path[0]] and node not in path
            if is_open and way_home.get(node, longest) <= left:
                yield from closing([*path, node], left - 1, way_home)

    for length in range(1, longest + 1):
        for start in order:
            yield from closing([start], length - 1, distances(backwards, start, length - 1))
