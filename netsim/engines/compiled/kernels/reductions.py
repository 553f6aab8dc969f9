"""Writes the kernels that look over a whole group: for a sum or an extreme, and for settling."""

from netsim.engines.compiled.kernels.arithmetic import (
    PER_ELEMENT,
    Position,
)
from netsim.engines.compiled.kernels.kernel import Node
from netsim.engines.compiled.kernels.writer import Writer, indented
from netsim.engines.compiled.layout import Layout
from netsim.model.terms import MOVING
from netsim.program import ops
from netsim.program.workspace import Workspace


def write_reduction(workspace: Workspace, layout: Layout, op: ops.Reduce) -> Node:
    writer = Writer(workspace, layout)
    size, real = writer.maths.size(op.owner), writer.real
    term = writer.maths.stored(op.value, Position("index"), op.target)
    start, update = {
        "max": ("-np.inf", f"select(({term} > total) | ({term} != {term}), {term}, total)"),
        "min": ("np.inf", f"select(({term} < total) | ({term} != {term}), {term}, total)"),
    }.get(op.function, ("0", f"accumulate(total, {term})"))
    body = [
        f"total = np.{real}({start})",
        f"for index in range({size}):",
        *indented([*writer.maths.take(PER_ELEMENT), f"total = {update}"]),
        *([f"total /= np.{real}({size})"] if op.function == "mean" else []),
        f"for index in range({size}):",
        f"    {writer.maths.cell(op.target, 'index')} = total",
    ]
    return writer.finish(body, layout.batch > 1 and op.target.per_sample)


def write_watch(workspace: Workspace, layout: Layout, op: ops.Watch) -> Node:
    writer = Writer(workspace, layout)
    size = writer.maths.size(op.owner)
    settling = writer.maths.argument(MOVING, lambda: workspace.settling)
    test = writer.maths.converted(writer.maths.value(op.value, Position("index")), "bool")
    body = [
        "restless = False",
        f"for index in range({size}):",
        *indented([*writer.maths.take(PER_ELEMENT), f"restless |= {test}"]),
        f"{settling}[sample * c.SETTLING + c.RESTLESS] |= restless",
    ]
    return writer.finish(body, layout.batch > 1)
