"""The optimiser: its passes, in order."""

from netsim.engines import Tuning
from netsim.engines.compiled.layout import Layout
from netsim.engines.compiled.passes.dividing import divide
from netsim.engines.compiled.passes.fusing import fuse
from netsim.engines.compiled.passes.hoisting import hoist
from netsim.engines.compiled.passes.reshaping import reshape
from netsim.program.flattening import flatten
from netsim.program.ops import Program

PASSES = ("split", "fold", "hoist", "invert", "blas", "skip", "fuse", "tile", "threads")


def optimise(program: Program, layout: Layout, tuning: Tuning) -> Program:
    program = flatten(reshape(program, layout, tuning.without), layout.sides)
    if "hoist" not in tuning.without:
        program = hoist(program)
    program = fuse(program, layout, tuning.without)
    return divide(program, layout, tuning.threads, tuning.without)
