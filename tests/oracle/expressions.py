"""Expressions, quantities and statements, worked out as written. Units are just SI factors."""

import ast
import functools
import re
from typing import NamedTuple

import numpy as np
import scipy.special

from .arithmetic import PLAIN

PREFIXES = {"p": 1e-12, "n": 1e-9, "u": 1e-6, "m": 1e-3, "k": 1e3, "M": 1e6, "G": 1e9}
CONSTANTS = {
    **dict.fromkeys(["second", "volt", "amp", "siemens", "farad", "ohm", "Hz"], 1.0),
    **{
        prefix + symbol: factor
        for prefix, factor in PREFIXES.items()
        for symbol in ["s", "V", "A", "S", "F", "ohm", "Hz"]
    },
    "pi": np.pi,
    "e": np.e,
    "inf": np.inf,
}
OPERATORS = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
    ast.Not: lambda value: 1.0 * np.logical_not(value),
    ast.And: lambda *values: 1.0 * functools.reduce(np.logical_and, values),
    ast.Or: lambda *values: 1.0 * functools.reduce(np.logical_or, values),
}
ASSIGNMENTS = {"+=": np.add, "-=": np.subtract, "*=": np.multiply, "/=": np.divide}
COMPARISONS = {
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
}
REDUCTIONS = {"sum": np.sum, "mean": np.mean, "max": np.max, "min": np.min}


def timestep(time, dt):
    return np.floor(time / dt + 1e-3)


NAMED_AS_IN_NUMPY = """exp log log10 expm1 log1p sqrt abs sign floor ceil sin cos tan sinh cosh tanh
    arcsin arccos arctan clip maximum minimum where"""
FUNCTIONS = {
    **{name: getattr(np, name) for name in NAMED_AS_IN_NUMPY.split()},
    "exprel": scipy.special.exprel,
    "int": np.trunc,
    "timestep": timestep,
}


@functools.cache
def parse(text):
    if quantity := re.fullmatch(r"\s*([-+]?[\d.]+(?:e[-+]?\d+)?)\s*([A-Za-z]+)\s*", text):
        number, unit = quantity.groups()
        return ast.Constant(float(number) * (1.0 if unit in ("s", "V", "A") else CONSTANTS[unit]))
    return ast.parse(text.strip(), mode="eval").body


def evaluate(expression, scope):
    """A scope has `read(name)`, an `arithmetic` and, for reductions, `over_neurons(node)`."""
    return meaning(expression)(scope)


@functools.cache
def meaning(expression):
    """A text or a node of its tree, as a function of a scope."""
    node = expression if isinstance(expression, ast.AST) else parse(str(expression))
    match node:
        case ast.Name(name):
            return lambda scope: scope.read(name)
        case ast.Constant(value):
            return lambda scope: scope.arithmetic.round(float(value))
        case ast.BinOp(ast.Constant(0), ast.Mult(), _) | ast.BinOp(_, ast.Mult(), ast.Constant(0)):
            return lambda scope: 0.0  # A written 0 switches a term off.
        case ast.BinOp(left, operator, right):
            return operation(OPERATORS[type(operator)], [left, right])
        case ast.UnaryOp(operator, operand):
            return operation(OPERATORS[type(operator)], [operand])
        case ast.BoolOp(operator, operands):
            return operation(OPERATORS[type(operator)], operands)
        case ast.Compare(left, [operator], [right]):
            return functools.partial(compare, COMPARISONS[type(operator)], left, right)
        case ast.Call(ast.Name(name), [argument]) if name in REDUCTIONS:
            return functools.partial(reduce_over_neurons, REDUCTIONS[name], argument)
        case ast.Call(ast.Name(name), arguments):
            return operation(FUNCTIONS[name], arguments)
    raise NotImplementedError(ast.unparse(node))


def operation(function, nodes):
    operands = [meaning(node) for node in nodes]
    return lambda scope: scope.arithmetic.round(function(*[each(scope) for each in operands]))


def compare(comparison, left, right, scope):
    sides = evaluate(left, scope), evaluate(right, scope)
    scope.arithmetic.note_comparison(*sides)
    return 1.0 * comparison(*sides)


def reduce_over_neurons(reduction, node, scope):
    return scope.arithmetic.round(reduction(scope.over_neurons(node), axis=1, keepdims=True))


class Names:
    """The simplest scope: the given names, then units and constants."""

    arithmetic = PLAIN

    def __init__(self, names):
        self.names = names

    def read(self, name):
        return self.names[name] if name in self.names else CONSTANTS[name]


def quantity(value, names):
    """A number, a quantity, an expression of `names`, or nested lists of these."""
    if isinstance(value, list):
        return np.array([quantity(entry, names) for entry in value])
    return evaluate(value, Names(names)) if isinstance(value, str) else float(value)


def lines(text):
    whole = "\n".join(text) if isinstance(text, list) else text or ""
    bare = [line.partition("#")[0] for line in whole.splitlines()]
    return [part.strip() for line in bare for part in line.split(";") if part.strip()]


class Statement(NamedTuple):
    target: str
    operator: str
    expression: str

    def applied(self, old, value):
        return value if self.operator == "=" else ASSIGNMENTS[self.operator](old, value)


def statements(text):
    pattern = r"(\w+)\s*([-+*/]?=)\s*(.+)"
    return [Statement(*re.fullmatch(pattern, line).groups()) for line in lines(text)]


@functools.cache
def mentions(expression, name):
    nodes = ast.walk(parse(str(expression)))
    return any(isinstance(node, ast.Name) and node.id == name for node in nodes)
