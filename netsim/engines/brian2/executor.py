"""Calls each Brian2 object's own `run` in the program's order, since `run()` is slow to start.

Brian2 does all the arithmetic, sums, thresholds and spike queues. What it has no word for
(batches, delayed rates, data, recording) is done here on its arrays.
"""

import contextlib
import logging
import warnings
from collections.abc import Iterator
from functools import singledispatchmethod
from typing import Any

import numpy as np

from netsim.engines import Executor, Tuning
from netsim.engines.brian2.objects import Objects, scratch_for
from netsim.language.equations.brian import brian2
from netsim.language.equations.functions import REDUCTIONS
from netsim.language.equations.random import stream_key, uniform
from netsim.language.equations.tree import Expr, Random, operands
from netsim.model.terms import MOVING, SAMPLE, TIME, Clock, CommonRandom, Past, Slot
from netsim.program import counters as c
from netsim.program import ops
from netsim.program.ops import Op, Program, each_op
from netsim.program.passes.scratch import flatten
from netsim.program.spikes import pooled
from netsim.program.workspace import Workspace


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """Brian2's warnings would name generated variables, and netsim reports blow-ups itself."""
    logger = logging.getLogger("brian2")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.setLevel(level)


@contextlib.contextmanager
def _as_written() -> Iterator[None]:
    """Brian2's own optimiser would cancel x / x, and multiply by the reciprocal of a divisor."""
    preferences = brian2().prefs.codegen
    usual, preferences.loop_invariant_optimisations = (
        preferences.loop_invariant_optimisations,
        False,
    )
    try:
        yield
    finally:
        preferences.loop_invariant_optimisations = usual


class Brian2Executor(Executor):
    OVERHEAD, PER_VALUE = 3e-5, 1e-8

    def __init__(self, program: Program, workspace: Workspace, tuning: Tuning) -> None:
        super().__init__(flatten(program, workspace.network.sides), workspace, tuning)
        self.count = workspace.counters
        with _quietly(), _as_written():
            self.objects = Objects(each_op(self.program.blocks), workspace)
        named = [node for names in self.objects.names.values() for node in names]
        self.stored = [
            node for node in named if isinstance(node, Slot) and node in workspace.values
        ]
        self.supplied = {
            op: [node for node in operands(*op.values) if isinstance(node, Clock | Random)]
            for op in self.objects.ops
        }

    def prepare(self) -> None:
        """Nothing is kept between calls."""

    def run_block(self, number: int, steps: int = 1) -> None:
        block = self.program.blocks[number]
        for slot in self.stored:
            self._array(slot)[:] = self.workspace.values[slot]
        with _quietly():
            if isinstance(block, ops.Repeat):
                self._repeat(block, steps)
            else:
                self._run_all(block.body)
        for slot in self.stored:
            values = self.workspace.values[slot]
            if self.workspace.instance.size(slot.owner):  # Brian2 holds a scalar for each element.
                values[:] = self._array(slot)[: len(values), : values.shape[1]]

    def _repeat(self, block: ops.Repeat, steps: int) -> None:
        for op in block.body:
            if isinstance(op, ops.Deliver):
                self._refill_queue(op)
        for _ in range(steps):
            moving = self.workspace.settling[: self.count[c.COUNT], c.MOVING].any()
            self._run_all(block.body if block.idle is None or moving else block.idle)
            if self.workspace.fault[c.FAULT_CHECK]:
                return
            self.count[[c.STEP, c.TRIAL_STEP]] += 1

    def _refill_queue(self, op: ops.Deliver) -> None:
        """Replay the remembered spikes, as the queue may have missed steps or a reset."""
        ring, size = self.workspace.spikes[op.group], self.workspace.instance.size(op.group)
        for pathway in self.objects.runners[op]:
            for _ in range(ring.shape[1]):
                pathway.queue.advance()
            for age in range(ring.shape[1] - 1, 0, -1):
                entries = enumerate(ring[:, (self.count[c.STEP] - age) % ring.shape[1]])
                by_sample = [entry[1 : 1 + entry[0]] + row * size for row, entry in entries]
                fired = np.concatenate(by_sample)
                if len(fired):
                    pathway.queue.push(fired.astype(np.int32))
                pathway.queue.advance()

    def _run_all(self, body: ops.Ops) -> None:
        for op in body:
            if isinstance(op, ops.When):
                if c.is_due(self.count, op.every_steps, op.every_trials):
                    self._run_all(op.body)
                continue
            for node in self.supplied[op]:
                assert isinstance(op, ops.Valued | ops.Triggered)
                values = self.objects.array(op.owner, node)
                values[:] = self._supply(node, values.shape[1])
            for runner in self.objects.runners[op]:
                runner.run()
            self._finish(op)

    def _supply(self, node: Expr, size: int) -> Any:
        samples = self.count[c.SAMPLE] + np.arange(self.workspace.batch)[:, None]
        if isinstance(node, Random):
            indices = np.arange(1 if isinstance(node, CommonRandom) else size, dtype=np.uint64)
            return uniform(c.draw_key(self.count, stream_key(0, node.stream), samples), indices)
        if node is TIME:
            return self.count[c.STEP] * self.workspace.network.dt.value
        if node is MOVING:
            return self.workspace.settling[:, c.MOVING, None]
        return samples if node is SAMPLE else self.count[c.UPDATES]

    def _array(self, slot: Expr) -> np.ndarray:
        assert isinstance(slot, Slot)
        return self.objects.array(slot.owner, slot)

    def _live(self, slot: Expr) -> np.ndarray:
        """The rows of the samples that this batch has."""
        return self._array(slot)[: self.count[c.COUNT]]

    @singledispatchmethod
    def _finish(self, op: Op) -> None:
        """The part of an op that Brian2's objects leave."""

    @_finish.register
    def _begin(self, op: ops.Begin) -> None:
        c.begin_batch(self.count, op.reset)
        for group in op.emptied:
            self.workspace.spikes[group][:, :, 0] = 0

    @_finish.register
    def _end(self, op: ops.Finish) -> None:
        self.count[[c.BATCH, c.UPDATES]] += [1, op.learns]

    @_finish.register
    def _sum(self, op: ops.Sum) -> None:
        if op.reducer == "max":
            self._array(op.target)[:] = -np.inf
            neurons = self.workspace.instance.wiring(op.owner).all_pairs[op.side]
            np.maximum.at(self._array(op.target).T, neurons, self._array(scratch_for(op)).T)
        elif not self.objects.runners[op]:
            self._array(op.target)[:] = 0

    @_finish.register
    def _mean(self, op: ops.Mean) -> None:
        self._array(op.target)[:] = self._live(scratch_for(op)).mean(axis=0)

    @_finish.register
    def _pool(self, op: ops.Deliver) -> None:
        for line in pooled(op):
            rows = self._live(line.slot)
            # Taken about one row, the mean leaves the untouched synapses exactly as they are.
            self._array(line.slot)[:] = rows[0] + (rows - rows[0]).mean(axis=0)

    @_finish.register
    def _reduce(self, op: ops.Reduce) -> None:
        values = self._array(scratch_for(op))
        self._array(op.target)[:] = REDUCTIONS[op.function](values, axis=1, keepdims=True)

    @_finish.register
    def _recall(self, op: ops.Recall) -> None:
        assert isinstance(op.value, Past)
        ring = self.workspace.delay_lines[op.value]
        self._array(op.target)[:] = ring[:, (self.count[c.STEP] + 1) % ring.shape[1]]

    @_finish.register
    def _remember(self, op: ops.Remember) -> None:
        ring, now = self.workspace.delay_lines[op.line], self.count[c.STEP] % (op.line.steps + 1)
        ring[:, slice(None) if op.throughout else [now]] = self._array(op.value)[:, None]

    @_finish.register
    def _load(self, op: ops.Load) -> None:
        buffer = self.workspace.buffers["field", op.field]
        first = self.count[c.SAMPLE] - self.count[c.CHUNK_SAMPLE]
        frame = c.frame_number(self.count, op.first_step, op.frame_steps, buffer.shape[1])
        self._live(op.target)[:] = buffer[first : first + self.count[c.COUNT], frame]

    @_finish.register
    def _record(self, op: ops.Record) -> None:
        probe, count = op.probe, self.count
        time = c.buffer_place(count[c.TRIAL_STEP], count[c.CHUNK_STEP], probe.every_steps)
        for sample, values in enumerate(self._live(op.value), start=count[c.SAMPLE]):
            if sample % probe.every_trials == 0:
                row = c.buffer_place(sample, count[c.CHUNK_SAMPLE], probe.every_trials)
                chosen = values if probe.elements is None else values[probe.elements]
                self.workspace.buffers[probe][row, time if probe.kind == "trace" else 0] = chosen

    @_finish.register
    def _check(self, op: ops.Check) -> None:
        healthy = (np.abs(self._live(op.value)) <= op.limit).all(axis=1)
        if not healthy.all() and not self.workspace.fault[c.FAULT_CHECK]:
            assert isinstance(op.value, Slot)
            number, sample = self.workspace.checked[op.value], healthy.argmin()
            self.workspace.fault[:3] = number, self.count[c.SAMPLE] + sample, self.count[c.STEP]

    @_finish.register
    def _inject(self, op: ops.Inject) -> None:
        given = self.workspace.network.groups[op.target.owner].given_spikes
        assert given is not None
        flags = self._array(op.target)
        flags[:] = 0
        flags[:, given[given[:, 0] == self.count[c.STEP], 1]] = 1

    @_finish.register
    def _fire(self, op: ops.Fire) -> None:
        space, ring = self.objects.spike_space(op.owner), self.workspace.spikes[op.owner]
        rows, neurons = np.divmod(space[: space[-1]], ring.shape[2] - 1)
        for row in range(self.count[c.COUNT]):
            fired = neurons[rows == row]
            ring[row, self.count[c.STEP] % ring.shape[1], : 1 + len(fired)] = [len(fired), *fired]
            if op.recorded:
                place = self.count[c.SAMPLE] - self.count[c.CHUNK_SAMPLE] + row
                log = self.workspace.buffers["spikes", op.owner][place]
                entries = log[1 + log[0, 0] :][: len(fired)]
                entries[:, 0], entries[:, 1] = self.count[c.STEP], fired
                log[0, 0] += len(fired)

    @_finish.register
    def _watch(self, op: ops.Watch) -> None:
        self.workspace.settling[:, c.RESTLESS] |= self._array(scratch_for(op)).any(axis=1)

    @_finish.register
    def _stir(self, op: ops.Stir) -> None:
        self.workspace.settling[:, [c.MOVING, c.RESTLESS, c.CALM]] = 1, 0, 0

    @_finish.register
    def _decide(self, op: ops.Decide) -> None:
        for row in self.workspace.settling:
            c.decide(row, 0, op.patience)

    @_finish.register
    def _count_moving(self, op: ops.CountMoving) -> None:
        self.count[c.UNSETTLED] += self.workspace.settling[: self.count[c.COUNT], c.MOVING].sum()


ENGINE = Brian2Executor
