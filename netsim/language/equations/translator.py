"""Turns allow-listed text into an expression graph with a checked unit."""

import ast
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache, reduce

from netsim.errors import Place, SpecError, suggest
from netsim.language.equations import brian
from netsim.language.equations.brian import Dimension
from netsim.language.equations.functions import ARITY, COMPARISONS, REDUCTIONS
from netsim.language.equations.syntax import OPERATORS, parse_expression, shorten
from netsim.language.equations.tree import Expr, Num, Param, Random, call

MAX_UNIT_POWER = 100


@dataclass(frozen=True)
class Typed:
    expr: Expr
    dim: Dimension


@dataclass(frozen=True)
class Scope:
    """What the names in an expression mean. Units and constants fill in for the others."""

    names: Mapping[str, Typed]
    reduce: Callable[[str, Expr], Expr] | None = None
    advice: Callable[[str], str | None] = lambda name: None
    check_units: bool = True


def plain(expr: Expr) -> Typed:
    return Typed(expr, brian.dimensionless())


def translate(text: str, scope: Scope, place: Place, stream: str = "") -> Typed:
    """Each rand() in the text becomes a draw of its own, named after `stream`."""
    try:
        tree = _parsed(text)
    except SpecError as error:
        raise SpecError(place, error.cause, error.way_out) from None
    return _Translator(scope, place, stream, text).visit(tree)


@lru_cache(maxsize=4096)
def _parsed(text: str) -> ast.expr:
    """The copies of a group or a type share their text. The translator never changes a tree."""
    return parse_expression(text, Place())


def require_unit(found: Typed, wanted: Dimension, what: str, place: Place) -> Expr:
    """A bare 0 fits every unit, as it does in Brian2's assignments."""
    if found.dim is not wanted and not (found.expr is Num(0.0) and found.dim.is_dimensionless):
        raise SpecError(
            place,
            f"{what} must have the unit {brian.unit_name(wanted)}, "
            f"but has {brian.unit_name(found.dim)}",
            "Is a time constant missing?"
            if found.dim is wanted * brian.seconds()
            else "Give each number its unit, as in 10*ms or 5*mV.",
        )
    return found.expr


def normal(stream: str) -> Expr:
    """A standard normal draw, by the Box-Muller transform."""
    radius = call("sqrt", call("log", Random(f"{stream}r")) * -2.0)
    return radius * call("cos_of_turns", Random(f"{stream}a"))


class _Translator:
    def __init__(self, scope: Scope, place: Place, stream: str, text: str) -> None:
        self.scope, self.place, self.stream, self.text = scope, place, stream, text
        self.draws = 0

    def visit(self, node: ast.expr) -> Typed:
        match node:
            case ast.Constant(value=int() | float() as value):
                return plain(Num(float(value)))
            case ast.Name(id=name):
                return self._look_up(name)
            case ast.UnaryOp(op=ast.UAdd(), operand=operand):
                return self.visit(operand)
            case ast.UnaryOp(op=op, operand=operand):
                return self._operation(OPERATORS[type(op)], [operand])
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
                return self._operation(OPERATORS[type(op)], [left, right])
            case ast.BoolOp(op=op, values=values):
                parts = [self.visit(value).expr for value in values]
                return plain(reduce(lambda a, b: call(OPERATORS[type(op)], a, b), parts))
            case ast.Call(func=ast.Name(id=name), args=arguments):
                return self._operation(name, arguments)
        raise AssertionError("the allow-list admits nothing else")

    def _look_up(self, name: str) -> Typed:
        if name in self.scope.names:
            return self.scope.names[name]
        if name in brian.built_in_values():
            value, dim = brian.built_in_values()[name]
            return Typed(Num(value), dim)
        units = {"s": "second", "V": "volt", "A": "amp"}
        way_out = self.scope.advice(name) or (
            f"For the unit, write {units[name]}."
            if name in units
            else suggest(name, self.scope.names)
        )
        raise SpecError(self.place, f"'{name}' is not defined, in {shorten(self.text)}", way_out)

    def _operation(self, function: str, children: list[ast.expr]) -> Typed:
        given = [self.visit(child) for child in children]
        expr = self._apply(function, [item.expr for item in given])
        if not self.scope.check_units or all(item.dim.is_dimensionless for item in given):
            return plain(expr)
        if function == "**":
            return Typed(expr, self._power_dimension(*given))
        return Typed(expr, self._dimension(function, children, given))

    def _dimension(self, function: str, children: list[ast.expr], given: list[Typed]) -> Dimension:
        """Brian2 checks one operation at a time: its own recursion is exponential in nesting."""
        dims = [item.dim for item in given]
        if function in ARITY or function in COMPARISONS:
            # Zero and infinity are the same in every unit: clip(v, 0, inf), v > 0.
            unit = next(dim for dim in reversed(dims) if not dim.is_dimensionless)
            free = (Num(0.0), Num(math.inf), Num(-math.inf))
            dims = [unit if item.expr in free else item.dim for item in given]
        operands = ", ".join(f"_{number}" for number in range(len(given)))
        if function in ARITY:
            operation = f"{function}({operands})"
        else:
            operation = {"neg": "-_0", "not": "not _0"}.get(function, f"_0 {function} _1")
        return brian.dimension_of(
            operation, dims, lambda number: shorten(ast.unparse(children[number])), self.place
        )

    def _power_dimension(self, base: Typed, exponent: Typed) -> Dimension:
        require_unit(exponent, brian.dimensionless(), "an exponent", self.place)
        if isinstance(exponent.expr, Num | Param) and abs(exponent.expr.value) <= MAX_UNIT_POWER:
            return base.dim**exponent.expr.value
        raise SpecError(
            self.place,
            f"a value with a unit needs a constant exponent of at most {MAX_UNIT_POWER}",
            "Divide it by its unit first.",
        )

    def _apply(self, function: str, arguments: list[Expr]) -> Expr:
        match function, arguments:
            case "rand", _:
                return Random(self._next_stream())
            case "randn", _:
                return normal(self._next_stream())
            case "poisson", [mean]:
                return call("poisson", mean, Random(self._next_stream()))
            case "clip", [value, low, high]:
                return call("minimum", call("maximum", value, low), high)
            case "timestep", [time, step]:
                return call("int", (time + step * 1e-3) / step)
            case _, [value] if function in REDUCTIONS:
                if self.scope.reduce is None:
                    raise SpecError(
                        self.place,
                        f"{function}() looks over a group's neurons, so it cannot be used here",
                        "Give it a name in the group's equations, and use that name.",
                    )
                return self.scope.reduce(function, value)
        return call(function, *arguments)

    def _next_stream(self) -> str:
        self.draws += 1
        return f"{self.stream}#{self.draws}"
