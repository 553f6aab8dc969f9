"""Rewrites sums and means over synapses into forms with fast kernels: `split`, `pad`, `fold`."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace

from netsim.language.equations.tree import (
    ONE,
    ZERO,
    Call,
    Expr,
    Num,
    Param,
    add_all,
    call,
    is_call,
    operands,
    rewrite,
)
from netsim.model.storage import storage_for
from netsim.model.terms import (
    SIDES,
    At,
    Average,
    Clock,
    Precomputed,
    Side,
    Slot,
    Total,
    is_per_sample,
    is_scalar,
    on_side,
    opposite,
)
from netsim.program import ops
from netsim.program.ops import Block, Op, Program, Repeat
from netsim.program.passes.doubts import Share, checked_for_absence, checked_for_rounding
from netsim.program.passes.factors import (
    Product,
    bold_products,
    centred,
    gathered,
    off_side,
    products,
    reaches,
    with_angles_apart,
)
from netsim.program.passes.folds import fold, is_steady
from netsim.program.passes.layout import Layout
from netsim.program.passes.padded_weights import pad, padding_pays
from netsim.program.passes.steady_values import Stretch


def reshape(program: Program, layout: Layout, without: Collection[str]) -> Program:
    in_trial = frozenset(target for block in program.trial for target in block.writes)
    in_stage = Stretch(layout, without, in_trial, program.stage.trials)

    def for_block(block: Block) -> Block:
        stretch = in_stage
        if isinstance(block, Repeat) and block.steps != 1:
            uses = block.steps * program.stage.batch
            stretch = Stretch(layout, without, frozenset(block.writes), uses, in_stage)
        return _Reshaper(layout, without, stretch).block(block)

    return program.with_blocks(for_block)


@dataclass(frozen=True)
class _Reshaper:
    layout: Layout
    without: Collection[str]
    stretch: Stretch
    target: Slot | None = None
    """What the present op assigns."""

    def block(self, block: Block) -> Block:
        return block.mapped(self._op)

    def _op(self, op: Op) -> Op:
        if isinstance(op, Block):
            return self.block(op)
        if isinstance(op, ops.Assign) and is_scalar(op.target):
            return op.changed(self._sums)
        if isinstance(op, ops.Assign):
            return op.changed(replace(self, target=op.target)._value)
        # A spike touches few elements, so work done for all of them ahead would be wasted.
        return op.changed(self._sums if isinstance(op, ops.Triggered) else self._value)

    def _sums(self, value: Expr, owner: str) -> Expr:
        def change(node: Expr) -> Expr:
            match node:
                # A switch that spares a whole sum is worth compiling both ways.
                case Call("where", (Param(value=switch), yes, no)) if "hoist" not in self.without:
                    if yes.has(Total) or no.has(Total):
                        return yes if switch else no
                case Total():
                    return self._total(node)
                case Average(owner=averaged) if averaged in self.layout.sides:
                    return self._average(node)
            return node

        return rewrite(value, change, lambda node: node.has(Total, Average))

    def _value(self, value: Expr, owner: str) -> Expr:
        value = self._sums(value, owner)
        if owner in self.layout.sides:
            return self._per_synapse(value, owner)
        return self._tuned(value, owner)

    def _tuned(self, value: Expr, owner: str) -> Expr:
        return self.stretch.tuned(value, owner, self.target)

    def _in_array(self, value: Expr, group: str) -> Expr:
        """A group's expression in an array of its own."""
        if is_call(value) or isinstance(value, Num | Param | Clock):
            return Precomputed(self._tuned(value, group), group)
        return value

    def _lifted(self, value: Expr, owner: str) -> Expr:
        """Work out what depends on one neuron once for that neuron, not at each of its synapses."""
        reach, outer = reaches(value), self.layout.wiring(owner).outer

        def lift(node: Expr) -> Expr:
            side = reach.get(node)
            if not is_call(node) or (side != "pre" and side != "post"):
                return node
            if side == outer and len(operands(node)) < 4:
                return node  # The kernel works out a row's part once a row anyway.
            return At(self._in_array(off_side(node), self.layout.sides[owner][side]), side)

        return rewrite(value, lift, lambda node: is_call(node) and reach[node] == "own")

    def _operand(self, value: Expr, owner: str) -> Expr:
        """For a matrix product, which takes arrays of the spec's own precision."""
        if storage_for(value) == "slow":
            value = call("single", value)
        if is_scalar(value):
            return Precomputed(value, owner)
        if owner in self.layout.sides:
            return value if isinstance(value, Slot | Precomputed) else Precomputed(value, owner)
        return self._in_array(value, owner)

    def _per_synapse(self, value: Expr, owner: str) -> Expr:
        if "split" in self.without:
            return self._tuned(value, owner)
        outer = self.layout.wiring(owner).outer
        parts = products(value)
        if 1 < len(parts) <= 3 and parts[0].own is self.target:
            # Keep the weight itself apart from its small change.
            first, *rest = (
                (part.scalar * part.side(outer)) * (part.side(opposite(outer)) * part.own)
                for part in parts
            )
            value = first + add_all(rest)
        return self._tuned(self._lifted(value, owner), owner)

    def _total(self, total: Total) -> Expr:
        name, side = total.synapses, total.side
        group = self.layout.sides[name][side]
        if "split" not in self.without and total.reducer == "sum":
            if bold := self._bold_products(total):
                shares = self._shares(total, bold, may_fold=False)
                return checked_for_rounding(shares, total, group, self.layout.network.dtype)
            if len(parts := gathered(products(total.term))) == 1:
                is_padded = (
                    self._pads(name, parts[0].own) and parts[0].side(opposite(side)) is not ONE
                )
                [share] = self._shares(total, parts, may_fold=not is_padded)
                return checked_for_absence(share.value, total, group) if is_padded else share.value
        return total.rebuilt((self._per_synapse(total.term, name),))

    def _bold_products(self, total: Total) -> list[Product] | None:
        """The term multiplied out, where that spares each synapse a sine or a batch its loops."""
        name, wiring = total.synapses, self.layout.wiring(total.synapses)
        source, target = self.layout.sides[name].values()

        def centre(term: Expr, is_angle: bool = False) -> Expr:
            return centred(term, source, is_angle) if source == target else term

        if wiring.count <= 2 * sum(wiring.sizes.values()):
            return None
        apart = with_angles_apart(total.term, lambda angle: centre(angle, is_angle=True))
        is_batched = (
            self.layout.batch > 1 and is_per_sample(total.term) and not self.layout.is_narrow(name)
        )
        if apart is total.term and not is_batched:
            return None
        careful = gathered(products(total.term))
        if len(careful) == 1 and not is_per_sample(careful[0].own):
            return None
        parts = bold_products(centre(apart))
        return None if any(is_per_sample(part.own) for part in parts) else parts

    def _shares(self, total: Total, parts: list[Product], may_fold: bool) -> list[Share]:
        name, side, other = total.synapses, total.side, opposite(total.side)
        shares = []
        for part in parts:
            signal = off_side(part.side(other))
            gain = self._if_connected(off_side(part.side(side)) * part.scalar, name, side)
            product = self._weighted(name, side, part.own, signal, may_fold)
            if signal is ONE and len(parts) > 1:
                squares = self._weighted(name, side, part.own * part.own, ONE, may_fold)
                shares.append(Share(product, gain, hidden=call("sqrt", squares)))
            else:
                shares.append(Share(product, gain))
        return shares

    def _if_connected(self, part: Expr, name: str, side: Side) -> Expr:
        """One side's part of a term, which may be infinite where no synapse would have read it."""
        is_finite = isinstance(part, Num | Param) and math.isfinite(part.value)
        if not is_finite and self.layout.wiring(name).leaves_out[side]:
            return call("where", Total(ONE, name, side), part, 0)
        return part

    def _pads(self, name: str, weights: Expr) -> bool:
        uses = self.stretch.uses if is_steady(weights, self.stretch.changing) else self.layout.batch
        may_pad = "pad" not in self.without and not is_per_sample(weights)
        return may_pad and padding_pays(self.layout, name, uses)

    def _weighted(self, name: str, side: Side, weights: Expr, signal: Expr, may_fold: bool) -> Expr:
        """The sum of weights times a signal from the other side."""
        is_padded = self._pads(name, weights)
        weights = self._tuned(self._lifted(weights, name), name)
        if signal is ONE or self.layout.wiring(name).is_one_to_one:
            return Total(weights * on_side(signal, opposite(side)), name, side)
        if is_padded:
            name, weights = pad(self.layout, name, self._operand(weights, name))
        if weights is not ONE and not is_per_sample(weights):
            is_matrix = self.layout.wiring(name).inner is None
            is_batched = is_matrix and self.layout.batch > 1 and is_per_sample(signal)
            is_fixed = self.stretch.around is not None and is_steady(weights, self.stretch.changing)
            if is_batched or (is_fixed and storage_for(weights) == "slow"):
                weights = self._operand(weights, name)
        sender = self.layout.sides[name][opposite(side)]

        def weigh(value: Expr) -> Expr:
            if value is ZERO:
                return ZERO
            return Total(weights * At(self._operand(value, sender), opposite(side)), name, side)

        if may_fold and "fold" not in self.without:
            folded = fold(
                self.layout, name, side, weights, signal, self.stretch.changing, self.stretch.uses
            )
            if folded:
                return weigh(folded[0]) + folded[1]
        return weigh(signal)

    def _average(self, average: Average) -> Expr:
        name = average.owner
        parts = products(average.term, added_to=self.target)
        if "split" in self.without or any(is_per_sample(part.own) for part in parts):
            return Average(self._per_synapse(average.term, name), name)
        found = ZERO
        for part in parts:
            sides = {side: off_side(part.side(side)) for side in SIDES}
            scale = part.scalar
            if is_per_sample(scale):
                sides["post"], scale = sides["post"] * scale, ONE
            varying = [side for side in SIDES if is_per_sample(sides[side])]
            mean = ONE
            for side, group in self.layout.sides[name].items():
                if len(varying) == 2:
                    mean *= At(self._operand(sides[side], group), side)
                else:
                    mean *= on_side(
                        Average(sides[side], group) if side in varying else sides[side], side
                    )
            found += (Average(mean, name) if len(varying) == 2 else mean) * part.own * scale
        return found
