"""The generated kernels of a stage, for people to read."""

from collections.abc import Iterator

from netsim.engines import Tuning
from netsim.engines.compiled.assembly import Assembler
from netsim.engines.compiled.kernels.kernel import Node
from netsim.engines.compiled.schedule.pipeline import schedule, simplify
from netsim.engines.compiled.team import Team
from netsim.model.instance import Instance
from netsim.program.ops import Program
from netsim.program.passes.layout import Layout
from netsim.program.state import State
from netsim.program.workspace import Capacity, Workspace


def kernel_sources(program: Program, instance: Instance) -> list[str]:
    """Each distinct one of a trial, in the order of their first use."""
    layout, tuning = Layout(instance, program.stage.batch), Tuning()
    scheduled = schedule(simplify(program, layout, tuning), layout, tuning, whole_trials=True)
    workspace = Workspace(program, State(instance), Capacity(batches=1, steps=1))
    assembler = Assembler(scheduled, workspace, layout, Team(tuning.threads))
    nodes = assembler.all(scheduled.prepare)
    for block in scheduled.trial:
        nodes += assembler.block(block)
    return list(dict.fromkeys(_sources(nodes)))


def _sources(referent: object) -> Iterator[str]:
    if isinstance(referent, Node) and isinstance(referent.kernel, str):
        yield referent.kernel
    elif isinstance(referent, Node):
        yield from _sources(referent.referents)
    elif isinstance(referent, list):
        for item in referent:
            yield from _sources(item)
