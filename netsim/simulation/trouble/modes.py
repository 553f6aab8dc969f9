"""The mode that a network's equations follow at one instant: whether it grows, and whose fault."""

import math
from dataclasses import dataclass

import numpy as np

from netsim.language.equations.tree import Expr
from netsim.model.definitions import rebind
from netsim.model.terms import Slot
from netsim.program.ops import Repeat
from netsim.program.workspace import Workspace
from netsim.simulation.snapshots.stops import timed_steps
from netsim.simulation.trouble.moment import Moment

MAX_DIRECTIONS = 4
NUDGE = 1e-6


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
    spans = [parameters for _, parameters in timed_steps(workspace.stage)]
    blocks = workspace.program.blocks
    numbers = [number for number, found in enumerate(blocks) if isinstance(found, Repeat)]
    if not numbers or not (block is None or block in numbers):
        return {}
    position = -1 if block is None else numbers.index(block)
    written = set(blocks[numbers[position]].writes)
    return {
        slot: rebind(slope, spans[position])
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
