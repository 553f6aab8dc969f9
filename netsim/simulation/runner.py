"""Takes a network through its protocol, one chunk at a time."""

import os
import time
from collections.abc import Mapping
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from netsim.data import Samples
from netsim.engines import Executor, Tuning, engine_named
from netsim.errors import DivergedError, Place, SpecError
from netsim.language.equations.random import stream_key
from netsim.model.instance import Instance
from netsim.model.memory import collector_paused
from netsim.model.network import Network
from netsim.model.protocol import running_order
from netsim.model.stages import Stage, Visit
from netsim.program import counters
from netsim.program.lowering import lower
from netsim.program.ops import Program, Repeat
from netsim.program.state import State
from netsim.program.workspace import Workspace
from netsim.simulation.order import sample_order
from netsim.simulation.origin import Origin
from netsim.simulation.pace import CHUNK_SECONDS, Pace, choose_pace
from netsim.simulation.position import Position
from netsim.simulation.recordings import Recordings
from netsim.simulation.snapshots.recorder import Snapshots
from netsim.simulation.trouble.health import Health
from netsim.simulation.trouble.runaways import Runaways
from netsim.simulation.trouble.symptoms import has_recorded_nan

MAX_THREADS = 256
MAX_KEPT_EXECUTORS = 16
FIRST_STEPS = 16


def default_threads() -> int:
    if given := os.environ.get("NETSIM_THREADS"):
        if not (given.isdecimal() and len(given) < 4):
            raise SpecError(Place("NETSIM_THREADS"), f"'{given}' is not a number of threads")
        return int(given)
    import psutil

    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else MAX_THREADS
    return min(psutil.cpu_count(logical=False) or 1, allowed)


def _next_size(done: int, allowed: int, started: float, most: int) -> int:
    """The batches or steps that should fill a chunk, going by the time that the last one took."""
    fitting = done * CHUNK_SECONDS / max(time.perf_counter() - started, 1e-6)
    return int(min(max(fitting, 1), 16 * allowed, most))


class Runner:
    @collector_paused()
    def __init__(
        self,
        network: Network,
        seed: int,
        engine: str,
        tuning: Tuning,
        folder: Path | None = None,
        origin: Origin | None = None,
    ) -> None:
        """With a `folder`, the recordings go into files there."""
        self.network, self.seed, self.engine, self.tuning = network, seed, engine, tuning
        self.executor_type = engine_named(engine)
        self.origin = origin or Origin(seed)
        self.instance = Instance(network, self.origin.seed)
        self.visits = running_order(network.plans)
        self._stages = [network.plans[visit.name].variants[visit.variant] for visit in self.visits]
        opening = self._stages[0]
        self.programs = {
            stage: lower(network, stage, stage is opening) for stage in network.stages()
        }
        self.recordings = Recordings(self.instance, folder)
        self.state = State(self.instance)
        if self.origin.hand_over:
            self.origin.hand_over(self.state)
        self.snapshots = Snapshots(self.state, [self.programs[stage] for stage in self._stages])
        self.samples: Mapping[str, Samples] = {
            name: dataset.draw(self.origin.seed) for name, dataset in network.datasets.items()
        }
        self.paces: dict[Stage, Pace] = {
            stage: choose_pace(program, self.instance, self.executor_type)
            for stage, program in self.programs.items()
        }
        self.position = Position()
        self.notes = list(self.origin.notes)
        """What the user must know about this run."""
        self._health = Health(self.state)
        self.runaways = Runaways(network, self._stages, self._health.first_sizes, self.notes)
        self._executors: dict[Stage, Executor] = {}
        self._order = np.zeros(0, np.int64)
        self._has_recorded_nan = False
        self._batches: dict[Stage, int] = {}
        """How many fill a chunk, once some have been timed."""
        self._steps, self._is_fed = FIRST_STEPS, False

    @property
    def stage(self) -> Stage:
        """The present one."""
        return self._stages[self.position.visit]

    @property
    def program(self) -> Program:
        return self.programs[self.stage]

    @property
    def finished(self) -> bool:
        return self.position.visit == len(self.visits)

    @cached_property
    def _work_before(self) -> np.ndarray:
        each = (self.paces[stage].seconds_per_batch * stage.batches for stage in self._stages)
        return np.cumsum([0, *each])

    @property
    def progress(self) -> float:
        """The share of the expected work that is done."""
        number, count = self.position.visit, self.state.counters
        done = self._work_before[number]
        if self.position.block:
            stage, trials = self.stage, float(self._trials_done())
            if self.position.block > 1:
                trials += (
                    count[counters.COUNT] * count[counters.TRIAL_STEP] / max(stage.duration, 1)
                )
            done += trials / stage.trials * (self._work_before[number + 1] - done)
        return float(done / self._work_before[-1])

    def _trials_done(self, further_batches: int = 0) -> int:
        return self.stage.trials_in(int(self.state.counters[counters.BATCH]) + further_batches)

    def executor(self) -> Executor:
        """That of the present stage, compiled if it is new."""
        if (stage := self.stage) not in self._executors:
            workspace = Workspace(self.program, self.state, self.paces[stage].capacity)
            self._executors[stage] = self.executor_type(self.program, workspace, self.tuning)
        return self._executors[stage]

    @collector_paused()
    def make_ready(self) -> None:
        """Compile what the next chunk needs. Unlike `advance`, this is safe to break off."""
        executor, number = self.executor(), self.position.block
        chunk: int | str = "trials" if number and self._takes_whole_trials() else number
        executor.compile("prepare")
        executor.compile(len(executor.program.blocks) - 1)
        if number or self.position.visit == 0:
            executor.compile(chunk)

    def advance(self) -> None:
        """Run one chunk. Results do not depend on where the chunks are cut."""
        visit, executor = self.visits[self.position.visit], self.executor()
        workspace = executor.workspace
        if self.position.block == 0:
            self._start(visit, executor)
            return
        if self._takes_whole_trials():
            self._whole_trials(visit, executor)
        else:
            self._part_of_trial(visit, executor)
        done = self._trials_done() == workspace.stage.trials
        if self._has_recorded_nan or not self._health.is_sound(workspace, thorough=done):
            raise self._failure(visit, workspace)
        self.snapshots.take(self.position, workspace)
        if not self.position.is_in_trial:
            self.runaways.look(self.position.visit, workspace)
        if done:
            self.runaways.judge(self.position.visit, workspace)
            self._end(visit, executor)

    def _failure(self, visit: Visit, workspace: Workspace) -> DivergedError:
        """The state and the recordings end at the first bad step."""
        self._health.first_sizes = self.runaways.first_sizes
        error, count = self._health.error(workspace), workspace.counters
        # Spikes that are on the tape cannot be taken back, so their axes stay as they are.
        if not (workspace.stage.spikes or workspace.fault[counters.FAULT_CHECK]):
            first, step = int(count[counters.SAMPLE]), int(count[counters.TRIAL_STEP])
            samples = range(first, first + int(count[counters.COUNT]))
            self.recordings.collect(visit, workspace, samples, range(step, step), last=False)
        workspace.leave()
        self.recordings.cut_short()
        plan = self.network.plans[visit.name]
        if plan.sweep:
            error.cause += f", with {plan.sweep.parameter} = {plan.sweep.values[visit.variant]:g}"
        if plan.repeats:
            error.cause += f", in repeat {visit.repeat}"
        return error

    def runaways_so_far(self) -> list[str]:
        """The notes on them, which a checkpoint must carry."""
        if self.position.block:
            self.runaways.look_at_peaks(self.executor().workspace)
        return self.runaways.notes

    def _takes_whole_trials(self) -> bool:
        is_short = self.paces[self.stage].whole_trials
        return is_short and self.snapshots.batches_ahead(self.position) > 0

    def take_up(self, visit: Visit, executor: Executor) -> None:
        """Make ready to go on from the workspace's state."""
        stage = executor.workspace.stage
        if stage.data:
            self._order = sample_order(stage, self.seed, visit.repeat)
        executor.prepare()
        self._health.watch(executor.workspace, executor.workspace.written)
        self._steps, self._is_fed = FIRST_STEPS, False

    def _start(self, visit: Visit, executor: Executor) -> None:
        stage = executor.workspace.stage
        executor.workspace.enter(
            stream_key(self.seed, "noise", visit.name, visit.repeat, visit.variant)
        )
        self.recordings.first_steps[visit] = (
            0 if stage.reset else int(self.state.counters[counters.STEP])
        )
        self.take_up(visit, executor)
        if self.position.visit == 0:
            self._health.note(executor, 0, 1)
            executor.run_block(0)
        self.runaways.look(self.position.visit, executor.workspace)
        self.position.block = 1

    def _feed(self, workspace: Workspace, batches: int) -> range:
        count, stage = workspace.counters, workspace.stage
        samples = range(self._trials_done(), self._trials_done(batches))
        count[counters.CHUNK_SAMPLE], count[counters.CHUNK_STEP] = samples.start, 0
        for key, buffer in workspace.buffers.items():
            if isinstance(key, tuple) and key[0] == "field":
                indices = self._order[samples.start : samples.stop]
                taken = self.samples[str(stage.data)].take(
                    stage.part, key[1], indices, buffer.dtype
                )
                buffer[: len(samples)] = taken.reshape(-1, *buffer.shape[1:])
        return samples

    def _refeed(self, workspace: Workspace) -> None:
        """For a trial that may be under way."""
        self._feed(workspace, 1)
        workspace.counters[counters.CHUNK_STEP] = workspace.counters[counters.TRIAL_STEP]

    def _whole_trials(self, visit: Visit, executor: Executor) -> None:
        workspace, started = executor.workspace, time.perf_counter()
        stage = workspace.stage
        allowed = self._batches.get(stage, 1)
        batches = min(
            allowed,
            stage.batches - int(workspace.counters[counters.BATCH]),
            self.snapshots.batches_ahead(self.position),
            self.runaways.batches_ahead(self.position.visit, workspace),
        )
        self._health.note(executor, None, batches, partial(self._feed, workspace, batches))
        samples = self._feed(workspace, batches)
        executor.run_batches(batches)
        self._has_recorded_nan = has_recorded_nan(workspace, len(samples))
        self.recordings.collect(visit, workspace, samples, range(stage.duration), last=True)
        self._batches[stage] = _next_size(batches, allowed, started, workspace.capacity.batches)

    def _part_of_trial(self, visit: Visit, executor: Executor) -> None:
        workspace, position, program = executor.workspace, self.position, executor.program
        count, block = workspace.counters, program.blocks[position.block]
        goes_on = position.steps > 0 and self._is_fed
        if not (position.is_in_trial and self._is_fed):
            self._feed(workspace, 1)
            self._is_fed = True
        samples = range(self._trials_done(), self._trials_done(1))
        first = count[counters.CHUNK_STEP] = count[counters.TRIAL_STEP]
        length = block.steps if isinstance(block, Repeat) else 0
        steps = min(workspace.capacity.steps, length - position.steps)
        steps = min(steps, self.snapshots.steps_ahead(position))
        # A batch's tiles are chosen anew in each call, so its cuts must not follow the clock.
        if workspace.batch == 1:
            steps = min(steps, self._steps)
        started = time.perf_counter()
        self._health.note(executor, position.block, steps or 1, partial(self._refeed, workspace))
        (executor.go_on if goes_on else executor.run_block)(position.block, steps or 1)
        self._has_recorded_nan = has_recorded_nan(workspace, len(samples), steps)
        if steps:
            self._steps = _next_size(steps, self._steps, started, workspace.capacity.steps)
        last = position.block == len(program.trial)
        self.recordings.collect(visit, workspace, samples, range(first, first + steps), last)
        position.steps += steps
        if position.steps == length:
            position.block, position.steps = 1 if last else position.block + 1, 0

    def _end(self, visit: Visit, executor: Executor) -> None:
        stage = executor.workspace.stage
        executor.run_block(len(executor.program.blocks) - 1)
        executor.workspace.leave()
        self.recordings.end_visit(visit, self.state.observer(stage.parameters))
        again = visit.repeat + 1 < (self.network.plans[visit.name].repeats or 1)
        if not again or len(self._executors) > MAX_KEPT_EXECUTORS:
            del self._executors[stage]
        self.position = Position(self.position.visit + 1)
