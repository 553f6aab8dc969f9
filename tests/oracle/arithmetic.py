"""The numbers that the oracle computes with: plain doubles, or ones rounded at random."""

import numpy as np


class Arithmetic:
    """Plain double precision, which notes comparisons too close for `resolution` to call."""

    def __init__(self, resolution=0.0):
        self.resolution = resolution
        self.close_calls = 0

    def round(self, value):
        return value

    def note_comparison(self, left, right):
        if self.resolution:
            gap = np.abs(left - right)
            close = gap < self.resolution * np.maximum(np.abs(left), np.abs(right))
            self.close_calls += np.count_nonzero(close & (gap > 0))


class RandomRounding(Arithmetic):
    """Rounds each result up or down to so many bits.

    The nearer neighbour is the likelier, and the choice depends only on the value and the seed.
    So, as on a real machine, equal values stay equal, whole numbers stay whole, and a constant is
    off by the same amount at every step.
    """

    def __init__(self, bits, seed):
        super().__init__()
        dropped = 53 - bits
        self.kept = np.array(2**64 - 2**dropped, np.uint64)
        self.shift = np.array(64 - dropped, np.uint64)  # leaves noise in the dropped bits alone
        self.salt = np.random.default_rng(seed).integers(2**64, dtype=np.uint64) | np.uint64(1)
        self.scalars = {}

    def round(self, value):
        if not isinstance(value, float):
            return self._round_array(value)
        if value not in self.scalars:
            self.scalars[value] = self._round_array([value])[0]
        return self.scalars[value]

    def _round_array(self, value):
        bits = np.asarray(value, dtype=float).view(np.uint64)
        noise = ((bits & self.kept) * self.salt) >> self.shift
        return ((bits + noise) & self.kept).view(float)


PLAIN = Arithmetic()
