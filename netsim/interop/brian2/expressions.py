"""Writes the program's expressions in Brian2's syntax, operation for operation."""

import ast
from collections import Counter

from netsim.interop.brian2.equations import Equations, is_gaussian
from netsim.interop.brian2.units import number
from netsim.language.equations.functions import ARITHMETIC, COMPARISONS, LOGIC
from netsim.language.equations.tree import Call, Expr, Num, Param
from netsim.model.parts import Line
from netsim.model.terms import At, Clock

# A part of an expression that is longer, and stands in it twice, becomes a subexpression.
LONGEST_REPEATED = 40
# So does any part that is longer than this, as Python reads at most 200 nested brackets.
LONGEST = 800


class Printer:
    """For one group or synapse set."""

    def __init__(self, equations: Equations, owner: str) -> None:
        self.equations, self.owner = equations, owner
        self._uses = Counter[Expr]()

    def text(self, expr: Expr) -> str:
        self._uses = Counter(child for node in expr.arithmetic for child in node.children)
        return ast.unparse(ast.parse(self._number(expr)))  # This drops the needless brackets.

    def statement(self, line: Line) -> str:
        operator, value = line.operator, line.value
        match operator, value:
            case "=", Call("+" | "-" | "*" as sign, (first, rest)) if first is line.target:
                operator, value = f"{sign}=", rest
        return f"{self.text(line.target)} {operator} {self.text(value)}"

    def _number(self, node: Expr) -> str:
        equations, key = self.equations, (self.owner, node)
        if key in equations.declared:
            return equations.declared[key]
        match node:
            case Call() if key in equations.titles or is_gaussian(node):
                return self._subexpression(node, self._call(node))
            case Call() if key in equations.neurons_values:
                group, own, side = equations.neurons_values[key]
                return f"{Printer(equations, group).text(own)}_{side}"
            case Call():
                text = self._call(node)
                longest = LONGEST_REPEATED if self._uses[node] > 1 else LONGEST
                return self._subexpression(node, text) if len(text) > longest else text
            case Param(origin=Expr() as origin):
                return self._number(origin)
            case Param(origin=str() as name):
                return equations.names.parameters.get(name, name)
            case Num(value) | Param(value=value):
                return f"({number(value)})"
            case Clock(name):
                return name
            case At(term, side):
                group = equations.network.sides[self.owner][side]
                return f"{equations.variable(group, term)}_{side}"
        return equations.variable(self.owner, node)

    def _subexpression(self, node: Call, text: str) -> str:
        return self.equations.variable(self.owner, node, ast.unparse(ast.parse(text)))

    def _call(self, node: Call) -> str:
        function = node.function
        if function in COMPARISONS or function in LOGIC:
            return f"{self.equations.names.function('int', 1)}({self._test(node)})"
        if function == "where":
            condition, yes, no = node.arguments
            arguments = [self._condition(condition), self._number(yes), self._number(no)]
        else:
            arguments = [self._number(argument) for argument in node.arguments]
        if function in ARITHMETIC:
            return f"({arguments[0]} {function} {arguments[1]})"
        if function == "neg":
            return f"(-{arguments[0]})"
        if function in ("single", "double"):
            return arguments[0]
        return f"{self.equations.names.function(function, len(arguments))}({', '.join(arguments)})"

    def _condition(self, node: Expr) -> str:
        """Brian2 tells conditions from numbers."""
        is_named = (self.owner, node) in self.equations.titles
        if isinstance(node, Call) and node.function in (*COMPARISONS, *LOGIC) and not is_named:
            return self._test(node)
        return f"({self._number(node)} != 0)"

    def _test(self, node: Call) -> str:
        write = self._condition if node.function in LOGIC else self._number
        *left, right = map(write, node.arguments)
        return f"({' '.join([*left, node.function, right])})"
