"""The checked groups and synapse sets. Their expressions have all subexpressions written out."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from netsim.errors import Place
from netsim.language.equations.brian import Dimension
from netsim.language.equations.lines import Equation
from netsim.language.equations.tree import Expr
from netsim.model.terms import At, Side, Slot, Storage, Var
from netsim.model.windows import Windows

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

    @cached_property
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


Lines = tuple[Line, ...]
# The user's own keys, and two of netsim's: "spike" comes at once after a threshold, and
# "catch_up" brings the event-driven variables to the present.
Trigger = Literal["events", "every_step", "on_pre", "on_post", "reset", "spike", "catch_up"]
PATHWAYS: Mapping[Side, Trigger] = {"pre": "on_pre", "post": "on_post"}


@dataclass(frozen=True)
class Handler:
    """Lines, and what sets them off."""

    trigger: Trigger
    lines: Lines
    event: str = ""

    @property
    def key(self) -> tuple[str, ...]:
        """Where it stands in its object's spec."""
        return (self.trigger, self.event) if self.event else (self.trigger,)

    @property
    def is_written(self) -> bool:
        """Whether the user wrote it."""
        return self.trigger not in ("spike", "catch_up")

    @property
    def needs_time(self) -> bool:
        """Whether it acts only during a `run`."""
        return self.trigger not in ("events", "catch_up")


@dataclass(frozen=True, kw_only=True)
class Part:
    name: str
    place: Place
    variables: Mapping[str, Variable]
    slopes: Mapping[Slot, Expr]
    method: str | None
    handlers: tuple[Handler, ...]
    initial: Mapping[Slot, Initial]

    @property
    def events(self) -> list[str]:
        return [handler.event for handler in self.handlers if handler.trigger == "events"]

    def lines(self, *triggers: Trigger) -> Lines:
        """Of the handlers with these triggers; by default, of all."""
        chosen = (one for one in self.handlers if one.trigger in triggers or not triggers)
        return tuple(line for handler in chosen for line in handler.lines)

    def on(self, event: str) -> Lines:
        return tuple(line for one in self.handlers if one.event == event for line in one.lines)


@dataclass(frozen=True, kw_only=True)
class Group(Part):
    shape: tuple[int, ...]
    threshold: Expr | None = None
    recovered: Expr | None = None
    """With refractoriness: the value of `not_refractory` for the coming step."""
    given_spikes: np.ndarray | None = None
    """[step, neuron] rows, in order of time."""

    @cached_property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def spikes(self) -> bool:
        return self.threshold is not None or self.given_spikes is not None


@dataclass(frozen=True)
class Rule:
    """Which synapses exist: the candidate pairs, thinned by a condition and a probability."""

    place: Place
    candidates: Literal["all", "modules"] | Windows | np.ndarray = "all"
    """An array has a row of [source, target] for each pair."""
    condition: Expr | None = None
    probability: Expr | None = None

    @property
    def is_thinned(self) -> bool:
        return self.condition is not None or self.probability is not None

    @property
    def is_all_to_all(self) -> bool:
        return isinstance(self.candidates, str) and self.candidates == "all" and not self.is_thinned

    @property
    def pairs(self) -> np.ndarray | None:
        """The candidates as a list, unless they are whole blocks."""
        if isinstance(self.candidates, Windows):
            return self.candidates.pairs()
        return None if isinstance(self.candidates, str) else self.candidates


@dataclass(frozen=True, kw_only=True)
class Synapses(Part):
    source: str
    target: str
    rule: Rule
    delay: int | Initial = 0
    """Whole steps for all synapses, or seconds for each."""

    def group(self, side: Side) -> str:
        return self.source if side == "pre" else self.target
