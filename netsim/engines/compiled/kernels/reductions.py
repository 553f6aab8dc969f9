"""Writes the kernels that look over a whole group: for a sum, an extreme or settling."""

from netsim.engines.compiled.kernels.arithmetic import PER_ELEMENT, Position
from netsim.engines.compiled.kernels.kernel import Node
from netsim.engines.compiled.kernels.neighbours import each_synapse, position_from
from netsim.engines.compiled.kernels.writer import REDUCERS, Writer, indented
from netsim.language.equations.tree import Call
from netsim.model.terms import MOVING, At
from netsim.program import ops
from netsim.program.passes.layout import Layout
from netsim.program.workspace import Workspace


def write_reduction(workspace: Workspace, layout: Layout, op: ops.Reduce) -> Node:
    writer = Writer(workspace, layout)
    size, real = writer.maths.size(op.owner), writer.maths.kind_of(op.target)
    term = writer.maths.stored(op.value, Position("index"), op.target)
    reducer = "sum" if op.function == "mean" else op.function
    result = f"total / np.{real}({size})" if op.function == "mean" else "total"
    adding = f"total = {REDUCERS[reducer].step}(total, {term})"
    body = [
        f"total = np.{real}({REDUCERS[reducer].start})",
        f"for index in range({size}):",
        *indented([*writer.maths.take(PER_ELEMENT), adding]),
        f"{writer.maths.cell(op.target, '0')} = {result}",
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


def write_rare_sum(workspace: Workspace, layout: Layout, op: ops.RareSum) -> Node:
    writer = Writer(workspace, layout)
    assert isinstance(op.value, Call)
    wanted, term, _ = op.value.arguments
    assert isinstance(wanted, At)
    writer.kernel.add_own_rows(writer.maths.size(op.target.owner))
    test = writer.maths.converted(writer.maths.value(wanted.term, Position("neuron")), "bool")
    testing = writer.maths.take(PER_ELEMENT)
    added = writer.maths.stored(term, position_from(op.side), op.target)
    adding = [*writer.maths.take(PER_ELEMENT), f"total = accumulate(total, {added})"]
    summing = [
        f"total = np.{writer.maths.kind_of(op.target)}(0)",
        *each_synapse(writer, op.owner, op.side, adding),
        f"{writer.maths.cell(op.target, 'neuron')} = total",
    ]
    body = [*testing, f"if {test}:", *indented(summing)]
    loop = ["for neuron in range(low, high):", *indented(body)]
    return writer.finish(loop, layout.batch > 1 and op.target.per_sample)
