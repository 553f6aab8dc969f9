"""The mode that a network's equations follow at one instant: whether it grows, and whose fault."""

import math
from dataclasses import dataclass

import numpy as np

from netsim.language.equations.tree import Expr
from netsim.model.definitions import rebind
from netsim.model.dependencies import Flow
from netsim.model.statements import new_value
from netsim.model.terms import Slot
from netsim.program import counters
from netsim.program.workspace import Workspace
from netsim.simulation.snapshots.stops import parameters_at, timed_blocks
from netsim.simulation.trouble.influence import behind
from netsim.simulation.trouble.moment import Moment
from netsim.simulation.trouble.symptoms import size_of

MAX_DIRECTIONS = 4
NUDGE = 1e-6
# What a counter gains in one step, once it is large, stays below this.
LEAST_GAIN = 1 + 1e-5


@dataclass(frozen=True)
class Mode:
    per_step: complex
    """Its eigenvalue times dt."""

    @property
    def growth(self) -> float:
        """The logarithm of the factor by which a step of Euler's method multiplies it."""
        return math.log(max(abs(1 + self.per_step), 1e-300))

    @property
    def is_numerical(self) -> bool:
        """Whether it is the steps, more than the equations, that make it grow."""
        return self.growth > 1e-9 and self.per_step.real < self.growth / 2

    @property
    def overshoots(self) -> bool:
        return self.per_step.real < -1


def slopes_in(workspace: Workspace, block: int | None = None) -> dict[Slot, Expr]:
    """The differential equations that a block advances; by default a trial's last such block."""
    numbers = [number for number, _ in timed_blocks(workspace.program) if block in (None, number)]
    if not numbers:
        return {}
    written = set(workspace.program.blocks[numbers[-1]].writes)
    parameters = parameters_at(workspace.program, numbers[-1])
    return {
        slot: rebind(slope, parameters)
        for part in workspace.network.parts.values()
        for slot, slope in part.slopes.items()
        if slot in written
    }


@np.errstate(all="ignore")
def leading_mode(moment: Moment, slopes: dict[Slot, Expr], scale: float = 1) -> Mode | None:
    """The one with the largest share in the present motion, by a few rounds of Arnoldi's method.

    The variables are first multiplied by `scale`. None if nothing moves, or no slope is finite.
    """
    if not slopes:
        return None
    starts = [scale * moment[slot].astype(float) for slot in slopes]
    # Each variable counts in units of its own size.
    units = np.concatenate([np.full(len(s), np.abs(s).max(initial=0) or 1) for s in starts])
    cuts = np.cumsum([len(start) for start in starts])[:-1]
    state = np.concatenate(starts) / units

    def velocity(position: np.ndarray) -> np.ndarray:
        for slot, values in zip(slopes, np.split(position * units, cuts), strict=True):
            moment[slot] = values
        found = [moment.evaluate(slot.owner, slope) for slot, slope in slopes.items()]
        return np.concatenate(found) / units * moment.network.dt.value

    motion = velocity(state)
    basis = [motion / np.linalg.norm(motion)]
    projected = np.zeros((MAX_DIRECTIONS + 1, MAX_DIRECTIONS))
    for column in range(MAX_DIRECTIONS):
        nudge = NUDGE * basis[-1]
        image = (velocity(state + nudge) - velocity(state - nudge)) / (2 * NUDGE)
        length = np.linalg.norm(image)
        for row, direction in enumerate(basis):
            projected[row, column] = direction @ image
            image -= projected[row, column] * direction
        rest = projected[column + 1, column] = np.linalg.norm(image)
        if not rest > 0.01 * length:
            break
        basis.append(image / rest)
    projected = projected[: column + 1, : column + 1]
    if not np.isfinite(projected).all():
        return None
    rates, vectors = np.linalg.eig(projected)
    shares = np.abs(np.linalg.pinv(vectors)[:, 0])
    return Mode(complex(rates[shares.argmax()]))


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
