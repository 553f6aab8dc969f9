"""Holds what a run records, from the engine's buffers until it is labelled."""

import copy
import math
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from netsim.model.dependencies import presented
from netsim.model.instance import Instance
from netsim.model.memory import require_memory
from netsim.model.parts import Variable
from netsim.model.stages import Probe, StagePlan, Visit
from netsim.model.terms import Slot
from netsim.program import counters
from netsim.program.counters import multiples_below
from netsim.program.state import Observer
from netsim.program.workspace import Workspace, probe_width
from netsim.simulation.stage_states import StageState, states_to_keep
from netsim.simulation.tapes import FileTape, MemoryTape, Tape, missing

# Stage, kind of recording, and NAME.VARIABLE or the spiking group.
Key = tuple[str, str, str]
Layout = tuple[tuple[int, ...], np.dtype]
SPIKE_COLUMNS = ("repeat", "variant", "trial", "step", "neuron")
# The kind of a variable that is kept only for measures and figures.
STATE = "state"
_RECORD_LESS = (
    "Give `out` a folder, so that they go to the disk; "
    "or record less, with `every`, `every_trials` or `neurons`."
)


class Reach(NamedTuple):
    """How far a stage's recordings go along each axis."""

    repeats: int
    variants: int
    trials: int
    steps: int

    def shape(self, probe: Probe) -> tuple[int, int, int, int]:
        trials = 1 if probe.kind == "end" else multiples_below(self.trials, probe.every_trials)
        times = multiples_below(self.steps, probe.every_steps) if probe.kind == "trace" else 1
        return self.repeats, self.variants, trials, times


def full_reach(plan: StagePlan) -> Reach:
    longest = max(stage.duration for stage in plan.variants)
    return Reach(plan.repeats or 1, len(plan.variants), plan.variants[0].trials, longest)


def key_of(stage: str, probe: Probe) -> Key:
    return stage, probe.kind, str(probe.variable)


def _state_key(state: StageState) -> Key:
    return state.stage, STATE, str(state.variable)


def _probe_layouts(instance: Instance) -> dict[Key, Layout]:
    """Each array is (repeat, swept value, trial, time, neuron or synapse)."""
    network = instance.network
    return {
        key_of(name, probe): (
            (*full_reach(plan).shape(probe), probe_width(probe, instance)),
            _dtype(instance, probe.variable),
        )
        for name, plan in network.plans.items()
        for probe in plan.variants[0].probes
    }


def _state_layouts(instance: Instance, states: list[StageState]) -> dict[Key, Layout]:
    """Each array is (repeat, swept value, neuron or synapse)."""
    return {
        _state_key(state): (
            (state.repeats or 1, state.variants or 1, instance.size(state.variable.owner)),
            _dtype(instance, state.variable),
        )
        for state in states
    }


def _dtype(instance: Instance, variable: Variable) -> np.dtype:
    network = instance.network
    return network.dtype_of(network.definitions.values[variable.var])


def bytes_of_recordings(instance: Instance) -> int:
    """Without the spikes, whose number nobody knows beforehand."""
    of_states = _state_layouts(instance, states_to_keep(instance.network))
    return _bytes_in(_probe_layouts(instance) | of_states)


def _bytes_in(expected: dict[Key, Layout]) -> int:
    return sum(math.prod(shape) * dtype.itemsize for shape, dtype in expected.values())


class Recordings:
    def __init__(self, instance: Instance, folder: Path | None = None) -> None:
        """With a folder, they go into files there."""
        self.plans, self.stage_states = instance.network.plans, states_to_keep(instance.network)
        of_probes = _probe_layouts(instance)
        of_states = _state_layouts(instance, self.stage_states)
        self.layouts = of_probes | of_states
        if folder is None:
            place = instance.network.loaded.places("protocol")
            require_memory(_bytes_in(self.layouts), "the recordings", place, _RECORD_LESS)
        self.waiting: dict[Key, list[np.ndarray]] = {
            (name, "spikes", group): []
            for name, plan in self.plans.items()
            for group in plan.variants[0].spikes
        }
        """The spikes of a batch that is under way, as chunks of time cut across its samples."""
        of_spikes = dict.fromkeys(self.waiting, ((0,), np.dtype(np.int64)))
        # Checkpoints rely on the recordings' numbers, so the states are numbered apart.
        self.tapes = _new_tapes(of_probes | of_spikes, folder, "recording")
        self.tapes |= _new_tapes(of_states, folder, STATE)
        self.first_steps: dict[Visit, int] = {}
        """The value of t / dt with which each visit's first trial began."""
        self.unsettled: dict[str, int] = defaultdict(int)
        self.reach = {name: full_reach(plan) for name, plan in self.plans.items()}
        self._latest = (range(0), 0)
        self._last_input: dict[Slot, np.ndarray] = {}
        """What the last trial of a visit was presented with, which the stage's end lets go."""

    def array(self, stage: str, probe: Probe) -> np.ndarray:
        shape, _ = self.layouts[key := key_of(stage, probe)]
        whole = self.tapes[key].values(math.prod(shape)).reshape(shape)
        return whole[tuple(map(slice, self.reach[stage].shape(probe)))]

    def state_values(self, state: StageState) -> np.ndarray | None:
        """None if the run went on from a checkpoint that lacked some of them."""
        shape, _ = self.layouts[key := _state_key(state)]
        tape, count = self.tapes[key], math.prod(shape)
        is_whole = sum(stop - start for start, stop in tape.stretches()) == count
        return tape.values(count).reshape(shape) if is_whole else None

    def spikes(self, stage: str, group: str) -> np.ndarray:
        """A row for each spike; see SPIKE_COLUMNS."""
        tape = self.tapes[stage, "spikes", group]
        return tape.values(tape.end).reshape(-1, len(SPIKE_COLUMNS))

    def put(
        self, visit: Visit, probe: Probe, piece: np.ndarray, row: int = 0, time: int = 0
    ) -> None:
        """`piece` is (trial, time, neuron or synapse)."""
        (_, variants, rows, times, width), _ = self.layouts[key := key_of(visit.name, probe)]
        row += (visit.repeat * variants + visit.variant) * rows
        for number, part in enumerate([piece] if piece.shape[1] == times else piece):
            self.tapes[key].write(((row + number) * times + time) * width, part)

    def end_visit(self, visit: Visit, observer: Observer) -> None:
        """Take what is recorded once, at the stage's end."""
        for probe in self.plans[visit.name].variants[visit.variant].probes:
            if probe.kind == "end":
                self.put(visit, probe, observer.read(probe.variable)[None, None])
        with_input = copy.copy(observer.state)
        with_input.values = with_input.values | self._last_input
        observer, self._last_input = with_input.observer(observer.parameters), {}
        for state in self.stage_states:
            if state.stage == visit.name and (row := state.row(visit)) is not None:
                values = observer.read(state.variable)
                self.tapes[_state_key(state)].write(row * values.size, values)

    def _note_last_input(self, workspace: Workspace) -> None:
        last = workspace.counters[counters.COUNT] - 1
        self._last_input = {
            slot: workspace.values[slot][[last if slot.per_sample else 0]]
            for slot in presented(workspace.stage)
        }

    def collect(
        self, visit: Visit, workspace: Workspace, samples: range, steps: range, last: bool
    ) -> None:
        """Empty the buffers. `last` says that these samples' trials are over."""
        reached = steps.stop
        if workspace.fault[counters.FAULT_CHECK]:
            samples, reached = _discard_after_fault(workspace, samples, steps)
        self._latest = samples, reached
        if last and self.stage_states and samples.stop == workspace.stage.trials:
            self._note_last_input(workspace)
        for probe in workspace.stage.probes:
            is_trace = probe.kind == "trace"
            if probe not in workspace.buffers or not (is_trace or last):
                continue
            rows = _recorded(samples, probe.every_trials)
            times = _recorded(steps, probe.every_steps) if is_trace else range(1)
            piece = workspace.buffers[probe][: len(rows), : len(times)]
            self.put(visit, probe, piece, rows.start, times.start)
        for group in workspace.stage.spikes:
            if (logs := workspace.buffers.get(("spikes", group))) is not None:
                key = visit.name, "spikes", group
                self.waiting[key].append(_spike_rows(visit, logs[: len(samples)], samples.start))
                if last or workspace.batch == 1:
                    self._write_waiting(key)
        self.unsettled[visit.name] += int(workspace.counters[counters.UNSETTLED])
        workspace.counters[counters.UNSETTLED] = 0

    def _write_waiting(self, key: Key) -> None:
        pieces, self.waiting[key] = self.waiting[key], []
        if len(pieces) > 1:
            rows = np.concatenate(pieces)
            pieces = [rows[np.argsort(rows[:, SPIKE_COLUMNS.index("trial")], kind="stable")]]
        for rows in pieces:
            self.tapes[key].write(self.tapes[key].end, rows)

    def cut_short(self) -> None:
        """End each axis where the run stopped. What is absent within those ends becomes NaN."""
        for key in self.waiting:
            self._write_waiting(key)
        latest = {visit.name: visit for visit in self.first_steps}
        self.reach = {
            name: self.reach[name]._replace(repeats=visit.repeat + 1)
            for name, visit in latest.items()
        }
        visit, (samples, steps) = next(reversed(self.first_steps)), self._latest
        reach = self.reach[visit.name]
        if visit.repeat == 0:
            reach = reach._replace(variants=visit.variant + 1)
            if visit.variant == 0:
                is_first_batch = samples.stop <= self.plans[visit.name].variants[0].batch
                steps = steps if is_first_batch and samples.start == 0 else reach.steps
                reach = reach._replace(trials=samples.stop, steps=steps)
        self.reach[visit.name] = reach
        for probe in self.plans[visit.name].variants[0].probes:
            shape, _ = self.layouts[key := key_of(visit.name, probe)]
            if reach.shape(probe)[-1] == shape[-2]:
                self.tapes[key].fill_gaps(math.prod(reach.shape(probe)) * shape[-1])


def _new_tapes(expected: dict[Key, Layout], folder: Path | None, stem: str) -> dict[Key, Tape]:
    return {
        key: FileTape(dtype, folder / f"{stem}-{number}.bin")
        if folder
        else MemoryTape(dtype, math.prod(shape))
        for number, (key, (shape, dtype)) in enumerate(sorted(expected.items()))
    }


def _discard_after_fault(workspace: Workspace, samples: range, steps: range) -> tuple[range, int]:
    """Gives the samples that were begun, and the step of the trial at which the engine stopped.

    Beyond that the buffers hold an earlier chunk's values, and the samples of a batch do not all
    get equally far.
    """
    count, fault = workspace.counters, workspace.fault
    first, culprit = int(count[counters.SAMPLE]), int(fault[counters.FAULT_SAMPLE])
    step = int(fault[counters.FAULT_STEP] - count[counters.STEP] + count[counters.TRIAL_STEP])
    begun = range(samples.start, first + int(count[counters.COUNT]))
    for probe in workspace.stage.probes if step < workspace.stage.duration else ():
        if (buffer := workspace.buffers.get(probe)) is None:
            continue
        for sample in range(first, begun.stop):
            if sample % probe.every_trials == 0:
                row = counters.buffer_place(sample, samples.start, probe.every_trials)
                is_sound = sample == culprit and probe.kind == "trace"
                kept = _recorded(range(steps.start, step), probe.every_steps) if is_sound else ()
                buffer[row, len(kept) :] = missing(buffer.dtype)
    return begun, step


def _spike_rows(visit: Visit, logs: np.ndarray, first: int) -> np.ndarray:
    counts = logs[:, 0, 0].copy()
    rows = np.repeat(np.arange(len(logs)), counts)
    within = np.arange(len(rows)) - np.repeat(np.cumsum(counts) - counts, counts)
    piece = np.empty((len(rows), len(SPIKE_COLUMNS)), np.int64)
    piece[:, :2], piece[:, 2] = (visit.repeat, visit.variant), first + rows
    piece[:, 3:] = logs[rows, 1 + within]
    logs[:, 0, 0] = 0
    return piece


def _recorded(numbers: range, every: int) -> range:
    return range(multiples_below(numbers.start, every), multiples_below(numbers.stop, every))
