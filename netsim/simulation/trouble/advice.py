"""Says in the user's own names what went bad, and what may help."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from netsim.errors import Place
from netsim.language.equations.functions import ARITHMETIC
from netsim.language.equations.quantities import show_seconds
from netsim.language.equations.tree import Call, Expr, Name, Param, Random, rewrite
from netsim.model.dependencies import Flow
from netsim.model.network import Network
from netsim.model.stages import Present
from netsim.model.statements import new_value
from netsim.model.terms import At, Average, Past, Precomputed, Slot, Total, Var
from netsim.program.workspace import Workspace
from netsim.simulation.trouble.influence import behind
from netsim.simulation.trouble.modes import Mode
from netsim.simulation.trouble.symptoms import size_of
from netsim.simulation.trouble.walkthrough import Source


class Culprit(NamedTuple):
    name: str
    place: Place


class Operation(NamedTuple):
    words: str
    way_out: str = ""
    """Empty for an overflow, whose cause lies in what grew."""


def culprit_of(network: Network, source: Source, otherwise: Slot) -> Culprit:
    """The innermost of the user's expressions that holds the source."""
    if isinstance(source.node, Past | Slot):
        return variable_culprit(network, source.node.owner, source.node.name)
    wanted = _outline(network, source.node)
    holders = [
        (len(expr.nodes), slot is not None, culprit)
        for expr, slot, culprit in _expressions(network)
        if slot is None or source.setter in (None, slot)
        if wanted in _outline(network, expr).nodes
    ]
    if holders:
        return min(holders, key=lambda holder: holder[:2])[2]
    slot = source.setter or otherwise
    return variable_culprit(network, slot.owner, slot.name)


def variable_culprit(network: Network, owner: str, name: str) -> Culprit:
    """At its equation, or at the one statement that changes it."""
    item = network.definitions.variables.get(Var(owner, name))
    if item is None:
        return Culprit(f"'{owner}'", network.parts[owner].place)
    lines = [line for part in network.parts.values() for line in part.lines()]
    places = [line.place for line in lines if line.slot is item.slot]
    is_assigned = item.equation.kind == "stored" and places
    return Culprit(f"'{item}'", places[0] if is_assigned else item.equation.place)


def _expressions(network: Network) -> Iterator[tuple[Expr, Slot | None, Culprit]]:
    """Each with the variable that it sets. Subexpressions and sums have none."""
    definitions = network.definitions
    for var, item in definitions.variables.items():
        culprit = Culprit(f"'{item}'", item.equation.place)
        if var in definitions.declared.sums:
            totals = [n for n in definitions.values[var].arithmetic if isinstance(n, Total)]
            for line in definitions.declared.sums[var]:
                for total in totals:
                    if total.synapses == line.synapses:
                        yield total, None, culprit._replace(place=line.equation.place)
        elif item.slot is None:
            yield definitions.values[var], None, culprit
        elif item.slot in definitions.step_constants:
            yield definitions.step_constants[item.slot], None, culprit
    for part in network.parts.values():
        for slot, slope in part.slopes.items():
            yield slope, slot, Culprit(f"'{slot}'", network.stored[slot].equation.place)
        for statement in part.lines():
            named = statement.slot if statement.slot in network.stored else part.name
            yield new_value(statement), statement.slot, Culprit(f"'{named}'", statement.place)
    for name, group in network.groups.items():
        if group.threshold is not None:
            place = definitions.declared.place(name, "threshold")
            yield group.threshold, None, Culprit(f"the threshold of '{name}'", place)
    for plan in network.plans.values():
        for step in plan.variants[0].steps:
            for slot, value in step.values.items() if isinstance(step, Present) else ():
                yield value, slot, Culprit(f"'{slot}'", plan.variants[0].place)


def _outline(network: Network, expr: Expr) -> Expr:
    """Without what differs between an expression as written and as a stage works it out."""

    def plain(node: Expr) -> Expr:
        match node:
            case At(term) | Precomputed(term) | Average(term):
                return term
            case Random():
                return Name("draw")
            case Param(origin):
                return Name(origin if isinstance(origin, str) else "number")
            case Slot() if node not in network.stored:
                return Name("scratch")
            case Call("+", (Slot() as slot, Call("*", (Name("scratch"), _)))):
                return slot  # A Runge-Kutta stage looks ahead.
        return node

    return rewrite(expr, plain)


def operation_of(network: Network, source: Source) -> Operation:
    node, values = source.node, source.arguments
    if isinstance(node, Past):
        ago = show_seconds(node.steps * network.dt.value)
        words = f"its value of {ago} before, which arrives through a delay, is not finite"
        return Operation(words, "Record it to see why.")
    if isinstance(node, Total):
        return Operation("the sum overflows")
    if not isinstance(node, Call):
        return Operation("it reads a value that is not finite", "Check the parameters and inputs.")
    shown = [f"{value + 0:.4g}" for value in values]
    if node.function in ARITHMETIC:
        base = f"({shown[0]})" if node.function == "**" and values[0] < 0 else shown[0]
        text = f"{base} {node.function} {shown[1]}"
    else:
        text = f"{node.function}({', '.join(shown)})"
    words = f"it works out {text}"
    if any(map(math.isinf, values)):
        return Operation(words, "Keep the infinite value out of it with where().")
    match node.function, values:
        case ("/" | "//" | "%", (_, 0)) | ("**", (0, _)):
            way_out = "Add a small number to the divisor, or choose with where()."
            return Operation(f"{words}, a division by zero", way_out)
        case "log" | "log10" | "log1p", _:
            way_out = "Keep the logarithm's argument positive, with maximum() or its initial value."
            return Operation(words, way_out)
        case "sqrt" | "**", _ if values[0] < 0 and not any(map(float.is_integer, values[1:])):
            way_out = "Keep that value from going below 0, with maximum() or abs()."
            return Operation(f"{words}, a root of a negative number", way_out)
        case "arcsin" | "arccos", _:
            return Operation(words, "Keep the argument within 1, with clip().")
    return Operation(f"{words}, which overflows")


def smaller_step(network: Network) -> str:
    return f"Try a smaller dt than {show_seconds(network.dt.value)}"


def against_growth(
    workspace: Workspace, slot: Slot, mode: Mode | None, first_sizes: Mapping[Slot, float]
) -> str:
    network = workspace.network
    if mode and mode.is_numerical:
        return f"The step is unstable for these equations. {smaller_step(network)}."
    sources = behind(Flow(network), [slot]) & workspace.written
    for other in sorted(first_sizes, key=lambda other: other is not slot):
        is_learned = other in sources and network.stored[other].role == "learned"
        if is_learned and not size_of(workspace.values[other]) <= 2 * first_sizes[other]:
            return (
                f"Check the signs in the rule that makes '{other}' grow, bound or normalise it, "
                "or try a lower learning rate."
            )
    return "Look for feedback that nothing limits, or a wrong sign."
