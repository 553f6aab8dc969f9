"""Whether a variable that has grown large would go on growing."""

import math

import numpy as np

from netsim.model.definitions import rebind
from netsim.model.dependencies import Flow
from netsim.model.statements import new_value
from netsim.model.terms import Slot
from netsim.program import counters
from netsim.program.workspace import Workspace
from netsim.simulation.trouble.influence import behind
from netsim.simulation.trouble.modes import Mode, leading_mode, slopes_in
from netsim.simulation.trouble.moment import Moment
from netsim.simulation.trouble.symptoms import size_of

# What a counter gains in one step, once it is large, stays below this.
LEAST_GAIN = 1 + 1e-5


def growing_mode(workspace: Workspace, flow: Flow, slot: Slot, factor: float) -> Mode | None:
    """One that accounts for growth by `factor`, and that no saturation will stop."""
    sources = behind(flow, [slot])
    slopes = {other: slope for other, slope in slopes_in(workspace).items() if other in sources}
    if slot not in slopes:
        return None
    mode = leading_mode(_largest_sample(workspace, slot), slopes)
    steps = workspace.counters[counters.STEP]
    if workspace.stage.reset and not slot.per_sample:
        steps *= workspace.stage.trials
    if mode is None or mode.growth * steps < math.log(factor) / 2:
        return None
    if mode.is_numerical:
        return mode
    scale = factor / min(size_of(workspace.live(slot)), 1)
    further = leading_mode(_largest_sample(workspace, slot), slopes, scale)
    return mode if further is None or further.per_step.real > 0 else None


@np.errstate(all="ignore")
def is_amplified(workspace: Workspace, slot: Slot, factor: float) -> bool:
    """Whether its own statements would still multiply it if it were `factor` times as large."""
    moment = _largest_sample(workspace, slot)
    moment[slot] = factor * moment[slot].astype(float)
    before = np.linalg.norm(moment[slot])
    for line in workspace.network.parts[slot.owner].lines():
        if line.target is slot:
            value = rebind(new_value(line), workspace.stage.parameters)
            moment[slot] = moment.evaluate(slot.owner, value)
    return bool(np.linalg.norm(moment[slot]) > LEAST_GAIN * before)


def _largest_sample(workspace: Workspace, slot: Slot) -> Moment:
    return Moment(workspace, int(np.abs(workspace.live(slot)).max(axis=1).argmax()))
