"""Gives the values on a graph's edges to the variables and the delay that they are named after."""

from dataclasses import replace
from typing import Any

import numpy as np

from netsim.errors import SpecError
from netsim.language.spec.graphs import graph_entries
from netsim.language.spec.schema import Connect, SynapsesSpec
from netsim.model.declarations import Declarations


class PerPair(list[Any]):
    """A value for each of the pairs of `connect`, sorted by source and then by target."""


def with_edge_values(declared: Declarations) -> tuple[Declarations, list[str]]:
    """With graph files read and edge values in `initial` and `delay`; and notes on the rest."""
    bodies, notes = {}, list[str]()
    for owner, body in declared.spec.synapses.items():
        if isinstance(body.connect, Connect) and (body.connect.graph or body.connect.values):
            listed = body.model_copy(update={"connect": _listed(declared, owner, body.connect)})
            bodies[owner] = _with_values(declared, owner, listed, notes)
    if not bodies:
        return declared, notes
    spec = declared.spec.model_copy(update={"synapses": declared.spec.synapses | bodies})
    return Declarations(replace(declared.loaded, spec=spec)), notes


def _listed(declared: Declarations, owner: str, connect: Connect) -> Connect:
    place = declared.place(owner, "connect")
    if connect.values and connect.pairs is None:
        raise SpecError(place, "`values` needs `pairs`", "List the pairs, or use `initial`.")
    if connect.graph is None or connect.pairs is not None:
        return connect
    from xml.etree.ElementTree import ParseError

    import networkx as nx

    path = declared.places.folder("synapses", owner, "connect", "graph") / connect.graph
    try:
        entries = graph_entries(nx.read_graphml(path))
    except (OSError, ParseError, nx.NetworkXError, ValueError, KeyError, OverflowError) as error:
        raise SpecError(place, f"cannot read {path} as GraphML: {error}") from None
    if connect.values is not None:
        entries["values"] = connect.values
    return connect.model_copy(update={"graph": None, **entries})


def _with_values(
    declared: Declarations, owner: str, body: SynapsesSpec, notes: list[str]
) -> SynapsesSpec:
    assert isinstance(body.connect, Connect)
    place, columns = declared.place(owner, "connect"), body.connect.values or {}
    pairs = np.array(body.connect.pairs, dtype=float).reshape(-1, 2)
    order = np.lexsort((pairs[:, 1], pairs[:, 0]))
    stored = [name for name, item in declared.variables[owner].items() if item.slot]
    initial, delay, unused = dict(body.initial), body.delay, []

    def per_pair(name: str) -> PerPair:
        if len(columns[name]) != len(pairs) or any(value is None for value in columns[name]):
            cause = f"not every edge has one value for '{name}'"
            raise SpecError(place, cause, "Give each edge its number or quantity.")
        return PerPair(np.array(columns[name], dtype=object)[order])

    for name, column in columns.items():
        is_alias = name == "weight" and name not in stored and "w" not in columns
        variable = "w" if is_alias else name
        if variable in stored and variable not in initial:
            initial[variable] = per_pair(name)
        elif name == "delay" and delay is None and name not in stored:
            delay = per_pair(name)
            if all(value == delay[0] for value in delay):
                delay = delay[0] if delay else None  # Rates can have only one delay for the set.
        elif variable in (*stored, "delay") or (name != "id" and any(map(_is_amount, column))):
            unused.append(name)
    _refuse_lost_weights(declared, owner, unused, initial)
    notes += [
        f"{owner}: the edges' '{name}' is unused: it names no variable, or the spec has its own."
        for name in unused
    ]
    return body.model_copy(update={"initial": initial, "delay": delay})


def _refuse_lost_weights(
    declared: Declarations, owner: str, unused: list[str], initial: dict[str, Any]
) -> None:
    """Values that no variable takes were likely meant for one that would otherwise start at 0."""
    own = declared.variables[owner]
    unset = [
        name
        for name, item in own.items()
        if item.slot and name not in initial and item.var not in declared.bookkeeping
        if not item.flags & {"transient", "event-driven", "constant over dt"}
    ]
    for name in unused:
        is_lost_weight = name == "weight" and not {"w", "weight"} & own.keys()
        if unset and (is_lost_weight or not (initial or name == "delay")):
            raise SpecError(
                declared.place(owner, "connect"),
                f"the edges have values for '{name}', but '{owner}' has no such variable",
                f"Name them after one of: {', '.join(unset)}; or list those under `initial`.",
            )


def _is_amount(value: Any) -> bool:
    """Not so a label or a colour."""
    return value is not None and str(value).lstrip("+-.")[:1].isdigit()
