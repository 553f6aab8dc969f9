"""Roughly what an operation costs, counted in simple operations on one value."""

from netsim.engines.compiled.schedule.loops import Matrices, MatrixChain
from netsim.language.equations.functions import COMPARISONS, LOGIC
from netsim.language.equations.tree import Call, Expr, Num, Random
from netsim.model.terms import Slot
from netsim.program import ops
from netsim.program.ops import Block, Op
from netsim.program.passes.layout import Layout

MAX_MULTIPLIED_OUT = 8
POLYNOMIAL_WORK, DRAW_WORK, SCALAR_WORK = 12, 20, 80
# For each synapse in a step. Few are reached, but each may fetch a line from another core.
DELIVERY_WORK = 0.15
_SIMPLE = {
    *("+", "-", "*", "neg", "where", "maximum", "minimum", "abs", "sign", "floor", "ceil", "int"),
    *("single", "double"),
    *COMPARISONS,
    *LOGIC,
}
_SCALAR = {
    *("tan", "sinh", "cosh", "arcsin", "arccos", "arctan", "log10"),
    *("%", "//", "poisson", "propagator"),
}


def is_multiplied_out(power: float) -> bool:
    return abs(power) in range(1, MAX_MULTIPLIED_OUT + 1)


def is_library_call(node: Expr) -> bool:
    """Whether it calls a library for one value at a time, which keeps its loop from vectorising."""
    match node:
        case Call("**", (_, Num(power))):
            return power != 0.5 and not is_multiplied_out(power)
    return isinstance(node, Call) and (node.function in _SCALAR or node.function == "**")


def work(op: Op, layout: Layout) -> float:
    if isinstance(op, Matrices):
        depth = 100 if isinstance(op, MatrixChain) else layout.batch
        return layout.size(op.store.owner) * max(depth / 2, 2)
    if isinstance(op, Block):
        return sum(work(inner, layout) for inner in op.body)
    if isinstance(op, ops.Deliver):
        return layout.size(op.owner) * DELIVERY_WORK
    if not isinstance(op, ops.Valued) or isinstance(op, ops.RareSum):
        return 0
    each = 2 + sum(map(_node_work, op.value.nodes))
    slots = (*op.value.find(Slot), *op.writes)
    per_sample = any(isinstance(slot, Slot) and slot.per_sample for slot in slots)
    is_one_value = isinstance(op, ops.Assign) and op.target.domain == "scalar"
    elements = 1 if is_one_value else layout.size(op.owner)
    return each * elements * (layout.batch if per_sample else 1)


def _node_work(node: Expr) -> int:
    if not isinstance(node, Call):
        return DRAW_WORK if isinstance(node, Random) else 0
    if node.function in _SIMPLE:
        return 1
    return SCALAR_WORK if is_library_call(node) else POLYNOMIAL_WORK
