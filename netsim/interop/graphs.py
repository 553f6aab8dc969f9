"""Builds a network from a networkx graph of its groups and synapse sets."""

from collections.abc import Mapping
from typing import Any

import networkx as nx

from netsim.api import load
from netsim.errors import SpecError
from netsim.model.network import Network


def from_graph(
    graph: Any,
    set: Mapping[str, Any] | None = None,
    data: Mapping[str, Any] | None = None,
    **keys: Any,
) -> Network:
    """Nodes are groups and edges are synapse sets, each with its spec's keys as attributes.

    The spec's other keys are the graph's own attributes, and `keys` replace those. `set` and
    `data` are as for `load`.

    >>> list(from_graph(load("oja").graph).groups)
    ['input', 'cell']
    """
    if not (isinstance(graph, nx.Graph) and graph.is_directed()):
        way_out = "Use a DiGraph or a MultiDiGraph. A graph of single neurons goes in `connect`."
        raise SpecError(None, "a network is built from a directed networkx graph", way_out)
    spec = {**graph.graph, **keys}
    name, given = spec.pop("name", ""), spec.pop("given_data", {})
    spec["groups"] = {str(node): dict(entries) for node, entries in graph.nodes(data=True)}
    for group, (count, written) in spec.pop("written_sizes", {}).items():
        if spec["groups"].get(group, {}).get("size") == count:
            spec["groups"][group]["size"] = written  # So that it follows its parameters again.
    spec["synapses"] = {}
    for source, target, key, attributes in nx.MultiDiGraph(graph).edges(keys=True, data=True):
        entries = dict(attributes)
        own = key if isinstance(key, str) else f"{source}_to_{target}{f'_{key}' if key else ''}"
        if (own := entries.pop("name", own)) in spec["synapses"]:
            raise SpecError(None, f"two edges are called '{own}'", "Give each its own key.")
        spec["synapses"][own] = entries | {"from": str(source), "to": str(target)}
    return load({"title": str(name)} | spec, set, {**given, **(data or {})})
