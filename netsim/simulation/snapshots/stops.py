"""Points in a run, chosen from the protocol alone, at which snapshots are taken."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from netsim.model import stages
from netsim.model.parts import Variable
from netsim.model.stages import Stage, Values
from netsim.program.ops import Program, Repeat
from netsim.simulation.snapshots.windows import Window


class Stop(NamedTuple):
    """A point in the run, before a block of a batch's trial or some steps into it."""

    visit: int
    batch: int
    block: int = 1
    steps: int = 0
    sample: int = 0
    """Which of the batch to look at: 0 for the last, -1 for the one before."""


class Series(NamedTuple):
    """What the snapshots of one kind show, and when."""

    windows: dict[Variable, Window]
    stops: list[Stop]

    @property
    def width(self) -> int:
        return sum(math.prod(window.shape) for window in self.windows.values())


def through_learning(programs: Sequence[Program], visits: list[int], points: int) -> Iterator[Stop]:
    """Closer together at the start, when most is learned."""
    ends = np.cumsum([programs[number].stage.batches for number in visits])
    for point in range(1, points + 1):
        done = float(ends[-1]) * (point / points) ** 2
        which = int(np.searchsorted(ends, done))
        visit, within = visits[which], done - (int(ends[which - 1]) if which else 0)
        program = programs[visit]
        if ends[-1] >= points or within.is_integer() or not program.stage.duration:
            yield Stop(visit, math.ceil(within))
        else:
            step = math.ceil(within % 1 * program.stage.duration)
            yield _at_step(program, visit, int(within), step)


def last_samples(programs: Sequence[Program], visits: list[int], wanted: int) -> Iterator[Stop]:
    """From the end backwards, and spread over each batch, as data may come sorted."""
    for visit in reversed(visits):
        stage = programs[visit].stage
        for batch in range(stage.batches, 0, -1):
            count = stage.trials_in(batch) - stage.trials_in(batch - 1)
            for back in range(0, count, max(count // wanted, 1)):
                yield Stop(visit, batch, sample=-back)


def timed_blocks(program: Program) -> list[tuple[int, int]]:
    """The number and the steps of each block that takes time."""
    blocks = enumerate(program.trial, start=1)
    return [(number, block.steps) for number, block in blocks if isinstance(block, Repeat)]


def timed_steps(stage: Stage) -> Iterator[tuple[stages.Run | stages.Settle, Values]]:
    """Each step that takes time, with the parameters that hold in it."""
    parameters = stage.parameters
    for step in stage.steps:
        if isinstance(step, stages.Set):
            parameters = step.parameters
        elif isinstance(step, stages.Run | stages.Settle) and step.steps:
            yield step, parameters


def parameters_at(program: Program, block: int) -> Values:
    """Those of the latest block, up to this one, that takes time."""
    begun = sum(number <= block for number, _ in timed_blocks(program))
    in_turn = [program.stage.parameters, *(values for _, values in timed_steps(program.stage))]
    return in_turn[begun]


def _at_step(program: Program, visit: int, batch: int, step: int) -> Stop:
    for block, steps in timed_blocks(program):
        if step <= steps:
            return Stop(visit, batch, *((block, step) if step < steps else (block + 1, 0)))
        step -= steps
    raise AssertionError("the step lies beyond the trial")


def within_last_trial(program: Program, visit: int, points: int) -> list[Stop]:
    stage, batches, runs = program.stage, program.stage.batches, timed_blocks(program)
    steps, start, each = {0}, 0, max(points // len(runs), 1)
    for step, _ in timed_steps(stage):
        # Settling is mostly over long before its `max`.
        power = 3 if isinstance(step, stages.Settle) else 1
        steps |= {start + math.ceil(step.steps * (n / each) ** power) for n in range(1, each + 1)}
        start += step.steps
    kept = sorted(steps, reverse=True)[:: math.ceil(len(steps) / (points + 1))]
    return [_at_step(program, visit, batches - 1, step) for step in kept]
