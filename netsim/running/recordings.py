"""Holds what a run records, from the engine's buffers until it is labelled."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np

from netsim.model.instance import Instance
from netsim.model.stages import Probe, StagePlan, Visit
from netsim.program import counters
from netsim.program.counters import multiples_below
from netsim.program.workspace import Workspace, probe_width

# Stage, kind of recording, and NAME.VARIABLE.
Key = tuple[str, str, str]
Layout = tuple[tuple[int, ...], np.dtype]
Allocate = Callable[[Key, tuple[int, ...], np.dtype], np.ndarray]
SPIKE_COLUMNS = ("repeat", "variant", "trial", "step", "neuron")


def key_of(stage: str, probe: Probe) -> Key:
    return stage, probe.kind, str(probe.variable)


def layouts(instance: Instance) -> dict[Key, Layout]:
    """Each array is (repeat, swept value, trial, time, neuron or synapse)."""
    network = instance.network
    return {
        key_of(name, probe): (
            (
                plan.repeats or 1,
                len(plan.variants),
                *_extent(plan, probe),
                probe_width(probe, instance),
            ),
            network.dtype_of(probe.variable.slot) if probe.variable.slot else network.dtype,
        )
        for name, plan in network.plans.items()
        for probe in plan.variants[0].probes
    }


def _extent(plan: StagePlan, probe: Probe) -> tuple[int, int]:
    stage = plan.variants[0]
    trials = 1 if probe.kind == "end" else multiples_below(stage.trials, probe.every_trials)
    return trials, multiples_below(
        stage.duration, probe.every_steps
    ) if probe.kind == "trace" else 1


def in_memory(key: Key, shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    return np.zeros(shape, dtype)


class Recordings:
    def __init__(self, instance: Instance, allocate: Allocate = in_memory) -> None:
        self.arrays = {key: allocate(key, *layout) for key, layout in layouts(instance).items()}
        self.spikes: dict[tuple[str, str], list[np.ndarray]] = defaultdict(list)
        """By stage and group, pieces with a row for each spike; see SPIKE_COLUMNS."""
        self.first_steps: dict[Visit, int] = {}
        """The value of t / dt with which each visit's first trial began."""
        self.unsettled: dict[str, int] = defaultdict(int)

    def collect(
        self, visit: Visit, workspace: Workspace, samples: range, steps: range, last: bool
    ) -> None:
        """Empty the buffers. `last` says that these samples' trials are over."""
        for probe in workspace.stage.probes:
            is_trace = probe.kind == "trace"
            if probe not in workspace.buffers or not (is_trace or last):
                continue
            rows, times = _recorded(samples, probe.every_trials), slice(0, 1)
            if is_trace:
                times = _recorded(steps, probe.every_steps)
            piece = workspace.buffers[probe][: rows.stop - rows.start, : times.stop - times.start]
            self.arrays[key_of(visit.name, probe)][visit.repeat, visit.variant, rows, times] = piece
        for group in workspace.stage.spikes:
            if (logs := workspace.buffers.get(("spikes", group))) is not None:
                self._collect_spikes(visit, group, logs[: len(samples)], samples.start)
        self.unsettled[visit.name] += int(workspace.counters[counters.UNSETTLED])
        workspace.counters[counters.UNSETTLED] = 0

    def _collect_spikes(self, visit: Visit, group: str, logs: np.ndarray, first: int) -> None:
        counts = logs[:, 0, 0].copy()
        rows = np.repeat(np.arange(len(logs)), counts)
        within = np.arange(len(rows)) - np.repeat(np.cumsum(counts) - counts, counts)
        piece = np.empty((len(rows), len(SPIKE_COLUMNS)), np.int64)
        piece[:, :2], piece[:, 2] = (visit.repeat, visit.variant), first + rows
        piece[:, 3:] = logs[rows, 1 + within]
        logs[:, 0, 0] = 0
        self.spikes[visit.name, group].append(piece)


def _recorded(numbers: range, every: int) -> slice:
    return slice(multiples_below(numbers.start, every), multiples_below(numbers.stop, every))
