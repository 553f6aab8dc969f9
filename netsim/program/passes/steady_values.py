"""Works out once what stays the same over many steps or trials: `hoist` and `invert`."""

from collections.abc import Collection
from dataclasses import dataclass, field

from netsim.language.equations.tree import (
    Call,
    Expr,
    Num,
    Param,
    Random,
    bottom_up,
    call,
    is_call,
    operands,
    rewrite,
    walk,
)
from netsim.model.storage import is_extreme
from netsim.model.terms import At, Clock, Past, Precomputed, Slot
from netsim.program.passes.factors import LARGEST_SCALAR, reaches
from netsim.program.passes.layout import Layout

_CHEAP = {"+", "-", "*", "neg", "single", "double"}
_SMOOTH = {*_CHEAP, "/", "where", "exp", "tanh"}


@dataclass(frozen=True)
class Stretch:
    """The steps of a `Repeat`, or the trials of a stage."""

    layout: Layout
    without: Collection[str]
    changing: frozenset[Expr]
    uses: int
    """How often a value is read while it stays the same."""
    around: "Stretch | None" = None
    """For steps, the trials that they are part of."""
    _changes: dict[Expr, bool] = field(default_factory=dict)

    def tuned(self, value: Expr, owner: str, target: Slot | None = None) -> Expr:
        """The same value with less work in each use. `target` is what it goes into."""
        if not is_call(value):
            return value
        # A value that is assigned outright may later meet a comparison, where its last bit matters.
        is_integrated = target and target in self.layout.network.parts[target.owner].slopes
        if self.around and is_integrated and "invert" not in self.without:
            value = rewrite(value, _inverted, _is_smooth)
        return value if "hoist" in self.without or self.uses == 1 else self._hoisted(value, owner)

    def _hoisted(self, value: Expr, owner: str) -> Expr:
        """Store the largest parts that do not change, where reading them back is less work."""
        bottom_up(value, self._is_changing, self._changes)
        outermost = walk([value], lambda node: is_call(node) and not self._pays(node, owner))
        stored = {
            node: Precomputed(self.around.tuned(node, owner) if self.around else node, owner)
            for node in outermost
            if self._pays(node, owner)
        }
        if not stored:
            return value
        return rewrite(
            value,
            lambda node: stored.get(node, node),
            lambda node: is_call(node) and node not in stored,
        )

    def _is_changing(self, node: Expr, below: list[bool]) -> bool:
        return any(below) or node in self.changing or node.has(Random, Past)

    def _pays(self, node: Expr, owner: str) -> bool:
        if not isinstance(node, Call) or self._changes[node]:
            return False
        arrays = [read for read in operands(node) if not isinstance(read, Num | Param | Clock)]
        if owner not in self.layout.sides:
            functions = {step.function for step in node.arithmetic if isinstance(step, Call)}
            return len(arrays) > 1 or bool(arrays and functions - _CHEAP)
        own = [array for array in arrays if not isinstance(array, At)]
        return reaches(node)[node] == "own" and (len(own) > 1 or node.function not in _CHEAP)


def _inverted(node: Expr) -> Expr:
    match node:
        case Call("/", (top, Num() | Param() as bottom)):
            if bottom.value and not is_extreme(bottom, LARGEST_SCALAR):
                return top * call("/", 1, bottom)
    return node


def _is_smooth(node: Expr) -> bool:
    """Under `int` or a comparison, the last bit of a quotient matters."""
    return isinstance(node, Call) and node.function in _SMOOTH
