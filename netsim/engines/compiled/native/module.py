"""Wraps a translated kernel as a C function `(arguments, context)`, in a module of its own.

`arguments` is a table of 64-bit words: the code's address, and then one for each parameter.
"""

from collections.abc import Sequence

import numpy as np
from llvmlite import ir

from netsim.engines.compiled.native.builder import DOUBLE, INT, POINTER, Builder, Value
from netsim.engines.compiled.native.translator import Definition, translate


def module_text(name: str, definition: Definition, kinds: Sequence[str], apart: bool) -> str:
    """A kind is a dtype's name, with `[]` after it for an array. `apart`: no arrays overlap."""
    module = ir.Module(name)
    entry = Builder(ir.Function(module, ir.FunctionType(ir.VoidType(), [POINTER] * 2), name))
    table, context = (Value(pointer, INT, "array") for pointer in entry.llvm.function.args)
    given = [context, *(_unpacked(entry, table, *pair) for pair in enumerate(kinds, start=1))]

    # Only a function's own parameters can promise LLVM that arrays are apart.
    signature = ir.FunctionType(ir.VoidType(), [value.llvm.type for value in given])
    inner = ir.Function(module, signature, "body")
    inner.linkage = "internal"
    inner.attributes.add("alwaysinline")
    parameters = [value.like(own) for value, own in zip(given, inner.args, strict=True)]
    for parameter in parameters:
        if apart and parameter.form == "array":
            parameter.llvm.add_attribute("noalias")
    body = Builder(inner)
    translate(body, definition, parameters)
    body.llvm.ret_void()

    entry.llvm.function.attributes.add("nounwind")
    entry.llvm.call(inner, [value.llvm for value in given])
    entry.llvm.ret_void()
    return str(module)


def _unpacked(builder: Builder, table: Value, position: int, kind: str) -> Value:
    dtype = np.dtype(kind.removesuffix("[]"))
    if kind.endswith("[]"):
        cell = builder.shifted(table, position).llvm
        return Value(builder.llvm.load(cell, typ=POINTER), dtype, "array")
    words = Value(table.llvm, DOUBLE if dtype.kind == "f" else INT, "array")
    return builder.cast(builder.load(words, position), dtype)
