"""Moves scratch work out of the steps, or the trials, that do not change it."""

from dataclasses import replace

from netsim.language.equations.tree import Expr
from netsim.program.ops import Block, Op, Ops, Program, Repeat, Store, When
from netsim.program.passes.scratch import is_scratch


def hoist(program: Program) -> Program:
    trial = [
        _out_of_steps(block) if isinstance(block, Repeat) else block for block in program.trial
    ]
    moved: dict[Op, None] = {}
    changing = _changing(tuple(trial))
    for number, block in enumerate(trial):
        if isinstance(block, Repeat):
            block = replace(block, prepare=_remaining(block.prepare, changing, moved))
        trial[number] = replace(block, body=_remaining(block.body, changing, moved))
    return replace(program, trial=tuple(trial), prepare=tuple(moved))


def _out_of_steps(block: Repeat) -> Block:
    moved: dict[Op, None] = {}
    changing = _changing((block,))
    body = _remaining(block.body, changing, moved)
    idle = block.idle and _remaining(block.idle, changing, moved)
    return replace(block, body=body, idle=idle, prepare=tuple(moved))


def _changing(blocks: Ops) -> set[Expr]:
    return {target for block in blocks for target in block.writes if not is_scratch(target)}


def _remaining(body: Ops, changing: set[Expr], moved: dict[Op, None]) -> Ops:
    """Each scratch slot has one definition, so it changes only if what that reads does."""
    kept: list[Op] = []
    for op in body:
        if isinstance(op, When):
            kept.append(replace(op, body=_remaining(op.body, changing, moved)))
        elif isinstance(op, Store) and is_scratch(op.target) and changing.isdisjoint(op.reads):
            moved[op] = None
        else:
            kept.append(op)
            changing.update(op.writes)
    return tuple(kept)
