"""What kernels need and Python has no word for: addresses, vectors, atomics and foreign calls.

A kernel calls each of these without its first argument, the builder.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from llvmlite import ir

from netsim.engines.compiled.native.builder import (
    DOUBLE,
    INT,
    POINTER,
    Builder,
    Value,
    lanes_type,
    llvm_type,
)
from netsim.engines.compiled.native.processor import IS_X86

_INT32, _VOID = ir.IntType(32), ir.VoidType()
# The usual mode, but with values below the normal range, which are very slow, taken as zero.
WITHOUT_DENORMALS = 0x1F80 | 0x8040


@dataclass(frozen=True)
class Primitive:
    write: Callable[..., Any]

    def __call__(self, *arguments: Any) -> Any:
        raise TypeError(f"{self.write.__name__} exists only inside a kernel")


# Numbers


@Primitive
def select(builder: Builder, condition: Any, yes: Any, no: Any) -> Value:
    """A choice with no branch."""
    return builder.select(condition, yes, no)


@Primitive
def reinterpret(builder: Builder, given: Any) -> Value:
    """A float's bits as an integer, or the reverse."""
    value = builder.value(given)
    dtype = np.dtype(f"{'i' if value.dtype.kind == 'f' else 'f'}{value.dtype.itemsize}")
    return Value(builder.llvm.bitcast(value.llvm, llvm_type(dtype)), dtype)


@Primitive
def accumulate(builder: Builder, total: Value, term: Any) -> Value:
    """total + term, where the terms of a loop may be added in any order, so that it vectorises."""
    added = builder.cast(term, total.dtype).llvm
    return total.like(builder.llvm.fadd(total.llvm, added, flags=["reassoc", "nsz", "contract"]))


@Primitive
def trailing_zeros(builder: Builder, bits: Value) -> Value:
    return bits.like(builder.llvm.cttz(bits.llvm, ir.Constant(ir.IntType(1), True)))


def _on_floats(name: str) -> Primitive:
    def write(builder: Builder, *given: Any) -> Value:
        values = builder.alike(*given)
        kind = values[0].llvm.type
        ending = f".{kind.intrinsic_name}" if "." in name else "f" * (values[0].dtype != DOUBLE)
        return values[0].like(builder.call(name + ending, kind, *(item.llvm for item in values)))

    return Primitive(write)


def _cast(dtype: Any) -> Primitive:
    return Primitive(lambda builder, given: builder.cast(given, np.dtype(dtype)))


def _extreme(order: str) -> Primitive:
    def write(builder: Builder, best: Any, *others: Any) -> Value:
        for other in others:
            best = builder.select(builder.compare(order, other, best), other, best)
        return best

    return Primitive(write)


_C_NAMES: dict[Any, str] = {
    **{function: f"llvm.{function.__name__}" for function in (np.sqrt, np.floor, np.ceil)},
    **{function: f"llvm.{function.__name__}" for function in (np.trunc, np.copysign)},
    **dict.fromkeys((abs, np.abs), "llvm.fabs"),
    **{function: function.__name__ for function in (np.tan, np.sinh, np.cosh, np.log10, np.fmod)},
    **{function: function.__name__ for function in (math.exp, math.log, math.lgamma)},
    np.arcsin: "asin",
    np.arccos: "acos",
    np.arctan: "atan",
    np.power: "pow",
}
# The functions of Python and NumPy that a kernel may call.
STAND_INS: dict[Any, Primitive] = {
    **{function: _on_floats(name) for function, name in _C_NAMES.items()},
    **{kind: _cast(kind) for kind in (np.float64, np.float32, np.int64, np.int32, np.uint64, int)},
    min: _extreme("<"),
    max: _extreme(">"),
}


# Arrays


@Primitive
def shifted(builder: Builder, array: Value, offset: Any) -> Value:
    """The array from `offset` on."""
    return builder.shifted(array, offset)


@Primitive
def viewed(builder: Builder, array: Value, dtype: Any) -> Value:
    """The same bytes, read as another type."""
    return Value(array.llvm, np.dtype(dtype), "array")


@Primitive
def local_array(builder: Builder, count: int) -> Value:
    """So many doubles, not yet set."""
    return Value(builder.on_stack(llvm_type(DOUBLE), count), DOUBLE, "array")


# Lanes: a short row of numbers held in vector registers


@Primitive
def lane_count(builder: Builder, array: Value) -> int:
    return lanes_type(array.dtype).count


@Primitive
def zero_lanes(builder: Builder, array: Value) -> Value:
    """The array only gives the precision."""
    return Value(ir.Constant(lanes_type(array.dtype), None), array.dtype, "lanes")


@Primitive
def load_lanes(builder: Builder, array: Value) -> Value:
    lanes = builder.llvm.load(array.llvm, typ=lanes_type(array.dtype), align=4)
    return Value(lanes, array.dtype, "lanes")


@Primitive
def gather_lanes(builder: Builder, array: Value, gap: Value) -> Value:
    lanes = ir.Constant(lanes_type(array.dtype), ir.Undefined)
    for lane in range(lanes.type.count):
        value = builder.load(array, builder.operate("*", gap, lane))
        lanes = builder.llvm.insert_element(lanes, value.llvm, _INT32(lane))
    return Value(lanes, array.dtype, "lanes")


@Primitive
def store_lanes(builder: Builder, array: Value, lanes: Value) -> None:
    builder.llvm.store(lanes.llvm, array.llvm, align=4)


@Primitive
def store_some_lanes(builder: Builder, array: Value, lanes: Value, start: Any, stop: Any) -> None:
    """Those from `start` up to `stop`; the others' places are not touched."""
    kind = lanes.llvm.type
    bits = builder.operate("-", builder.operate("<<", 1, stop), builder.operate("<<", 1, start))
    packed = builder.llvm.trunc(bits.llvm, ir.IntType(kind.count))
    mask = builder.llvm.bitcast(packed, ir.VectorType(ir.IntType(1), kind.count))
    name = f"llvm.masked.store.v{kind.count}{kind.element.intrinsic_name}.p0"
    builder.call(name, _VOID, lanes.llvm, array.llvm, _INT32(4), mask)


@Primitive
def add_multiple(builder: Builder, total: Value, factor: Value, lanes: Value) -> Value:
    """total + factor * lanes"""
    kind = lanes.llvm.type
    first = builder.llvm.insert_element(ir.Constant(kind, ir.Undefined), factor.llvm, _INT32(0))
    everywhere = ir.Constant(ir.VectorType(_INT32, kind.count), None)
    spread = lanes.like(builder.llvm.shuffle_vector(first, first, everywhere))
    return builder.operate("+", total, builder.operate("*", spread, lanes))


# Other code, and other threads


def _call_address(builder: Builder, address: Value, *pointers: Any) -> None:
    signature = ir.FunctionType(_VOID, [POINTER] * len(pointers))
    builder.llvm.call(builder.llvm.inttoptr(address.llvm, signature.as_pointer()), pointers)


@Primitive
def invoke(builder: Builder, address: Value, context: Value) -> None:
    """Run the kernel whose table of arguments lies at `address`. Its first entry is the code."""
    table = Value(builder.llvm.inttoptr(address.llvm, POINTER), INT, "array")
    _call_address(builder, builder.load(table, 0), table.llvm, context.llvm)


@Primitive
def call_fortran(builder: Builder, address: Value, *arguments: Any) -> None:
    """Numbers go by reference. Little-endian, a 64-bit integer also reads as a shorter one."""

    def reference(value: Value) -> Any:
        if value.form == "array":
            return value.llvm
        cell = builder.on_stack(value.llvm.type)
        builder.llvm.store(value.llvm, cell)
        return cell

    _call_address(builder, address, *(reference(builder.value(item)) for item in arguments))


@Primitive
def call_plain(builder: Builder, address: Value) -> None:
    _call_address(builder, address)


@Primitive
def acquire(builder: Builder, array: Value, index: Any) -> Value:
    """Read an entry that another thread writes."""
    cell = builder.shifted(array, index).llvm
    return Value(builder.llvm.load_atomic(cell, "acquire", 8, typ=llvm_type(INT)), INT)


@Primitive
def raise_to(builder: Builder, array: Value, index: Any, value: Value) -> Value:
    """Atomically make an entry at least `value`, and return what it was."""
    cell = builder.shifted(array, index).llvm
    return value.like(builder.llvm.atomic_rmw("max", cell, value.llvm, "acq_rel"))


@Primitive
def swap_float_mode(builder: Builder, mode: Any) -> Any:
    """Set x86's floating-point mode and return the old one. Other processors need no change."""
    if not IS_X86:
        return mode
    cell = Value(builder.on_stack(_INT32), np.dtype(np.int32), "array")
    builder.call("llvm.x86.sse.stmxcsr", _VOID, cell.llvm)
    old = builder.load(cell, 0)
    builder.store(cell, 0, mode)
    builder.call("llvm.x86.sse.ldmxcsr", _VOID, cell.llvm)
    return old
