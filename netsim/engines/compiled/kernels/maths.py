"""Elementary functions without branches or library calls, so that loops over them vectorise.

Each is within a few units in the last place of NumPy's.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from netsim.engines.compiled.native.primitives import reinterpret, select


def _polynomial(real: Any, coefficients: list[float]) -> Any:
    """c0 + c1 x + c2 x**2 + ..., by Horner's rule."""
    highest, *others = (real(coefficient) for coefficient in reversed(coefficients))

    def evaluate(x: Any) -> Any:
        total = highest
        for coefficient in others:
            total = total * x + coefficient
        return total

    return evaluate


def _exponentials(real: Any, integer: Any) -> dict[str, Callable[..., Any]]:
    info, is_double = np.finfo(real), real is np.float64
    bits, bias = integer(info.nmant), integer(info.maxexp - 1)
    zero, one = real(0), real(1)
    rounder, log2_e = real(1.5 * 2.0**info.nmant), real(1 / math.log(2))
    # ln 2 in two parts, the first so short that its whole multiples are exact.
    ln2_high, ln2_low = real(0.693145751953125), real(1.4286068203094172321e-06)
    widest, saturated = real(1.1 * math.log(2) * info.maxexp), real(40)
    series = _polynomial(real, [1 / math.factorial(n) for n in range(2, 14 if is_double else 8)])

    def reduced(x: Any, low: Any, high: Any) -> Any:
        """Two powers of 2 and a small p, with exp(x) their product times 1 + p."""
        x = select(x < low, low, select(x > high, high, x))
        rounded = x * log2_e + rounder
        whole, power = rounded - rounder, reinterpret(rounded) - reinterpret(rounder)
        rest = x - whole * ln2_high - whole * ln2_low
        half = np.int32(power) >> 1
        first = reinterpret(integer((half + bias) << bits))
        second = reinterpret(integer((power - half + bias) << bits))
        return first, second, rest + rest * rest * series(rest)

    def exp(x: Any) -> Any:
        first, second, small = reduced(x, -widest, widest)
        return (first + first * small) * second

    def expm1(x: Any) -> Any:
        first, second, small = reduced(x, -saturated, widest)
        near = first * second * small + (first * second - one)
        return select(x > saturated, (first + first * small) * second, near)

    def exprel(x: Any) -> Any:
        first, second, small = reduced(x, -saturated, widest)
        near = first * second * small + (first * second - one)
        # Dividing first lets the quotient be finite where exp(x) alone is not.
        is_far = x > saturated
        quotient = select(is_far, first + first * small, near) / select(x > widest, one, x)
        return select(x == zero, one, select(is_far, quotient * second, quotient))

    return {"exp": exp, "expm1": expm1, "exprel": exprel}


def _tanh(real: Any, integer: Any) -> dict[str, Callable[..., Any]]:
    info, is_double = np.finfo(real), real is np.float64
    bits, one, two, saturated = integer(info.nmant), real(1), real(2), real(20)
    rounder = real(1.5 * 2.0**info.nmant + info.maxexp - 1)
    per_octave, octave = real(2 / math.log(2)), real(math.log(2) / 2)
    # Lambert's continued fraction, cut short: tanh(y) is y * top(y**2) / bottom(y**2).
    top = _polynomial(real, [10395, 1260, 21] if is_double else [15, 1])
    bottom = _polynomial(real, [10395, 4725, 210, 1] if is_double else [15, 6])

    def tanh(x: Any) -> Any:
        size = select(abs(x) > saturated, saturated, abs(x))
        rounded = size * per_octave + rounder
        rest = size - (rounded - rounder) * octave
        power = reinterpret(integer(reinterpret(rounded) << bits))
        odd, even = rest * top(rest * rest), bottom(rest * rest)
        # exp(2 x) is power * (even + odd) / (even - odd). In this form the result never exceeds 1.
        grown = (power - one) * (even + odd) + two * odd
        return np.copysign(grown / (grown + two * (even - odd)), x)

    return {"tanh": tanh}


def _waves(real: Any, integer: Any) -> dict[str, Callable[..., Any]]:
    terms = range(9 if real is np.float64 else 6)
    sine = _polynomial(real, [(-1) ** n / math.factorial(2 * n + 1) for n in terms])
    cosine = _polynomial(real, [(-1) ** n / math.factorial(2 * n) for n in terms])
    rounder, one = 1.5 * 2.0**52, real(1)
    # pi / 2 as the sum of three doubles.
    high, middle, low = math.pi / 2, 6.123233995736766e-17, -1.4973849048591698e-33

    def wave(angle: Any, quarters: int) -> Any:
        """The sine, some quarter turns on. Beyond 1e15, where doubles lie 1/8 apart, it is off."""
        rounded = np.float64(angle) * (2 / math.pi) + rounder
        whole, quadrant = rounded - rounder, integer(reinterpret(rounded) + quarters)
        rest = real(np.float64(angle) - whole * high - whole * middle - whole * low)
        rest = select(abs(rest) > one, one, rest)
        found = select(quadrant & 1 != 0, cosine(rest * rest), rest * sine(rest * rest))
        return select(quadrant & 2 != 0, -found, found)

    def sin(angle: Any) -> Any:
        return wave(angle, 0)

    def cos(angle: Any) -> Any:
        return wave(angle, 1)

    return {"sin": sin, "cos": cos}


def _others(real: Any, integer: Any) -> dict[str, Callable[..., Any]]:
    info, is_double = np.finfo(real), real is np.float64
    bits, root_half = integer(info.nmant), real(math.sqrt(0.5)).view(integer)
    zero, one, half, quarter = real(0), real(1), real(0.5), real(0.25)
    ln2, turn, infinity, nan = real(math.log(2)), real(2 * math.pi), real(np.inf), real(np.nan)
    odd = _polynomial(real, [2 / (2 * n + 1) for n in range(11 if is_double else 5)])
    terms = range(11 if is_double else 7)
    sine = _polynomial(real, [(-1) ** n / math.factorial(2 * n + 1) for n in terms])

    def log(x: Any) -> Any:
        power = integer(reinterpret(x) - root_half) >> bits
        near_one = reinterpret(integer(reinterpret(x) - (power << bits)))
        ratio = (near_one - one) / (near_one + one)
        found = real(np.int32(power)) * ln2 + ratio * odd(ratio * ratio)
        special = select(x == zero, -infinity, select(x < zero, nan, x))
        return select((x > zero) & (x < infinity), found, special)

    def log1p(x: Any) -> Any:
        kept = (one + x) - one
        found = log(one + x) * select(x < infinity, x / kept, one)
        return select(kept == zero, x, found)

    def cos_of_turns(turns: Any) -> Any:
        angle = (abs(turns - half) - quarter) * turn
        return angle * sine(angle * angle)

    def sign(x: Any) -> Any:
        return select(x > zero, one, select(x < zero, -one, x))

    def modulo(top: Any, bottom: Any) -> Any:
        rest = np.fmod(top, bottom)
        return select((rest != zero) & ((rest < zero) != (bottom < zero)), rest + bottom, rest)

    def floor_divide(top: Any, bottom: Any) -> Any:
        rest = np.fmod(top, bottom)
        is_over = (rest != zero) & ((rest < zero) != (bottom < zero))
        whole = (top - rest) / bottom - select(is_over, one, zero)
        nearest = np.floor(whole) + select(whole - np.floor(whole) > half, one, zero)
        return select(bottom == zero, top / bottom, nearest)

    functions = (log, log1p, cos_of_turns, sign, modulo, floor_divide)
    return {function.__name__: function for function in functions}


def greater(best: Any, other: Any) -> Any:
    """NaN wins, from either side."""
    return select((other > best) | (other != other), other, best)


def lesser(best: Any, other: Any) -> Any:
    return select((other < best) | (other != other), other, best)


def poisson(mean: float, quantile: float) -> float:
    """By inversion, starting where the lower tail stops mattering."""
    count = 0.0 if mean == 0 else math.nan
    if 0 < mean < 1e15:
        count = np.floor(max(mean - 9 * np.sqrt(mean), 0.0))
        total = term = math.exp(count * math.log(mean) - mean - math.lgamma(count + 1))
        while total < quantile and (count < mean or term > 1e-20):
            count += 1
            term *= mean / count
            total += term
    return count


FUNCTIONS = {
    f"{name}_{real.__name__}": function
    for real, integer in ((np.float64, np.int64), (np.float32, np.int32))
    for family in (_exponentials, _tanh, _waves, _others)
    for name, function in family(real, integer).items()
}
