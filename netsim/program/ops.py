"""The operations that an engine carries out, with what each reads and writes."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from netsim.language.equations.tree import Expr, Random
from netsim.model.parts import Lines
from netsim.model.stages import Probe, Stage
from netsim.model.statements import new_value
from netsim.model.terms import MOVING, SAMPLE, TIME, UPDATES, Past, Side, Slot

# Gives an expression, and the group or synapse set over which it is worked out, a new form.
Change = Callable[[Expr, str], Expr]


@dataclass(frozen=True)
class Op:
    @property
    def values(self) -> tuple[Expr, ...]:
        """The expressions that it reads."""
        return ()

    @property
    def writes(self) -> tuple[Expr, ...]:
        """Slots, delay lines and clocks."""
        return ()

    @cached_property
    def inputs(self) -> frozenset[Expr]:
        """Everything whose change would change what the op does."""
        found = frozenset(node for value in self.values for node in value.nodes)
        timed = any(isinstance(node, Random | Past) for node in found)
        return found | {TIME, SAMPLE} if timed else found

    def changed(self, change: Change) -> Self:
        return self


Ops = tuple[Op, ...]


@dataclass(frozen=True)
class Valued(Op):
    """Works out one expression for each element of its owner."""

    owner: str
    value: Expr

    @property
    def values(self) -> tuple[Expr, ...]:
        return (self.value,)

    def changed(self, change: Change) -> Self:
        return replace(self, value=change(self.value, self.owner))


@dataclass(frozen=True)
class Store(Valued):
    target: Slot

    @property
    def writes(self) -> tuple[Expr, ...]:
        return (self.target,)


@dataclass(frozen=True)
class Assign(Store):
    """target = value"""


@dataclass(frozen=True)
class Sum(Store):
    """For each neuron on one side, target = the value summed over its synapses."""

    side: Side


@dataclass(frozen=True)
class RareSum(Sum):
    """Its value is `where(wanted, term, 0)`. Only the few neurons that want the sum read it."""


@dataclass(frozen=True)
class Reduce(Store):
    """Each neuron's target = the sum, mean, max or min of the value over the group."""

    function: str


@dataclass(frozen=True)
class Mean(Store):
    """target = the value's mean over the samples of the batch."""


@dataclass(frozen=True)
class Recall(Store):
    """target = what the delay line `value` holds for this step."""


@dataclass(frozen=True)
class Remember(Valued):
    """Put the value into a delay line: as this step's, or as all of its past."""

    line: Past
    throughout: bool

    @property
    def writes(self) -> tuple[Expr, ...]:
        return (self.line,)


@dataclass(frozen=True)
class Record(Valued):
    probe: Probe


@dataclass(frozen=True)
class Check(Valued):
    """Stop the run unless the slot `value` lies within the limit everywhere."""

    limit: float


@dataclass(frozen=True)
class Watch(Valued):
    """Mark a sample as restless in this step if the value is true anywhere."""


@dataclass(frozen=True)
class Load(Op):
    """target = the sample's field; of one with a time axis, the frame for this step."""

    target: Slot
    field: str
    frame_steps: int = 0
    first_step: int = 0

    @property
    def writes(self) -> tuple[Expr, ...]:
        return (self.target,)


@dataclass(frozen=True)
class Inject(Op):
    """Flag the neurons that are given a spike in this step."""

    target: Slot

    @property
    def writes(self) -> tuple[Expr, ...]:
        return (self.target,)


@dataclass(frozen=True)
class Fire(Valued):
    """The neurons whose flag `value` is set become this step's spikes."""

    recorded: bool


@dataclass(frozen=True)
class Triggered(Op):
    """Lines that run only for the elements that a spike concerns."""

    owner: str
    lines: Lines

    @property
    def values(self) -> tuple[Expr, ...]:
        return tuple(map(new_value, self.lines))

    @property
    def writes(self) -> tuple[Expr, ...]:
        return tuple(line.slot for line in self.lines)

    def changed(self, change: Change) -> Self:
        lines = (replace(line, value=change(line.value, self.owner)) for line in self.lines)
        return replace(self, lines=tuple(lines))


@dataclass(frozen=True)
class OnSpike(Triggered):
    """For the group's neurons that spiked in this step."""


@dataclass(frozen=True)
class Deliver(Triggered):
    """For the synapses that a spike from one side reaches in this step, oldest spike first."""

    side: Side


@dataclass(frozen=True)
class Begin(Op):
    """Start the next batch. A reset also puts `t` back to 0 and drops the spikes in flight."""

    reset: bool

    @property
    def writes(self) -> tuple[Expr, ...]:
        return (TIME, SAMPLE)


@dataclass(frozen=True)
class Finish(Op):
    """End the batch, counting it as an update if the stage learns."""

    learns: bool

    @property
    def writes(self) -> tuple[Expr, ...]:
        return (UPDATES,)


@dataclass(frozen=True)
class Settling(Op):
    @property
    def writes(self) -> tuple[Expr, ...]:
        return (MOVING,)


@dataclass(frozen=True)
class Stir(Settling):
    """All samples start moving."""


@dataclass(frozen=True)
class Decide(Settling):
    """A sample stops once it has not been restless for more than `patience` steps."""

    patience: int


@dataclass(frozen=True)
class CountMoving(Settling):
    """Add the samples that never stopped to the count that the user is told."""


@dataclass(frozen=True)
class Block(Op):
    """Operations in order."""

    body: Ops

    @property
    def values(self) -> tuple[Expr, ...]:
        return tuple(value for op in self.body for value in op.values)

    @property
    def writes(self) -> tuple[Expr, ...]:
        return tuple(target for op in self.body for target in op.writes)

    def changed(self, change: Change) -> Self:
        return self.mapped(lambda op: op.changed(change))

    def mapped(self, change: Callable[[Op], Op]) -> Self:
        return replace(self, body=tuple(map(change, self.body)))


@dataclass(frozen=True)
class Together(Block):
    """All of these see the sums as they stood before the first of them."""


@dataclass(frozen=True)
class When(Block):
    """Only in every so many steps of a trial, and in batches with every so many'th sample."""

    every_steps: int
    every_trials: int


@dataclass(frozen=True)
class Repeat(Block):
    """The body once a step. A run may pause between any two steps."""

    steps: int
    idle: Ops | None = None
    """For settling: what takes the body's place once no sample moves."""
    prepare: Ops = ()
    """Scratch work that holds for all the steps; it is done again after a checkpoint is opened."""

    @property
    def writes(self) -> tuple[Expr, ...]:
        return (*super().writes, TIME)

    def mapped(self, change: Callable[[Op], Op]) -> Self:
        return replace(super().mapped(change), idle=self.idle and tuple(map(change, self.idle)))


@dataclass(frozen=True)
class Program:
    """No block relies on scratch values from another, except on those of `prepare`."""

    stage: Stage
    start: Block
    trial: tuple[Block, ...]
    end: Block
    prepare: Ops = ()
    """Scratch work that holds for the whole stage."""

    @property
    def blocks(self) -> tuple[Block, ...]:
        return (self.start, *self.trial, self.end)

    def with_blocks(self, change: Callable[[Block], Block]) -> "Program":
        start, *trial, end = map(change, self.blocks)
        return replace(self, start=start, trial=tuple(trial), end=end)


def each_op(ops: Iterable[Op]) -> Iterator[Op]:
    """Every operation that is not itself a block."""
    for op in ops:
        if isinstance(op, Repeat):
            yield from each_op((*op.prepare, *op.body, *(op.idle or ())))
        elif isinstance(op, Block):
            yield from each_op(op.body)
        else:
            yield op


def assign(target: Slot, value: Expr) -> Assign:
    return Assign(target.owner, value, target)
