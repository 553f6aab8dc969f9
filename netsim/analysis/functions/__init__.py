"""The functions that expressions may call. Importing a module registers its functions."""

from netsim.analysis.functions import (
    arranging,
    elementwise,
    linear,
    selecting,
    signals,
    spiking,
    statistics,
)
from netsim.analysis.functions.registry import FUNCTIONS

__all__ = [
    "FUNCTIONS",
    "arranging",
    "elementwise",
    "linear",
    "selecting",
    "signals",
    "spiking",
    "statistics",
]
