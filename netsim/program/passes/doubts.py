"""Checks a rewritten sum for each neuron, and takes the written term where it is in doubt."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np

from netsim.language.equations.tree import ZERO, Expr, add_all, call
from netsim.model.terms import At, Precomputed, RareTotal, Total

# A sum may be this many times smaller than the parts that it is the difference of.
MAX_CANCELLATION = 256


@dataclass(frozen=True)
class Share:
    """One part of a rewritten sum: a matrix product, and what the receiving neuron scales it by."""

    product: Expr
    gain: Expr
    hidden: Expr = ZERO
    """The size of what may have cancelled within the product."""

    @property
    def value(self) -> Expr:
        return self.product * self.gain


def checked_for_rounding(shares: Sequence[Share], total: Total, group: str, real: np.dtype) -> Expr:
    """Doubts a sum whose shares cancel, or whose factors near the ends of the numbers' range."""
    found = add_all(share.value for share in shares)
    sizes = ((_size(share.product) + share.hidden) * _size(share.gain) for share in shares)
    tests = [call(">=", _size(found) * MAX_CANCELLATION, add_all(sizes))]
    largest = float(np.finfo(real).max) ** 0.4
    for share in shares:
        tests += [call("<", _size(factor), largest) for factor in (share.product, share.gain)]
    return _with_fallback(found, reduce(partial(call, "and"), tests), total, group)


def checked_for_absence(found: Expr, total: Total, group: str) -> Expr:
    """An absent synapse that is stored as a weight of 0 would make NaN of an infinite signal."""
    return _with_fallback(found, call("<", _size(found), math.inf), total, group)


def _with_fallback(found: Expr, is_sound: Expr, total: Total, group: str) -> Expr:
    doubt = Precomputed(call("not", is_sound), group)
    term = call("where", At(doubt, total.side), total.term, 0)
    return call("where", doubt, RareTotal(term, total.synapses, total.side), found)


def _size(value: Expr) -> Expr:
    return call("abs", value)
