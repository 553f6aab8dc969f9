"""Notices a blow-up, and keeps the way back to a sound state from which to find its cause."""

import math
import time
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any

from netsim.engines import Executor
from netsim.errors import DivergedError
from netsim.model.terms import Past, Slot
from netsim.program import counters
from netsim.program.limits import BLOW_UP, limits
from netsim.program.state import State
from netsim.program.workspace import Workspace
from netsim.simulation.trouble.replay import Backup, Move, clear_traces, find_scene
from netsim.simulation.trouble.symptoms import Limits, is_bad, size_of

if TYPE_CHECKING:
    from netsim.simulation.trouble.diagnosis import Diagnosis

# Looking through the variables, and copying them, may take this share of the time.
LOOK_SHARE = 0.005
# A larger state is not copied, so its blow-up is named but not traced.
MAX_BACKUP_BYTES = 256_000_000
MAX_MOVES = 10_000


class Health:
    """The engine checks what a reset would wipe. Weights are checked here, and less often."""

    def __init__(self, state: State) -> None:
        network = state.instance.network
        self.limits = limits(network)
        self.first_sizes = {slot: size_of(state.values[slot]) for slot in self.limits}
        # An input may be infinite.
        given = (
            network.stored.keys() - self.limits.keys() - network.definitions.step_constants.keys()
        )
        self._all_limits: dict[Slot | Past, float] = {
            slot: math.inf for slot in network.stored if slot in given
        }
        self._all_limits.update(self.limits.items())
        self._watched: list[Slot] = []
        self._backup: Backup | None = None
        self._moves: list[tuple[Any, ...]] = []
        """The fields of each `Move`. Making one would slow a `Simulation`'s single steps."""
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
            before = executor.workspace.counters.tobytes()
            self._moves.append((executor, before, block, count, set_up))

    def is_sound(self, workspace: Workspace, thorough: bool = False) -> bool:
        if workspace.fault[counters.FAULT_CHECK]:
            return False
        started = time.perf_counter()
        if started < self._next_look and not thorough:
            return True
        if not all(size_of(workspace.live(slot)) <= self.limits[slot] for slot in self._watched):
            return False
        if started >= self._next_look:
            self._move_backup_on(workspace)
            self._next_look = started + (time.perf_counter() - started) / LOOK_SHARE
        return True

    def _move_backup_on(self, workspace: Workspace) -> None:
        """Unless a delay line holds a value that may do harm when it arrives."""
        is_clean = all(size_of(workspace.live(line)) <= BLOW_UP for line in workspace.delay_lines)
        if self._backup and (is_clean or len(self._moves) > MAX_MOVES):
            self._backup.renew()
            self._moves = []

    def error(self, workspace: Workspace) -> DivergedError:
        """Explains what is wrong. The state goes back to just after the first bad step."""
        error = self._diagnosis(workspace, self._all_limits).as_found()
        if self._backup is None:
            return error
        if first := self._traced(self._backup, self._all_limits):
            error, diagnosis = first
            if carriers := diagnosis.carriers():
                as_it_is = Backup(self._backup.arrays)
                stricter = self._all_limits | dict.fromkeys(carriers, BLOW_UP)
                earlier = self._traced(self._backup, stricter)
                source = earlier and earlier[1].source
                if earlier and source and source.arguments:
                    error = earlier[0]
                else:
                    as_it_is.restore()
        for executor in {Move(*fields).executor for fields in self._moves}:
            clear_traces(executor.workspace)
        self._backup.renew()
        self._moves = []
        return error

    def _traced(self, backup: Backup, allowed: Limits) -> tuple[DivergedError, "Diagnosis"] | None:
        as_it_is = Backup(backup.arrays)
        moves = [Move(*fields) for fields in self._moves]
        scene = find_scene(backup, moves, lambda workspace: is_bad(workspace, allowed))
        if scene is None:
            as_it_is.restore()
            return None
        diagnosis = self._diagnosis(scene.executor.workspace, allowed)
        return diagnosis.at(scene), diagnosis

    def _diagnosis(self, workspace: Workspace, allowed: Limits) -> "Diagnosis":
        from netsim.simulation.trouble.diagnosis import Diagnosis  # A sound run does without it.

        return Diagnosis(workspace, allowed, self.first_sizes)
