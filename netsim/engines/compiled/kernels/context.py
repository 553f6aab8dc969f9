"""A thread's context: a copy of the stage's counters, and after them its share of the work."""

from typing import Any

from netsim.program import counters

FIRST, STOP = counters.SIZE, counters.SIZE + 1  # its samples, within the batch
LOW, HIGH = counters.SIZE + 2, counters.SIZE + 3  # its rows, as fractions of WHOLE
THREAD = counters.SIZE + 4
CROWDED = counters.SIZE + 5  # above 0 if skipping silent neurons has not been paying
SIZE = 32  # whole cache lines, so that threads share none

# The board on which threads meet has a row of `share.SIZE` entries for each thread, and each
# thread's context in the rows after those. In a thread's row: the number of the latest job that
# was offered, taken and done, then the job's kernel; and in row 0 whether the run has ended.
OFFERED, JOB, TAKEN, DONE, ENDED = 0, 1, 8, 16, 24
SPINS = 4000

WHOLE_BITS = 28
WHOLE = 1 << WHOLE_BITS
ROWS_AT_ONCE = 4


def row_at(fraction: Any, rows: Any) -> Any:
    """Ranges begin at whole groups of rows. Rounding to the nearest keeps equal tiles equal."""
    groups = (rows + ROWS_AT_ONCE - 1) // ROWS_AT_ONCE
    return min(((groups * fraction + WHOLE // 2) >> WHOLE_BITS) * ROWS_AT_ONCE, rows)


def own_rows(context: Any, rows: Any) -> Any:
    """Where this thread's share of so many rows starts and stops."""
    return row_at(context[LOW], rows), row_at(context[HIGH], rows)
