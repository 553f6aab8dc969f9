"""Finds the linear structure of an expression."""

from collections.abc import Collection

from netsim.language.equations.tree import ONE, ZERO, Call, Expr, call, is_call, walk

# Unknown to coefficient; the key ONE holds the part that has no unknown in it.
LinearForm = dict[Expr, Expr]


def linear_form(root: Expr, unknowns: Collection[Expr]) -> LinearForm | None:
    """`root` as a weighted sum of the unknowns, or None if it is not one."""
    forms: dict[Expr, LinearForm | None] = {}
    for node in walk([root], lambda node: is_call(node) and node not in unknowns):
        if node in unknowns:
            forms[node] = {node: ONE}
        elif isinstance(node, Call):
            forms[node] = _combine(node, [forms[item] for item in node.arguments])
        else:
            forms[node] = {ONE: node}
    return forms[root]


def _combine(node: Call, given: list[LinearForm | None]) -> LinearForm | None:
    parts = [part for part in given if part is not None]
    if len(parts) < len(given):
        return None
    constant = [part.keys() == {ONE} for part in parts]
    if all(constant):
        return {ONE: node}
    match node.function, parts:
        case "neg", [part]:
            return {key: -value for key, value in part.items()}
        case "+" | "-", [left, right]:
            return {
                key: call(node.function, left.get(key, ZERO), right.get(key, ZERO))
                for key in left | right
            }
        case "*" | "/", [left, right] if constant[1]:
            return {key: call(node.function, value, right[ONE]) for key, value in left.items()}
        case "*", [left, right] if constant[0]:
            return {key: left[ONE] * value for key, value in right.items()}
    return None
