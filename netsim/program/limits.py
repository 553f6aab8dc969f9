"""The size at which each variable has blown up."""

import math
from collections.abc import Collection

import numpy as np

from netsim.language.equations.tree import Call, Expr, Num, Param, walk
from netsim.model import stages
from netsim.model.network import Network
from netsim.model.statements import new_value
from netsim.model.terms import At, Slot

# No quantity in SI units comes near this, and single precision still holds it.
BLOW_UP = 1e30
_KEEPS_INFINITY = ("neg", "+", "-", "*")


def limits(network: Network) -> dict[Slot, float]:
    """For each variable that an equation or a statement changes. A marker may be infinite."""
    markers = _markers(network)
    found = {}
    for slot, item in network.stored.items():
        is_bookkeeping = item.var in network.definitions.declared.bookkeeping
        is_worked_out = "constant over dt" in item.flags
        if item.changes_itself and not (is_bookkeeping or is_worked_out or item.type == "boolean"):
            found[slot] = math.inf if slot in markers else BLOW_UP
    return found


def _markers(network: Network) -> set[Slot]:
    """The variables that are given `inf` on purpose, directly or from another marker."""
    given: list[tuple[Slot, Expr]] = list(network.definitions.step_constants.items())
    markers: set[Slot] = set()
    for part in network.parts.values():
        given += [(line.slot, new_value(line)) for line in part.lines()]
        for slot, start in part.initial.items():
            if isinstance(start, Expr):
                given.append((slot, start))
            elif slot not in part.slopes and np.isinf(start).any():
                markers.add(slot)
    for plan in network.plans.values():
        for step in plan.variants[0].steps:
            if isinstance(step, stages.Present):
                given += step.values.items()
    integrated = {slot for part in network.parts.values() for slot in part.slopes}
    given = [(slot, value) for slot, value in given if slot not in integrated]
    nodes = walk(value for _, value in given)
    if not markers and not any(map(_is_infinite, nodes)):
        return markers
    while True:
        marked = _marked(nodes, markers)
        more = {slot for slot, value in given if value in marked} - markers
        if not more:
            return markers
        markers |= more


def _is_infinite(node: Expr) -> bool:
    return isinstance(node, (Num, Param)) and math.isinf(node.value)


def _marked(nodes: list[Expr], markers: Collection[Slot]) -> set[Expr]:
    """Those that can hand on a marker's infinity. The nodes come after their children."""
    marked: set[Expr] = set()
    for node in nodes:
        match node:
            case Call("where", (_, yes, no)):
                is_marked = yes in marked or no in marked
            case Call("maximum" | "minimum", arguments):
                # An infinite parameter here is a bound that has been lifted.
                is_marked = any(a in marked and not isinstance(a, Param) for a in arguments)
            case Call(function, arguments) if function in _KEEPS_INFINITY:
                is_marked = not marked.isdisjoint(arguments)
            case At(term):
                is_marked = term in marked
            case _:
                is_marked = node in markers or _is_infinite(node)
        if is_marked:
            marked.add(node)
    return marked
