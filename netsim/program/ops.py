"""The operations that an engine carries out. Each declares all that it reads and writes."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from netsim.language.equations.tree import Expr, Random
from netsim.model.parts import Lines
from netsim.model.stages import Probe, Stage
from netsim.model.statements import new_value
from netsim.model.terms import MOVING, SAMPLE, TIME, UPDATES, Past, Reducer, Side, Slot
from netsim.program.effects import BATCHES_DONE, FAULT, TRIAL_STEP, UNSETTLED, Buffer, Spikes

# Gives an expression, and the group or synapse set over which it is worked out, a new form.
Change = Callable[[Expr, str], Expr]
Effects = tuple[Expr, ...]
_RINGS = (Past, Spikes)


@dataclass(frozen=True)
class Op:
    @property
    def values(self) -> tuple[Expr, ...]:
        """The expressions that it works out."""
        return ()

    @property
    def also_reads(self) -> Effects:
        """What it reads besides those."""
        return ()

    @property
    def writes(self) -> Effects:
        return ()

    @cached_property
    def reads(self) -> frozenset[Expr]:
        """Everything whose change would change what the op does."""
        found = {node for value in self.values for node in value.nodes}
        for node in (*found, *self.writes):
            if isinstance(node, Slot):
                if node.per_sample:
                    found.add(SAMPLE)
            elif isinstance(node, Random):
                found |= {TRIAL_STEP, SAMPLE}
            elif isinstance(node, _RINGS):  # The step says where a ring begins.
                found |= {TIME, SAMPLE}
        return frozenset(found).union(self.also_reads)

    def changed(self, change: Change) -> Self:
        return self


Ops = tuple[Op, ...]


@dataclass(frozen=True)
class Valued(Op):
    """Works out one expression for each neuron or synapse of its owner."""

    owner: str
    value: Expr

    @property
    def values(self) -> tuple[Expr, ...]:
        return (self.value,)

    def changed(self, change: Change) -> Self:
        value = change(self.value, self.owner)
        return self if value is self.value else replace(self, value=value)


@dataclass(frozen=True)
class Store(Valued):
    target: Slot

    @property
    def writes(self) -> Effects:
        return (self.target,)


@dataclass(frozen=True)
class Assign(Store):
    """target = value"""


@dataclass(frozen=True)
class Sum(Store):
    """For each neuron on one side, target = the sum or the greatest of its synapses' values."""

    side: Side
    reducer: Reducer


@dataclass(frozen=True)
class RareSum(Sum):
    """Its value is `where(wanted, term, 0)`. Only the few neurons that want the sum read it."""


@dataclass(frozen=True)
class Reduce(Store):
    """target = the sum, mean, max or min of the value over the group."""

    function: str


@dataclass(frozen=True)
class Mean(Store):
    """target = the value's mean over the samples of the batch."""


@dataclass(frozen=True)
class Recall(Store):
    """target = what the delay line `value` holds for this step."""


@dataclass(frozen=True)
class Remember(Valued):
    """line[this step] = value; or all of the line, if `throughout`."""

    line: Past
    throughout: bool

    @property
    def writes(self) -> Effects:
        return (self.line,)


@dataclass(frozen=True)
class Record(Valued):
    """buffer[sample, step] = value"""

    probe: Probe

    @property
    def also_reads(self) -> Effects:
        return (SAMPLE, TRIAL_STEP)

    @property
    def writes(self) -> Effects:
        return (Buffer(self.probe),)


@dataclass(frozen=True)
class Check(Valued):
    """Unless the slot `value` lies within the limit everywhere, note the run's first fault."""

    limit: float

    @property
    def also_reads(self) -> Effects:
        return (FAULT, SAMPLE, TIME)

    @property
    def writes(self) -> Effects:
        return (FAULT,)


@dataclass(frozen=True)
class Load(Op):
    """target = the sample's field; of one with a time axis, the frame for this step."""

    target: Slot
    field: str
    frame_steps: int = 0
    first_step: int = 0

    @property
    def also_reads(self) -> Effects:
        return (Buffer(("field", self.field)), TRIAL_STEP)

    @property
    def writes(self) -> Effects:
        return (self.target,)


@dataclass(frozen=True)
class Inject(Op):
    """target = whether the neuron is given a spike in this step."""

    target: Slot

    @property
    def also_reads(self) -> Effects:
        return (TIME,)

    @property
    def writes(self) -> Effects:
        return (self.target,)


@dataclass(frozen=True)
class Fire(Valued):
    """The neurons whose flag `value` is set become this step's spikes."""

    recorded: bool

    @property
    def writes(self) -> Effects:
        ring, log = Spikes(self.owner), Buffer(("spikes", self.owner))
        return (ring, log) if self.recorded else (ring,)


@dataclass(frozen=True)
class Triggered(Op):
    """Lines that run only for the elements that a spike of `group` concerns."""

    owner: str
    lines: Lines
    group: str

    @property
    def values(self) -> tuple[Expr, ...]:
        return tuple(map(new_value, self.lines))

    @property
    def also_reads(self) -> Effects:
        return (Spikes(self.group), TIME, SAMPLE)

    @property
    def writes(self) -> Effects:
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
    """Start the next batch. A reset also puts `t` back to 0."""

    reset: bool
    emptied: tuple[str, ...]
    """The groups whose spikes in flight are dropped."""

    @property
    def also_reads(self) -> Effects:
        return (BATCHES_DONE,)

    @property
    def writes(self) -> Effects:
        return (TIME, TRIAL_STEP, SAMPLE, *map(Spikes, self.emptied))


@dataclass(frozen=True)
class Finish(Op):
    """End the batch, counting it as an update if the stage learns."""

    learns: bool

    @property
    def writes(self) -> Effects:
        return (BATCHES_DONE, UPDATES)

    also_reads = writes


@dataclass(frozen=True)
class Settling(Op):
    @property
    def also_reads(self) -> Effects:
        return (MOVING, SAMPLE)

    @property
    def writes(self) -> Effects:
        return (MOVING,)


@dataclass(frozen=True)
class Stir(Settling):
    """All samples start moving."""


@dataclass(frozen=True)
class Watch(Settling, Valued):
    """Mark a sample as restless in this step if the value is true anywhere."""


@dataclass(frozen=True)
class Decide(Settling):
    """A sample stops once it has not been restless for more than `patience` steps."""

    patience: int


@dataclass(frozen=True)
class CountMoving(Op):
    """Add the samples that never stopped to the count that the user is told."""

    @property
    def also_reads(self) -> Effects:
        return (MOVING, SAMPLE, UNSETTLED)

    @property
    def writes(self) -> Effects:
        return (UNSETTLED,)


@dataclass(frozen=True)
class Block(Op):
    """Operations in order."""

    body: Ops

    @property
    def inner(self) -> Ops:
        """All the operations directly within it."""
        return self.body

    @property
    def values(self) -> tuple[Expr, ...]:
        return tuple(value for op in self.body for value in op.values)

    @cached_property
    def reads(self) -> frozenset[Expr]:
        return frozenset(self.also_reads).union(*(op.reads for op in self.inner))

    @cached_property
    def writes(self) -> Effects:
        return tuple(target for op in self.inner for target in op.writes)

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

    @property
    def also_reads(self) -> Effects:
        return (TRIAL_STEP, SAMPLE)


@dataclass(frozen=True)
class Repeat(Block):
    """The body once a step, until a fault. A run may pause between any two steps."""

    steps: int
    idle: Ops | None = None
    """For settling: what takes the body's place once no sample moves."""
    prepare: Ops = ()
    """Scratch work that holds for all the steps; it is done again after a checkpoint is opened."""

    @property
    def inner(self) -> Ops:
        return (*self.prepare, *self.body, *(self.idle or ()))

    @property
    def also_reads(self) -> Effects:
        return (TIME, TRIAL_STEP, FAULT, MOVING)

    @cached_property
    def writes(self) -> Effects:
        return (*(target for op in self.prepare for target in op.writes), *self.each_step_writes)

    @cached_property
    def each_step_writes(self) -> Effects:
        stepped = (*self.body, *(self.idle or ()))
        return (*(target for op in stepped for target in op.writes), TIME, TRIAL_STEP)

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
        if isinstance(op, Block):
            yield from each_op(op.inner)
        else:
            yield op


def assign(target: Slot, value: Expr) -> Assign:
    return Assign(target.owner, value, target)
