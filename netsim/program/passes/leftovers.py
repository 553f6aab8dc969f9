"""Drops scratch work whose result is still there from an earlier block of the same trial."""

from dataclasses import replace

from netsim.language.equations.tree import Expr
from netsim.program.ops import Block, Op, Ops, Program, Repeat, Store
from netsim.program.passes.scratch import is_scratch


def reuse(program: Program) -> Program:
    """Only for trials that run whole: a block then no longer stands on its own."""
    fresh: dict[Expr, frozenset[Expr]] = {}

    def remaining(body: Ops) -> Ops:
        kept: list[Op] = []
        for op in body:
            is_derived = isinstance(op, Store) and is_scratch(op.target)
            if not (is_derived and op.writes[0] in fresh):
                kept.append(op)
                _spoil(fresh, op)
                if is_derived:
                    fresh[op.writes[0]] = op.reads
        return tuple(kept)

    trial: list[Block] = []
    for block in program.trial:
        if isinstance(block, Repeat):
            trial.append(replace(block, prepare=remaining(block.prepare)))
            _spoil(fresh, block)
        else:
            trial.append(replace(block, body=remaining(block.body)))
    return replace(program, trial=tuple(trial))


def _spoil(fresh: dict[Expr, frozenset[Expr]], op: Op) -> None:
    """Slots were added after those that they read, so one pass finds all that go stale."""
    stale = set(op.writes)
    for slot, reads in list(fresh.items()):
        if slot in stale or not stale.isdisjoint(reads):
            stale.add(slot)
            del fresh[slot]
