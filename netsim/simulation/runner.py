"""Takes a network through its protocol, one chunk at a time."""

import os
import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import psutil

from netsim.data import Samples
from netsim.engines import Executor, Tuning, engine_named
from netsim.errors import DivergedError, Place, SpecError
from netsim.language.equations.random import stream_key
from netsim.model.instance import Instance
from netsim.model.memory import require_memory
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
from netsim.simulation.recordings import Recordings, bytes_of_recordings
from netsim.simulation.snapshots.recorder import Snapshots
from netsim.simulation.trouble.health import Health, has_recorded_nan
from netsim.simulation.trouble.runaways import Runaways, batches_in

MAX_THREADS = 256
MAX_KEPT_EXECUTORS = 16
FIRST_STEPS = 16


def default_threads() -> int:
    if given := os.environ.get("NETSIM_THREADS"):
        if not (given.isdecimal() and len(given) < 4):
            raise SpecError(Place("NETSIM_THREADS"), f"'{given}' is not a number of threads")
        return int(given)
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else MAX_THREADS
    return min(psutil.cpu_count(logical=False) or 1, allowed)


@dataclass
class Position:
    """Where in the protocol a run stands. The state's counters give the batch and the step."""

    visit: int = 0
    block: int = 0
    """0 before the stage has started; then the number, from 1, of the trial's next block."""
    steps: int = 0
    """Those of that block that are done."""

    @property
    def is_in_trial(self) -> bool:
        return self.block > 1 or self.steps > 0


def _next_size(done: int, allowed: int, started: float, most: int) -> int:
    """The batches or steps that should fill a chunk, going by the time that the last one took."""
    fitting = done * CHUNK_SECONDS / max(time.perf_counter() - started, 1e-6)
    return int(min(max(fitting, 1), 16 * allowed, most))


class Runner:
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
        opening = self.stage_of(self.visits[0])
        self.programs = {it: lower(network, it, it is opening) for it in network.stages()}
        if folder is None:
            needed = bytes_of_recordings(self.instance)
            way_out = (
                "Give `out` a folder, so that they go to the disk; "
                "or record less, with `every`, `every_trials` or `neurons`."
            )
            require_memory(needed, "the recordings", network.loaded.places("protocol"), way_out)
        self.state = State(self.instance)
        if self.origin.hand_over:
            self.origin.hand_over(self.state)
        self.snapshots = Snapshots(self.state, self.visits, self.programs)
        self.recordings = Recordings(self.instance, folder)
        self.samples: Mapping[str, Samples] = {
            n: it.draw(self.origin.seed) for n, it in network.datasets.items()
        }
        self.paces: dict[Stage, Pace] = {
            stage: choose_pace(program, self.instance, self.executor_type)
            for stage, program in self.programs.items()
        }
        self.position = Position()
        self.notes = list(self.origin.notes)
        """What the user must know about this run."""
        self._health = Health(self.state)
        stages = [self.stage_of(visit) for visit in self.visits]
        self.runaways = Runaways(network, stages, self._health.first_sizes, self.notes)
        self.snapshots.arrays["sizes"] = self.runaways.sizes
        self._executors: dict[Stage, Executor] = {}
        self._order = np.zeros(0, np.int64)
        self._has_recorded_nan = False
        self._batches, self._steps, self._is_fed = 1, FIRST_STEPS, False

    def stage_of(self, visit: Visit) -> Stage:
        return self.network.plans[visit.name].variants[visit.variant]

    @property
    def program(self) -> Program:
        """That of the present stage."""
        return self.programs[self.stage_of(self.visits[self.position.visit])]

    @property
    def finished(self) -> bool:
        return self.position.visit == len(self.visits)

    @cached_property
    def _work_before(self) -> np.ndarray:
        stages = [self.stage_of(visit) for visit in self.visits]
        each = (self.paces[it].seconds_per_batch * it.trials / it.batch for it in stages)
        return np.cumsum([0, *each])

    @property
    def progress(self) -> float:
        """The share of the expected work that is done."""
        number, count, within = self.position.visit, self.state.counters, 0.0
        if self.position.block:
            stage = self.stage_of(self.visits[number])
            samples = counters.first_sample(count, count[counters.BATCH])
            if self.position.block > 1:
                samples += (
                    count[counters.COUNT] * count[counters.TRIAL_STEP] / max(stage.duration, 1)
                )
            within = (
                samples / stage.trials * (self._work_before[number + 1] - self._work_before[number])
            )
        return float((self._work_before[number] + within) / self._work_before[-1])

    def executor(self) -> Executor:
        """That of the present stage, compiled if it is new."""
        stage = self.stage_of(self.visits[self.position.visit])
        if stage not in self._executors:
            workspace = Workspace(self.programs[stage], self.state, self.paces[stage].capacity)
            self._executors[stage] = self.executor_type(
                self.programs[stage], workspace, self.tuning
            )
        return self._executors[stage]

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
        workspace, count = executor.workspace, self.state.counters
        if self.position.block == 0:
            self._start(visit, executor)
            return
        if self._takes_whole_trials():
            self._whole_trials(visit, executor)
        else:
            self._part_of_trial(visit, executor)
        done = counters.first_sample(count, count[counters.BATCH]) == workspace.stage.trials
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
        return error

    def runaways_so_far(self) -> list[str]:
        """The notes on them, which a checkpoint must carry."""
        if self.position.block:
            self.runaways.look_at_peaks(self.executor().workspace)
        return self.runaways.notes

    def _takes_whole_trials(self) -> bool:
        is_short = self.paces[self.program.stage].whole_trials
        return is_short and self.snapshots.batches_ahead(self.position) > 0

    def take_up(self, visit: Visit, executor: Executor) -> None:
        """Make ready to go on from the workspace's state."""
        stage = executor.workspace.stage
        if stage.data:
            self._order = sample_order(stage, self.seed, visit.repeat)
        executor.prepare()
        self._health.watch(executor.workspace, executor.workspace.written)
        self._batches, self._steps, self._is_fed = 1, FIRST_STEPS, False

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
        done = count[counters.BATCH]
        samples = range(*(counters.first_sample(count, done + more) for more in (0, batches)))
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
        batches = min(
            self._batches,
            batches_in(stage) - int(workspace.counters[counters.BATCH]),
            self.snapshots.batches_ahead(self.position),
            self.runaways.batches_ahead(self.position.visit, workspace),
        )
        self._health.note(executor, None, batches, partial(self._feed, workspace, batches))
        samples = self._feed(workspace, batches)
        executor.run_batches(batches)
        self._has_recorded_nan = has_recorded_nan(workspace, len(samples))
        self.recordings.collect(visit, workspace, samples, range(stage.duration), last=True)
        self._batches = _next_size(batches, self._batches, started, workspace.capacity.batches)

    def _part_of_trial(self, visit: Visit, executor: Executor) -> None:
        workspace, position, program = executor.workspace, self.position, executor.program
        count, block = workspace.counters, program.blocks[position.block]
        goes_on = position.steps > 0 and self._is_fed
        if not (position.is_in_trial and self._is_fed):
            self._feed(workspace, 1)
            self._is_fed = True
        samples = range(*(counters.first_sample(count, count[counters.BATCH] + n) for n in (0, 1)))
        first = count[counters.CHUNK_STEP] = count[counters.TRIAL_STEP]
        length = block.steps if isinstance(block, Repeat) else 0
        steps = min(workspace.capacity.steps, length - position.steps)
        steps = min(steps, self.snapshots.steps_ahead(position))
        # A batch's tiles are chosen anew in each call, so its cuts must not follow the clock.
        steps, started = (
            min(steps, self._steps) if workspace.batch == 1 else steps,
            time.perf_counter(),
        )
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
