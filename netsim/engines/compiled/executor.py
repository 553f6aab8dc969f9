"""Runs a stage as a tree of kernels, with no Python between the trials."""

import contextlib
import functools

import numpy as np
from threadpoolctl import ThreadpoolController

from netsim.engines import Executor, Tuning
from netsim.engines.compiled.assembly import Assembler
from netsim.engines.compiled.kernels import context, control
from netsim.engines.compiled.kernels.kernel import Node
from netsim.engines.compiled.layout import Layout
from netsim.engines.compiled.passes.pipeline import optimise
from netsim.engines.compiled.team import Team, call
from netsim.program import counters
from netsim.program.ops import Program
from netsim.program.workspace import Workspace


@functools.cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


class CompiledExecutor(Executor):
    OVERHEAD, PER_VALUE = 1e-8, 2e-10

    def __init__(self, program: Program, workspace: Workspace, tuning: Tuning) -> None:
        super().__init__(program, workspace, tuning)
        layout = Layout(workspace.instance, workspace.batch)
        optimised = optimise(program, layout, tuning)
        self.team = Team(tuning.threads)
        assembler = Assembler(optimised, workspace, layout, self.team)
        self.preparation = control.enter(assembler.joined(assembler.all(optimised.prepare)))
        self.blocks: list[tuple[Node, np.ndarray]] = []
        sequences = []
        for block in optimised.blocks:
            assembler.steps = np.ones(1, np.int64)
            sequences.append(assembler.block(block))
            self.blocks.append((control.enter(assembler.joined(sequences[-1])), assembler.steps))
        self.batches = np.zeros(1, np.int64)
        trial = [node for sequence in sequences[1:-1] for node in sequence]
        self.trials = control.enter(assembler.repeated(trial, self.batches))
        self.uses_blas = assembler.uses_blas
        self.context = np.zeros(context.SIZE, np.int64)

    def prepare(self) -> None:
        self._run(self.preparation)

    def run_block(self, number: int, steps: int = 1) -> None:
        entry, taken = self.blocks[number]
        whole, taken[0] = taken[0], steps
        try:
            self._run(entry)
        finally:
            taken[0] = whole

    def run_batches(self, count: int) -> None:
        self.batches[0] = count
        self._run(self.trials)

    def _run(self, entry: Node) -> None:
        own, shared = self.context, self.workspace.counters
        own[:] = 0
        own[: counters.SIZE] = shared
        own[context.STOP], own[context.HIGH] = shared[counters.COUNT], context.WHOLE
        # The team divides the products itself; BLAS's own threads would fight it for the cores.
        alone = _blas().limit(limits=1) if self.uses_blas else contextlib.nullcontext()
        with alone, self.team.on_hand():
            call(entry, own)
        shared[:] = own[: counters.SIZE]


ENGINE = CompiledExecutor
