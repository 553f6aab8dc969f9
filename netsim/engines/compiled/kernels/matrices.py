"""Kernels for products of matrices. Each works block by block on its own share of the rows.

BLAS wants columns side by side and these arrays have rows, so each call computes the transpose.
"""

import functools
from typing import Any

import numpy as np
from numba.extending import get_cython_function_address

from netsim.engines.compiled.kernels import context as share
from netsim.engines.compiled.kernels.intrinsics import (
    PLAIN,
    TRANSPOSED,
    call_fortran,
    invoke,
    shifted,
    trailing_zeros,
)
from netsim.engines.compiled.kernels.kernel import template
from netsim.program import counters as c


@functools.cache
def gemm_address(dtype: np.dtype) -> int:
    name = "sgemm" if dtype == np.float32 else "dgemm"
    return get_cython_function_address("scipy.linalg.cython_blas", name)


@template
def weighted_sum(
    context: Any,
    gemm: int,
    one: Any,
    target: Any,
    size: int,
    signal: Any,
    senders: int,
    weights: Any,
    blocks: Any,
    count: int,
    into_rows: int,
) -> None:
    low, high = share.row_at(context[share.LOW], size), share.row_at(context[share.HIGH], size)
    first, samples = context[share.FIRST], context[share.STOP] - context[share.FIRST]
    for sample in range(first, first + samples):
        for index in range(low, high):
            target[sample * size + index] = 0
    # A block is its first row, rows, first column, columns and first synapse.
    receiving, sending = (0, 2) if into_rows else (2, 0)
    for number in range(count):
        block = shifted(blocks, 5 * number)
        start = max(block[receiving], low)
        stop = min(block[receiving] + block[receiving + 1], high)
        if stop > start and block[3] > 0 and samples > 0:
            offset = block[4] + (start - block[receiving]) * (block[3] if into_rows else 1)
            call_fortran(
                gemm, TRANSPOSED if into_rows else PLAIN, PLAIN, stop - start, samples, block[sending + 1],
                one, shifted(weights, offset), block[3],
                shifted(signal, first * senders + block[sending]), senders,
                one, shifted(target, first * size + start), size,
            )  # fmt: skip


@template
def active_sum(
    context: Any,
    dense: int,
    target: Any,
    size: int,
    signal: Any,
    senders: int,
    weights: Any,
    blocks: Any,
    count: int,
    lists: Any,
) -> None:
    """For one sample, adds up the rows of only those senders that are not silent."""
    sample = context[share.FIRST]
    if context[share.STOP] - sample != 1:
        invoke(dense, context)
        return
    low, high = share.row_at(context[share.LOW], size), share.row_at(context[share.HIGH], size)
    sent, active = (
        shifted(signal, sample * senders),
        shifted(lists, context[share.THREAD] * (senders + 16)),
    )
    for index in range(low, high):
        target[sample * size + index] = 0
    heard = 0
    for number in range(count):
        block, found = shifted(blocks, 5 * number), 0
        for base in range(block[0], block[0] + block[1] - 31, 32):
            # A bit for each sender, since this vectorises and a test for each would not.
            bits = np.uint32(0)
            for k in range(32):
                bits |= np.uint32(np.uint32(sent[base + k] != 0) << np.uint32(k))
            left = np.uint64(np.uint32(bits))
            while left:
                active[found] = base + np.int64(trailing_zeros(left))
                left &= left - np.uint64(1)
                found += 1
        for row in range(block[0] + block[1] - block[1] % 32, block[0] + block[1]):
            active[found] = row
            found += sent[row] != 0
        heard += found
        start = max(block[2], low)
        width = min(block[2] + block[3], high) - start
        out = shifted(target, sample * size + start)
        rows = shifted(weights, block[4] + start - block[2] - block[0] * block[3])
        for at in range(0, found - 3, 4):
            r0, r1, r2, r3 = active[at], active[at + 1], active[at + 2], active[at + 3]
            s0, s1, s2, s3 = sent[r0], sent[r1], sent[r2], sent[r3]
            w0, w1 = shifted(rows, r0 * block[3]), shifted(rows, r1 * block[3])
            w2, w3 = shifted(rows, r2 * block[3]), shifted(rows, r3 * block[3])
            for k in range(width):
                out[k] = out[k] + s0 * w0[k] + s1 * w1[k] + s2 * w2[k] + s3 * w3[k]
        for at in range(found - found % 4, found):
            s0, w0 = sent[active[at]], shifted(rows, active[at] * block[3])
            for k in range(width):
                out[k] += s0 * w0[k]
    # BLAS on all the samples at once wins when over half of the senders are active.
    context[share.CROWDED] += 2 * heard - senders


@template
def outer_mean(
    context: Any,
    gemm: int,
    zero: Any,
    shares: Any,
    target: Any,
    row_values: Any,
    rows: int,
    column_values: Any,
    columns: int,
    blocks: Any,
    count: int,
) -> None:
    """`shares[n]` is 1 / n."""
    low, high = share.row_at(context[share.LOW], rows), share.row_at(context[share.HIGH], rows)
    for number in range(count):
        block = shifted(blocks, 5 * number)
        start, stop = max(block[0], low), min(block[0] + block[1], high)
        if stop > start and block[3] > 0:
            call_fortran(
                gemm, PLAIN, TRANSPOSED, block[3], stop - start, context[c.COUNT],
                shares[context[c.COUNT]], shifted(column_values, block[2]), columns,
                shifted(row_values, start), rows,
                zero, shifted(target, block[4] + (start - block[0]) * block[3]), block[3],
            )  # fmt: skip


@template
def chain(
    context: Any,
    gemm: int,
    zero: Any,
    one: Any,
    target: Any,
    modules: int,
    senders: int,
    middle: int,
    receivers: int,
    first: Any,
    first_by_sender: int,
    second: Any,
    second_by_sender: int,
) -> None:
    """The sizes are those of one module. "By sender" says that a set has a row for each."""
    rows = modules * senders
    low, high = share.row_at(context[share.LOW], rows), share.row_at(context[share.HIGH], rows)
    for module in range(modules):
        start, stop = max(module * senders, low), min((module + 1) * senders, high)
        if stop > start:
            skipped = (start - module * senders) * (middle if first_by_sender else 1)
            call_fortran(
                gemm, PLAIN if second_by_sender else TRANSPOSED, PLAIN if first_by_sender else TRANSPOSED,
                receivers, stop - start, middle,
                one, shifted(second, module * middle * receivers),
                receivers if second_by_sender else middle,
                shifted(first, module * senders * middle + skipped),
                middle if first_by_sender else senders,
                zero, shifted(target, start * receivers), receivers,
            )  # fmt: skip


@template
def pad(
    context: Any, target: Any, rows: int, width: int, values: Any, starts: Any, inner: Any
) -> None:
    """The other cells are never written, and so stay 0."""
    for row in range(
        share.row_at(context[share.LOW], rows), share.row_at(context[share.HIGH], rows)
    ):
        for at in range(starts[row], starts[row + 1]):
            target[row * width + inner[at]] = values[at]
