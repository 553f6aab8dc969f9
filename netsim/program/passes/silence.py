"""Finds signals that are often exactly zero, and work that such a signal's rows can skip."""

import math
from collections.abc import Mapping

from netsim.language.equations.functions import COMPARISONS, PARTIAL
from netsim.language.equations.tree import (
    ONE,
    ZERO,
    Call,
    Expr,
    Num,
    Param,
    Random,
    substitute,
    walk,
)
from netsim.model.terms import Precomputed, Slot, Total
from netsim.program import ops
from netsim.program.ops import Program, Repeat, Store, each_op
from netsim.program.passes.factors import off_side, products, reaches
from netsim.program.passes.layout import Layout
from netsim.program.passes.scratch import is_scratch

_SILENCING = {"maximum", "minimum", "where", "int", "floor", "sign", *COMPARISONS}
# Fewer synapses gain too little; more would cost too much memory for their transposed copy.
MIN_SKIPPED, MAX_TRANSPOSED = 16_384, 4_000_000
MIN_TRANSPOSED_STEPS = 200


def may_be_silent(expr: Expr) -> bool:
    """Whether a signal goes through something that can make it exactly zero."""
    inner = expr.term if isinstance(expr, Precomputed) else expr
    return any(isinstance(node, Call) and node.function in _SILENCING for node in inner.arithmetic)


def may_be_infinite(expr: Expr, layout: Layout, definitions: Mapping[Slot, Expr]) -> bool:
    """Whether it can be infinite or NaN short of a blow-up, so that 0 times it is not 0."""
    for node in expr.nodes:
        match node:
            case Call("/" | "**", (_, Num(number) | Param(value=number))) if number > 0:
                continue
            case Call(function, _) if function in PARTIAL:
                return True
            case Call("*" | "+" | "-", arguments) if any(map(_is_infinite_number, arguments)):
                return True
            case Slot() if node in layout.network.stored:
                if not layout.is_finite(node):
                    return True
            case Slot() if is_scratch(node) and node in definitions:
                if may_be_infinite(definitions[node], layout, definitions):
                    return True
    return False


def _is_infinite_number(node: Expr) -> bool:
    return isinstance(node, Num | Param) and not math.isfinite(node.value)


def transpose_for_skipping(program: Program, layout: Layout) -> None:
    """Give a row to each source where sources fall silent, since only rows can be skipped."""
    stage, all_ops = program.stage, list(each_op(program.blocks))
    if stage.batch > 1 or stage.trials * stage.duration < MIN_TRANSPOSED_STEPS:
        return
    # These depend on the order of the synapses.
    ordered = {
        op.owner
        for op in all_ops
        if isinstance(op, ops.Record | ops.Deliver)
        or (isinstance(op, ops.Valued) and op.value.has(Random))
    }
    stepped = (
        value for block in program.trial if isinstance(block, Repeat) for value in block.values
    )
    for total in walk(stepped, lambda node: node.has(Total)):
        if not isinstance(total, Total):
            continue
        name, wiring = total.synapses, layout.wiring(total.synapses)
        fits = (
            wiring.is_full and MIN_SKIPPED <= wiring.count <= MAX_TRANSPOSED and name not in ordered
        )
        if not (fits and total.side == wiring.outer == "post"):
            continue
        if all(may_be_silent(off_side(part.pre)) for part in products(total.term)):
            layout.transpose(name)


def row_gate(op: Store, layout: Layout, definitions: Mapping[Slot, Expr]) -> Expr | None:
    """A value of each row, such that the op does nothing in the rows where it is zero."""
    if op.owner not in layout.sides or layout.size(op.owner) < MIN_SKIPPED:
        return None
    wiring = layout.wiring(op.owner)
    if (
        isinstance(op, ops.Mean)
        or (isinstance(op, ops.Sum) and op.reducer != "sum")
        or op.target.domain == "scalar"
        or wiring.has_one_per_row
        or getattr(op, "side", "") == wiring.outer
    ):
        return None
    idle = ZERO if isinstance(op, ops.Sum) else op.target
    for node, reach in reaches(op.value).items():
        if reach == wiring.outer:
            signal = substitute(off_side(node), definitions)
            if may_be_silent(signal) and substitute(op.value, {node: ZERO}) is idle:
                rest = substitute(op.value, {node: ONE})
                return None if may_be_infinite(rest, layout, definitions) else node
    return None
