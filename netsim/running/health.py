"""Notices a blow-up, and keeps the way back to a sound state from which to find its cause."""

import math
import time
from collections.abc import Callable, Collection

import numpy as np

from netsim.engines import Executor
from netsim.errors import DivergedError
from netsim.model.terms import Slot
from netsim.program import counters
from netsim.program.limits import limits
from netsim.program.state import State
from netsim.program.workspace import Workspace
from netsim.running.diagnosis import Diagnosis, size_of
from netsim.running.replay import Backup, Move, clear_traces, find_scene

# Looking through the variables, and copying them, may take this share of the time.
LOOK_SHARE = 0.005
# A larger state is not copied, so its blow-up is named but not traced.
MAX_BACKUP_BYTES = 256_000_000


class Health:
    """The engine checks what a reset would wipe. Weights are checked here, and less often."""

    def __init__(self, state: State) -> None:
        network = state.instance.network
        self.limits = limits(network)
        self.first_sizes = {slot: size_of(state.values[slot]) for slot in self.limits}
        # An input may be infinite.
        given = network.stored.keys() - self.limits.keys() - network.definitions.held.keys()
        self._all_limits = self.limits | {s: math.inf for s in network.stored if s in given}
        self._watched: list[Slot] = []
        self._backup: Backup | None = None
        self._moves: list[Move] = []
        self._next_look = 0.0

    def watch(self, workspace: Workspace, slots: Collection[Slot]) -> None:
        """Start afresh from this state, in which only these variables will change."""
        started = time.perf_counter()
        self._watched = [slot for slot in self.limits if slot in slots]
        arrays = [workspace.values[slot] for slot in workspace.state.values if slot in slots]
        arrays += [*workspace.delay_lines.values(), *workspace.spikes.values()]
        arrays += [workspace.counters, workspace.settling]
        self._backup, self._moves = None, []
        if sum(array.nbytes for array in arrays) <= MAX_BACKUP_BYTES:
            self._backup = Backup(arrays)
        self._next_look = started + (time.perf_counter() - started) / LOOK_SHARE

    def note(
        self,
        executor: Executor,
        block: int | None,
        count: int,
        set_up: Callable[[], object] | None = None,
    ) -> None:
        """Call before each call to the engine; see `Move`."""
        if self._backup:
            before = executor.workspace.counters.copy()
            self._moves.append(Move(executor, before, block, count, set_up))

    def is_sound(self, workspace: Workspace, thorough: bool = False) -> bool:
        if workspace.fault[counters.FAULT_CHECK]:
            return False
        started = time.perf_counter()
        if started < self._next_look and not thorough:
            return True
        if not all(size_of(workspace.live(slot)) <= self.limits[slot] for slot in self._watched):
            return False
        if self._backup and started >= self._next_look:
            self._backup.renew()
            self._moves = []
        if started >= self._next_look:
            self._next_look = started + (time.perf_counter() - started) / LOOK_SHARE
        return True

    def error(self, workspace: Workspace) -> DivergedError:
        """Explains what is wrong. The state goes back to just after the first bad step."""
        error = Diagnosis(workspace, self._all_limits, self.first_sizes).as_found()
        if self._backup:
            found = Backup(self._backup.arrays)
            if scene := find_scene(self._backup, self._moves, self._is_bad):
                there = scene.executor.workspace
                error = Diagnosis(there, self._all_limits, self.first_sizes).at(scene)
            else:
                found.restore()
            for executor in {move.executor for move in self._moves}:
                clear_traces(executor.workspace)
            self._backup.renew()
            self._moves = []
        return error

    def _is_bad(self, workspace: Workspace) -> bool:
        if workspace.fault[counters.FAULT_CHECK]:
            return True
        for slot, limit in self._all_limits.items():
            if slot in workspace.written and not size_of(workspace.live(slot)) <= limit:
                return True
        return has_recorded_nan(workspace)


def has_recorded_nan(
    workspace: Workspace, samples: int | None = None, steps: int | None = None
) -> bool:
    """In so many of the buffers' first samples and steps."""
    for probe in workspace.stage.probes:
        if (buffer := workspace.buffers.get(probe)) is not None:
            rows = samples and counters.multiples_below(samples, probe.every_trials)
            times = steps and counters.multiples_below(steps, probe.every_steps)
            if np.isnan(buffer[:rows, : times or None].max(initial=0)):
                return True
    return False
