"""Folds a linear chain of two projections with held weights into one: G'(u - Gv) = G'u - (G'G)v."""

from collections.abc import Set

from netsim.language.equations.linear import linear_form
from netsim.language.equations.tree import (
    ONE,
    ZERO,
    Call,
    Expr,
    Num,
    Param,
    Random,
    call,
    node_class,
    operands,
)
from netsim.model.storage import storage_for
from netsim.model.terms import (
    At,
    Past,
    Precomputed,
    Side,
    Slot,
    Total,
    is_per_sample,
    is_scalar,
    on_side,
    opposite,
)
from netsim.program.passes.layout import Layout
from netsim.program.passes.silence import may_be_silent

# A product of whole matrices runs about this much faster, per multiplication, than their use.
MATRIX_SPEEDUP = 2
# What a signal that can be exactly zero is assumed to cost, next to one that cannot.
SILENT_COST = 0.3
MAX_FOLDED_VALUES = 50_000_000


@node_class
class Chain(Expr):
    """The matrix that takes a signal through the `first` weights and then the `second`."""

    first: Expr
    second: Expr
    first_side: Side
    second_side: Side
    """The side that each set sums into."""

    def _find_children(self) -> tuple[Expr, ...]:
        return (self.first, self.second)

    def rebuilt(self, children: tuple[Expr, ...]) -> Expr:
        return Chain(children[0], children[1], self.first_side, self.second_side)


def is_steady(expr: Expr, changing: Set[Expr]) -> bool:
    return not expr.has(Random, Past) and changing.isdisjoint(expr.nodes)


def weights_and_signal(term: Expr, side: Side) -> tuple[Expr, Expr] | None:
    """The two factors of a sum into `side` that is a plain matrix product."""
    match term:
        case Call("*", (Slot() | Precomputed() as weights, At(signal, sender))) if sender != side:
            return None if is_per_sample(weights) or is_scalar(weights) else (weights, signal)
    return None


def fold(
    layout: Layout,
    name: str,
    side: Side,
    weights: Expr,
    signal: Expr,
    changing: Set[Expr],
    uses: int,
) -> tuple[Expr, Expr] | None:
    """The steady rest of the signal, and the folded sum for the part that changes."""
    moving = [node for node in operands(signal) if not is_steady(node, changing)]
    inner = moving[0] if len(moving) == 1 else None
    if (
        type(inner) is not Total
        or not isinstance(weights, Slot | Precomputed)
        or is_scalar(weights)
    ):
        return None
    form, factors = linear_form(signal, moving), weights_and_signal(inner.term, inner.side)
    if form is None or factors is None:
        return None
    (first, sent), gain = factors, form[inner]
    if any(
        is_per_sample(factor) or not is_steady(factor, changing)
        for factor in (first, gain, weights)
    ):
        return None
    if {storage_for(first), storage_for(weights)} != {"real"}:
        return None
    modules = layout.modules(name)
    if not modules or modules != layout.modules(inner.synapses):
        return None
    sender, receiver = layout.sides[inner.synapses][opposite(inner.side)], layout.sides[name][side]
    values = layout.size(sender) * layout.size(receiver) / modules
    middle = layout.size(layout.sides[name][opposite(side)]) / modules
    using = values * (SILENT_COST if may_be_silent(sent) else 1)
    making = values * middle / uses / MATRIX_SPEEDUP
    unfolded = layout.size(name) + layout.size(inner.synapses)
    if using + making > 0.9 * unfolded or values > MAX_FOLDED_VALUES:
        return None
    if not isinstance(gain, Num | Param):
        scaled = call("single", first * on_side(gain, inner.side))
        first, gain = Precomputed(scaled, inner.synapses), ONE
    folded = layout.add_folded(inner.synapses, name, sender, receiver, modules)
    matrix = Precomputed(Chain(first, weights, inner.side, side), folded)
    return form.get(ONE, ZERO), Total(matrix * At(sent, "pre"), folded, "post") * gain
