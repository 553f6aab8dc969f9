"""In what precision a value is worked out and stored, in a network of single precision.

| Storage | Holds | In arithmetic |
|---|---|---|
| real | Ordinary values, in the spec's precision | |
| slow | Doubles that gather small changes | Double, until multiplied or divided by a real |
| double | Times, counts, and sizes at the edge of single's range | Double, whatever they meet |
| flag | 0 or 1 | |
"""

from collections.abc import Mapping, Sequence

from netsim.language.equations.functions import COMPARISONS, LOGIC
from netsim.language.equations.tree import Call, Expr, Num, Param, bottom_up, remembered
from netsim.model.terms import TIME, Past, Slot, Storage

# A few such factors in a row would leave single precision's range.
LARGEST_FACTOR = 1e8
LARGEST_NUMBER = 1e30
# What these give is an ordinary number, however fine their argument had to be.
_LEVELLING = {"sin", "cos", "tanh", "arctan", "exp", "sign", "single", *COMPARISONS, *LOGIC}


def is_extreme(expr: Expr, largest: float) -> bool:
    """Whether it is a number too large or too small; 0 and infinity are held exactly."""
    size = abs(expr.value) if isinstance(expr, Num | Param) else 0
    return 0 < size < 1 / largest or largest < size < float("inf")


def operand_storage(node: Expr) -> Storage | None:
    """None for what takes the precision of whatever it meets."""
    if isinstance(node, Slot | Past):
        return None if node.storage == "flag" else node.storage
    return "double" if node is TIME or is_extreme(node, LARGEST_NUMBER) else None


def working_storage(node: Call, given: Sequence[Storage | None]) -> Storage | None:
    """That in which a call is worked out, from those of its arguments."""
    kinds = set(given[1:] if node.function == "where" else given)
    scales = node.function in ("*", "/")
    if "double" in kinds or node.function in ("double", "propagator"):
        return "double"
    if scales and any(is_extreme(argument, LARGEST_FACTOR) for argument in node.arguments):
        return "double"
    if "slow" in kinds and not (scales and "real" in kinds):
        return "slow"
    return "real" if "real" in kinds else None


def result_storage(node: Call, working: Storage | None) -> Storage | None:
    return None if node.function in _LEVELLING and working != "real" else working


def storage_for(value: Expr, changed: Mapping[Expr, Storage] | None = None) -> Storage:
    """For an array that is to hold this value. `changed` overrides some slots' own."""
    if not changed:
        return _own_storage(value) or "real"
    known: dict[Expr, Storage | None] = {
        node: changed[node] for node in value.nodes if node in changed
    }
    return bottom_up(value, _value_storage, known) or "real"


def _value_storage(node: Expr, below: list[Storage | None]) -> Storage | None:
    if isinstance(node, Call):
        return result_storage(node, working_storage(node, below))
    return below[0] if below else operand_storage(node)


_own_storage = remembered(_value_storage)
