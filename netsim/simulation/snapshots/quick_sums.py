"""Takes sums over full weight matrices as matrix products, which makes snapshots nearly free."""

import functools

import numpy as np

from netsim.model.evaluator import Evaluator
from netsim.model.terms import Slot, Total, is_scalar, opposite
from netsim.model.wiring import Wiring
from netsim.program.passes.factors import Product, off_side, products

# Roughly how much quicker that is than going through the synapses with their neurons' numbers.
SPEED_UP = 30


@functools.lru_cache(maxsize=1024)
def _matrix_products(total: Total) -> list[Product]:
    parts = products(total.term)
    are_matrices = all(isinstance(part.own, Slot) and not is_scalar(part.own) for part in parts)
    return parts if are_matrices and total.reducer == "sum" else []


def is_quick(total: Total, wiring: Wiring) -> bool:
    return wiring.is_full and bool(_matrix_products(total))


class QuickEvaluator(Evaluator):
    def _total(self, node: Total) -> np.ndarray:
        wiring, groups = self.wiring_of(node.synapses), self.network.sides[node.synapses]
        if not is_quick(node, wiring):
            return super()._total(node)
        found, far = np.zeros(wiring.sizes[node.side]), opposite(node.side)
        for product in _matrix_products(node):
            weights = wiring.as_matrix(self.value_of(product.own))
            sent = self.values(groups[far], off_side(product.side(far)), weights.dtype)
            gain = self.values(
                groups[node.side], off_side(product.side(node.side)) * product.scalar, float
            )
            # Unlike `@`, this wakes none of BLAS's threads, which would fight the engine's.
            found += gain * np.einsum(
                "ts,s->t" if node.side == "post" else "ts,t->s", weights, sent
            )
        return found
