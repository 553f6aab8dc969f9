"""Writes the groups and synapse sets, and the code that the stages run on them."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from netsim.errors import Place
from netsim.interop.brian2.arrays import Arrays
from netsim.interop.brian2.equations import Equations
from netsim.interop.brian2.expressions import Printer
from netsim.interop.brian2.units import quantity
from netsim.language.equations.tree import ZERO, Expr, Num, Param
from netsim.model.instance import Instance
from netsim.model.parts import Line
from netsim.model.terms import SIDES, At, Index, Slot
from netsim.program import ops
from netsim.program.lowering import start_slot


def called(function: str, arguments: Iterable[str], brackets: str = "()") -> str:
    """On one line, if that is short."""
    arguments = list(arguments)
    line = f"{function}{brackets[0]}{', '.join(arguments)}{brackets[1]}"
    if len(line) <= 100 and "\n" not in line:
        return line
    return "\n".join([function + brackets[0], *(f"    {one}," for one in arguments), brackets[1]])


def _quoted(lines: Sequence[str]) -> str:
    """Printed equations or statements, which hold no quote or backslash, as a Python string."""
    if len(lines) < 2:
        return f'"{"".join(lines)}"'
    return "\n    ".join(['"""', *lines, '"""'])


class Objects:
    def __init__(self, equations: Equations, instance: Instance) -> None:
        self.equations, self.instance, self.arrays = equations, instance, Arrays(instance)
        self.network, self.names = instance.network, equations.names
        self.code: dict[tuple[str, ...], str] = {}
        """The name of each function that runs code, by the call that makes it."""

    def text(self, owner: str, value: Expr) -> str:
        return Printer(self.equations, owner).text(value)

    def _function(self, stem: str, *making: str) -> str:
        if making not in self.code:
            self.code[making] = self.names.fresh(stem)
        return self.code[making]

    def _statements(self, owner: str, lines: Iterable[Line]) -> str:
        return _quoted([Printer(self.equations, owner).statement(line) for line in lines])

    def assignments(self, body: Sequence[ops.Assign]) -> str:
        """The function that carries out these assignments, which have one owner."""
        owner = body[0].owner
        code = self._statements(owner, (Line(op.target, "=", op.value, Place()) for op in body))
        targets = list(dict.fromkeys(self.text(owner, op.target) for op in body))
        stem = "_".join([owner, "update", *targets[:2]])
        return self._function(stem, "statements", self.names.parts[owner], code)

    def sum(self, op: ops.Sum) -> str:
        target = self.text(op.owner, At(op.target, op.side))
        making = ("summed", self.names.parts[op.owner], f'"{target}"')
        if making not in self.code:
            term, unit = self.text(op.owner, op.value), self.equations.unit(op.target)
            self.equations.lines[op.owner].append(f"{target} = {term} : {unit} (summed)")
        return self._function(f"{op.owner}_sum_{target.rpartition('_')[0]}", *making)

    def on_spike(self, op: ops.OnSpike) -> str:
        code = self._statements(op.owner, op.lines)
        return self._function(f"{op.owner}_on_spike", "on_spike", self.names.parts[op.owner], code)

    def pathway(self, op: ops.Deliver) -> str:
        code = self._statements(op.owner, op.lines)
        making = ["pathway", self.names.parts[op.owner], f'"{op.side}"', code]
        delay = self.instance.delay(op.owner) if op.side == "pre" else 0
        if isinstance(delay, np.ndarray):
            making.append(f"delay={self.arrays.add(f'{op.owner}/delay', delay)}")
        elif delay:
            making.append(f"delay={delay}")
        if _depends_on_order(op):
            making.append("one_by_one=True")
        return self._function(f"{op.owner}_on_{op.side}_spike", *making)

    def source(self, owner: str) -> list[str]:
        """Call it last, when all that the object needs is declared."""
        name, equations = self.names.parts[owner], _quoted(self.equations.lines[owner])
        if owner in self.network.groups:
            lines = [called(f"{name} = NeuronGroup", [str(self.instance.size(owner)), equations])]
        else:
            groups = ", ".join(self.names.parts[self.network.sides[owner][side]] for side in SIDES)
            lines = [called(f"{name} = Synapses", [groups, equations])]
            lines.append(f"{name}.connect({self._connections(owner)})")
        return [*lines, *self._initial(owner)]

    def _connections(self, owner: str) -> str:
        """In netsim's order, which the arrays follow."""
        wiring = self.instance.wiring(owner)
        if not wiring.count:
            return "False"
        if wiring.is_full:
            return "" if wiring.outer == "pre" else 'i="k for k in range(N_pre)"'
        sources = self.arrays.add(f"{owner}/source", wiring.all_pairs["pre"])
        targets = self.arrays.add(f"{owner}/target", wiring.all_pairs["post"])
        return f"i={sources}, j={targets}"

    def _initial(self, owner: str) -> Iterator[str]:
        declared, path = self.equations.declared, self.equations.path
        if (owner, Index(owner)) in declared:
            yield f"assign({path(owner, Index(owner))}, np.arange({self.instance.size(owner)}))"
        for slot, given in self.network.parts[owner].initial.items():
            if given is ZERO:
                continue
            if isinstance(given, Param) and given.origin in self.names.parameters:
                values = self.names.parameters[str(given.origin)]
            elif isinstance(given, Num | Param):
                values = quantity(given.value, self.network.stored[slot].dim)
            else:
                values = self.arrays.add(str(slot), self.instance.value(slot))
            for target in (slot, start_slot(slot)):
                if (owner, target) in declared:
                    yield f"assign({path(owner, target)}, {values})"

    def per_sample(self) -> list[str]:
        """The variables that each sample of a batch has for itself."""
        slots = (node for _, node in self.equations.declared if isinstance(node, Slot))
        return [self.equations.path(slot.owner, slot) for slot in slots if slot.per_sample]


def _depends_on_order(op: ops.Deliver) -> bool:
    """Whether the synapses do more to their neurons than add to what none of them reads."""
    read = {node for line in op.lines for node in line.value.nodes}
    written = (line for line in op.lines if isinstance(line.target, At))
    return any(line.operator not in ("+=", "-=") or line.slot in read for line in written)
