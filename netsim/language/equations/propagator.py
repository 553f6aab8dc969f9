"""The solution of coupled linear equations over one interval, for any rates.

If dx/dt = A x + b, then after a time h, x has become exp(A h) x + exprel(A h) b h. Both matrices
come from a short series for a fraction of A h, which is then doubled. The doubling works on
exp - 1, so slow modes lose no digits beside fast ones. Nothing divides by a difference of rates.
"""

import functools
import math
from typing import Any

import numpy as np

# The series is taken of a matrix whose entries' sizes add up to less than this...
SMALL = 1 / 16
# ...with so many terms beyond one for each equation, which a chain needs to reach its end.
EXTRA_TERMS = 8


def propagator(position: Any, *entries: Any) -> Any:
    """One value of exp(M), and after those of exprel(M). All are counted row by row."""
    stacked = np.stack(np.broadcast_arrays(*entries), axis=-1).astype(float)
    values = _both_matrices(stacked.tobytes(), math.isqrt(len(entries)))[:, int(position)]
    return values.reshape(stacked.shape[:-1]).copy()


@functools.lru_cache(maxsize=4)  # Each value is asked for in turn.
def _both_matrices(entries: bytes, size: int) -> np.ndarray:
    matrix, identity = np.frombuffer(entries).reshape(-1, size, size), np.eye(size)
    norm = np.abs(matrix).sum(axis=(1, 2), keepdims=True)
    halvings = np.maximum(np.frexp(norm / SMALL)[1], 0)
    matrix = np.ldexp(matrix, -halvings)
    exprel = identity
    for order in range(size + EXTRA_TERMS, 1, -1):
        exprel = identity + matrix @ exprel / order
    expm1 = matrix @ exprel
    for done in range(halvings.max(initial=0)):
        exprel = np.where(done < halvings, exprel + expm1 @ exprel / 2, exprel)
        expm1 = np.where(done < halvings, 2 * expm1 + expm1 @ expm1, expm1)
    return np.stack([expm1 + identity, exprel], axis=1).reshape(len(matrix), 2 * size * size)
