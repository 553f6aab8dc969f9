"""The checked protocol: stages, the steps of their trials, and what they record."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from netsim.errors import Place
from netsim.language.equations.tree import Expr
from netsim.model.parts import Variable
from netsim.model.terms import Slot

Values = Mapping[str, float]


@dataclass(frozen=True)
class Run:
    steps: int
    learn: bool


@dataclass(frozen=True)
class Settle:
    steps: int
    speeds: Mapping[Slot, float]
    """The speed, in SI units a second, below which each transient variable is at rest."""


@dataclass(frozen=True)
class Emit:
    event: str


@dataclass(frozen=True)
class Present:
    values: Mapping[Slot, Expr]
    """A `Name` in these is a field of the stage's data."""


@dataclass(frozen=True)
class Release:
    slots: tuple[Slot, ...]


@dataclass(frozen=True)
class Set:
    parameters: Values
    """All that differ from the spec's own values."""


Step = Run | Settle | Emit | Present | Release | Set


@dataclass(frozen=True, eq=False)
class Probe:
    kind: Literal["trace", "final", "end"]
    variable: Variable
    every_steps: int = 1
    every_trials: int = 1
    elements: np.ndarray | None = None
    """The neurons to record; None for all."""


@dataclass(frozen=True, eq=False)
class Stage:
    """One pass through a stage, with one value of any swept parameter."""

    name: str
    place: Place
    parameters: Values
    """Those that differ from the spec's own values."""
    data: str | None
    part: str
    epoch: int | None
    """How many samples the data has; None if there is no data, or no end to it."""
    trials: int
    batch: int
    shuffle: bool
    learn: bool
    reset: bool
    steps: tuple[Step, ...]
    probes: tuple[Probe, ...]
    spikes: tuple[str, ...]
    restart: bool = False
    """Each repeat begins a new epoch."""

    @property
    def duration(self) -> int:
        """The steps of dt in one trial."""
        return sum(step.steps for step in self.steps if isinstance(step, Run | Settle))

    @property
    def batches(self) -> int:
        """A batch never spans two epochs, so each epoch's last one may be smaller."""
        epochs, rest = divmod(self.trials, self.epoch or self.trials)
        return epochs * self._batches_in(self.epoch or self.trials) + self._batches_in(rest)

    def trials_in(self, batches: int) -> int:
        """In the first so many batches."""
        epoch = self.epoch or self.trials
        epochs, rest = divmod(batches, self._batches_in(epoch))
        return min(epochs * epoch + rest * self.batch, self.trials)

    def _batches_in(self, trials: int) -> int:
        return -(-trials // self.batch)


@dataclass(frozen=True)
class Sweep:
    parameter: str
    values: tuple[float, ...]


@dataclass(frozen=True)
class StagePlan:
    """A named stage: one `Stage` for each swept value, all run once in each repeat."""

    keys: tuple[str, ...]
    variants: tuple[Stage, ...]
    sweep: Sweep | None
    repeats: int | None
    """None outside a loop."""


@dataclass(frozen=True)
class Visit:
    """One entry of the running order."""

    name: str
    repeat: int
    variant: int
