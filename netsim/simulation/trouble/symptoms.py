"""Quick tests for values that may not stand."""

from collections.abc import Mapping

import numpy as np

from netsim.model.terms import Past, Slot
from netsim.program import counters
from netsim.program.workspace import Workspace

# The size that each variable, guard or delay line may have.
Limits = Mapping[Slot | Past, float]


def size_of(values: np.ndarray) -> float:
    """The largest absolute value; NaN if there is one."""
    return float(np.maximum(values.max(initial=0), -float(values.min(initial=0))))


def is_bad(workspace: Workspace, allowed: Limits) -> bool:
    if workspace.fault[counters.FAULT_CHECK]:
        return True
    for node, limit in allowed.items():
        may_change = node in workspace.written or isinstance(node, Past)
        if may_change and not size_of(workspace.live(node)) <= limit:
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
