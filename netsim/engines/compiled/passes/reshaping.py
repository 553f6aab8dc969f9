"""Rewrites expressions into forms with fast kernels: `split`, `fold`, `hoist`, `invert`."""

from collections.abc import Collection
from dataclasses import dataclass

from netsim.engines.compiled.layout import Layout
from netsim.engines.compiled.passes.factors import (
    Product,
    off_side,
    products,
    reaches,
    with_angles_apart,
)
from netsim.engines.compiled.passes.folding import fold, is_steady
from netsim.engines.compiled.passes.padding import pad
from netsim.equations.tree import (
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
from netsim.model.terms import (
    SIDES,
    At,
    Average,
    Clock,
    Kept,
    Side,
    Slot,
    Total,
    is_per_sample,
    on_side,
    opposite,
)
from netsim.program import ops
from netsim.program.ops import Block, Op, Program, Repeat

_CHEAP = {"+", "-", "*", "neg"}
_PARTIAL = {"/", "**", "//", "%", "log", "log10", "log1p", "sqrt", "arcsin", "arccos"}


def reshape(program: Program, layout: Layout, without: Collection[str]) -> Program:
    in_trial = frozenset(target for block in program.trial for target in block.writes)

    def for_block(block: Block) -> Block:
        steps = block.steps if isinstance(block, Repeat) else 1
        in_stage = _Reshaper(layout, without, in_trial, program.stage.trials, None)
        if steps == 1:
            return in_stage.block(block)
        uses = steps * program.stage.batch
        return _Reshaper(layout, without, frozenset(block.writes), uses, in_stage).block(block)

    return program.with_blocks(for_block)


@dataclass(frozen=True)
class _Reshaper:
    layout: Layout
    without: Collection[str]
    changing: frozenset[Expr]
    uses: int
    """How often a value is read while it stays the same."""
    around: "_Reshaper | None"
    """Inside a `Repeat`, the reshaper for the trial around it."""

    def block(self, block: Block) -> Block:
        return block.mapped(self._op)

    def _op(self, op: Op) -> Op:
        if isinstance(op, Block):
            return self.block(op)
        # A spike touches few elements, so work done for all of them ahead would be wasted.
        return op.changed(self._sums if isinstance(op, ops.Triggered) else self._value)

    def _sums(self, value: Expr, owner: str) -> Expr:
        def change(node: Expr) -> Expr:
            match node:
                # A switch that spares a whole sum is worth compiling both ways.
                case Call("where", (Param(value=switch), yes, no)) if "hoist" not in self.without:
                    if yes.find(Total) or no.find(Total):
                        return yes if switch else no
            if isinstance(node, Total):
                return self._total(node)
            is_wide = isinstance(node, Average) and node.owner in self.layout.sides
            return self._average(node) if is_wide and isinstance(node, Average) else node

        return rewrite(value, change)

    def _value(self, value: Expr, owner: str) -> Expr:
        value = self._sums(value, owner)
        if owner in self.layout.sides:
            return self._per_synapse(value, owner)
        return self._tuned(value, owner)

    def _tuned(self, value: Expr, owner: str) -> Expr:
        if self.around and "invert" not in self.without:
            value = _without_division(value)
        return value if "hoist" in self.without or self.uses == 1 else self._hoisted(value, owner)

    def _hoisted(self, value: Expr, owner: str) -> Expr:
        """Keep the largest parts that do not change, where reading them back is less work."""

        def pays(node: Expr) -> bool:
            if not isinstance(node, Call) or not is_steady(node, self.changing):
                return False
            arrays = [it for it in operands(node) if not isinstance(it, Num | Param | Clock)]
            dear = any(isinstance(it, Call) and it.function not in _CHEAP for it in node.arithmetic)
            own = [it for it in arrays if not isinstance(it, At)]
            if owner in self.layout.sides:
                return reaches(node)[node] == "own" and (
                    len(own) > 1 or (dear and node.function not in _CHEAP)
                )
            return len(arrays) > 1 or (dear and bool(arrays))

        def keep(node: Expr) -> Expr:
            if not pays(node):
                return node
            return Kept(self.around._tuned(node, owner) if self.around else node, owner)

        return rewrite(value, keep, lambda node: is_call(node) and not pays(node))

    def _kept(self, value: Expr, group: str) -> Expr:
        """A group's expression in an array of its own."""
        return (
            value
            if not is_call(value) and not isinstance(value, Num | Param | Clock)
            else Kept(self._tuned(value, group), group)
        )

    def _lifted(self, value: Expr, owner: str) -> Expr:
        """Work out what depends on one neuron once for that neuron, not at each of its synapses."""
        reach, outer = reaches(value), self.layout.wiring(owner).outer

        def lift(node: Expr) -> Expr:
            side = reach.get(node)
            if side not in SIDES or not is_call(node):
                return node
            # The kernel works out a row's part once a row anyway.
            group = self.layout.sides[owner][side]  # type: ignore[index]
            return (
                node
                if side == outer and len(operands(node)) < 4
                else At(self._kept(off_side(node), group), side)
            )

        return rewrite(value, lift, lambda node: is_call(node) and reach[node] == "own")

    def _apart(self, term: Expr, name: str) -> Expr:
        """It pays once there are more synapses than the neurons have sines and cosines."""
        wiring = self.layout.wiring(name)
        return with_angles_apart(term) if wiring.count > 2 * sum(wiring.sizes.values()) else term

    def _per_synapse(self, value: Expr, owner: str) -> Expr:
        if "split" in self.without:
            return self._tuned(value, owner)
        outer = self.layout.wiring(owner).outer
        parts = products(value)
        if 1 < len(parts) <= 3:
            # Keep the first part, often the weight itself, apart from its small change.
            first, *rest = (
                (it.scalar * it.side(outer)) * (it.side(opposite(outer)) * it.own) for it in parts
            )
            value = first + add_all(rest)
        return self._tuned(self._lifted(value, owner), owner)

    def _total(self, total: Total) -> Expr:
        name, side, other = total.synapses, total.side, opposite(total.side)
        parts = products(self._apart(total.term, name))
        if "split" in self.without or (
            len(parts) > 1 and any(is_per_sample(it.own) for it in parts)
        ):
            return Total(self._per_synapse(total.term, name), name, side)
        sent: dict[tuple[Expr, Expr], list[Product]] = {}
        for part in parts:
            sent.setdefault((part.own, part.side(side)), []).append(part)
        found = ZERO
        for (weights, receiving), alike in sent.items():
            scale = alike[0].scalar if len(alike) == 1 else ONE
            signal = add_all(
                it.side(other) * (it.scalar if len(alike) > 1 else ONE) for it in alike
            )
            summed = self._weighted(name, side, weights, self._if_connected(signal, name, other))
            found += summed * (self._if_connected(receiving, name, side) * scale)
        return found

    def _if_connected(self, part: Expr, name: str, side: Side) -> Expr:
        """One side's part of a term, which may be infinite where no synapse would have read it."""
        part = off_side(part)
        risky = any(isinstance(it, Call) and it.function in _PARTIAL for it in part.arithmetic)
        if risky and self.layout.wiring(name).leaves_out[side]:
            return call("where", Total(ONE, name, side), part, 0)
        return part

    def _weighted(self, name: str, side: Side, weights: Expr, signal: Expr) -> Expr:
        """The sum of weights times a signal from the other side."""
        weights = self._tuned(self._lifted(weights, name), name)
        if signal is ONE or self.layout.wiring(name).is_one_to_one:
            return Total(weights * on_side(signal, opposite(side)), name, side)
        if "pad" not in self.without and not is_per_sample(weights):
            uses = self.uses if is_steady(weights, self.changing) else self.layout.batch
            name, weights = pad(self.layout, name, weights, uses)
        is_matrix = self.layout.wiring(name).inner is None and not is_per_sample(weights)
        if is_matrix and self.layout.batch > 1 and is_per_sample(signal) and weights is not ONE:
            weights = weights if isinstance(weights, Slot | Kept) else Kept(weights, name)
        sender = self.layout.sides[name][opposite(side)]

        def weigh(value: Expr) -> Expr:
            if value is ZERO:
                return ZERO
            return Total(weights * At(self._kept(value, sender), opposite(side)), name, side)

        if "fold" not in self.without:
            folded = fold(self.layout, name, side, weights, signal, self.changing, self.uses)
            if folded:
                return weigh(folded[0]) + folded[1]
        return weigh(signal)

    def _average(self, average: Average) -> Expr:
        name = average.owner
        parts = products(self._apart(average.term, name))
        if "split" in self.without or any(is_per_sample(it.own) for it in parts):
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
                    mean *= At(self._kept(sides[side], group), side)
                else:
                    mean *= on_side(
                        Average(sides[side], group) if side in varying else sides[side], side
                    )
            found += (Average(mean, name) if len(varying) == 2 else mean) * part.own * scale
        return found


def _without_division(value: Expr) -> Expr:
    """Multiply by reciprocals, but not under `int` or a comparison, where a last bit matters."""

    def invert(node: Expr) -> Expr:
        match node:
            case Call("/", (top, Num() | Param() as bottom)) if bottom.value != 0:
                return top * call("/", 1, bottom)
        return node

    def is_smooth(node: Expr) -> bool:
        return isinstance(node, Call) and node.function in (*_CHEAP, "/", "where", "exp", "tanh")

    return rewrite(value, invert, is_smooth)
