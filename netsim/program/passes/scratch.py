"""Gives each sum a slot, and works it out just before it is read, unless it is still fresh."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

from netsim.language.equations.tree import Expr, rewrite
from netsim.model.network import Sides
from netsim.model.storage import storage_for
from netsim.model.terms import (
    Average,
    Domain,
    Past,
    Precomputed,
    RareTotal,
    Reduction,
    Slot,
    Total,
    is_per_sample,
    is_scalar,
)
from netsim.program import ops
from netsim.program.ops import Block, Op, Program, Repeat, Store, Together, When

# These ops hand on whole arrays, so their value has to be in one.
_COPYING = (ops.Record, ops.Remember)
_PINNED = (Total, Reduction, Past)
_STORED = (*_PINNED, Average, Precomputed)


def flatten(program: Program, sides: Sides) -> Program:
    """Afterwards an expression's operands are only slots, indices, clocks and random draws."""
    return program.with_blocks(_Flattener(sides).block)


class _Flattener:
    def __init__(self, sides: Sides) -> None:
        self.sides = sides
        self.makers: dict[Expr, Store] = {}
        self.readers: dict[Expr, list[Slot]] = defaultdict(list)
        self.fresh: set[Expr] = set()
        self.out: list[Op] = []

    def block(self, block: Block) -> Block:
        body = self._sequence(block.body, set())
        if isinstance(block, Repeat) and block.idle is not None:
            return replace(block, body=body, idle=self._sequence(block.idle, set()))
        return replace(block, body=body)

    def _sequence(self, given: ops.Ops, fresh: set[Expr]) -> ops.Ops:
        outside = self.out, self.fresh
        self.out, self.fresh = [], fresh
        for op in given:
            self._add(op)
        done = tuple(self.out)
        self.out, self.fresh = outside
        return done

    def _add(self, op: Op) -> None:
        if isinstance(op, Together):
            for pinned in op.changed(lambda value, _: self._pinned(value)).body:
                self._add(pinned)
        elif isinstance(op, When):
            # It only observes, so what was fresh before it still is.
            if body := self._sequence(op.body, set(self.fresh)):
                self.out.append(replace(op, body=body))
        else:
            if isinstance(op, _COPYING):
                op = op.changed(Precomputed)
            self._emit(op.changed(lambda value, _: self._flat(value)))

    def _pinned(self, value: Expr) -> Expr:
        """Work out the sums now; means and kept values wait for the lines before their own."""

        def leads_to_sums(node: Expr) -> bool:
            return not isinstance(node, _PINNED) and node.has(*_PINNED)

        def pin(node: Expr) -> Expr:
            return self._flat(node) if isinstance(node, _PINNED) else node

        return rewrite(value, pin, leads_to_sums)

    def _flat(self, value: Expr) -> Expr:
        return rewrite(value, self._stored, lambda node: node.has(*_STORED))

    def _stored(self, node: Expr) -> Expr:
        """The slot for a node whose children are flat already."""
        if (
            isinstance(node, Precomputed)
            and isinstance(node.term, Slot)
            and not is_scalar(node.term)
        ):
            return node.term
        if not isinstance(node, _STORED):
            return node
        if node not in self.makers:
            self.makers[node] = self._maker(node)
            for read in self.makers[node].reads:
                self.readers[read].append(self.makers[node].target)
        maker = self.makers[node]
        if maker.target not in self.fresh:
            self._emit(maker)
            self.fresh.add(maker.target)
        return maker.target

    def _maker(self, node: Expr) -> Store:
        def slot(owner: str) -> Slot:
            domain: Domain = "synapse" if owner in self.sides else "neuron"
            domain = "scalar" if is_scalar(node) else domain
            return Slot(
                owner, f"#{len(self.makers)}", domain, is_per_sample(node), storage_for(node)
            )

        match node:
            case Total(term, synapses, side):
                kind = ops.RareSum if isinstance(node, RareTotal) else ops.Sum
                return kind(synapses, term, slot(self.sides[synapses][side]), side, node.reducer)
            case Reduction(term, owner, function):
                return ops.Reduce(owner, term, slot(owner), function)
            case Average(term, owner):
                return ops.Mean(owner, term, slot(owner))
            case Precomputed(term, owner):
                return ops.Assign(owner, term, slot(owner))
        assert isinstance(node, Past)
        return ops.Recall(node.owner, node, slot(node.owner))

    def _emit(self, op: Op) -> None:
        self.out.append(op)
        # What is remembered in this step is read only a delay from now.
        if not isinstance(op, ops.Remember) or op.throughout:
            spoil(self.fresh, self.readers, op.writes)


def spoil(fresh: set[Expr], readers: Mapping[Expr, list[Slot]], written: Iterable[Expr]) -> None:
    """Take out of `fresh` what was written, and the scratch slots worked out from it."""
    stale = list(written)
    fresh.difference_update(stale)
    while stale:
        for reader in readers.get(stale.pop(), ()):
            if reader in fresh:
                fresh.remove(reader)
                stale.append(reader)


def is_scratch(node: Expr) -> bool:
    """Whether it is one of the slots that flattening adds."""
    return isinstance(node, Slot) and node.name.startswith("#")
