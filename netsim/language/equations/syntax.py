"""The allow-list. All text passes through here before Brian2, SymPy or generated code meet it."""

import ast
import keyword
import re
import warnings

from netsim.errors import Place, SpecError, suggest
from netsim.language.equations.functions import ARITY

MAX_LENGTH = 4000
MAX_DEPTH = 100
MAX_NAME_LENGTH = 100
NAME = r"[A-Za-z][A-Za-z0-9_]*"

OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Pow: "**",
    ast.USub: "neg",
    ast.UAdd: "+",
    ast.Not: "not",
    ast.And: "and",
    ast.Or: "or",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Eq: "==",
    ast.NotEq: "!=",
}
_NODES = (ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.Call, ast.Name, ast.Load)
_INSTEAD = {
    ast.BitXor: "Write a power as x**2.",
    ast.BitAnd: "Write 'and'.",
    ast.BitOr: "Write 'or'.",
    ast.IfExp: "Write where(condition, a, b).",
    ast.Attribute: "Read another group's variable through a synapse, as x_pre or x_post.",
    ast.Tuple: "Write decimals with a point, not a comma.",
}


def shorten(text: str) -> str:
    return text if len(text) <= 120 else text[:117] + "..."


def parse_expression(text: str, place: Place) -> ast.expr:
    """The syntax tree of an expression that holds only arithmetic, names and known functions."""
    text = " ".join(text.split())
    if len(text) > MAX_LENGTH:
        raise SpecError(
            place,
            f"an expression has {len(text):,} characters, over the limit of {MAX_LENGTH:,}",
            "Split it into subexpressions.",
        )
    if odd := re.search(r"[^ -~]|['\"\\#;]", text):
        raise SpecError(
            place,
            f"the character {odd.group()!r} cannot be part of an expression: {shorten(text)}",
            "Use numbers, plain ASCII names, operators and functions.",
        )
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text, mode="eval").body
    except (SyntaxError, RecursionError, MemoryError, ValueError):
        raise SpecError(place, f"cannot read '{shorten(text)}'", _syntax_advice(text)) from None
    pending: list[tuple[ast.AST, int]] = [(tree, 1)]
    while pending:
        node, depth = pending.pop()
        if depth > MAX_DEPTH:
            raise SpecError(
                place,
                f"an expression is nested more than {MAX_DEPTH} deep",
                "Split it into subexpressions.",
            )
        _check_node(node, text, place)
        pending.extend((child, depth + 1) for child in ast.iter_child_nodes(node))
    return tree


def _syntax_advice(text: str) -> str:
    if re.search(r"\blambda\b", text):
        return "'lambda' is a reserved word; use another name, such as 'lam'."
    if product := re.search(rf"\b(\d[\d.]*) ?({NAME})", text):
        return f"Write products with a star, as in {product[1]}*{product[2]}."
    return "Check its brackets and operators."


def _check_node(node: ast.AST, text: str, place: Place) -> None:
    match node:
        case ast.Constant(value=int() | float() as value) if abs(value) <= 1e308:
            return
        case ast.Compare(ops=[_, _, *_]):
            cause, way_out = "comparisons cannot be chained", "Join them with 'and'."
        case ast.Call(func=ast.Name(id=name)) if name not in ARITY:
            cause, way_out = f"there is no function '{name}'", suggest(name, ARITY)
        case ast.Call(func=ast.Name(id="max" | "min" as name), args=[_, _]):
            cause = f"{name}(x) looks over a group's neurons and takes one argument"
            way_out = f"To compare two values, write {name}imum(a, b)."
        case ast.Call(func=ast.Name(id=name), args=given) if len(given) != ARITY[name]:
            cause, way_out = f"{name}() takes {ARITY[name]} arguments, not {len(given)}", ""
        case ast.Call(func=called) if not isinstance(called, ast.Name):
            cause, way_out = "only a function can be called", "Write products with a star."
        case _ if isinstance(node, _NODES) or type(node) in OPERATORS:
            return
        case _:
            cause = "this is not plain arithmetic"
            way_out = _INSTEAD.get(type(node), "Use numbers, names, operators and functions.")
    raise SpecError(place, f"{cause}: {shorten(text)}", way_out)


def check_name(name: str, place: Place) -> None:
    """Refuse a name that an expression could not mention."""
    if not re.fullmatch(NAME, name) or len(name) > MAX_NAME_LENGTH:
        raise SpecError(
            place,
            f"{shorten(name)!r} cannot be a name",
            f"Use up to {MAX_NAME_LENGTH} letters, digits and underscores, a letter first.",
        )


def check_variable_name(name: str, place: Place) -> None:
    check_name(name, place)
    reserved = name in {"t", "dt", "i", "j", "N", "xi", "sample", "updates"}
    if reserved or keyword.iskeyword(name) or name.startswith("xi_"):
        raise SpecError(place, f"the name '{name}' is reserved", "Choose another.")
    if name.endswith(("_pre", "_post")):
        raise SpecError(
            place,
            f"'{name}' ends like a neuron's variable seen from a synapse",
            "Choose another name, or add the flag (summed) if the synapses sum into it.",
        )
