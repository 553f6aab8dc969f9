"""Kernels for products of matrices. Each works block by block on its own share of the rows.

BLAS wants columns side by side and these arrays have rows, so each call computes the transpose.
"""

import ctypes
import functools
from typing import Any

import numpy as np

from netsim.engines.compiled.kernels import context as share
from netsim.engines.compiled.kernels.kernel import template
from netsim.engines.compiled.native.primitives import (
    add_multiple,
    call_fortran,
    invoke,
    lane_count,
    load_lanes,
    shifted,
    store_lanes,
    trailing_zeros,
    viewed,
)
from netsim.program import counters as c

# How BLAS is told to read a matrix.
PLAIN, TRANSPOSED = ord("N"), ord("T")


@functools.cache
def gemm_address(dtype: np.dtype) -> int:
    from scipy import LowLevelCallable
    from scipy.linalg import cython_blas

    gemm = LowLevelCallable.from_cython(cython_blas, "sgemm" if dtype == np.float32 else "dgemm")
    signature = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    unwrap = signature(("PyCapsule_GetPointer", ctypes.pythonapi))
    return unwrap(gemm.function, gemm.signature.encode())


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
    low, high = share.own_rows(context, size)
    first, samples = context[share.FIRST], context[share.STOP] - context[share.FIRST]
    for sample in range(first, first + samples):
        for index in range(low, high):
            target[sample * size + index] = 0
    # A block is its first row, rows, first column, columns and first synapse.
    receiving = 0 if into_rows else 2
    sending = 2 - receiving
    for number in range(count):
        block = shifted(blocks, 5 * number)
        start = max(block[receiving], low)
        stop = min(block[receiving] + block[receiving + 1], high)
        if stop > start and block[3] > 0 and samples > 0:
            offset = block[4] + (start - block[receiving]) * (block[3] if into_rows else 1)
            call_fortran(
                gemm, TRANSPOSED if into_rows else PLAIN, PLAIN,
                stop - start, samples, block[sending + 1],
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
    low, high = share.own_rows(context, size)
    sent = shifted(signal, sample * senders)
    active = shifted(lists, context[share.THREAD] * 2 * (senders + 16))
    words = shifted(active, senders + 8)
    flags, heard, lanes = viewed(words, np.uint8), 0, lane_count(weights)
    for index in range(low, high):
        target[sample * size + index] = 0
    for number in range(count):
        block, found = shifted(blocks, 5 * number), 0
        first, height, gap = block[0], block[1], block[3]
        # A byte for each sender vectorises, and eight of those are then looked at together.
        words[height // 8] = 0
        for row in range(height):
            flags[row] = sent[first + row] != 0
        for word in range((height + 7) // 8):
            left = words[word]
            while left:
                active[found] = 8 * word + (trailing_zeros(left) >> 3)
                left &= left - 1
                found += 1
        heard += found
        start, stop = max(block[2], low), min(block[2] + gap, high)
        rows, out = shifted(weights, block[4] - block[2]), shifted(target, sample * size)
        while start + 4 * lanes <= stop:
            t0, t1 = load_lanes(shifted(out, start)), load_lanes(shifted(out, start + lanes))
            t2, t3 = (
                load_lanes(shifted(out, start + 2 * lanes)),
                load_lanes(shifted(out, start + 3 * lanes)),
            )
            for at in range(found):
                value, piece = sent[first + active[at]], shifted(rows, active[at] * gap + start)
                t0 = add_multiple(t0, value, load_lanes(piece))
                t1 = add_multiple(t1, value, load_lanes(shifted(piece, lanes)))
                t2 = add_multiple(t2, value, load_lanes(shifted(piece, 2 * lanes)))
                t3 = add_multiple(t3, value, load_lanes(shifted(piece, 3 * lanes)))
            store_lanes(shifted(out, start), t0)
            store_lanes(shifted(out, start + lanes), t1)
            store_lanes(shifted(out, start + 2 * lanes), t2)
            store_lanes(shifted(out, start + 3 * lanes), t3)
            start += 4 * lanes
        for at in range(found if start < stop else 0):
            value, piece = sent[first + active[at]], shifted(rows, active[at] * gap)
            for index in range(start, stop):
                out[index] += value * piece[index]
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
    low, high = share.own_rows(context, rows)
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
    low, high = share.own_rows(context, rows)
    for module in range(modules):
        start, stop = max(module * senders, low), min((module + 1) * senders, high)
        if stop > start:
            skipped = (start - module * senders) * (middle if first_by_sender else 1)
            call_fortran(
                gemm, PLAIN if second_by_sender else TRANSPOSED,
                PLAIN if first_by_sender else TRANSPOSED,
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
    low, high = share.own_rows(context, rows)
    for row in range(low, high):
        for at in range(starts[row], starts[row + 1]):
            target[row * width + inner[at]] = values[at]
