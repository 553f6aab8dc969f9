"""Rearranges weights once for all of a batch's sums that read them before they next change."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from netsim.engines.compiled.schedule.loops import MatrixPacking, MatrixSum, goes_by_active_rows
from netsim.language.equations.tree import Expr
from netsim.model.terms import Side, Slot
from netsim.program import ops
from netsim.program.ops import Block, Op, Ops, Program, Repeat, each_op
from netsim.program.passes.layout import Layout

MIN_PACKED_ONCE, MAX_PACKED_VALUES = 100_000, 20_000_000


class _Version(NamedTuple):
    weights: Slot
    side: Side
    """The one that they are summed into."""
    changed_at: int | None
    """None if they never change."""


# By whether a sum is among a block's steps, and by its place there.
_Found = dict[tuple[bool, int], _Version]


def pack(program: Program, layout: Layout, whole_trials: bool) -> Program:
    if layout.batch == 1:
        return program
    uses: Counter[_Version] = Counter()
    batches = program.stage.batches
    versions = list(_versions(program, layout, whole_trials))
    for found, block in zip(versions, program.trial, strict=True):
        for (in_steps, _), version in found.items():
            times = block.steps if in_steps and isinstance(block, Repeat) else 1
            uses[version] += times * (batches if version.changed_at is None else 1)
    packed: set[_Version] = set()
    for_the_stage: list[Op] = []

    def changed(given: Ops, found: _Found, in_steps: bool, ahead: list[Op]) -> Ops:
        done: list[Op] = []
        for number, op in enumerate(given):
            version = found.get((in_steps, number))
            if version and isinstance(op, MatrixSum) and _pays(op, uses[version], layout):
                packing = _packing(version.weights, version.side)
                if version not in packed:
                    packed.add(version)
                    place = (
                        for_the_stage if version.changed_at is None else ahead if in_steps else done
                    )
                    place.append(packing)
                op = replace(op, packed=packing.store.target, skips_silent=False)
            done.append(op)
        return tuple(done)

    trial: list[Block] = []
    for found, block in zip(versions, program.trial, strict=True):
        ahead: list[Op] = []
        if isinstance(block, Repeat):
            prepare = changed(block.prepare, found, False, ahead)
            body = changed(block.body, found, True, ahead)
            trial.append(replace(block, body=body, prepare=(*prepare, *ahead)))
        else:
            trial.append(replace(block, body=changed(block.body, found, False, ahead)))
    return replace(program, trial=tuple(trial), prepare=(*program.prepare, *for_the_stage))


def _versions(program: Program, layout: Layout, whole_trials: bool) -> Iterator[_Found]:
    """For each block, the weights that its sums read."""
    changed_at: dict[Expr, int] = {
        target: 0 for op in each_op(program.trial) for target in op.writes
    }
    moment = 0

    def note(targets: tuple[Expr, ...]) -> None:
        nonlocal moment
        moment += 1
        changed_at.update(dict.fromkeys(targets, moment))

    def version(op: Op) -> _Version | None:
        if not isinstance(op, MatrixSum):
            return None
        name, total = op.weights.owner, op.store
        assert isinstance(total, ops.Sum)
        fits = layout.modules(name) and layout.size(name) <= MAX_PACKED_VALUES
        return _Version(op.weights, total.side, changed_at.get(op.weights)) if fits else None

    for block in program.trial:
        found: _Found = {}
        if not whole_trials:
            note(tuple(changed_at))  # A block then relies on nothing from another.
        for number, op in enumerate(block.prepare if isinstance(block, Repeat) else block.body):
            if read := version(op):
                found[False, number] = read
            note(op.writes)
        if isinstance(block, Repeat):
            written = set(block.each_step_writes)
            for number, op in enumerate(() if goes_by_active_rows(block) else block.body):
                if (read := version(op)) and read.weights not in written:
                    found[True, number] = read
            note(block.writes)
        yield found


def _pays(op: MatrixSum, uses: int, layout: Layout) -> bool:
    """For one use it costs what BLAS would spend on it, so the gain is in skipping."""
    return uses > 1 or (op.often_zero and layout.size(op.weights.owner) >= MIN_PACKED_ONCE)


def _packing(weights: Slot, side: Side) -> MatrixPacking:
    packed = weights.beside(f"packed for {side}")
    return MatrixPacking((ops.assign(packed, weights),), side)
