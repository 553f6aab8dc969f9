"""The kernels' form of `equations.propagator`, which explains it."""

import math
from typing import Any

from netsim.engines.compiled.native.primitives import local_array, shifted


def both_matrices(entries: Any, small: float, extra_terms: int) -> Any:
    """exp(M) and then exprel(M), row by row."""
    count = len(entries)
    size = math.isqrt(count)
    matrix, product, expm1 = local_array(count), local_array(count), local_array(2 * count)
    exprel = shifted(expm1, count)
    norm, scale, halvings = 0.0, 1.0, 0
    for position, entry in enumerate(entries):
        matrix[position] = entry
        norm += abs(entry)
    while small <= norm * scale < math.inf:
        scale *= 0.5
        halvings += 1
    for cell in range(count):
        matrix[cell] *= scale
        exprel[cell] = cell % (size + 1) == 0
    for order in range(size + extra_terms, 1, -1):
        _multiply(product, matrix, exprel, size)
        for cell in range(count):
            exprel[cell] = (cell % (size + 1) == 0) + product[cell] / order
    _multiply(expm1, matrix, exprel, size)
    for _ in range(halvings):
        _multiply(product, expm1, exprel, size)
        for cell in range(count):
            exprel[cell] += product[cell] / 2
        _multiply(product, expm1, expm1, size)
        for cell in range(count):
            expm1[cell] = 2 * expm1[cell] + product[cell]
    for row in range(size):
        expm1[row * (size + 1)] += 1
    return expm1


def _multiply(product: Any, left: Any, right: Any, size: int) -> None:
    for row in range(size):
        for column in range(size):
            total = 0.0
            for inner in range(size):
                total += left[row * size + inner] * right[inner * size + column]
            product[row * size + column] = total
