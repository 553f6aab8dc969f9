"""Writes an expression graph in Brian2's syntax."""

from netsim.language.equations.functions import ARITHMETIC, COMPARISONS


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
