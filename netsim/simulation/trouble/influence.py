"""Which stored variables bear on which."""

from collections.abc import Iterator

import networkx as nx

from netsim.language.equations.linear import linear_form
from netsim.language.equations.tree import ONE, Expr
from netsim.model.network import Network
from netsim.model.statements import new_value
from netsim.model.terms import Past, Slot, Var


class Influence:
    def __init__(self, network: Network) -> None:
        self._graph: nx.DiGraph[Expr] = nx.DiGraph()
        self._graph.add_nodes_from(network.stored)
        pending = list(_changes(network))
        while pending:
            target, value = pending.pop()
            for line in value.find(Past):
                if line not in self._graph:
                    pending.append((line, network.definitions.values[Var(line.owner, line.name)]))
            reads = (*value.find(Slot), *value.find(Past))
            self._graph.add_edges_from((read, target) for read in reads)
        loops = (found for found in nx.strongly_connected_components(self._graph) if len(found) > 1)
        self.on_loops = set(nx.nodes_with_selfloops(self._graph)).union(*loops)
        """Only these can feed their own growth. Counters, timers and integrators cannot."""

    def behind(self, slot: Slot) -> set[Expr]:
        """Itself, and all that bears on it."""
        return {slot} | (nx.ancestors(self._graph, slot) if slot in self._graph else set())


def _changes(network: Network) -> Iterator[tuple[Expr, Expr]]:
    yield from network.definitions.held.items()
    for part in network.parts.values():
        yield from part.slopes.items()
        for line in part.lines():
            value = new_value(line)
            form = linear_form(value, [line.target])
            only_adds = form is not None and form.get(line.target) is ONE
            yield line.slot, form.get(ONE, ONE) if form and only_adds else value
