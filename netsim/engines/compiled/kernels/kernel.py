"""A kernel being written: its lines, and the numbers and arrays that it is handed.

Sizes, parameters and addresses are all arguments, so kernels of one shape share their code.
"""

import contextlib
import functools
import inspect
import textwrap
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from netsim.engines.compiled.kernels.compiler import compile_kernel


@dataclass(frozen=True, eq=False)
class Node:
    """A compiled kernel bound to its arguments."""

    arguments: np.ndarray
    function: Any
    held: list[Any]
    """Whatever the arguments point to, kept alive."""

    @property
    def address(self) -> int:
        return self.arguments.ctypes.data


Argument = int | float | np.integer | np.floating | np.ndarray | Node | list[Node]


class Kernel:
    def __init__(self) -> None:
        self.head: list[str] = []
        self.lines: list[str] = []
        self.reorders = False
        self._words: list[int] = []
        self._held: list[Any] = []
        self._depth = 0

    def argument(self, value: Argument, name: str | None = None) -> str:
        """The name under which the kernel sees a value. A list of nodes ends with a 0."""
        if isinstance(value, list):
            self._held.append(value)
            value = np.array([*(node.address for node in value), 0], np.int64)
        self._held.append(value)
        word = f"arguments[{len(self._words) + 1}]"
        if isinstance(value, np.ndarray):
            assert value.flags.c_contiguous
            bits, word = value.ctypes.data, f"at_{value.dtype.type.__name__}({word})"
        elif isinstance(value, float | np.floating):
            bits, word = int(np.float64(value).view(np.int64)), f"reinterpret({word})"
            word = f"np.float32({word})" if isinstance(value, np.float32) else word
        else:
            bits = (
                value.address if isinstance(value, Node) else int(np.array(value).astype(np.int64))
            )
        self._words.append(bits)
        name = name or f"a{len(self._words)}"
        self.head.append(f"{name} = {word}")
        return name

    def add(self, *lines: str) -> None:
        self.lines += ["    " * self._depth + line for line in lines]

    def add_own_rows(self, rows: str) -> None:
        """Sets `low` and `high` to this thread's share of so many rows."""
        self.add(
            f"low = share.row_at(context[share.LOW], {rows})",
            f"high = share.row_at(context[share.HIGH], {rows})",
        )

    @contextlib.contextmanager
    def nested(self, header: str) -> Iterator[None]:
        self.add(header)
        self._depth += 1
        yield
        self._depth -= 1

    def bind(self) -> Node:
        body = "    " + "\n    ".join([*self.head, *self.lines])
        function = compile_kernel(body, self.reorders)
        return Node(np.array([function.address, *self._words], np.int64), function, self._held)


def template(function: Callable[..., None]) -> Callable[..., Node]:
    """Makes a kernel of an ordinary function whose first parameter is the context.

    Its body is compiled in the kernels' own namespace, with its other parameters as arguments.
    """
    names = list(inspect.signature(function).parameters)[1:]

    @functools.cache
    def body() -> Iterable[str]:
        source = inspect.getsource(function)
        return textwrap.dedent(source.partition(") -> None:\n")[2]).splitlines()

    @functools.wraps(function)
    def bind(*values: Argument) -> Node:
        kernel = Kernel()
        for name, value in zip(names, values, strict=True):
            kernel.argument(value, name)
        kernel.add(*body())
        return kernel.bind()

    return bind
