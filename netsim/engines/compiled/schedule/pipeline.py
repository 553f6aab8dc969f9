"""The optimiser: its passes, in order."""

from netsim.engines import Tuning
from netsim.engines.compiled.schedule.loops import fuse
from netsim.engines.compiled.schedule.panels import pack
from netsim.engines.compiled.schedule.shares import divide
from netsim.program.ops import Program
from netsim.program.passes.algebra import reshape
from netsim.program.passes.invariants import hoist
from netsim.program.passes.layout import Layout
from netsim.program.passes.leftovers import reuse
from netsim.program.passes.scratch import flatten
from netsim.program.passes.silence import transpose_for_skipping

PASSES = (
    "split",
    "pad",
    "fold",
    "hoist",
    "reuse",
    "invert",
    "blas",
    "pack",
    "skip",
    "fuse",
    "tile",
    "threads",
)


# Plain loops get through so many synaptic terms sooner than BLAS can be imported.
MIN_TERMS_FOR_BLAS = 1e8


def _left_out(program: Program, layout: Layout, tuning: Tuning) -> set[str]:
    network, stage = layout.network, program.stage
    plan = network.plans.get(stage.name)
    passes = len(plan.variants) * (plan.repeats or 1) if plan else 1
    synapses = sum(map(layout.instance.size, network.synapses))
    terms = synapses * passes * stage.trials * max(stage.duration, 1)
    return {*tuning.without, *(("blas", "fold") if terms < MIN_TERMS_FOR_BLAS else ())}


def simplify(program: Program, layout: Layout, tuning: Tuning) -> Program:
    """Decides what is worked out, and how often."""
    if "skip" not in tuning.without:
        transpose_for_skipping(program, layout)
    program = flatten(reshape(program, layout, _left_out(program, layout, tuning)), layout.sides)
    return program if "hoist" in tuning.without else hoist(program)


def schedule(program: Program, layout: Layout, tuning: Tuning, whole_trials: bool) -> Program:
    """Decides which kernels and threads do it."""
    if whole_trials and "reuse" not in tuning.without:
        program = reuse(program)
    program = fuse(program, layout, _left_out(program, layout, tuning))
    if "pack" not in tuning.without:
        program = pack(program, layout, whole_trials)
    return divide(program, layout, tuning.threads, tuning.without)
