"""A networkx graph of single neurons, as the entries of `connect`."""

import numbers
from typing import Any

import numpy as np


def graph_entries(graph: Any) -> dict[str, Any]:
    """Its edges as `pairs`, and their attributes as `values`. An undirected edge goes both ways.

    Nodes that are whole numbers are neuron indices; any others are numbered in the graph's order.
    """
    numbered = all(str(node).isdecimal() for node in graph)
    index = {node: int(node) if numbered else number for number, node in enumerate(graph)}
    edges = list(graph.to_directed(as_view=True).edges(data=True))
    pairs = [(index[source], index[target]) for source, target, _ in edges]
    entries: dict[str, Any] = {"pairs": np.array(pairs, dtype=np.int64).reshape(-1, 2)}
    defaults = graph.graph.get("edge_default", {})  # Where networkx leaves GraphML's defaults.
    names = dict.fromkeys([*defaults, *(name for _, _, given in edges for name in given)])
    for name in names:
        column = [_amount(given.get(name, defaults.get(name))) for _, _, given in edges]
        is_plain = all(isinstance(value, numbers.Real) for value in column)
        entries.setdefault("values", {})[str(name)] = (
            np.array(column, float) if is_plain else column
        )
    return entries


def _amount(value: Any) -> Any:
    """None for what no variable could hold, such as a drawing's list of points."""
    is_scalar = isinstance(value, int | float | str) or getattr(value, "shape", None) == ()
    return value if is_scalar else None
