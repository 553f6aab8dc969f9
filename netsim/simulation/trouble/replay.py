"""Goes back to a sound state, and repeats what followed in ever finer pieces up to a fault."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from netsim.engines import Executor
from netsim.model.stages import Probe
from netsim.program import counters
from netsim.program.ops import Repeat
from netsim.program.workspace import Workspace


class Move(NamedTuple):
    """One call to an engine."""

    executor: Executor
    counters: bytes
    """As they stood before it."""
    block: int | None
    """None for whole batches."""
    length: int
    """In batches or steps."""
    set_up: Callable[[], object] | None = None
    """Puts in place what came from outside: data, or a value that the user set."""


class Backup:
    def __init__(self, arrays: Iterable[np.ndarray]) -> None:
        self.arrays = list(arrays)
        self._copies = [array.copy() for array in self.arrays]

    def renew(self) -> None:
        for array, copy in zip(self.arrays, self._copies, strict=True):
            copy[...] = array

    def restore(self) -> None:
        for array, copy in zip(self.arrays, self._copies, strict=True):
            array[...] = copy


@dataclass
class Scene:
    """The step, or the block outside of time, in which a run went bad."""

    executor: Executor
    block: int
    steps: int
    """How many sound steps of the block lie between `start` and the bad one."""
    start: Backup

    def go_to(self, offset: int) -> None:
        """0 is just before the bad step, 1 just after it, and -1 a step earlier."""
        self.start.restore()
        _run(self.executor, self.block, self.steps + offset)


def find_scene(
    backup: Backup, moves: Sequence[Move], is_bad: Callable[[Workspace], bool]
) -> Scene | None:
    """None if the fault does not come again, as when it hangs on the last bit of a rounding."""
    backup.restore()
    backup = Backup(backup.arrays)  # This one moves on with the search.

    def goes_bad(executor: Executor, block: int | None, first: int, stop: int) -> bool:
        _run(executor, block, stop - first)
        return is_bad(executor.workspace)

    def moves_go_bad(first: int, stop: int) -> bool:
        for move in moves[first:stop]:
            _set_up(move)
            if goes_bad(move.executor, move.block, 0, move.length):
                return True
        return False

    number = _count_sound(len(moves), moves_go_bad, backup)
    if number == len(moves) or not moves[number].length:
        return None
    move = moves[number]
    executor = move.executor
    _set_up(move)
    if move.block is None:
        _count_sound(move.length, partial(goes_bad, executor, None), backup)
        blocks = enumerate(executor.program.trial, start=1)
        pieces = [(n, block.steps if isinstance(block, Repeat) else 1) for n, block in blocks]
    else:
        pieces = [(move.block, move.length)]
    for block, count in pieces:
        start = Backup(backup.arrays)
        steps = _count_sound(count, partial(goes_bad, executor, block), backup)
        if steps < count:
            return Scene(executor, block, steps, start)
    return None


def _count_sound(count: int, go_bad: Callable[[int, int], bool], backup: Backup) -> int:
    """How many of the next pieces are sound. It leaves the state as it is after them."""
    backup.renew()
    sound, most = 0, count
    while sound < most:
        stop = (sound + most + 1) // 2
        if go_bad(sound, stop):
            backup.restore()
            most = stop - 1
        else:
            backup.renew()
            sound = stop
    return sound


def _set_up(move: Move) -> None:
    move.executor.workspace.counters[:] = np.frombuffer(move.counters, np.int64)
    if move.set_up:
        move.set_up()


def _run(executor: Executor, block: int | None, count: int) -> None:
    clear_traces(executor.workspace)
    executor.prepare()
    if count and block is None:
        executor.run_batches(count)
    elif count and block is not None:
        executor.run_block(block, count)


def clear_traces(workspace: Workspace) -> None:
    """Of earlier calls, outside the state."""
    workspace.fault[: counters.FAULT_STEP + 1] = 0
    for key, buffer in workspace.buffers.items():
        if isinstance(key, Probe):
            buffer[...] = 0
        elif key[0] == "spikes":
            buffer[:, 0, 0] = 0
    for slot in workspace.written:
        if slot in workspace.values and slot not in workspace.state.values:
            workspace.values[slot][...] = 0
