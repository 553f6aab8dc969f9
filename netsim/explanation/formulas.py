"""Typesets a line of a spec as it was written, with only the brackets that it needs."""

import ast
from dataclasses import dataclass
from typing import Literal

from netsim.errors import Place
from netsim.explanation.notation import DOT, MINUS, TIMES, Notation, pieces
from netsim.language.equations.syntax import OPERATORS, parse_expression

OR, AND, NOT, COMPARISON, SUM, PRODUCT, POWER, ATOM = range(8)
_SIGNS = {"-": MINUS, "<=": "≤", ">=": "≥", "!=": "≠", "==": "=", "%": "mod"}
_FENCES = {"abs": "||", "floor": "⌊⌋", "ceil": "⌈⌉"}
# A typeset piece, and how tightly it holds together.
Piece = tuple[str, int]


@dataclass(frozen=True)
class Formula:
    """One line. Without `left` it is a bare condition, and without `right` a declaration."""

    left: str
    right: str
    form: Literal["=", "slope", "sum", "max", ":=", "+=", "-=", "*=", "/="] = "="
    note: str = ""


def typeset(formula: Formula, notation: Notation) -> tuple[str, str]:
    """The left side, and the right side with its leading sign."""
    left = notation.name(formula.left) if formula.left else notation.row()
    if not formula.right:
        return left, notation.row()
    writer, form = _Writer(notation), formula.form
    tree = parse_expression(formula.right, Place())
    if form in ("*=", "/="):
        operator = ast.Mult() if form == "*=" else ast.Div()
        tree, form = ast.BinOp(ast.Name(formula.left), operator, tree), ":="
    right = writer.within(tree, PRODUCT if form == "sum" else OR)
    if form == "sum":
        right = notation.row(notation.prefix("Σ"), right)
    if form == "max":
        right = notation.row(notation.word("max"), notation.fenced(right))
    sign = {"slope": "=", "max": "=", "sum": "+=", ":=": "←", "-=": f"{MINUS}="}.get(form, form)
    left = notation.derivative(left) if form == "slope" else left
    return left, notation.row(notation.sign(sign), right) if formula.left else right


class _Writer:
    def __init__(self, notation: Notation) -> None:
        self.to = notation

    def within(self, node: ast.expr, least: int = OR) -> str:
        text, strength = self._piece(node)
        return text if strength >= least else self.to.fenced(text)

    def _piece(self, node: ast.expr) -> Piece:
        to = self.to
        match node:
            case ast.Name(id="inf"):
                return to.number("∞"), ATOM
            case ast.Name(id=name):
                return to.name(name), ATOM
            case ast.Constant(value=int() | float() as value):
                return self._number(value)
            case ast.UnaryOp(ast.UAdd(), operand):
                return self._piece(operand)
            case ast.UnaryOp(ast.USub(), operand):
                return to.row(to.prefix(MINUS), self.within(operand, PRODUCT)), SUM
            case ast.UnaryOp(_, operand):
                return to.row(to.prefix("not"), self.within(operand, SUM)), NOT
            case ast.BoolOp(operator, values):
                strength = AND if isinstance(operator, ast.And) else OR
                parts = [self.within(argument, NOT) for argument in values]
                return self._joined(OPERATORS[type(operator)], parts), strength
            case ast.Compare(left, [test], [right]):
                parts = [self.within(left, SUM), self.within(right, SUM)]
                return self._joined(OPERATORS[type(test)], parts), COMPARISON
            case ast.BinOp(left, operator, right):
                return self._binary(left, operator, right)
        assert isinstance(node, ast.Call) and isinstance(node.func, ast.Name)
        return self._call(node.func.id, node.args)

    def _joined(self, sign: str, parts: list[str]) -> str:
        between = self.to.sign(_SIGNS.get(sign, sign))
        return self.to.row(*[piece for part in parts for piece in (between, part)][1:])

    def _number(self, value: float) -> Piece:
        digits, _, exponent = f"{value:.12g}".partition("e")
        to = self.to
        if not (exponent and to.stacks):
            return to.number(f"{value:.12g}"), ATOM
        raised = self.within(ast.parse(str(int(exponent)), mode="eval").body)
        power = to.power(to.number("10"), raised)
        if digits == "1":
            return power, POWER
        return self._joined(TIMES, [to.number(digits), power]), PRODUCT

    def _binary(self, left: ast.expr, operator: ast.operator, right: ast.expr) -> Piece:
        to, sign = self.to, OPERATORS[type(operator)]
        if sign in "+-":
            return self._joined(sign, [self.within(left, SUM), self.within(right, PRODUCT)]), SUM
        if sign == "**":
            exponent = self.within(right, OR if to.stacks else ATOM)
            return to.power(self.within(left, ATOM), exponent), POWER
        if sign == "%":
            return self._joined(sign, [self.within(left, POWER), self.within(right, POWER)]), NOT
        if isinstance(left, ast.UnaryOp) and isinstance(left.op, ast.USub) and sign != "//":
            return self._piece(ast.UnaryOp(left.op, ast.BinOp(left.operand, operator, right)))
        if sign == "*":
            first, second = self.within(left, PRODUCT), self.within(right, PRODUCT)
            apart = not to.stacks or _starts_with_number(right) or _has_word(left, right)
            return to.row(first, to.sign(DOT) if apart else to.space(), second), PRODUCT
        above, below = (OR, OR) if to.stacks else (PRODUCT, POWER)
        fraction = to.fraction(self.within(left, above), self.within(right, below))
        return (to.fenced(fraction, "⌊⌋"), ATOM) if sign == "//" else (fraction, PRODUCT)

    def _call(self, name: str, arguments: list[ast.expr]) -> Piece:
        to, parts = self.to, [self.within(argument) for argument in arguments]
        if name in _FENCES:
            return to.fenced(parts[0], _FENCES[name]), ATOM
        if name == "sqrt":
            return to.root(parts[0]), POWER
        if name == "where":
            return to.cases(*parts), OR if to.stacks else ATOM
        if name == "int" and isinstance(arguments[0], ast.Compare | ast.BoolOp):
            return to.fenced(parts[0], "[]"), ATOM
        word = {"maximum": "max", "minimum": "min"}.get(name, name)
        return to.row(to.word(word), to.fenced(self._joined(",", parts))), ATOM


def _has_word(*nodes: ast.expr) -> bool:
    """Letters may stand side by side for a product, but words would run together."""
    names = (part.id for node in nodes for part in ast.walk(node) if isinstance(part, ast.Name))
    return any(len(pieces(name)[0]) > 1 for name in names)


def _starts_with_number(node: ast.expr) -> bool:
    while isinstance(node, ast.BinOp) and not isinstance(node.op, ast.Add | ast.Sub):
        node = node.left
    return isinstance(node, ast.Constant)
