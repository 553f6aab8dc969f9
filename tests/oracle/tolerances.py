"""How far an engine may stray from the oracle, and which networks cannot be judged.

Nothing here looks at an engine. The oracle runs once in plain doubles, and again a few times with
every operation rounded at random to the spec's precision. How far those probes stray is what the
plain program's own rounding can do to each array, and an engine is allowed `MARGIN` times that.
"""

from typing import NamedTuple

import numpy as np

from .arithmetic import Arithmetic, RandomRounding
from .protocol import simulate

# Doubles cannot show their own rounding, so those probes have four bits fewer.
BITS = {"single": 24, "double": 49}
PROBES = 3
# For the luck of so few probes, another order of summing, and functions good to a few last places.
MARGIN = 32
# A comparison is too close to call if its sides differ, but by fewer last places than this.
CLOSE_CALL = 64
# An array is too sensitive to judge if rounding alone moves it by this share of its largest value.
TOO_SENSITIVE = 0.003
BLOWN_UP = 1e30
UNDERFLOW = {"single": 1e-37, "double": 1e-307}


class Unjudgeable(Exception):
    """Its message is the rule that the network broke."""


class Expected(NamedTuple):
    values: np.ndarray
    tolerance: float


def expectations(spec, needs_double=False):
    """What each array of the result must hold.

    With `needs_double`, the network has values that single precision cannot carry, and netsim must
    see to that itself. So only the rounding of the answers is allowed for.
    """
    precision = spec.get("precision", "double")
    last_place = 2.0 ** (1 - BITS[precision])
    arithmetic = Arithmetic(CLOSE_CALL * last_place)
    reference = simulate(spec, arithmetic)
    if not all((np.abs(values) < BLOWN_UP).all() for values in reference.values()):
        raise Unjudgeable("it blows up")
    if arithmetic.close_calls:
        raise Unjudgeable("a comparison is too close to call")
    bits = BITS["double" if needs_double else precision]
    probes = [simulate(spec, RandomRounding(bits, seed)) for seed in range(PROBES)]
    expected = {}
    for path, values in reference.items():
        if "spikes" in path.split("/"):
            if not all(np.array_equal(probe[path], values) for probe in probes):
                raise Unjudgeable("rounding moves a spike")
            expected[path] = Expected(values, 0)
            continue
        largest = np.abs(values).max(initial=0)
        spread = np.max([np.abs(probe[path] - values).max(initial=0) for probe in probes])
        if not spread <= TOO_SENSITIVE * largest:
            raise Unjudgeable("rounding moves an array too far")
        tolerance = MARGIN * max(spread, last_place * largest, UNDERFLOW[precision])
        expected[path] = Expected(values, tolerance)
    return expected


def disagreement(found, expected):
    """What is wrong with an engine's array, or None."""
    values, tolerance = expected
    if found.shape == (*values.shape[:-1], 1):  # what all neurons share is recorded once
        found = np.broadcast_to(found, values.shape)
    if found.shape != values.shape:
        return f"its shape is {found.shape}, not {values.shape}"
    errors = np.nan_to_num(np.abs(found - values), nan=np.inf, posinf=np.inf)
    wrong = np.argwhere(errors > tolerance)
    if not len(wrong):
        return None
    first = tuple(wrong[0].tolist())
    return (
        f"{len(wrong)} of {values.size} values are off, by up to {errors.max():.3g} where "
        f"{tolerance:.3g} is allowed; at {first} it has {found[first]}, not {values[first]}"
    )
