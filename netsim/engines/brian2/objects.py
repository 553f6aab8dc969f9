"""Builds the Brian2 objects that a flat program needs. A batch is block-diagonal copies."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from netsim.engines.brian2.statements import spell_call, spell_number
from netsim.errors import Place, UnsupportedError
from netsim.language.equations.brian import brian2
from netsim.language.equations.functions import NUMPY
from netsim.language.equations.tree import Call, Expr, Num, Param, Random, operands
from netsim.model.parts import Line
from netsim.model.terms import SIDES, At, Clock, Index, Side, Slot
from netsim.program import ops
from netsim.program.ops import Op
from netsim.program.workspace import Workspace

MAX_SYNAPSES = 50_000_000
# Brian2 lacks most of these. Its `int` overflows at 2**31, its `poisson` draws for itself, and
# its `exprel` fails in single precision.
_ADDED = {"where", "maximum", "minimum", "cos_of_turns", "single", "double", "propagator"}
_ADDED |= {"int", "poisson", "exprel"}


def _added_function(name: str, arity: int) -> Any:
    function = brian2().Function(NUMPY[name], arg_units=[1] * arity, return_unit=1)
    function.implementations.add_implementation("numpy", NUMPY[name])
    return function


def scratch_for(op: ops.Valued) -> Slot:
    """Where an op that only reads its value has Brian2 put it."""
    return (
        op.value
        if isinstance(op.value, Slot)
        else Slot(op.owner, "#value", "neuron", True, "double")
    )


def _lines(op: Op) -> list[Line]:
    if isinstance(op, ops.Triggered):
        return list(op.lines)
    if isinstance(op, ops.Assign):
        return [Line(op.target, "=", op.value, Place())]
    if (
        isinstance(op, ops.Sum | ops.Mean | ops.Reduce | ops.Watch)
        and scratch_for(op) is not op.value
    ):
        return [Line(scratch_for(op), "=", op.value, Place())]
    return []


class Objects:
    """No text of the user's reaches Brian2: every name here is generated."""

    def __init__(self, all_ops: Iterable[Op], workspace: Workspace) -> None:
        self.workspace, self.network = workspace, workspace.network
        self.ops = list(dict.fromkeys(all_ops))
        self.names: dict[str, dict[Expr, str]] = {owner: {} for owner in self.network.parts}
        self.namespace: dict[str, Any] = {}
        self.codes = {op: self._code(op) for op in self.ops}
        self.clock = brian2().Clock(self.network.dt.value * brian2().second)
        self.common = {
            "clock": self.clock,
            "namespace": self.namespace,
            "codeobj_class": brian2().NumpyCodeObject,
        }
        self.groups = {name: self._group(name) for name in self.network.groups}
        self.synapses = {name: self._synapses(name) for name in self.network.synapses}
        self.all = self.groups | {
            name: made for name, made in self.synapses.items() if made is not None
        }
        self.runners = {op: self._runner(op) for op in self.ops}
        # This generates and compiles the code, as the start of a `run()` would.
        for runner in (runner for runners in self.runners.values() for runner in runners):
            runner.before_run({})
        # Brian2 warns of objects that were in no network, when they are deleted.
        for made in brian2().Network(*self.all.values()).sorted_objects:
            made._network = "netsim"

    def array(self, owner: str, node: Expr) -> np.ndarray:
        """A view of Brian2's own array, with a row for each sample."""
        if owner not in self.all:
            return np.zeros((self.workspace.batch, 0))
        values = self.all[owner].variables[self.names[owner][node]].get_value()
        return values.reshape(self.workspace.batch, -1)

    def spike_space(self, group: str) -> np.ndarray:
        return self.groups[group].variables["_spikespace"].get_value()

    def _name(self, owner: str, node: Expr) -> str:
        if isinstance(node, At):
            group = self.network.synapses[owner].group(node.side)
            return f"{self._name(group, node.term)}_{node.side}"
        if isinstance(node, Num | Param):
            return spell_number(node.value)
        assert isinstance(node, Slot | Index | Clock | Random)
        count = sum(map(len, self.names.values()))
        return self.names[owner].setdefault(node, f"x{count}")

    def _function(self, name: str, arity: int) -> str:
        if name not in _ADDED:
            return name
        if (own := f"netsim_{name}{arity}") not in self.namespace:
            self.namespace[own] = _added_function(name, arity)
        return own

    def _code(self, op: Op) -> str:
        """One statement for each operation, which keeps shared parts from being repeated."""
        for slot in (*op.writes, *operands(*op.values)):
            if isinstance(slot, Slot):
                self._name(slot.owner, slot)
        contested = self._contested(op) if isinstance(op, ops.Deliver) else {}
        # A variable that is read and then written makes Brian2 take the synapses one by one.
        statements = [f"before_{name} = {name}" for name in contested.values()]
        for line in _lines(op):
            assert isinstance(op, ops.Valued | ops.Triggered)
            texts: dict[Expr, str] = {}
            for node in line.value.arithmetic:
                if isinstance(node, Call):
                    function = self._function(node.function, len(node.arguments))
                    texts[node] = f"step{len(statements)}"
                    value = spell_call(function, [texts[argument] for argument in node.arguments])
                    statements.append(f"{texts[node]} = 1.0 * {value}")
                elif isinstance(node, Num | Param) or self.network.dtype == float:
                    texts[node] = self._name(op.owner, node)
                else:
                    # Only what is stored is rounded to single precision.
                    texts[node] = f"{self._function('double', 1)}({self._name(op.owner, node)})"
            statements.append(
                f"{self._name(op.owner, line.target)} {line.operator} {texts[line.value]}"
            )
            if line.target in contested:
                own = contested[line.target]
                # Brian2 holds a copy for each side, also where a neuron synapses onto itself.
                statements += [
                    f"{name} = 1.0 * {self._function('where', 3)}(i == j, {own}, {name})"
                    for other, name in contested.items()
                    if other.term is line.slot and name != own
                ]
        return "\n".join(statements)

    def _contested(self, op: ops.Deliver) -> dict[At, str]:
        """The neurons' variables for which the order of the synapses matters, with their names."""
        written = [line for line in op.lines if isinstance(line.target, At)]
        read = [node for line in op.lines for node in line.value.find(At)]
        slots = {line.slot for line in written if line.operator not in ("+=", "-=")}
        slots |= {line.slot for line in written} & {node.term for node in read}
        slots |= {
            a.slot for a in written for b in written if a.slot is b.slot and a.target != b.target
        }
        used = [*read, *(line.target for line in written)]
        return {
            node: self._name(op.owner, node)
            for node in used
            if isinstance(node, At) and node.term in slots
        }

    def _declarations(self, owner: str) -> tuple[list[str], dict[str, Any]]:
        dtypes = {
            name: self.network.dtype if isinstance(node, Slot) and node.storage == "real" else float
            for node, name in self.names[owner].items()
        }
        return [f"{name} : 1" for name in dtypes], dtypes

    def _group(self, name: str) -> Any:
        group, (lines, dtypes) = self.network.groups[name], self._declarations(name)
        fires = [op for op in self.ops if isinstance(op, ops.Fire) and op.owner == name]
        threshold = f"{self.names[name][fires[0].value]} > 0" if fires else "False"
        made = brian2().NeuronGroup(
            group.size * self.workspace.batch,
            "\n".join(lines),
            threshold=threshold if group.spikes else None,
            dtype=dtypes,
            **self.common,
        )
        if Index(name) in self.names[name]:
            indices = np.tile(np.arange(group.size), self.workspace.batch)
            made.variables[self.names[name][Index(name)]].set_value(indices)
        return made

    def _synapses(self, name: str) -> Any:
        instance, batch = self.workspace.instance, self.workspace.batch
        synapses, wiring = self.network.synapses[name], instance.wiring(name)
        if wiring.count == 0:
            return None
        if wiring.count * batch > MAX_SYNAPSES:
            raise UnsupportedError(
                synapses.place,
                f"the brian2 engine would need {wiring.count * batch:,} synapses for a batch, "
                f"over its limit of {MAX_SYNAPSES:,}",
                "Use the compiled engine, or a smaller batch.",
            )
        lines, dtypes = self._declarations(name)
        own = [op for op in self.ops if getattr(op, "owner", None) == name]
        for op in own:
            if isinstance(op, ops.Sum) and op.reducer == "sum":
                target = self._name(name, At(op.target, op.side))
                lines.append(f"{target} = {self.names[name][scratch_for(op)]} : 1 (summed)")
        pathways = {
            f"on_{side}": {self._pathway(op): self.codes[op] for op in own if _is_on(op, side)}
            or None
            for side in SIDES
        }
        sides = (self.groups[synapses.group(side)] for side in SIDES)
        made = brian2().Synapses(*sides, "\n".join(lines), dtype=dtypes, **pathways, **self.common)
        sources, targets = (
            (wiring.pairs()[side] + wiring.sizes[side] * np.arange(batch)[:, None]).ravel()
            for side in SIDES
        )
        made.connect(i=sources, j=targets)
        delays = np.tile(np.broadcast_to(instance.delay(name), wiring.count), batch)
        for pathway in pathways["on_pre"] or ():
            getattr(made, pathway).delay_ = delays * self.network.dt.value
        return made

    def _pathway(self, op: Op) -> str:
        return f"pathway{self.ops.index(op)}"

    def _runner(self, op: Op) -> list[Any]:
        """The Brian2 objects whose `run` carries out an op."""
        owner = self.all.get(getattr(op, "owner", ""))
        if owner is None:
            return []
        if isinstance(op, ops.Deliver):
            return [getattr(owner, self._pathway(op))]
        if isinstance(op, ops.Fire):
            return [owner.thresholder["spike"]]
        if isinstance(op, ops.OnSpike):
            return [_resetter(owner, self.codes[op])]
        runners = []
        if self.codes[op]:
            runners.append(
                owner.run_regularly(self.codes[op], codeobj_class=self.common["codeobj_class"])
            )
        if isinstance(op, ops.Sum) and op.reducer == "sum":
            runners.append(owner.summed_updaters[self._name(op.owner, At(op.target, op.side))])
        return runners


def _is_on(op: Op, side: Side) -> bool:
    return isinstance(op, ops.Deliver) and op.side == side


def _resetter(group: Any, code: str) -> Any:
    """A group takes only one reset, so these are made from the same template by hand."""
    runner = brian2().groups.group.CodeRunner(
        group,
        "reset",
        code=code,
        clock=group.clock,
        name=f"{group.name}_on_spike*",
        needed_variables=["_spikespace"],
        template_kwds={"eventspace_variable": group.variables["_spikespace"]},
        codeobj_class=group.codeobj_class,
    )
    group.contained_objects.append(runner)
    return runner
