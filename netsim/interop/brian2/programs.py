"""The engines' programs, ready to print: no checks, parameters by name, a slot for each sum."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from netsim.language.equations.tree import ZERO, Expr, Param
from netsim.model.definitions import rebind
from netsim.model.network import Network
from netsim.model.stages import Stage, Values
from netsim.model.terms import Average, Var
from netsim.program import ops
from netsim.program.lowering import lower
from netsim.program.ops import Block, Op, Ops, Program, Repeat, assign, each_op
from netsim.program.passes.scratch import flatten
from netsim.program.spikes import pooled


@dataclass(frozen=True)
class Change(Block):
    """Gives parameters other values. As a block of its own, it ends the life of every sum."""

    parameters: tuple[tuple[str, float], ...]


@dataclass(frozen=True)
class Look(ops.Valued):
    """Hands the value to Python, which spares it the slot that an engine would need."""

    purpose: ops.Record | ops.Remember | Var

    @property
    def writes(self) -> tuple[Expr, ...]:
        fills_line = isinstance(self.purpose, ops.Remember) and self.purpose.throughout
        return self.purpose.writes if fills_line else ()  # type: ignore[union-attr]


class Programs:
    """Every expression has the spec's own parameter values, so that stages share their code."""

    def __init__(self, network: Network) -> None:
        self.network = network
        self._own = {name: found.value for name, found in network.loaded.parameters.items()}
        stages = list(network.stages())
        sections: dict[tuple[Stage | None, str], list[Block]] = {}
        for stage in stages:
            sections |= self._sections(lower(network, stage, first=stage is stages[0]))
        sections |= self._variables()
        # Flattened as one program, equal sums get one slot in all the stages.
        blocks = tuple(block for section in sections.values() for block in section)
        self.whole = flatten(Program(stages[0], Block(()), blocks, Block(())), network.sides)
        flat = iter(self.whole.trial)
        self.sections = {
            key: _spliced(next(flat) for _ in section) for key, section in sections.items()
        }
        """By stage: "start", "trial" and "end". Under None: "values" and "slopes"."""

    def _variables(self) -> dict[tuple[Stage | None, str], list[Block]]:
        definitions = self.network.definitions
        values = [Look(var.owner, value, var) for var, value in definitions.values.items()]
        slopes = [
            Look(slot.owner, slope, Var(slot.owner, slot.name))
            for part in self.network.parts.values()
            for slot, slope in part.slopes.items()
        ]
        return {(None, "values"): [Block(tuple(values))], (None, "slopes"): [Block(tuple(slopes))]}

    def _sections(self, program: Program) -> dict[tuple[Stage | None, str], list[Block]]:
        stage, needed = program.stage, self._needed(program)
        given = {"start": [program.start], "trial": program.trial, "end": [program.end]}
        sections: dict[tuple[Stage | None, str], list[Block]] = {}
        for name, blocks in given.items():
            body = _printable(_spliced(blocks), needed)
            sections[stage, name] = self._unbound(body, {**self._own, **stage.parameters})
        records = []
        for probe in stage.probes:
            if probe.kind == "end":
                value = self.network.definitions.values[probe.variable.var]
                records.append(ops.Record(probe.variable.owner, value, probe))
        sections[stage, "end"].append(Block(_printable(records, needed)))
        return sections

    def _needed(self, program: Program) -> set[Expr]:
        """All but the slots of guards and peaks, which only checks and they themselves read."""
        needed = set[Expr](self.network.stored)
        for op in each_op(program.blocks):
            if isinstance(op, ops.Triggered):
                needed.update(node for line in op.lines for node in line.value.nodes)
            elif not isinstance(op, ops.Check):
                needed |= op.reads.difference(op.writes)
        return needed

    def _unbound(self, body: Ops, usual: Values) -> list[Block]:
        """The body in blocks, with a `Change` wherever it needs other than the present values."""
        blocks, present = [Block(())], dict(usual)

        def change_to(wanted: Values) -> None:
            changes = {name: wanted[name] for name in wanted if wanted[name] != present[name]}
            if changes:
                present.update(changes)
                blocks.extend([Change((), tuple(sorted(changes.items()))), Block(())])

        for op in body:
            change_to({name: value for name, value in _parameters(op.values) if name in usual})
            unbound = op.changed(lambda value, _: rebind(value, self._own))
            if isinstance(unbound, Repeat):
                blocks += [unbound, Block(())]
            else:
                blocks[-1] = Block((*blocks[-1].body, unbound))
        change_to(usual)
        return blocks


def _spliced(blocks: Iterable[Block]) -> Ops:
    return tuple(op for block in blocks for op in (block.body if type(block) is Block else [block]))


def _parameters(values: Iterable[Expr]) -> Iterator[tuple[str, float]]:
    for parameter in {found for value in values for found in value.find(Param)}:
        if isinstance(parameter.origin, Expr):
            yield from _parameters([parameter.origin])
        elif isinstance(parameter.origin, str):
            yield parameter.origin, parameter.value


def _printable(body: Iterable[Op], needed: set[Expr]) -> Ops:
    kept: list[Op] = []
    for op in body:
        match op:
            case ops.Check() | ops.Stir() | ops.CountMoving():
                pass
            case ops.Assign(target=target) if target not in needed:
                pass
            case ops.Record() | ops.Remember():
                kept.append(Look(op.owner, op.value, op))
            case ops.Deliver() if pooled(op):
                # The engines follow the spikes again only to save time.
                for line in pooled(op):
                    kept.append(assign(line.slot, line.slot + Average(line.value, op.owner)))
                kept += [assign(line.slot, ZERO) for line in op.lines if line.value is ZERO]
            case ops.Triggered(lines=lines):
                kept.append(replace(op, lines=tuple(ln for ln in lines if ln.slot in needed)))
            case Repeat(body=inner, idle=idle):
                idle = idle and _printable(idle, needed)
                kept.append(replace(op, body=_printable(inner, needed), idle=idle))
            case Block(body=inner):
                kept.append(replace(op, body=_printable(inner, needed)))
            case _:
                kept.append(op)
    return tuple(kept)
