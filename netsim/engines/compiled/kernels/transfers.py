"""Kernels that move values about: data in, recordings out, delay lines, spikes and settling.

A `stride` is the distance between two samples' values, and 0 if they share them.
"""

from typing import Any

import numpy as np

from netsim.engines.compiled.kernels import context as share
from netsim.engines.compiled.kernels.kernel import template
from netsim.engines.compiled.native.primitives import shifted, viewed
from netsim.program import counters as c


@template
def load(
    context: Any,
    target: Any,
    size: int,
    field: Any,
    frames: int,
    width: int,
    first_step: int,
    frame_steps: int,
) -> None:
    frame = c.frame_number(context, first_step, frame_steps, frames)
    for sample in range(context[share.FIRST], context[share.STOP]):
        row = context[c.SAMPLE] - context[c.CHUNK_SAMPLE] + sample
        given, values = (
            shifted(field, (row * frames + frame) * width),
            shifted(target, sample * size),
        )
        if width == 1:
            for index in range(size):
                values[index] = given[0]
        else:
            for index in range(size):
                values[index] = given[index]


@template
def record(
    context: Any,
    buffer: Any,
    times: int,
    width: int,
    source: Any,
    stride: int,
    elements: Any,
    every_steps: int,
    every_trials: int,
) -> None:
    """`every_steps` is 0 for a value taken once a trial; `elements[0]` is -1 for all of them."""
    time = 0
    if every_steps:
        time = c.buffer_place(context[c.TRIAL_STEP], context[c.CHUNK_STEP], every_steps)
    for sample in range(context[share.FIRST], context[share.STOP]):
        number = context[c.SAMPLE] + sample
        if number % every_trials == 0:
            row = c.buffer_place(number, context[c.CHUNK_SAMPLE], every_trials)
            kept, values = (
                shifted(buffer, (row * times + time) * width),
                shifted(source, sample * stride),
            )
            for index in range(width):
                kept[index] = values[index if elements[0] < 0 else elements[index]]


@template
def check(
    context: Any, values: Any, size: int, stride: int, limit: float, number: int, fault: Any
) -> None:
    start, healthy = context[share.FIRST] * stride + share.row_at(context[share.LOW], size), True
    for index in range(
        start, (context[share.STOP] - 1) * stride + share.row_at(context[share.HIGH], size)
    ):
        healthy &= abs(values[index]) <= limit
    if not healthy and not fault[c.FAULT_CHECK]:
        while abs(values[start]) <= limit:
            start += 1
        sample = start // stride if stride else context[share.FIRST]
        fault[c.FAULT_SAMPLE], fault[c.FAULT_STEP] = context[c.SAMPLE] + sample, context[c.STEP]
        fault[c.FAULT_CHECK] = number


@template
def remember(
    context: Any, ring: Any, depth: int, size: int, source: Any, stride: int, throughout: int
) -> None:
    now = context[c.STEP] % depth
    for sample in range(context[share.FIRST], context[share.STOP]):
        for entry in range(0 if throughout else now, depth if throughout else now + 1):
            for index in range(size):
                ring[(sample * depth + entry) * size + index] = source[sample * stride + index]


@template
def recall(context: Any, ring: Any, depth: int, size: int, target: Any) -> None:
    entry = (context[c.STEP] + 1) % depth
    for sample in range(context[share.FIRST], context[share.STOP]):
        for index in range(size):
            target[sample * size + index] = ring[(sample * depth + entry) * size + index]


@template
def fill(context: Any, values: Any, count: int, gap: int, value: int) -> None:
    for index in range(count):
        values[index * gap] = value


@template
def clear(context: Any, partial: Any, size: int, per_thread: int) -> None:
    own = shifted(partial, context[share.THREAD] * per_thread)
    for index in range(size):
        own[index] = 0


@template
def gather(
    context: Any, target: Any, size: int, partial: Any, per_thread: int, threads: int
) -> None:
    for index in range(size):
        target[index] = partial[index]
    for thread in range(1, threads):
        for index in range(size):
            target[index] += partial[thread * per_thread + index]


@template
def inject(context: Any, flags: Any, size: int, given: Any, count: int) -> None:
    low, high = 0, count
    while low < high:
        middle = (low + high) // 2
        if given[2 * middle] < context[c.STEP]:
            low = middle + 1
        else:
            high = middle
    for sample in range(context[share.FIRST], context[share.STOP]):
        for index in range(size):
            flags[sample * size + index] = 0
        spike = low
        while spike < count and given[2 * spike] == context[c.STEP]:
            flags[sample * size + given[2 * spike + 1]] = 1
            spike += 1


@template
def fire(context: Any, flags: Any, size: int, ring: Any, depth: int, shares: Any) -> None:
    """Looks at 32 flags at a time, as most are clear. The array is padded to allow that.

    With only a share of the neurons, it lists their spikes apart, and says where in `shares`.
    """
    low, high = share.own_rows(context, size)
    for sample in range(context[share.FIRST], context[share.STOP]):
        fired = shifted(ring, (sample * depth + context[c.STEP] % depth) * (size + 1))
        count = low
        for start in range(low, high, 32):
            words = viewed(shifted(flags, sample * size + start), np.int64)
            if words[0] | words[1] | words[2] | words[3]:
                for index in range(start, min(start + 32, high)):
                    if flags[sample * size + index]:
                        count += 1
                        fired[count] = index
        if context[share.HIGH] - context[share.LOW] == share.WHOLE:
            fired[0] = count
        else:
            own = shifted(shares, context[share.THREAD] * share.SIZE)
            own[0], own[1] = low, count


@template
def join_spikes(context: Any, size: int, ring: Any, depth: int, shares: Any, threads: int) -> None:
    fired, count = shifted(ring, context[c.STEP] % depth * (size + 1)), 0
    for thread in range(threads):
        for spike in range(shares[thread * share.SIZE], shares[thread * share.SIZE + 1]):
            count += 1
            fired[count] = fired[spike + 1]
    fired[0] = count


@template
def log_spikes(context: Any, size: int, ring: Any, depth: int, log: Any, room: int) -> None:
    for sample in range(context[share.FIRST], context[share.STOP]):
        fired = shifted(ring, (sample * depth + context[c.STEP] % depth) * (size + 1))
        entries = shifted(log, (context[c.SAMPLE] - context[c.CHUNK_SAMPLE] + sample) * room)
        for spike in range(1, fired[0] + 1):
            entries[2 * (entries[0] + spike)] = context[c.STEP]
            entries[2 * (entries[0] + spike) + 1] = fired[spike]
        entries[0] += fired[0]


@template
def decide(context: Any, settling: Any, patience: int) -> None:
    for sample in range(context[share.FIRST], context[share.STOP]):
        c.decide(settling, sample * c.SETTLING, patience)


@template
def count_moving(context: Any, settling: Any) -> None:
    for sample in range(context[c.COUNT]):
        context[c.UNSETTLED] += settling[sample * c.SETTLING + c.MOVING]
