"""A Numba type for a short row of numbers held in vector registers."""

from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import models, register_model

from netsim.engines.compiled.kernels.intrinsics import primitive

# Two registers' worth on x86, so that six rows of sums keep the multipliers busy.
LANE_BYTES = 128 if binding.get_host_cpu_features().get("avx512f") else 64


class Lanes(types.Type):
    def __init__(self, element: Any) -> None:
        self.element, self.count = element, 8 * LANE_BYTES // element.bitwidth
        super().__init__(f"Lanes({element})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.element).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


@primitive(lambda pointer: types.int64)
def lane_count(builder: Any, kind: Any, pointer: Any) -> Any:
    return ir.Constant(kind, LANE_BYTES // (4 if pointer.type.pointee == ir.FloatType() else 8))


@primitive(lambda pointer: Lanes(pointer.dtype))
def zero_lanes(builder: Any, kind: Any, pointer: Any) -> Any:
    """The pointer only gives the precision."""
    return ir.Constant(kind, None)


@primitive(lambda pointer: Lanes(pointer.dtype))
def load_lanes(builder: Any, kind: Any, pointer: Any) -> Any:
    return builder.load(builder.bitcast(pointer, kind.as_pointer()), align=4)


@primitive(lambda pointer, gap: Lanes(pointer.dtype))
def gather_lanes(builder: Any, kind: Any, pointer: Any, gap: Any) -> Any:
    lanes = ir.Constant(kind, ir.Undefined)
    for lane in range(kind.count):
        value = builder.load(builder.gep(pointer, [builder.mul(gap, gap.type(lane))]))
        lanes = builder.insert_element(lanes, value, cgutils.int32_t(lane))
    return lanes


@primitive(lambda pointer, lanes: types.void)
def store_lanes(builder: Any, kind: Any, pointer: Any, lanes: Any) -> None:
    builder.store(lanes, builder.bitcast(pointer, lanes.type.as_pointer()), align=4)


@primitive(lambda pointer, lanes, start, stop: types.void)
def store_some_lanes(
    builder: Any, kind: Any, pointer: Any, lanes: Any, start: Any, stop: Any
) -> None:
    """Those from `start` up to `stop`; the others' places are not touched."""
    count, flag = lanes.type.count, ir.VectorType(cgutils.bool_t, lanes.type.count)
    bits = builder.sub(*(builder.shl(it.type(1), it) for it in (stop, start)))
    mask = builder.bitcast(builder.trunc(bits, ir.IntType(count)), flag)
    given = [lanes, builder.bitcast(pointer, lanes.type.as_pointer()), cgutils.int32_t(4), mask]
    signature = ir.FunctionType(ir.VoidType(), [it.type for it in given])
    name = f"llvm.masked.store.v{count}{lanes.type.element.intrinsic_name}.p0"
    builder.call(cgutils.get_or_insert_function(builder.module, signature, name), given)


@primitive(lambda total, factor, lanes: total)
def add_multiple(builder: Any, kind: Any, total: Any, factor: Any, lanes: Any) -> Any:
    """total + factor * lanes"""
    first = builder.insert_element(ir.Constant(kind, ir.Undefined), factor, cgutils.int32_t(0))
    spread = builder.shuffle_vector(
        first, first, ir.Constant(ir.VectorType(cgutils.int32_t, kind.count), None)
    )
    return builder.fadd(total, builder.fmul(spread, lanes, flags=["contract"]), flags=["contract"])
