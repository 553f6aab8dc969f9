"""What holds at one point of a trial, and what that does to the model's lines."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from netsim.errors import SpecError
from netsim.language.equations.functions import COMPARISONS
from netsim.language.equations.tree import Call, Expr, Random, is_call, rewrite
from netsim.model.definitions import rebind
from netsim.model.network import Network
from netsim.model.parts import Line, Lines
from netsim.model.stages import Values
from netsim.model.statements import new_value
from netsim.model.terms import (
    At,
    Average,
    Precomputed,
    Reduction,
    Slot,
    Total,
    bare_operands,
    is_per_sample,
    on_side,
)
from netsim.program.ops import Assign, assign


@dataclass(frozen=True)
class Context:
    network: Network
    batched: bool
    learn: bool
    parameters: Values
    clamped: Collection[Slot] = ()
    occasion: int = 0
    """Tells apart the random draws of one handler that is emitted twice."""

    def bound(self, expr: Expr, store_ties: bool = True) -> Expr:
        def retag(node: Expr) -> Expr:
            return (
                type(node)(f"{node.stream}@{self.occasion}") if isinstance(node, Random) else node
            )

        expr = rebind(expr, self.parameters)
        expr = rewrite(expr, retag) if expr.has(Random) else expr
        return rewrite(expr, _tie_exactly) if store_ties and expr.has(Reduction) else expr

    def is_learned(self, slot: Slot) -> bool:
        return slot in self.network.stored and self.network.stored[slot].role == "learned"

    def may_change(self, slot: Slot) -> bool:
        return slot not in self.clamped and (self.learn or not self.is_learned(slot))

    def live_lines(self, handler: Lines) -> list[Line]:
        kept = (line for line in handler if self.may_change(line.slot))
        return [replace(line, value=self.bound(line.value)) for line in kept]

    def for_target(self, slot: Slot, value: Expr) -> Expr:
        """A learned variable is one value for the batch, so it takes the mean of what enters."""
        mixes = self.batched and not slot.per_sample and is_per_sample(value)
        return Average(value, slot.owner) if mixes else value

    def assignments(self, handler: Lines) -> list[Assign]:
        ops = []
        for line in self.live_lines(handler):
            value = self.for_target(line.slot, line.value)
            reads_itself = line.operator == "=" and _reads_closely(line.value, line.slot)
            if value is not line.value and (reads_itself or line.operator in ("*=", "/=")):
                raise ambiguous_in_batch(line)
            ops.append(assign(line.slot, new_value(replace(line, value=value))))
        return ops


def _reads_closely(value: Expr, slot: Slot) -> bool:
    """Itself, or through one sum. Further off, it has only shaped another group's activity."""
    near = bare_operands(value)
    sums = (node for node in near if isinstance(node, Total | Reduction))
    return slot in near or any(slot in bare_operands(total.term) for total in sums)


def _tie_exactly(node: Expr) -> Expr:
    """In `x == max(x)` both sides must read one stored x: worked out twice, it may round apart."""
    if not (isinstance(node, Call) and node.function in (*COMPARISONS, "-")):
        return node
    for extreme in node.arguments:
        side = extreme.side if isinstance(extreme, At) else None
        found = extreme.term if isinstance(extreme, At) else extreme
        if (
            isinstance(found, Reduction)
            and found.function in ("max", "min")
            and is_call(found.term)
        ):
            kept = Precomputed(found.term, found.owner)
            pairs = {found.term: kept, found: found.rebuilt((kept,))}
            if side:
                pairs = {on_side(old, side): on_side(new, side) for old, new in pairs.items()}
            if pairs.keys() == set(node.arguments):
                return node.rebuilt(tuple(pairs[argument] for argument in node.arguments))
    return node


def ambiguous_in_batch(line: Line) -> SpecError:
    return SpecError(
        line.place,
        f"in a batch, each sample would make something else of the learned '{line.slot}' here",
        "Write the change with += or -=, to a variable that is no integer; or use `batch: 1`.",
    )
