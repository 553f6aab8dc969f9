"""The functions that expressions may call. Importing a module registers its functions."""

from netsim.results.measures.functions import (
    axes,
    elementwise,
    linear,
    selections,
    signals,
    spikes,
    statistics,
)
from netsim.results.measures.functions.registry import FUNCTIONS

__all__ = [
    "FUNCTIONS",
    "axes",
    "elementwise",
    "linear",
    "selections",
    "signals",
    "spikes",
    "statistics",
]
