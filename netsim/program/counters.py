"""The counters of a running stage, and the arithmetic on them that both engines share.

The compiled engine compiles the functions here, so they use only integers and indexing.
"""

from typing import Any

import numpy as np

from netsim.language.equations.random import scramble

# Places in the array of counters.
STEP = 0  # t / dt
TRIAL_STEP = 1
UPDATES = 2
BATCH = 3  # batches finished in this stage
SAMPLE = 4  # the first of this batch
COUNT = 5  # samples in this batch
CHUNK_SAMPLE = 6  # the sample and the trial step at which the buffers begin
CHUNK_STEP = 7
KEY = 8  # of this stage's random numbers
UNSETTLED = 9
BATCH_SIZE = 10
EPOCH = 11
TRIALS = 12
SIZE = 13

# Places in a sample's row of the settling array.
MOVING, RESTLESS, CALM = 0, 1, 2
SETTLING = 8  # the length of that row
# Places in the fault array. The check is counted from 1, so that 0 means no fault.
FAULT_CHECK, FAULT_SAMPLE, FAULT_STEP = 0, 1, 2


def first_sample(counters: Any, batch: Any) -> Any:
    """A batch never spans two epochs, so each epoch's last one may be smaller."""
    size, epoch = counters[BATCH_SIZE], counters[EPOCH]
    in_epoch = (epoch + size - 1) // size
    return min(batch // in_epoch * epoch + batch % in_epoch * size, counters[TRIALS])


def begin_batch(counters: Any, reset: Any) -> None:
    counters[SAMPLE] = first_sample(counters, counters[BATCH])
    counters[COUNT] = first_sample(counters, counters[BATCH] + 1) - counters[SAMPLE]
    counters[TRIAL_STEP] = 0
    if reset:
        counters[STEP] = 0


def multiples_below(stop: Any, every: Any) -> Any:
    """How many of 0, every, 2 * every, ... lie below `stop`."""
    return (stop + every - 1) // every


def is_due(counters: Any, every_steps: Any, every_trials: Any) -> Any:
    first = counters[SAMPLE]
    return counters[TRIAL_STEP] % every_steps == 0 and multiples_below(
        first + counters[COUNT], every_trials
    ) > multiples_below(first, every_trials)


def buffer_place(number: Any, origin: Any, every: Any) -> Any:
    """Where a recorded sample or step goes in a buffer that begins at `origin`."""
    return number // every - multiples_below(origin, every)


def frame_number(counters: Any, first_step: Any, frame_steps: Any, frames: Any) -> Any:
    """The last frame stays once the field has run out."""
    return min((counters[TRIAL_STEP] - first_step) // max(frame_steps, 1), frames - 1)


def decide(settling: Any, row: Any, patience: Any) -> None:
    """`row` is where a sample's entries begin in the flat settling array."""
    settling[row + CALM] = 0 if settling[row + RESTLESS] else settling[row + CALM] + 1
    settling[row + RESTLESS] = 0
    if settling[row + CALM] > patience:
        settling[row + MOVING] = 0


def draw_key(counters: Any, stream: Any, sample: Any) -> Any:
    """The key of one stream's draws for one sample in this step."""
    key = scramble(np.uint64(counters[KEY]), np.uint64(stream))
    return scramble(scramble(key, np.uint64(sample)), np.uint64(counters[TRIAL_STEP]))
