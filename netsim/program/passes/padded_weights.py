"""Copies held sparse weights into a full matrix where that is faster, zeros and all."""

from netsim.language.equations.tree import Expr, node_class
from netsim.model.terms import Precomputed, Wrapper
from netsim.program.passes.layout import Layout

# How many dense multiplications take the time of one scattered one, for one sample and a batch.
DENSE_GAIN, BATCH_GAIN = 3, 12
MIN_USES = 16
MIN_BLOCK_ROWS = 8
MIN_PADDED_VALUES, MAX_PADDED_VALUES = 256, 50_000_000


@node_class
class Padded(Wrapper):
    """A sparse set's values at their places in a full matrix."""


def padding_pays(layout: Layout, name: str, uses: int) -> bool:
    wiring = layout.wiring(name)
    cells = wiring.sizes["pre"] * wiring.sizes["post"]
    gain = BATCH_GAIN if layout.batch >= MIN_USES else DENSE_GAIN
    # Unbroken rows are quick for one sample, but too few alike make no matrix for a batch.
    is_ragged = wiring.inner is not None or (
        layout.batch > 1
        and not layout.modules(name)
        and layout.rows(name) < MIN_BLOCK_ROWS * len(wiring.blocks)
    )
    fits = MIN_PADDED_VALUES <= cells <= min(gain * wiring.count, MAX_PADDED_VALUES)
    return is_ragged and uses >= MIN_USES and fits


def pad(layout: Layout, name: str, weights: Expr) -> tuple[str, Expr]:
    """The synapse set and the weights to sum over instead."""
    padded = layout.add_padded(name)
    return padded, Precomputed(Padded(Precomputed(weights, name)), padded)
