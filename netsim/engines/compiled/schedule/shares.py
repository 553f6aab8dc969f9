"""Divides work among threads, and into tiles that stay in cache: `threads` and `tile`."""

from collections import Counter
from collections.abc import Collection, Set
from dataclasses import dataclass, replace

from netsim.engines.compiled.schedule.costs import work
from netsim.engines.compiled.schedule.loops import Loop, Matrices, MatrixSum, goes_by_active_rows
from netsim.engines.compiled.schedule.waves import spread
from netsim.language.equations.tree import Expr
from netsim.model.terms import SIDES, At, Side, Slot, opposite
from netsim.program import ops
from netsim.program.effects import FAULT, Spikes
from netsim.program.ops import Block, Op, Ops, Program, Repeat, Store
from netsim.program.passes.layout import Layout

# Less work than this is not worth waking a thread.
MIN_THREADED_WORK = 150_000
ROW_TILE_BYTES = 16_384
SAMPLE_TILE_BYTES = 200_000
# A thread needs about this many samples to make up for reading all the weights, or repacking them.
PACKED_SAMPLES, BLAS_SAMPLES = 12, 128
SETTLING_TILE_WORK = 4000
CACHE_BYTES = 400_000
MAX_REGION = 16


@dataclass(frozen=True)
class ByRows(Block):
    """The body for one range of a group's neurons after another, or side by side."""

    threads: int
    tiles: int
    partial: tuple[Slot, ...]
    """Sums into the other side: each thread adds up its own, and they are gathered at the end."""


@dataclass(frozen=True)
class BySamples(Block):
    """The body for some of the samples at a time."""

    threads: int
    tile: int
    dense_tile: int
    """The tile to go on with, if the first samples show that too few neurons are silent."""


@dataclass(frozen=True)
class _Run:
    """Operations that a thread can do one after another on its own rows, meeting nobody."""

    ops: Ops = ()
    rows: int = 0
    reads: frozenset[Expr] = frozenset()
    read_whole: frozenset[Expr] = frozenset()
    """What they read beyond the thread's own rows."""
    writes: frozenset[Expr] = frozenset()
    partial: tuple[Slot, ...] = ()

    def followed_by(self, other: "_Run") -> "_Run | None":
        """Both as one, or None if the threads must meet between them."""
        if other.rows != self.rows or not 0 < len(self.ops) < MAX_REGION:
            return None
        reads, read_whole = self.reads | other.reads, self.read_whole | other.read_whole
        writes, partial = self.writes | other.writes, self.partial + other.partial
        if not (reads.isdisjoint(partial) and writes.isdisjoint(read_whole)):
            return None
        if len(set(partial)) < len(partial):
            return None
        return _Run(self.ops + other.ops, self.rows, reads, read_whole, writes, partial)


def divide(program: Program, layout: Layout, threads: int, without: Collection[str]) -> Program:
    divider = _Divider(layout, 1 if "threads" in without else threads, "tile" not in without)
    return replace(program.with_blocks(divider.block), prepare=divider.sequence(program.prepare))


@dataclass(frozen=True)
class _Divider:
    layout: Layout
    threads: int
    tiling: bool

    def block(self, block: Block) -> Block:
        if isinstance(block, Repeat):
            block = replace(block, prepare=self.sequence(block.prepare))
            if by_samples := self._by_samples(block):
                return by_samples
        return replace(block, body=self.sequence(block.body))

    def _by_samples(self, block: Repeat) -> BySamples | None:
        """Samples that share no changing value can each go through all the steps alone."""
        layout, itemsize = self.layout, self.layout.network.dtype.itemsize
        written = [slot for slot in block.each_step_writes if isinstance(slot, Slot)]
        if layout.batch == 1 or not all(slot.per_sample for slot in written):
            return None
        products = [op for op in block.body if isinstance(op, MatrixSum)]
        weight_bytes = (
            sum(layout.size(slot.owner) for slot in {op.weights for op in products}) * itemsize
        )
        skips = self.tiling and goes_by_active_rows(block)
        enough = PACKED_SAMPLES if all(op.packed for op in products) else BLAS_SAMPLES
        if not skips and weight_bytes > CACHE_BYTES and layout.batch < enough * self.threads:
            return None
        sample_bytes = sum(layout.size(slot.owner) for slot in set(written)) * itemsize
        tile = max(SAMPLE_TILE_BYTES // max(sample_bytes, 1), BLAS_SAMPLES if products else 1)
        if products and enough == PACKED_SAMPLES and weight_bytes <= CACHE_BYTES:
            # Threads then also work far apart, and do not fetch each other's lines ahead.
            tile = PACKED_SAMPLES
        if block.idle is not None and not products:
            # A tile stops as soon as its samples have settled.
            tile = max(int(SETTLING_TILE_WORK * layout.batch / max(work(block, layout), 1)), 1)
        tile = tile if self.tiling else layout.batch
        threads = self.threads if work(block, layout) * block.steps >= MIN_THREADED_WORK else 1
        return BySamples((block,), threads, 1 if skips else tile, tile)

    def sequence(self, given: Ops) -> Ops:
        done: list[Op] = []
        run = _Run()
        for op in given:
            own = self._run_of(op)
            if joined := run.followed_by(own):
                run = joined
                continue
            done += self._region(run)
            run = own
            if own.ops:
                continue
            if isinstance(op, ops.When) and self.layout.batch == 1:
                done.append(replace(op, body=self.sequence(op.body)))
            elif isinstance(op, Loop) and op.batched and self._threads_for([op]) > 1:
                done.append(BySamples((op,), self.threads, self.layout.batch, self.layout.batch))
            else:
                done.append(op)
        done += self._region(run)
        return tuple(spread(done, self.layout, self.threads, MIN_THREADED_WORK))

    def _run_of(self, op: Op) -> _Run:
        if not (rows := self._rows(op)):
            return _Run()
        written, whole = frozenset(op.writes) - {FAULT}, frozenset(self._read_whole(op))
        return _Run((op,), rows, op.reads, whole, written, tuple(self._partial(op)))

    def _threads_for(self, run: list[Op]) -> int:
        enough = sum(work(op, self.layout) for op in run) >= MIN_THREADED_WORK
        return self.threads if enough else 1

    def _rows(self, op: Op) -> int | None:
        """The number of rows along which an op can be divided."""
        # These follow the neurons to the thread that advances them, or their cache lines would.
        if isinstance(op, ops.Check | ops.Fire) and self.layout.batch == 1:
            return self.layout.size(op.owner)
        if isinstance(op, ops.Deliver) and self._only_reaches_across(op):
            return self.layout.size(self.layout.sides[op.owner][opposite(op.side)])
        if isinstance(op, MatrixSum | ops.RareSum):
            return next(
                self.layout.size(slot.owner) for slot in op.writes if isinstance(slot, Slot)
            )
        if not isinstance(op, Loop | Matrices) or (isinstance(op, Loop) and self._is_whole(op)):
            return None
        store = op.body[0]
        assert isinstance(store, Store)
        return self.layout.rows(store.owner)

    def _is_whole(self, loop: Loop) -> bool:
        """Whether its rows cannot be divided. Threads' partial results can only be added."""
        partial = self._partial(loop)
        if loop.is_scalar or (loop.batched and (partial or loop.is_narrow(self.layout))):
            return True
        sums = (op for op in loop.body if isinstance(op, ops.Sum) and op.target in partial)
        return any(op.reducer != "sum" for op in sums)

    def _only_reaches_across(self, op: ops.Deliver) -> bool:
        """Whether each receiving neuron can take its scattered spikes on its own."""
        return (
            self.layout.batch == 1
            and self.layout.wiring(op.owner).inner is not None
            and all(
                isinstance(line.target, At) and line.target.side != op.side for line in op.lines
            )
            and self._read_whole(op).isdisjoint(op.writes)
        )

    def _partial(self, op: Op) -> list[Slot]:
        body = op.body if isinstance(op, Loop) else ()
        sums = (inner for inner in body if isinstance(inner, ops.Sum))
        return [total.target for total in sums if not self.layout.is_local(total.owner, total.side)]

    def _read_whole(self, op: Op) -> Set[Expr]:
        """What an op reads beyond its own range of rows."""
        if isinstance(op, ops.Deliver):
            return {Spikes(op.group), *_own_slots(op), *_read_at(op, [op.side])}
        if isinstance(op, ops.RareSum):
            return {*_own_slots(op), *_read_at(op, [opposite(op.side)])}
        if not isinstance(op, Loop):
            return set() if isinstance(op, ops.Fire) else op.reads
        if op.owner not in self.layout.sides:
            return set()
        return _read_at(op, [side for side in SIDES if not self.layout.is_local(op.owner, side)])

    def _region(self, whole: _Run) -> list[Op]:
        run = list(whole.ops)
        if not run:
            return []
        passes = Counter(
            op.owner
            for op in run
            if isinstance(op, Loop) and op.owner in self.layout.sides and not op.gate
        )
        threads, tiles = self._threads_for(run), 1
        if self.tiling and self.layout.batch == 1 and all(isinstance(op, Loop) for op in run):
            # A few rows of weights are then still in cache when the second pass needs them.
            revisited = sum(self.layout.size(name) for name, count in passes.items() if count > 1)
            tiles = revisited * self.layout.network.dtype.itemsize // ROW_TILE_BYTES
            tiles = max(min(tiles, whole.rows // 4) // threads, 1)
        if threads == 1 and tiles <= 2:
            return run
        return [ByRows(whole.ops, threads, tiles, whole.partial)]


def _own_slots(op: ops.Deliver | ops.RareSum) -> list[Slot]:
    return [node for node in op.reads if isinstance(node, Slot) and node.owner == op.owner]


def _read_at(op: Op, sides: Collection[Side]) -> set[Expr]:
    return {node.term for node in op.reads if isinstance(node, At) and node.side in sides}
