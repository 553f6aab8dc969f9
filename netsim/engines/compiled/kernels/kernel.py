"""A kernel, and the numbers and arrays that it is handed.

Sizes, parameters and addresses are all arguments, so kernels of one shape share their code.
"""

import contextlib
import functools
import hashlib
import struct
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import FunctionType
from typing import Any

import numpy as np

from netsim.engines.compiled.kernels import context, maths
from netsim.engines.compiled.kernels.propagator import both_matrices
from netsim.engines.compiled.native import machine_code, primitives
from netsim.engines.compiled.native.module import module_text
from netsim.engines.compiled.native.translator import Definition
from netsim.language.equations import random
from netsim.program import counters

# What the names in a generated kernel mean.
_NAMESPACE = {
    **vars(primitives),
    **maths.FUNCTIONS,
    "both_matrices": both_matrices,
    "c": counters,
    "share": context,
    "random": random,
    "maths": maths,
    "np": np,
}


@dataclass(frozen=True, eq=False)
class Node:
    """A compiled kernel bound to its arguments."""

    table: np.ndarray
    """The address of the code, and then the arguments."""
    kernel: str | Callable[..., None]
    """Its source if it was generated, or else its function."""
    referents: list[Any]
    """Whatever the arguments point to, kept alive."""

    @property
    def address(self) -> int:
        return self.table.ctypes.data


Argument = int | float | np.integer | np.floating | np.ndarray | Node | list[Node]


class Kernel:
    """One that is being written, line by line. No text of the user's is ever among the lines."""

    def __init__(self) -> None:
        self._arguments: dict[str, Argument] = {}
        self._lines: list[str] = []
        self._depth = 1

    def argument(self, value: Argument, name: str | None = None) -> str:
        """The name under which the kernel sees a value. No two arrays may overlap."""
        name = name or f"a{len(self._arguments) + 1}"
        self._arguments[name] = value
        return name

    def add(self, *lines: str) -> None:
        self._lines += ["    " * self._depth + line for line in lines]

    def add_own_rows(self, rows: str) -> None:
        """Sets `low` and `high` to this thread's share of so many rows."""
        self.add(f"low, high = share.own_rows(context, {rows})")

    @contextlib.contextmanager
    def nested(self, header: str) -> Iterator[None]:
        self.add(header)
        self._depth += 1
        yield
        self._depth -= 1

    def bind(self) -> Node:
        header = f"def kernel({', '.join(['context', *self._arguments])}):"
        return _bound("\n".join([header, *self._lines]), list(self._arguments.values()))


def template(function: Callable[..., None]) -> Callable[..., Node]:
    """Makes a kernel of a function whose first parameter is the context.

    Calling the result with the other parameters binds them.
    """
    return functools.wraps(function)(lambda *arguments: _bound(function, arguments))


def _bound(kernel: str | Callable[..., None], arguments: Sequence[Argument]) -> Node:
    # A list of nodes becomes their addresses, and then a 0.
    given = [
        np.array([*(node.address for node in item), 0], np.int64) if type(item) is list else item
        for item in arguments
    ]
    code = _compiled(kernel, tuple(map(_kind, given)))
    return Node(np.array([code, *map(_word, given)], np.int64), kernel, [*arguments, *given])


_dtype_name = functools.cache(lambda dtype: dtype.name)


def _kind(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"{_dtype_name(value.dtype)}[]"
    if isinstance(value, np.float32):
        return "float32"
    return "float64" if isinstance(value, float) else "int64"


def _word(value: Any) -> int:
    if isinstance(value, np.ndarray):
        assert value.flags.c_contiguous
        return value.ctypes.data
    if isinstance(value, float | np.floating):
        return struct.unpack("q", struct.pack("d", value))[0]
    return value.address if isinstance(value, Node) else (int(value) + 2**63) % 2**64 - 2**63


@functools.cache
def _compiled(kernel: str | FunctionType, kinds: tuple[str, ...]) -> int:
    def write(name: str) -> str:
        if isinstance(kernel, str):
            return module_text(name, Definition.from_source(kernel, _NAMESPACE), kinds, apart=True)
        return module_text(name, Definition.of(kernel), kinds, apart=False)

    identity = kernel if isinstance(kernel, str) else f"{kernel.__module__}.{kernel.__name__}"
    return machine_code.address_of(f"{_sources_digest()}{kinds}{identity}", write)


@functools.cache
def _sources_digest() -> str:
    """Of all the code that goes into a kernel, so that the cache notices a change to any."""
    folders = Path(__file__).parent, Path(machine_code.__file__).parent
    files = [file for folder in folders for file in sorted(folder.glob("*.py"))]
    files += [Path(counters.__file__), Path(random.__file__)]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
