"""The parts of an explanation, each as blocks of a page."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from netsim.explanation.circuit import Circuit
from netsim.explanation.document import Block, Bullets, Diagram, Formulas, Heading, Paragraph, Table
from netsim.explanation.formulas import Formula
from netsim.explanation.layout import details
from netsim.language.equations.brian import Dimension, unit_name
from netsim.language.equations.lines import Equation
from netsim.language.equations.quantities import show_seconds
from netsim.language.spec.schema import Connect, FromFile, GroupSpec, SynapsesSpec, listed
from netsim.model.declarations import SumLine
from netsim.model.network import Network
from netsim.model.parts import Part
from netsim.results.units import readable

_WIRING = {"all": "all to all", "one_to_one": "one to one", "modules": "all to all within modules"}
_OCCASIONS = {
    "every_step": "At every step:",
    "reset": "After a spike:",
    "on_pre": "When a spike of the source arrives:",
    "on_post": "When the target spikes:",
}
_PLACEMENT = {"size", "source", "target", "connect", "delay"}
MAX_ALIKE = 12


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def quantity(value: float, dim: Dimension) -> str:
    factor, symbol = readable(unit_name(dim), np.array([value]))
    return f"{value * factor:.6g} {symbol}".strip()


def introduction(network: Network) -> Iterator[Block]:
    spec = network.loaded.spec
    yield Heading(1, network.title)
    yield from (Paragraph(text) for text in spec.about.split("\n\n") if text.strip())
    if spec.source:
        yield Paragraph(f"Source: {spec.source}")


def circuit_section(network: Network, circuit: Circuit) -> Iterator[Block]:
    circuit = circuit.bundled()
    yield from (Heading(2, "Circuit"), Diagram(circuit, f"The circuit of {network.title}"))
    loops, complete = circuit.loops()
    if loops:
        yield Paragraph("Loops:" if complete else "Loops. These are the shortest; there are more.")
        yield Bullets([_loop(circuit, loop) for loop in loops])
    else:
        yield Paragraph("Signals go one way, with no loop." if complete else "All loops are long.")


def _loop(circuit: Circuit, groups: list[str]) -> str:
    path = [*groups, groups[0]]
    labels = (" or ".join(arrow.label for arrow in circuit.between(*hop)) for hop in pairwise(path))
    return f"{' → '.join(path)}, through {', '.join(labels)}"


def equations_section(network: Network, circuit: Circuit) -> Iterator[Block]:
    """Parts that differ only in their names, sizes and wiring are spelled out once."""
    yield Heading(2, "Equations")
    alike: dict[str, list[list[Block]]] = {}
    spec = network.loaded.spec
    for name in (*sorted(network.groups, key=circuit.levels.__getitem__), *network.synapses):
        is_group = name in network.groups
        blocks = _group(network, circuit, name) if is_group else _synapses(network, name)
        body = spec.groups[name] if is_group else spec.synapses[name]
        key = body.model_dump(exclude=_PLACEMENT, warnings=False)
        alike.setdefault(repr(key), []).append(list(blocks))
    for first, *rest in alike.values():
        yield from first
        if headings := [section[0].text for section in rest if isinstance(section[0], Heading)]:
            more = [f"and {len(headings) - MAX_ALIKE:,} more"] * (len(headings) > MAX_ALIKE)
            yield Paragraph("The same equations hold in:")
            yield Bullets(headings[:MAX_ALIKE] + more)


def _group(network: Network, circuit: Circuit, name: str) -> Iterator[Block]:
    body = network.loaded.spec.groups[name]
    yield Heading(3, f"{name}: {details(circuit, name)[0]}")
    yield from _equations(network, network.groups[name], body)
    if body.threshold:
        yield from (Paragraph("It spikes when:"), Formulas([Formula("", str(body.threshold))]))
    if body.spikes:
        yield Paragraph(f"It fires {counted(len(body.spikes.times), 'spike')} at given times.")
    yield from _handlers(network, name)
    if body.refractory is not None:
        yield Paragraph(f"Refractory: {body.refractory}.")


def _synapses(network: Network, name: str) -> Iterator[Block]:
    body = network.loaded.spec.synapses[name]
    delay = "a delay each" if isinstance(body.delay, list) else f"delay {body.delay}"
    facts = [f"{body.source} → {body.target}", _wiring(body.connect), *[delay] * bool(body.delay)]
    yield Heading(3, f"{name}: {', '.join(facts)}")
    yield from _equations(network, network.synapses[name], body)
    yield from _handlers(network, name)


def _wiring(connect: str | Connect) -> str:
    if isinstance(connect, str):
        return _WIRING[connect]
    window = " by ".join(map(str, listed(connect.field)))
    words = {
        f"windows of {window}": connect.field is not None,
        "copied patches": connect.patches,
        "as listed": connect.pairs is not None or connect.graph is not None,
        f"where {connect.where}": connect.where is not None,
        f"with probability {connect.p}": connect.p is not None,
    }
    return ", ".join(text for text, applies in words.items() if applies) or _WIRING["all"]


def _equations(network: Network, part: Part, body: GroupSpec | SynapsesSpec) -> Iterator[Block]:
    declared = network.definitions.declared
    lines = []
    for name, item in part.variables.items():
        if item.var not in declared.bookkeeping:
            remarks = [_gathering(declared.sums.get(item.var, [])), _start(body.initial.get(name))]
            is_presented = item.role == "transient" and not item.changes_itself
            remarks.insert(0, "presented" * is_presented)
            lines.append(_formula(item.equation, item.dim, remarks))
    for var, terms in declared.sums.items():
        for term in (term for term in terms if term.synapses == part.name):
            over = "over its sources" if term.side == "post" else "over its targets"
            lines.append(_formula(term.equation, declared[var].dim, [f"into {var}, {over}"]))
    yield from [Paragraph(body.about)] if body.about else []
    yield from [Formulas(lines)] if lines else []


def _gathering(terms: Sequence[SumLine]) -> str:
    if not terms:
        return ""
    sets = ", ".join(dict.fromkeys(term.synapses for term in terms))
    return f"the greatest over {sets}" if "max" in terms[0].equation.flags else f"summed by {sets}"


def _start(given: object) -> str:
    if isinstance(given, list | FromFile):
        return "starts from given values"
    if isinstance(given, float):
        return f"starts at {given:g}"
    return "" if given is None else f"starts at {' '.join(str(given).split())}"


def _formula(equation: Equation, dim: Dimension, remarks: list[str]) -> Formula:
    unit = "" if unit_name(dim) == "1" else f"in {unit_name(dim).replace('**', '^')}"
    flags = sorted(equation.flags - {"summed", "max"})
    note = "; ".join(filter(None, [unit, *flags, *remarks]))
    if "summed" in equation.flags:
        return Formula(equation.name, equation.text, "sum", note)
    if "max" in equation.flags:
        return Formula(equation.name, equation.text, "max", note)
    is_slope = equation.kind == "differential"
    return Formula(equation.name, equation.text, "slope" if is_slope else "=", note)


def _handlers(network: Network, owner: str) -> Iterator[Block]:
    declared = network.definitions.declared
    for key in declared.blocks(owner):
        if statements := declared.statements(owner, *key):
            yield Paragraph(_OCCASIONS.get(key[0], f"On the event {key[-1]}:"))
            lines = ((line, ":=" if line.operator == "=" else line.operator) for line in statements)
            yield Formulas([Formula(line.target, line.text, form) for line, form in lines])  # type: ignore[arg-type]


def parameters_section(network: Network) -> Iterator[Block]:
    spec, values = network.loaded.spec, network.loaded.parameters
    rows = [[name, quantity(parameter.value, parameter.dim)] for name, parameter in values.items()]
    yield Heading(2, "Parameters")
    yield from [Table(["Name", "Value"], rows)] if rows else []
    yield Paragraph(
        f"Time moves in steps of {show_seconds(network.dt.value)}, by the method {spec.method}, "
        f"in {spec.precision} precision. An equation that names no unit is in pure numbers."
    )
