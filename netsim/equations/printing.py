"""Writes an expression graph in Brian2's syntax."""

from collections.abc import Callable

from netsim.equations.functions import ARITHMETIC, COMPARISONS
from netsim.equations.tree import Call, Expr, is_call, walk


def spell_number(value: float) -> str:
    return "(inf - inf)" if value != value else f"({value!r})"


def spell_call(function: str, arguments: list[str]) -> str:
    """One operation on floats. Brian2 lacks where, maximum and minimum: the caller adds them."""
    if function in ARITHMETIC:
        return f"({arguments[0]} {function} {arguments[1]})"
    if function in COMPARISONS:
        return f"(1.0 * int({arguments[0]} {function} {arguments[1]}))"
    if function in ("and", "or"):
        return f"(1.0 * int(({arguments[0]} != 0) {function} ({arguments[1]} != 0)))"
    if function == "not":
        return f"(1.0 * int({arguments[0]} == 0))"
    if function == "neg":
        return f"(-{arguments[0]})"
    return f"{function}({', '.join(arguments)})"


def spell(root: Expr, name_of: Callable[[Expr], str | None]) -> str:
    """The whole expression; `name_of` names every operand, and any call to be left unopened."""
    texts: dict[Expr, str] = {}
    for node in walk([root], lambda node: is_call(node) and name_of(node) is None):
        name = name_of(node)
        if name is None:
            assert isinstance(node, Call)
            name = spell_call(node.function, [texts[item] for item in node.arguments])
        texts[node] = name
    return texts[root]
