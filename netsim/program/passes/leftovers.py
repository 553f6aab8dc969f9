"""Drops scratch work whose result is still there from an earlier block of the same trial."""

from collections import defaultdict
from dataclasses import replace

from netsim.language.equations.tree import Expr
from netsim.model.terms import Slot
from netsim.program.ops import Block, Op, Ops, Program, Repeat, Store
from netsim.program.passes.scratch import is_scratch, spoil


def reuse(program: Program) -> Program:
    """Only for trials that run whole: a block then no longer stands on its own."""
    fresh: set[Expr] = set()
    readers: dict[Expr, list[Slot]] = defaultdict(list)

    def remaining(body: Ops) -> Ops:
        kept: list[Op] = []
        for op in body:
            if isinstance(op, Store) and op.target in fresh:
                continue
            kept.append(op)
            spoil(fresh, readers, op.writes)
            if isinstance(op, Store) and is_scratch(op.target):
                fresh.add(op.target)
                for read in op.reads:
                    readers[read].append(op.target)
        return tuple(kept)

    trial: list[Block] = []
    for block in program.trial:
        if isinstance(block, Repeat):
            trial.append(replace(block, prepare=remaining(block.prepare)))
            steps_alone = replace(block, prepare=())
            spoil(fresh, readers, steps_alone.writes)
        else:
            trial.append(replace(block, body=remaining(block.body)))
    return replace(program, trial=tuple(trial))
