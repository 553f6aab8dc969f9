"""Turns a blow-up into an error that names the variable and the time."""

import time

import numpy as np

from netsim.equations.quantities import show_seconds
from netsim.errors import DivergedError
from netsim.model.terms import Slot
from netsim.program import counters
from netsim.program.lowering import limit_of
from netsim.program.workspace import Workspace

# Looking through the weights may take this share of the time.
WEIGHT_CHECK_SHARE = 0.005


class Health:
    def __init__(self) -> None:
        self._next_look = 0.0

    def require(self, workspace: Workspace, thorough: bool = False) -> None:
        """The engine checks what a reset would wipe; the weights are checked here."""
        fault, count = workspace.fault, workspace.counters
        if fault[counters.FAULT_CHECK]:
            slot = list(workspace.checked)[fault[counters.FAULT_CHECK] - 1]
            found = [slot, *_blown_up_weights(workspace)]
            raise _error(workspace, found, fault[counters.FAULT_SAMPLE], fault[counters.FAULT_STEP])
        started = time.perf_counter()
        if thorough or started >= self._next_look:
            if found := _blown_up_weights(workspace):
                raise _error(workspace, found, count[counters.SAMPLE], count[counters.STEP])
            self._next_look = started + (time.perf_counter() - started) / WEIGHT_CHECK_SHARE


def _blown_up_weights(workspace: Workspace) -> list[Slot]:
    network = workspace.network

    def is_healthy(slot: Slot) -> bool:
        values, limit = workspace.values[slot][0], limit_of(network, slot)
        return bool(-limit <= np.min(values, initial=0) and np.max(values, initial=0) <= limit)

    synaptic = (
        s for s, it in network.stored.items() if s.owner in network.synapses and it.changes_itself
    )
    return [slot for slot in synaptic if not is_healthy(slot)]


def _error(workspace: Workspace, slots: list[Slot], sample: int, step: int) -> DivergedError:
    network, stage, dt = workspace.network, workspace.stage, workspace.network.dt.value
    names = " and ".join(f"'{slot}'" for slot in list(dict.fromkeys(slots))[:3])
    trial = f"trial {sample} of " if stage.trials > 1 else ""
    remedies = [f"a smaller dt than {show_seconds(dt)}"] if stage.duration else []
    if stage.learn and any(item.role == "learned" for item in network.stored.values()):
        remedies.append("a lower learning rate")
    return DivergedError(
        network.stored[slots[0]].equation.place,
        f"{names} blew up by t = {show_seconds(step * dt)}, in {trial}the stage '{stage.name}'",
        f"Try {' or '.join(remedies)}. If that does not help, look"
        " for a division by zero or for growth that nothing limits."
        if remedies
        else "Look for a division by zero, or for growth that nothing limits.",
    )
