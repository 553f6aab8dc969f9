"""What the lowering and the passes may have assumed about a program's parameters."""

import math
from collections.abc import Iterable

from netsim.language.equations.tree import Call, Param
from netsim.model.definitions import value_under
from netsim.model.stages import Values
from netsim.model.storage import LARGEST_FACTOR, LARGEST_NUMBER
from netsim.program.ops import Program, each_op
from netsim.program.passes.factors import LARGEST_SCALAR

_SIZES = (LARGEST_FACTOR, LARGEST_SCALAR, LARGEST_NUMBER, math.inf)


class Assumptions:
    """A program serves for any parameter values that are of the same kinds as its own."""

    def __init__(self, programs: Iterable[Program]) -> None:
        ops = [op for one in programs for op in each_op((*one.prepare, *one.blocks))]
        values = [value for op in ops for value in op.values]
        self._parameters = {node for value in values for node in value.find(Param)}
        self._exponents = {
            node.arguments[1]
            for value in values
            for node in value.find(Call)
            if node.function == "**"
        }

    def hold_for(self, values: Values) -> bool:
        return all(
            self._kind(node, node.value) == self._kind(node, value_under(node, values))
            for node in self._parameters
        )

    def _kind(self, node: Param, value: float) -> tuple[bool, ...]:
        is_whole_power = node in self._exponents and float(value).is_integer()
        sizes = (1 / largest < abs(value) < largest for largest in _SIZES)
        return (value > 0, value < 0, value == 0, is_whole_power, *sizes)
