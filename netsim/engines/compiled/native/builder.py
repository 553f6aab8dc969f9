"""A typed layer over llvmlite's builder: numbers and arrays with NumPy's types and rules."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from llvmlite import ir

from netsim.engines.compiled.native.processor import LANE_BYTES

BOOL, INT, DOUBLE = np.dtype(bool), np.dtype(np.int64), np.dtype(np.float64)
POINTER = ir.PointerType()

_FLOAT_OPERATIONS = {"+": "fadd", "-": "fsub", "*": "fmul", "/": "fdiv"}
_INTEGER_OPERATIONS = {"+": "add", "-": "sub", "*": "mul"}
_BIT_OPERATIONS = {"&": "and_", "|": "or_", "^": "xor", "<<": "shl"}


@dataclass(frozen=True)
class Value:
    """Something known only when the kernel runs. All else is an ordinary Python object."""

    llvm: Any
    dtype: np.dtype
    form: Literal["number", "array", "lanes"] = "number"

    def like(self, llvm: Any) -> "Value":
        return Value(llvm, self.dtype, self.form)


def llvm_type(dtype: np.dtype) -> Any:
    if dtype.kind == "f":
        return ir.DoubleType() if dtype == DOUBLE else ir.FloatType()
    return ir.IntType(1 if dtype == BOOL else 8 * dtype.itemsize)


def lanes_type(dtype: np.dtype) -> Any:
    return ir.VectorType(llvm_type(dtype), LANE_BYTES // dtype.itemsize)


def common_dtype(*given: Any) -> np.dtype:
    """As in NumPy, a plain Python number takes the type of what it meets."""
    return np.result_type(*(item.dtype if isinstance(item, Value) else item for item in given))


class Builder:
    """Writes the instructions of one function."""

    def __init__(self, function: Any) -> None:
        self._entry = ir.IRBuilder(function.append_basic_block())
        self.llvm = ir.IRBuilder(function.append_basic_block())
        self._entry.position_before(self._entry.branch(self.llvm.block))

    def new_block(self) -> Any:
        return self.llvm.append_basic_block()

    def on_stack(self, kind: Any, count: int | None = None) -> Any:
        """Room that lasts for the whole call, even if it is asked for within a loop."""
        room = self._entry.alloca(kind, count)
        room.type = POINTER
        return room

    def value(self, given: Any) -> Value:
        return given if isinstance(given, Value) else self.cast(given, common_dtype(given))

    def cast(self, given: Any, dtype: np.dtype) -> Value:
        kind = llvm_type(dtype)
        if not isinstance(given, Value):
            return Value(ir.Constant(kind, dtype.type(given).item()), dtype)
        if given.dtype == dtype:
            return given
        assert given.form == "number"
        if dtype == BOOL:
            return self.compare("!=", given, 0)
        is_signed, grows = given.dtype.kind == "i", dtype.itemsize > given.dtype.itemsize
        if given.dtype.kind == "f":
            name = "fptosi" if dtype.kind != "f" else "fpext" if grows else "fptrunc"
        elif dtype.kind == "f":
            name = "sitofp" if is_signed else "uitofp"
        elif grows or given.dtype == BOOL:
            name = "sext" if is_signed else "zext"
        else:
            name = "trunc"
        return Value(getattr(self.llvm, name)(given.llvm, kind), dtype)

    def alike(self, *given: Any) -> list[Value]:
        dtype = common_dtype(*given)
        return [self.cast(item, dtype) for item in given]

    def operate(self, operator: str, left: Any, right: Any) -> Value:
        if operator == "/" and common_dtype(left, right).kind != "f":
            left = self.cast(left, DOUBLE)
        left, right = self.alike(left, right)
        if left.dtype.kind == "f":
            return left.like(self._on_floats(operator, left.llvm, right.llvm))
        if operator in ("//", "%"):
            quotient, rest = self._floored(left, right)
            return quotient if operator == "//" else rest
        is_signed = left.dtype.kind == "i"
        if operator in _INTEGER_OPERATIONS:
            # The promise of no overflow is what lets LLVM follow an index through a loop.
            operation = getattr(self.llvm, _INTEGER_OPERATIONS[operator])
            return left.like(operation(left.llvm, right.llvm, flags=["nsw"] * is_signed))
        name = _BIT_OPERATIONS[operator] if operator != ">>" else "ashr" if is_signed else "lshr"
        return left.like(getattr(self.llvm, name)(left.llvm, right.llvm))

    def _on_floats(self, operator: str, left: Any, right: Any) -> Any:
        """Only fused multiply-adds may depart from the written order and rounding."""
        # With one product fused and the other rounded, a * b - a * b would not be 0.
        products = [getattr(side, "opname", "") == "fmul" for side in (left, right)]
        flags = [] if operator == "-" and all(products) else ["contract"]
        return getattr(self.llvm, _FLOAT_OPERATIONS[operator])(left, right, flags=flags)

    def _floored(self, top: Value, bottom: Value) -> tuple[Value, Value]:
        """Python's quotient and remainder, for a positive divisor."""
        quotient = top.like(self.llvm.sdiv(top.llvm, bottom.llvm))
        rest = top.like(self.llvm.srem(top.llvm, bottom.llvm))
        is_over = self.compare("<", rest, 0)
        return (
            self.operate("-", quotient, is_over),
            self.select(is_over, self.operate("+", rest, bottom), rest),
        )

    def negate(self, given: Value) -> Value:
        if given.dtype.kind == "f":
            return given.like(self.llvm.fneg(given.llvm))
        return self.operate("-", 0, given)

    def compare(self, operator: str, left: Any, right: Any) -> Value:
        left, right = self.alike(left, right)
        if left.dtype.kind == "f":
            # NaN differs from everything, and fails every other test.
            test = self.llvm.fcmp_unordered if operator == "!=" else self.llvm.fcmp_ordered
        else:
            test = self.llvm.icmp_signed if left.dtype.kind == "i" else self.llvm.icmp_unsigned
        return Value(test(operator, left.llvm, right.llvm), BOOL)

    def select(self, condition: Any, yes: Any, no: Any) -> Value:
        yes, no = self.alike(yes, no)
        return yes.like(self.llvm.select(self.cast(condition, BOOL).llvm, yes.llvm, no.llvm))

    def shifted(self, array: Value, offset: Any) -> Value:
        indices, kind = [self.cast(offset, INT).llvm], llvm_type(array.dtype)
        return array.like(self.llvm.gep(array.llvm, indices, inbounds=True, source_etype=kind))

    def load(self, array: Value, index: Any) -> Value:
        """A whole number of any width is read as a 64-bit one."""
        cell = self.shifted(array, index).llvm
        found = Value(self.llvm.load(cell, typ=llvm_type(array.dtype)), array.dtype)
        return found if array.dtype.kind == "f" else self.cast(found, INT)

    def store(self, array: Value, index: Any, value: Any) -> None:
        self.llvm.store(self.cast(value, array.dtype).llvm, self.shifted(array, index).llvm)

    def call(self, name: str, result: Any, *arguments: Any) -> Any:
        """One of LLVM's own functions, or one of the C library's."""
        module = self.llvm.module
        if name not in module.globals:
            ir.Function(module, ir.FunctionType(result, [item.type for item in arguments]), name)
        return self.llvm.call(module.globals[name], arguments)
