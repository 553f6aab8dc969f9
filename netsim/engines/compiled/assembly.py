"""Binds each operation of an optimised program to a kernel and to the workspace's arrays."""

from collections.abc import Mapping
from functools import singledispatchmethod

import numpy as np

from netsim.engines.compiled.kernels import context, control, matrices, transfers
from netsim.engines.compiled.kernels.kernel import Node
from netsim.engines.compiled.kernels.loops import LoopWriter
from netsim.engines.compiled.kernels.panels import Panels
from netsim.engines.compiled.kernels.reductions import write_rare_sum, write_reduction, write_watch
from netsim.engines.compiled.kernels.spikes import SpikeWriter
from netsim.engines.compiled.schedule.loops import (
    Loop,
    MatrixChain,
    MatrixMean,
    MatrixPacking,
    MatrixPadding,
    MatrixSum,
    needed_slots,
)
from netsim.engines.compiled.schedule.shares import ByRows, BySamples
from netsim.engines.compiled.schedule.waves import SideBySide
from netsim.engines.compiled.team import Team
from netsim.language.equations.tree import Expr
from netsim.model.memory import aligned_zeros
from netsim.model.terms import Past, Side, Slot, opposite
from netsim.program import counters as c
from netsim.program import ops
from netsim.program.ops import Op, Ops, Program
from netsim.program.passes.folds import Chain
from netsim.program.passes.layout import Layout
from netsim.program.workspace import Workspace

_ONCE = np.ones(1, np.int64)
_REPEATS, _STEPS, _SETTLES = range(3)


class Assembler:
    def __init__(self, program: Program, workspace: Workspace, layout: Layout, team: Team) -> None:
        self.program, self.workspace, self.layout, self.team = program, workspace, layout, team
        self.real = workspace.network.dtype
        self.needed = needed_slots((*program.prepare, *program.blocks))
        self.needed.update(workspace.network.stored)
        self.partial: Mapping[Slot, np.ndarray] = {}
        self._after_rows: list[Node] | None = None
        """While rows are divided: the kernels that then put their results together."""
        self._steps = _ONCE
        self.uses_blas = False

    def repeated(self, nodes: list[Node], times: np.ndarray) -> Node:
        return control.repeat(
            nodes, [], times, _REPEATS, self.workspace.fault, self.workspace.settling
        )

    def joined(self, nodes: list[Node]) -> Node:
        return nodes[0] if len(nodes) == 1 else self.repeated(nodes, _ONCE)

    def all(self, body: Ops) -> list[Node]:
        return [node for op in body for node in self.nodes(op)]

    def block(self, block: ops.Block, times: np.ndarray | None = None) -> list[Node]:
        """At each run, `times` sets how many steps a `Repeat` takes, and whether it prepares."""
        inner = block.body[0] if isinstance(block, BySamples) else block
        if not isinstance(inner, ops.Repeat):
            return self.all(block.body)
        self._steps = np.array([inner.steps], np.int64) if times is None else times
        prepare = self.all(inner.prepare)
        if prepare and times is not None:
            prepare = [self.repeated(prepare, times[1:])]
        return [*prepare, *self.nodes(block)]

    def _array(self, slot: Expr) -> np.ndarray:
        assert isinstance(slot, Slot)
        return self.layout.array(self.workspace, slot)

    def _stride(self, slot: Expr) -> int:
        return self._array(slot).shape[1] if isinstance(slot, Slot) and slot.per_sample else 0

    def _gemm(self) -> int:
        self.uses_blas = True
        return matrices.gemm_address(self.real)

    @singledispatchmethod
    def nodes(self, op: Op) -> list[Node]:
        raise AssertionError(f"no kernel for {type(op).__name__}")

    @nodes.register
    def _repeat(self, op: ops.Repeat) -> list[Node]:
        space, tick = self.workspace, _STEPS if op.idle is None else _SETTLES
        body, idle = self.all(op.body), self.all(op.idle or ())
        return [control.repeat(body, idle, self._steps, tick, space.fault, space.settling)]

    @nodes.register
    def _when(self, op: ops.When) -> list[Node]:
        return [control.when(self.joined(self.all(op.body)), op.every_steps, op.every_trials)]

    @nodes.register
    def _by_samples(self, op: BySamples) -> list[Node]:
        tiled = control.sample_tiles(self.joined(self.all(op.body)), op.tile, op.dense_tile)
        return [self.team.forked(tiled, by_samples=True) if op.threads > 1 else tiled]

    @nodes.register
    def _by_rows(self, op: ByRows) -> list[Node]:
        # Rows are padded so that two threads never write to one cache line.
        sizes = {slot: self.layout.size(slot.owner) for slot in op.partial}
        partial = {
            slot: aligned_zeros((op.threads, (size + 31) // 16 * 16), self._array(slot).dtype)
            for slot, size in sizes.items()
        }
        after = [
            transfers.gather(self._array(slot), sizes[slot], rows, rows.shape[1], op.threads)
            for slot, rows in partial.items()
        ]
        self.partial, self._after_rows = partial, after
        body = self.all(op.body)
        self.partial, self._after_rows = {}, None
        if op.tiles > 1:
            body = [control.row_tiles(self.joined(body), op.tiles)]
        body[:0] = [
            transfers.clear(rows, sizes[slot], rows.shape[1]) for slot, rows in partial.items()
        ]
        if op.threads > 1:
            body = [self.team.forked(self.joined(body), by_samples=False)]
        return body + after

    @nodes.register
    def _side_by_side(self, op: SideBySide) -> list[Node]:
        body = self.all(op.body)
        return [self.team.forked(control.share_out(body, len(body)), by_samples=False)]

    @nodes.register
    def _loop(self, op: Loop) -> list[Node]:
        return [LoopWriter(self.workspace, self.layout, op, self.needed, self.partial).write()]

    @nodes.register
    def _matrix_sum(self, op: MatrixSum) -> list[Node]:
        total = op.store
        assert isinstance(total, ops.Sum)
        if op.packed:
            panels = self._panels(total.owner, total.side)
            packed = self.workspace.array(op.packed, panels.size)
            signal, target = self._array(op.signal), self._array(total.target)
            if op.often_zero:
                return [panels.multiply_active(target, signal, packed, self.team.size)]
            return [panels.multiply(target, signal, packed)]
        wiring = self.layout.wiring(total.owner)
        size, senders = wiring.sizes[total.side], wiring.sizes[opposite(total.side)]
        arrays = (self._array(total.target), size, self._array(op.signal), senders)
        matrix = (self._array(op.weights), wiring.blocks, len(wiring.blocks))
        into_rows = total.side == wiring.outer
        node = matrices.weighted_sum(self._gemm(), self.real.type(1), *arrays, *matrix, into_rows)
        if op.skips_silent:
            lists = np.zeros((self.team.size, 2 * (senders + 16)), np.int64)
            node = matrices.active_sum(node, *arrays, *matrix, lists)
        return [node]

    def _panels(self, name: str, side: Side) -> Panels:
        sizes, modules = self.layout.wiring(name).sizes, self.layout.modules(name)
        return Panels(modules, sizes[opposite(side)] // modules, sizes[side] // modules, self.real)

    @nodes.register
    def _matrix_packing(self, op: MatrixPacking) -> list[Node]:
        panels = self._panels(op.store.owner, op.side)
        packed = self.workspace.array(op.store.target, panels.size)
        by_sender = self.layout.wiring(op.store.owner).outer != op.side
        return [panels.pack(packed, self._array(op.store.value), by_sender)]

    @nodes.register
    def _matrix_mean(self, op: MatrixMean) -> list[Node]:
        [target] = op.writes
        wiring = self.layout.wiring(op.store.owner)
        rows, columns = (op.post, op.pre) if wiring.outer == "post" else (op.pre, op.post)
        shares = (1 / np.maximum(np.arange(self.layout.batch + 1), 1)).astype(self.real)
        sides = (self._array(rows), self._stride(rows), self._array(columns), self._stride(columns))
        start = (self._gemm(), self.real.type(0), shares, self._array(target))
        return [matrices.outer_mean(*start, *sides, wiring.blocks, len(wiring.blocks))]

    @nodes.register
    def _matrix_chain(self, op: MatrixChain) -> list[Node]:
        store, chain = op.store, op.store.value
        assert isinstance(chain, Chain)
        first, second = map(self.layout.wiring, self.layout.folded[store.owner])
        modules = self.layout.modules(store.owner)
        sender, middle = first.sizes[opposite(chain.first_side)], first.sizes[chain.first_side]
        sizes = (size // modules for size in (sender, middle, second.sizes[chain.second_side]))
        start = (self._gemm(), self.real.type(0), self.real.type(1), self._array(store.target))
        firsts = (self._array(chain.first), first.outer != chain.first_side)
        seconds = (self._array(chain.second), second.outer != chain.second_side)
        return [matrices.chain(*start, modules, *sizes, *firsts, *seconds)]

    @nodes.register
    def _matrix_padding(self, op: MatrixPadding) -> list[Node]:
        wiring = self.layout.wiring(self.layout.padded[op.store.owner])
        shape = (wiring.sizes[wiring.outer], wiring.sizes[opposite(wiring.outer)])
        columns = wiring.pairs()[opposite(wiring.outer)] if wiring.inner is None else wiring.inner
        sparse = (self._array(op.store.value.children[0]), wiring.starts, columns)
        return [matrices.pad(self._array(op.store.target), *shape, *sparse)]

    @nodes.register
    def _reduce(self, op: ops.Reduce) -> list[Node]:
        return [write_reduction(self.workspace, self.layout, op)]

    @nodes.register
    def _rare_sum(self, op: ops.RareSum) -> list[Node]:
        return [write_rare_sum(self.workspace, self.layout, op)]

    @nodes.register
    def _watch(self, op: ops.Watch) -> list[Node]:
        return [write_watch(self.workspace, self.layout, op)]

    @nodes.register
    def _on_spike(self, op: ops.OnSpike) -> list[Node]:
        return [SpikeWriter(self.workspace, self.layout).on_spike(op)]

    @nodes.register
    def _deliver(self, op: ops.Deliver) -> list[Node]:
        divided = self._after_rows is not None
        return [SpikeWriter(self.workspace, self.layout).deliver(op, divided)]

    @nodes.register
    def _begin(self, op: ops.Begin) -> list[Node]:
        rings = [self.workspace.spikes[group] for group in op.emptied]
        emptied = (
            transfers.fill(ring, ring.shape[0] * ring.shape[1], ring.shape[2], 0) for ring in rings
        )
        return [control.begin(op.reset), *emptied]

    @nodes.register
    def _finish(self, op: ops.Finish) -> list[Node]:
        return [control.finish(op.learns)]

    @nodes.register
    def _load(self, op: ops.Load) -> list[Node]:
        field, target = self.workspace.buffers["field", op.field], self._array(op.target)
        timing = (op.first_step, op.frame_steps)
        return [transfers.load(target, target.shape[1], field, *field.shape[1:], *timing)]

    @nodes.register
    def _record(self, op: ops.Record) -> list[Node]:
        probe, buffer = op.probe, self.workspace.buffers[op.probe]
        elements = np.array([-1]) if probe.elements is None else probe.elements
        source = (self._array(op.value), self._stride(op.value), elements.astype(np.int64))
        pace = (probe.every_steps if probe.kind == "trace" else 0, probe.every_trials)
        return [transfers.record(buffer, *buffer.shape[1:], *source, *pace)]

    @nodes.register
    def _check(self, op: ops.Check) -> list[Node]:
        assert isinstance(op.value, Slot)
        values, number = self._array(op.value), self.workspace.checked[op.value]
        layout = (values, values.shape[1], self._stride(op.value))
        return [transfers.check(*layout, values.dtype.type(op.limit), number, self.workspace.fault)]

    @nodes.register
    def _remember(self, op: ops.Remember) -> list[Node]:
        ring, source = self.workspace.delay_lines[op.line], self._array(op.value)
        return [
            transfers.remember(ring, *ring.shape[1:], source, self._stride(op.value), op.throughout)
        ]

    @nodes.register
    def _recall(self, op: ops.Recall) -> list[Node]:
        assert isinstance(op.value, Past)
        ring = self.workspace.delay_lines[op.value]
        return [transfers.recall(ring, *ring.shape[1:], self._array(op.target))]

    @nodes.register
    def _inject(self, op: ops.Inject) -> list[Node]:
        group = self.workspace.network.groups[op.target.owner]
        assert group.given_spikes is not None
        given = np.ascontiguousarray(group.given_spikes)
        return [transfers.inject(self._array(op.target), group.size, given, len(given))]

    @nodes.register
    def _fire(self, op: ops.Fire) -> list[Node]:
        flags, ring = self._array(op.value), self.workspace.spikes[op.owner]
        listed = (flags.shape[1], ring, ring.shape[1])
        shares = aligned_zeros((self.team.size, context.SIZE), np.int64)
        finding = transfers.fire(flags, *listed, shares)
        log = self.workspace.buffers.get(("spikes", op.owner))
        logging = [] if log is None else [transfers.log_spikes(*listed, log, log[0].size)]
        if self._after_rows is None:
            return [finding, *logging]
        self._after_rows += [transfers.join_spikes(*listed, shares, self.team.size), *logging]
        return [finding]

    @nodes.register
    def _stir(self, op: ops.Stir) -> list[Node]:
        flat, batch = self.workspace.settling.ravel(), self.layout.batch
        return [
            transfers.fill(flat, flat.size, 1, 0),
            transfers.fill(flat[c.MOVING :], batch, c.SETTLING, 1),
        ]

    @nodes.register
    def _decide(self, op: ops.Decide) -> list[Node]:
        return [transfers.decide(self.workspace.settling, op.patience)]

    @nodes.register
    def _count_moving(self, op: ops.CountMoving) -> list[Node]:
        return [transfers.count_moving(self.workspace.settling)]
