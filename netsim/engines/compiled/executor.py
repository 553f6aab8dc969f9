"""Runs a stage as a tree of kernels, with no Python between the trials."""

import contextlib
import functools

import numpy as np
from threadpoolctl import ThreadpoolController

from netsim.engines import Executor, Tuning
from netsim.engines.compiled.assembly import Assembler
from netsim.engines.compiled.kernels import context, control
from netsim.engines.compiled.kernels.kernel import Node
from netsim.engines.compiled.schedule.pipeline import schedule, simplify
from netsim.engines.compiled.team import Team, call
from netsim.language.equations.tree import Expr
from netsim.model.stages import Values
from netsim.model.terms import Slot, is_per_sample
from netsim.program import counters
from netsim.program.ops import Program
from netsim.program.passes.assumptions import Assumptions
from netsim.program.passes.factors import bold_products
from netsim.program.passes.layout import Layout
from netsim.program.workspace import Workspace

# What a multiplication costs within a matrix product, next to one in a plain loop.
MATRIX_COST = 0.1


@functools.cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


class CompiledExecutor(Executor):
    OVERHEAD, PER_VALUE = 1e-8, 2e-10

    @staticmethod
    def share_of_batch_cost(term: Expr) -> float:
        return 1 if any(is_per_sample(part.own) for part in bold_products(term)) else MATRIX_COST

    def __init__(self, program: Program, workspace: Workspace, tuning: Tuning) -> None:
        super().__init__(program, workspace, tuning)
        self.layout = Layout(workspace.instance, workspace.batch)
        self.simplified = simplify(program, self.layout, tuning)
        written = {target for block in program.blocks for target in block.writes}
        self._transposed_and_written = [slot for slot in self.layout.transposed if slot in written]
        self.team = Team(tuning.threads)
        self.context = np.zeros(context.SIZE, np.int64)
        self._assemblers: dict[bool, Assembler] = {}
        self._entries: dict[int | str, tuple[Node, np.ndarray]] = {}

    def compile(self, what: int | str) -> None:
        if what not in self._entries:
            self._entries[what] = self._assemble(what)

    def prepare(self) -> None:
        for slot in self.layout.transposed:
            own, transposed = self.layout.as_matrices(self.workspace, slot)
            transposed[:] = own
        self._run("prepare", 1)

    @functools.cached_property
    def _assumptions(self) -> Assumptions:
        return Assumptions([self.program, self.simplified])

    def set_parameters(self, values: Values) -> bool:
        if serves := self._assumptions.hold_for(values):
            self.workspace.set_parameters(values)
        return serves

    def is_prepared_from(self, slot: Slot) -> bool:
        self.compile("prepare")
        preparation = self._assemblers[False].program.prepare
        return slot in self.layout.transposed or any(slot in op.reads for op in preparation)

    def run_block(self, number: int, steps: int = 1) -> None:
        self._run(number, steps)

    def go_on(self, number: int, steps: int) -> None:
        self._run(number, steps, is_prepared=True)

    def run_batches(self, count: int) -> None:
        self._run("trials", count)

    def _assemble(self, what: int | str) -> tuple[Node, np.ndarray]:
        """A kernel to enter by, and the cells that tell it how often to repeat and to prepare."""
        whole = what == "trials"
        if whole not in self._assemblers:
            program = schedule(self.simplified, self.layout, self.tuning, whole)
            self._assemblers[whole] = Assembler(program, self.workspace, self.layout, self.team)
        assembler, times = self._assemblers[whole], np.ones(2, np.int64)
        program = assembler.program
        if whole:
            trial = [node for block in program.trial for node in assembler.block(block)]
            body = assembler.repeated(trial, times)
        elif isinstance(what, int):
            body = assembler.joined(assembler.block(program.blocks[what], times))
        else:
            body = assembler.joined(assembler.all(program.prepare))
        return control.enter(body), times

    def _run(self, what: int | str, repeats: int, is_prepared: bool = False) -> None:
        self.compile(what)
        entry, times = self._entries[what]
        times[:] = repeats, not is_prepared
        own, shared = self.context, self.workspace.counters
        own[:] = 0
        own[: counters.SIZE] = shared
        own[context.STOP], own[context.HIGH] = shared[counters.COUNT], context.WHOLE
        uses_blas = any(assembler.uses_blas for assembler in self._assemblers.values())
        # The team divides the products itself; BLAS's own threads would fight it for the cores.
        alone = _blas().limit(limits=1) if uses_blas else contextlib.nullcontext()
        with alone, self.team.on_hand():
            call(entry, own)
        shared[:] = own[: counters.SIZE]
        for slot in self._transposed_and_written:
            np.copyto(*self.layout.as_matrices(self.workspace, slot))


ENGINE = CompiledExecutor
