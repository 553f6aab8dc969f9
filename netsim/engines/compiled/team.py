"""The helper threads that take a share of the work while a kernel runs."""

import contextlib
import ctypes
import functools
import sys
import threading
from collections.abc import Iterator

import numpy as np

from netsim.engines.compiled.kernels import context, control
from netsim.engines.compiled.kernels.kernel import Node
from netsim.model.memory import aligned_zeros

_Kernel = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p)


def call(entry: Node, own_context: np.ndarray) -> None:
    """Runs without Python's lock."""
    _Kernel(int(entry.table[0]))(entry.address, own_context.ctypes.data)


@functools.cache
def _give_way() -> int:
    """The address of the system's call that lets another thread have this core."""
    if sys.platform == "win32":
        function = ctypes.windll.kernel32.SwitchToThread
    else:
        function = ctypes.CDLL(None).sched_yield
    return ctypes.cast(function, ctypes.c_void_p).value or 0


class Team:
    def __init__(self, size: int) -> None:
        self.size = size
        self.board = aligned_zeros((2 * size, context.SIZE), np.dtype(np.int64))
        self._servers: list[Node] = []

    def forked(self, body: Node, by_samples: bool) -> Node:
        rows = range(context.SIZE, self.size * context.SIZE, context.SIZE)
        self._servers = self._servers or [
            control.enter(control.serve(self.board, row, _give_way())) for row in rows
        ]
        return control.fork(body, self.board, self.size, by_samples, _give_way())

    @contextlib.contextmanager
    def on_hand(self) -> Iterator[None]:
        """The helpers wait by spinning, so they live only as long as there is work."""
        self.board[0, context.ENDED] = 0
        started = []
        try:
            for thread, server in enumerate(self._servers, start=1):
                arguments = (server, self.board[self.size + thread])
                helper = threading.Thread(target=call, args=arguments, daemon=True)
                helper.start()
                started.append(helper)
            yield
        finally:
            self.board[0, context.ENDED] = 1
            for helper in started:
                helper.join()
