"""The checked groups and synapse sets. Their expressions have all subexpressions written out."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from netsim.equations.brian import Dimension
from netsim.equations.lines import Equation
from netsim.equations.tree import Expr
from netsim.errors import Place
from netsim.model.terms import At, Side, Slot, Storage, Var

# "derived" covers subexpressions and sums, which are worked out and not stored.
Role = Literal["learned", "transient", "constant", "derived"]
Initial = Expr | np.ndarray


@dataclass(frozen=True)
class Variable:
    owner: str
    equation: Equation
    dim: Dimension
    type: str
    role: Role
    storage: Storage
    slot: Slot | None
    changes_itself: bool
    """An equation or a statement changes it, and not only `present`."""

    @property
    def var(self) -> Var:
        return Var(self.owner, self.equation.name)

    @property
    def stored_slot(self) -> Slot:
        """The slot of a variable that is known not to be derived."""
        assert self.slot
        return self.slot

    @property
    def flags(self) -> frozenset[str]:
        return self.equation.flags

    def __str__(self) -> str:
        return str(self.var)


@dataclass(frozen=True)
class Line:
    """One statement. Its target is a slot, or in `on_pre` and `on_post` perhaps a neuron's."""

    target: Slot | At
    operator: str
    value: Expr
    place: Place

    @property
    def slot(self) -> Slot:
        slot = self.target.term if isinstance(self.target, At) else self.target
        assert isinstance(slot, Slot)
        return slot


Handler = tuple[Line, ...]


@dataclass(frozen=True, kw_only=True)
class Part:
    name: str
    place: Place
    variables: Mapping[str, Variable]
    slopes: Mapping[Slot, Expr]
    method: str | None
    events: Mapping[str, Handler]
    every_step: Handler
    initial: Mapping[Slot, Initial]

    def handlers(self) -> list[Handler]:
        return [*self.events.values(), self.every_step]


@dataclass(frozen=True, kw_only=True)
class Group(Part):
    shape: tuple[int, ...]
    threshold: Expr | None = None
    reset: Handler = ()
    recovered: Expr | None = None
    """With refractoriness: the value of `not_refractory` for the coming step."""
    drawn_period: Line | None = None
    """Draws a random refractory period, at each spike."""
    given_spikes: np.ndarray | None = None
    """[step, neuron] rows, in order of time."""

    def handlers(self) -> list[Handler]:
        return [*super().handlers(), self.reset]

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def spikes(self) -> bool:
        return self.threshold is not None or self.given_spikes is not None


@dataclass(frozen=True)
class Rule:
    """Which synapses exist: the candidate pairs, thinned by a condition and a probability."""

    place: Place
    pattern: Literal["all", "modules", "pairs"] = "all"
    pairs: np.ndarray | None = None
    condition: Expr | None = None
    probability: Expr | None = None


@dataclass(frozen=True, kw_only=True)
class Synapses(Part):
    source: str
    target: str
    rule: Rule
    delay: int | Initial = 0
    """Whole steps for all synapses, or seconds for each."""
    pathways: Mapping[Side, Handler] = field(default_factory=dict)
    catch_up: Handler = ()
    """Brings the event-driven variables up to the present."""

    def handlers(self) -> list[Handler]:
        return [*super().handlers(), *self.pathways.values(), self.catch_up]

    def group(self, side: Side) -> str:
        return self.source if side == "pre" else self.target
