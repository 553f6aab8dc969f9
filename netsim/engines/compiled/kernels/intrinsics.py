"""The few things that kernels need and Numba has no word for: addresses, atomics and BLAS."""

import platform
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_INT = ir.IntType(64)
_IS_X86 = platform.machine().lower() in ("x86_64", "amd64")
# The usual mode, but with values below the normal range, which are very slow, taken as zero.
WITHOUT_DENORMALS = 0x1F80 | 0x8040
# How BLAS is told to read a matrix.
PLAIN, TRANSPOSED = ord("N"), ord("T")


def primitive(result: Callable[..., Any]) -> Callable[[Callable[..., Any]], Any]:
    """Makes an intrinsic of `emit(builder, LLVM result type, *arguments)`."""

    def define(emit: Callable[..., Any]) -> Any:
        def typer(_: Any, *arguments: Any) -> Any:
            given = [types.unliteral(it) for it in _unpacked(arguments)]
            returned = result(*given)

            def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
                unpacked = cgutils.unpack_tuple(builder, values[0])
                made = emit(builder, context.get_value_type(returned), *unpacked)
                return context.get_dummy_value() if made is None else made

            return returned(types.StarArgTuple.from_types(given)), generate

        typer.__name__ = emit.__name__
        return intrinsic(typer)

    return define


def _unpacked(arguments: tuple[Any, ...]) -> Any:
    is_packed = len(arguments) == 1 and isinstance(arguments[0], types.BaseTuple)
    return arguments[0] if is_packed else arguments


def _pointer_to(element: Any) -> Any:
    return primitive(lambda _: types.CPointer(element))(
        lambda builder, kind, address: builder.inttoptr(address, kind)
    )


at_float64, at_float32 = _pointer_to(types.float64), _pointer_to(types.float32)
at_int64, at_int32, at_uint8 = (_pointer_to(it) for it in (types.int64, types.int32, types.uint8))

_SAME_WIDTH = {types.float64: types.int64, types.float32: types.int32}
_SAME_WIDTH |= {integer: real for real, integer in _SAME_WIDTH.items()}


@primitive(lambda value: _SAME_WIDTH[value])
def reinterpret(builder: Any, kind: Any, value: Any) -> Any:
    """A float's bits as an integer, or the reverse."""
    return builder.bitcast(value, kind)


@primitive(lambda pointer: types.CPointer(types.uint8))
def as_bytes(builder: Any, kind: Any, pointer: Any) -> Any:
    return builder.bitcast(pointer, kind)


@primitive(lambda pointer, offset: pointer)
def shifted(builder: Any, kind: Any, pointer: Any, offset: Any) -> Any:
    return builder.gep(pointer, [offset])


@primitive(lambda condition, yes, no: yes)
def select(builder: Any, kind: Any, condition: Any, yes: Any, no: Any) -> Any:
    """A choice with no branch, between two values of one type."""
    return builder.select(condition, yes, no)


@primitive(lambda value: value)
def trailing_zeros(builder: Any, kind: Any, value: Any) -> Any:
    return builder.cttz(value, cgutils.true_bit)


def _call(builder: Any, address: Any, arguments: list[Any]) -> None:
    kind = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
    builder.call(builder.inttoptr(address, kind.as_pointer()), arguments)


@primitive(lambda *_: types.void)
def invoke(builder: Any, kind: Any, address: Any, context: Any) -> None:
    """Run the kernel whose arguments lie at `address`; the first of them is its code."""
    arguments = builder.inttoptr(address, _INT.as_pointer())
    _call(builder, builder.load(arguments), [arguments, context])


@primitive(lambda *_: types.void)
def call_plain(builder: Any, kind: Any, address: Any) -> None:
    _call(builder, address, [])


@primitive(lambda *_: types.void)
def call_fortran(builder: Any, kind: Any, address: Any, *arguments: Any) -> None:
    """Numbers go by reference. Little-endian, a 64-bit integer also reads as a shorter one."""
    pointers = [
        it if isinstance(it.type, ir.PointerType) else cgutils.alloca_once_value(builder, it)
        for it in arguments
    ]
    _call(builder, address, pointers)


@primitive(lambda *_: types.int64)
def acquire(builder: Any, kind: Any, pointer: Any, index: Any) -> Any:
    return builder.load_atomic(builder.gep(pointer, [index]), "acquire", 8)


@primitive(lambda *_: types.int64)
def raise_to(builder: Any, kind: Any, pointer: Any, index: Any, value: Any) -> Any:
    """Atomically make an entry at least `value`, and return what it was."""
    return builder.atomic_rmw("max", builder.gep(pointer, [index]), value, "acq_rel")


@primitive(lambda _: types.int64)
def swap_float_mode(builder: Any, kind: Any, mode: Any) -> Any:
    """Set x86's floating-point mode and return the old one. Other processors need no change."""
    if not _IS_X86:
        return mode
    cell = cgutils.alloca_once(builder, ir.IntType(32))
    raw = builder.bitcast(cell, ir.IntType(8).as_pointer())

    def transfer(name: str) -> None:
        signature = ir.FunctionType(ir.VoidType(), [raw.type])
        builder.call(cgutils.get_or_insert_function(builder.module, signature, name), [raw])

    transfer("llvm.x86.sse.stmxcsr")
    old = builder.load(cell)
    builder.store(builder.trunc(mode, ir.IntType(32)), cell)
    transfer("llvm.x86.sse.ldmxcsr")
    return builder.zext(old, _INT)
