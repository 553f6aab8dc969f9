"""Kernels that run other kernels: sequences, steps, tiles and threads."""

from typing import Any

from netsim.engines.compiled.kernels import context as share
from netsim.engines.compiled.kernels.kernel import template
from netsim.engines.compiled.native.primitives import (
    WITHOUT_DENORMALS,
    acquire,
    call_plain,
    invoke,
    raise_to,
    shifted,
    swap_float_mode,
)
from netsim.program import counters as c


@template
def repeat(
    context: Any, body: Any, idle: Any, steps: Any, tick: int, fault: Any, settling: Any
) -> None:
    """With `tick` 1 this runs steps of time, with 2 it also settles, and with 0 it only repeats."""
    for done in range(steps[0]):
        chosen = body
        if tick == 2:
            chosen = idle
            for sample in range(context[share.FIRST], context[share.STOP]):
                if settling[sample * c.SETTLING + c.MOVING]:
                    chosen = body
        position = 0
        while chosen[position]:
            invoke(chosen[position], context)
            position += 1
        if fault[c.FAULT_CHECK]:
            break
        if tick:
            # With nothing to do, the rest of the time can pass at once.
            passed = 1 if position else steps[0] - done
            context[c.STEP] += passed
            context[c.TRIAL_STEP] += passed
            if not position:
                break


@template
def when(context: Any, body: Any, every_steps: int, every_trials: int) -> None:
    if c.is_due(context, every_steps, every_trials):
        invoke(body, context)


@template
def begin(context: Any, reset: int) -> None:
    c.begin_batch(context, reset)
    context[share.STOP] = context[c.COUNT]


@template
def finish(context: Any, learns: int) -> None:
    context[c.BATCH] += 1
    context[c.UPDATES] += learns


@template
def row_tiles(context: Any, body: Any, tiles: int) -> None:
    low, high = context[share.LOW], context[share.HIGH]
    width = (high - low) // tiles
    for tile in range(tiles):
        context[share.LOW] = low + tile * width
        context[share.HIGH] = high if tile == tiles - 1 else low + (tile + 1) * width
        invoke(body, context)
    context[share.LOW] = low


@template
def share_out(context: Any, body: Any, count: int) -> None:
    """In place of its share of each kernel's rows, a thread takes its share of the kernels."""
    start = count * context[share.LOW] >> share.WHOLE_BITS
    stop = count * context[share.HIGH] >> share.WHOLE_BITS
    context[share.LOW], context[share.HIGH] = 0, share.WHOLE
    for position in range(start, stop):
        invoke(body[position], context)


@template
def sample_tiles(context: Any, body: Any, tile: int, dense_tile: int) -> None:
    """Each tile goes through the same stretch of time."""
    first, stop = context[share.FIRST], context[share.STOP]
    step, trial_step = context[c.STEP], context[c.TRIAL_STEP]
    context[share.CROWDED], context[share.STOP] = 0, first
    while context[share.STOP] < stop:
        context[share.FIRST] = context[share.STOP]
        # A few samples left over go with the last tile.
        is_last = stop - context[share.FIRST] < tile + (tile + 2) // 3
        context[share.STOP] = stop if is_last else context[share.FIRST] + tile
        context[c.STEP], context[c.TRIAL_STEP] = step, trial_step
        invoke(body, context)
        # Samples differ, so it takes a few to tell.
        if context[share.CROWDED] > 0 and context[share.STOP] - first >= 4:
            tile = dense_tile
    context[share.FIRST] = first


@template
def fork(context: Any, body: Any, board: Any, threads: int, by_samples: int, give_way: int) -> None:
    """A share that no other thread has taken yet is done here, so a busy machine stalls nothing."""
    job = board[share.OFFERED] + 1
    board[share.OFFERED] = job
    first, stop = context[share.FIRST], context[share.STOP]
    low, high = context[share.LOW], context[share.HIGH]
    for thread in range(threads - 1, -1, -1):
        context[share.THREAD] = thread
        if by_samples:
            context[share.FIRST] = (context[c.COUNT] * thread + threads - 1) // threads
            context[share.STOP] = (context[c.COUNT] * (thread + 1) + threads - 1) // threads
        else:
            context[share.LOW] = share.WHOLE * thread // threads
            context[share.HIGH] = share.WHOLE * (thread + 1) // threads
        own = shifted(board, (threads + thread) * share.SIZE)
        # A cache line that is not written need not travel between the cores.
        for entry in range(share.THREAD + 1):
            if acquire(own, entry) != context[entry]:
                own[entry] = context[entry]
        if thread:
            board[thread * share.SIZE + share.JOB] = body
            raise_to(board, thread * share.SIZE + share.OFFERED, job)
    context[share.FIRST], context[share.STOP] = first, stop
    context[share.LOW], context[share.HIGH] = low, high
    invoke(body, shifted(board, threads * share.SIZE))
    for thread in range(1, threads):
        row, spins = thread * share.SIZE, 0
        while acquire(board, row + share.DONE) < job:
            spins += 1
            if spins == share.SPINS and raise_to(board, row + share.TAKEN, job) < job:
                invoke(body, shifted(board, threads * share.SIZE + row))
                break
            if spins > share.SPINS:
                call_plain(give_way)
    context[c.STEP] = board[threads * share.SIZE + c.STEP]
    context[c.TRIAL_STEP] = board[threads * share.SIZE + c.TRIAL_STEP]


@template
def serve(context: Any, board: Any, row: int, give_way: int) -> None:
    """A helper thread's whole life."""
    seen = spins = 0
    while not acquire(board, share.ENDED):
        job = acquire(board, row + share.OFFERED)
        spins += 1
        if job > seen:
            if raise_to(board, row + share.TAKEN, job) < job:
                invoke(board[row + share.JOB], context)
                raise_to(board, row + share.DONE, job)
            seen, spins = job, 0
        elif spins > share.SPINS:
            call_plain(give_way)


@template
def enter(context: Any, body: Any) -> None:
    mode = swap_float_mode(WITHOUT_DENORMALS)
    invoke(body, context)
    swap_float_mode(mode)
