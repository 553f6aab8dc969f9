"""Works out any expression for one moment of one sample, with NumPy."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from netsim.language.equations.functions import REDUCTIONS
from netsim.language.equations.tree import Expr, Random, evaluate, walk
from netsim.model.memory import aligned_zeros
from netsim.model.network import Network
from netsim.model.terms import At, Index, Reduction, Slot, Total, is_scalar
from netsim.model.wiring import Pairs, Piece, Wiring


class Evaluator:
    def __init__(
        self,
        network: Network,
        wiring_of: Callable[[str], Wiring],
        value_of: Callable[[Expr], Any],
        draw: Callable[[Random, int], Any] | None = None,
    ) -> None:
        """`value_of` supplies slots, clocks and delayed values."""
        self.network, self.wiring_of, self.value_of, self.draw = network, wiring_of, value_of, draw
        self.sums: dict[Expr, Any] = {}

    @np.errstate(over="ignore")
    def values(self, owner: str, expr: Expr, dtype: Any) -> np.ndarray:
        """A new array with the value for each of the owner's neurons or synapses."""
        if owner in self.network.groups:
            found = aligned_zeros((self.network.groups[owner].size,), dtype)
            found[:] = self._for_neurons(owner, expr)
            return found
        found = aligned_zeros((self.wiring_of(owner).count,), dtype)
        for piece in self.wiring_of(owner).pieces():
            found[piece.span].reshape(piece.shape)[...] = self._across(expr, piece)
        return found

    def scalar(self, expr: Expr) -> Any:
        """The value of an expression that is the same for all the neurons or synapses."""

        def operand(node: Expr) -> Any:
            return self._operand(node.term if isinstance(node, At) else node, range(1)).ravel()[0]

        self._take_sums(expr)
        return evaluate(expr, operand)

    def for_pairs(self, expr: Expr, pairs: Pairs) -> np.ndarray:
        """The value for pairs of neurons that are no synapses yet."""
        return self._across(expr, Piece(slice(None), pairs["pre"].shape, lambda: pairs))

    def _for_neurons(self, group: str, expr: Expr) -> np.ndarray:
        size = self.network.groups[group].size
        self._take_sums(expr)
        return _spread(evaluate(expr, lambda node: self._operand(node, range(size))), (size,))

    def _across(self, expr: Expr, piece: Piece) -> np.ndarray:
        def operand(node: Expr) -> Any:
            if isinstance(node, At):
                neurons = piece.pairs[node.side]
                if isinstance(node.term, Index):
                    return neurons.astype(float)
                return _as_float(self._known(node.term)[0 if is_scalar(node.term) else neurons])
            if isinstance(node, Slot) and is_scalar(node):
                return _as_float(self.value_of(node)[0])
            if isinstance(node, Slot):
                return _as_float(self.value_of(node)[piece.span]).reshape(piece.shape)
            first = piece.span.start or 0
            found = self._operand(node, range(first, first + math.prod(piece.shape)))
            return found.reshape(piece.shape) if found.size > 1 else found

        self._take_sums(expr)
        return _spread(evaluate(expr, operand), piece.shape)

    def _operand(self, node: Expr, elements: range) -> Any:
        if isinstance(node, Index):
            return np.arange(len(elements), dtype=float)
        if isinstance(node, Random):
            return _as_float(self.drawn(node, elements))
        return _as_float(self._known(node))

    def drawn(self, node: Random, elements: range) -> Any:
        assert self.draw
        return self.draw(node, len(elements))

    def _known(self, node: Expr) -> Any:
        return self.sums[node] if node in self.sums else self.value_of(node)

    def _take_sums(self, expr: Expr) -> None:
        """Innermost first, so that a long chain of layers needs no deep recursion."""
        if not expr.has(Total, Reduction):
            return
        for node in walk([expr], lambda node: node not in self.sums):
            if isinstance(node, Total) and node not in self.sums:
                self.sums[node] = self._total(node)
            elif isinstance(node, Reduction) and node not in self.sums:
                values = self._for_neurons(node.owner, node.term)
                self.sums[node] = REDUCTIONS[node.function](values, keepdims=True)

    def _total(self, node: Total) -> np.ndarray:
        wiring = self.wiring_of(node.synapses)
        found = np.full(wiring.sizes[node.side], -np.inf if node.reducer == "max" else 0.0)
        for piece in wiring.pieces():
            terms, neurons = self._across(node.term, piece), piece.pairs[node.side]
            with np.errstate(all="ignore"):
                if node.reducer == "max":
                    np.maximum.at(found, np.broadcast_to(neurons, terms.shape), terms)
                elif terms.ndim == 2:
                    found[neurons.ravel()] += terms.sum(int(node.side == wiring.outer))
                else:
                    found += np.bincount(neurons, terms, len(found))
        return found


def _as_float(values: Any) -> np.ndarray:
    return np.asarray(values, dtype=float)


def _spread(values: Any, shape: tuple[int, ...]) -> np.ndarray:
    """For a small group, broadcasting takes longer than the arithmetic."""
    return values if getattr(values, "shape", None) == shape else np.broadcast_to(values, shape)
