"""Groups operations into kernels: one loop for all that walk the same neurons or synapses."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace

from netsim.language.equations.tree import Call, Expr
from netsim.model.terms import At, Side, Slot, is_scalar
from netsim.program import ops
from netsim.program.ops import Block, Op, Ops, Program, Repeat, Store, each_op
from netsim.program.passes.folds import Chain, weights_and_signal
from netsim.program.passes.layout import Layout
from netsim.program.passes.padded_weights import Padded
from netsim.program.passes.silence import may_be_infinite, may_be_silent, row_gate

# Below this many multiplications a call to BLAS costs more than it saves.
MIN_BLAS_WORK = 2000
# Longer loops run out of registers, and LLVM gives up on vectorising them.
MAX_FUSED = 12
LOOK_BACK = 40
# With fewer receivers, finding a batch's active senders costs more than skipping saves.
MIN_SKIPPING_WIDTH = 33


@dataclass(frozen=True)
class Loop(Block):
    """One pass over an owner's elements that does all of the body for each."""

    owner: str
    batched: bool
    gate: Expr | None = None
    """A value of each row; rows where it is zero are skipped."""

    @property
    def is_scalar(self) -> bool:
        """Whether it works out one value for all the elements, and so is no loop at all."""
        return is_scalar(self.writes[0])

    def is_narrow(self, layout: Layout) -> bool:
        is_mean = isinstance(self.body[0], ops.Mean)
        return self.batched and not is_mean and layout.is_narrow(self.owner)


@dataclass(frozen=True)
class Matrices(Block):
    """The one op in the body works on whole matrices."""

    @property
    def store(self) -> Store:
        [store] = self.body
        assert isinstance(store, Store)
        return store


@dataclass(frozen=True)
class MatrixSum(Matrices):
    weights: Slot
    signal: Slot
    often_zero: bool
    """Whether it pays to look for zeros in the signal, which is data or can fall silent."""
    skips_silent: bool
    """Whether a sample on its own adds up the rows of only its active senders."""
    packed: Slot | None = None
    """The weights rearranged for this sum, if they are."""

    @property
    def also_reads(self) -> ops.Effects:
        return (self.packed,) if self.packed else ()


@dataclass(frozen=True)
class MatrixMean(Matrices):
    pre: Slot
    post: Slot


@dataclass(frozen=True)
class MatrixChain(Matrices):
    pass


@dataclass(frozen=True)
class MatrixPadding(Matrices):
    pass


@dataclass(frozen=True)
class MatrixPacking(Matrices):
    side: Side


def fuse(program: Program, layout: Layout, without: Collection[str]) -> Program:
    all_ops = each_op((*program.prepare, *program.blocks))
    definitions = {op.target: op.value for op in all_ops if isinstance(op, ops.Assign)}
    loaded = {op.target for op in each_op(program.trial) if isinstance(op, ops.Load)}
    fuser = _Fuser(layout, without, definitions, loaded)
    return replace(program.with_blocks(fuser.block), prepare=fuser.sequence(program.prepare))


@dataclass(frozen=True)
class _Fuser:
    layout: Layout
    without: Collection[str]
    definitions: Mapping[Slot, Expr]
    loaded: Collection[Slot]

    def block(self, block: Block) -> Block:
        block = replace(block, body=self.sequence(block.body))
        if not isinstance(block, Repeat):
            return block
        idle = block.idle and self.sequence(block.idle)
        return replace(block, prepare=self.sequence(block.prepare), idle=idle)

    def sequence(self, given: Ops) -> Ops:
        done: list[Op] = []
        for op in given:
            if isinstance(op, Block):
                done.append(self.block(op))
            elif isinstance(op, ops.RareSum) or not isinstance(op, ops.Assign | ops.Sum | ops.Mean):
                done.append(op)
            elif product := self._as_matrices(op):
                done.append(product)
            else:
                batched = self.layout.batch > 1 and (
                    op.target.per_sample or isinstance(op, ops.Mean)
                )
                skips = "skip" not in self.without
                gate = row_gate(op, self.layout, self.definitions) if skips else None
                self._place(Loop((op,), op.owner, batched, gate), done)
        return tuple(done)

    def _place(self, loop: Loop, done: list[Op]) -> None:
        """Join the latest loop over the same elements, if nothing in between is in the way."""
        first = len(done) if "fuse" in self.without else max(len(done) - LOOK_BACK, 0)
        for place in reversed(range(first, len(done))):
            earlier = done[place]
            if isinstance(earlier, Loop) and earlier.owner == loop.owner and _joins(earlier, loop):
                if not any(_conflict(between, loop) for between in done[place + 1 :]):
                    done[place] = replace(earlier, body=earlier.body + loop.body)
                    return
                break
        done.append(loop)

    def _as_matrices(self, op: Store) -> Op | None:
        if isinstance(op.value, Chain):
            return MatrixChain((op,))
        if isinstance(op.value, Padded):
            return MatrixPadding((op,))
        if op.owner not in self.layout.sides or "blas" in self.without:
            return None
        wiring, batch = self.layout.wiring(op.owner), self.layout.batch
        if wiring.inner is not None or batch * wiring.count < MIN_BLAS_WORK * len(wiring.blocks):
            return None
        match op:
            case ops.Mean(value=Call("*", (At(Slot() as pre, "pre"), At(Slot() as post, "post")))):
                if self._are_real(pre, post) and pre.per_sample and post.per_sample:
                    return MatrixMean((op,), pre, post)
            case ops.Sum() if self.layout.is_narrow(op.owner):
                return None
            case ops.Sum(side=side, reducer="sum"):
                match weights_and_signal(op.value, side):
                    case Slot() as weights, Slot(per_sample=True) as signal:
                        if self._are_real(weights, signal):
                            return self._as_product(op, weights, signal)
        return None

    def _as_product(self, op: ops.Sum, weights: Slot, signal: Slot) -> MatrixSum | None:
        wiring = self.layout.wiring(op.owner)
        is_silent = may_be_silent(self.definitions.get(signal, signal))
        has_zeros = "skip" not in self.without and (is_silent or signal in self.loaded)
        may_skip = has_zeros and not may_be_infinite(weights, self.layout, self.definitions)
        is_wide = wiring.sizes[op.side] >= MIN_SKIPPING_WIDTH * len(wiring.blocks)
        skips_silent = may_skip and is_silent and op.side != wiring.outer
        # One sample's pass is better fused with the others over the same weights.
        if self.layout.batch > 1 or (skips_silent and op.owner in self.layout.folded):
            return MatrixSum((op,), weights, signal, may_skip and is_wide, skips_silent)
        return None

    def _are_real(self, *slots: Expr) -> bool:
        network = self.layout.network
        return all(
            not is_scalar(slot) and network.dtype_of(slot) == network.dtype for slot in slots
        )


def goes_by_active_rows(block: Repeat) -> bool:
    """Whether samples are best taken one at a time, so that their few rows stay in cache."""
    products = [op for op in block.body if isinstance(op, MatrixSum)]
    return bool(products) and all(op.skips_silent for op in products)


def _conflict(earlier: Op, later: Op) -> bool:
    """Whether their order matters."""
    if not earlier.reads.isdisjoint(later.writes):
        return True
    return any(target in later.reads or target in later.writes for target in earlier.writes)


def _joins(earlier: Loop, loop: Loop) -> bool:
    if (earlier.batched, earlier.gate) != (loop.batched, loop.gate):
        return False
    if earlier.is_scalar != loop.is_scalar:
        return False
    both = (*earlier.body, *loop.body)
    # A sum is whole only once its loop ends, and a mean's loop covers all the samples.
    sums = {op.target for op in earlier.body if isinstance(op, ops.Sum)}
    rewritten = isinstance(loop.body[0], ops.Sum) and set(loop.writes) & {*earlier.reads, *sums}
    has_mean = any(isinstance(op, ops.Mean) for op in both)
    return len(both) <= MAX_FUSED and not has_mean and not rewritten and sums.isdisjoint(loop.reads)


def needed_slots(roots: Iterable[Op]) -> set[Expr]:
    """Slots that something reads from memory. The rest live in registers within their loops."""
    needed: set[Expr] = set()
    for op in roots:
        if isinstance(op, Loop):
            written: set[Expr] = set()
            for inner in op.body:
                needed |= inner.reads - written
                written.update(inner.writes)
        elif isinstance(op, Block):
            needed |= needed_slots(op.inner)
        else:
            needed.update(op.reads)
    return needed
