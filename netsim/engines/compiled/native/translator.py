"""Translates a Python function into LLVM's instructions.

The function may use numbers and flat arrays, arithmetic, `if`, `while`, `for`, `break` and
`continue`, the primitives, and other such functions, which are written out where they are called.
A variable keeps the type of its first value. What needs no value from the running kernel is
worked out at once by Python, and a `for` over a tuple is unrolled.
"""

import ast
import builtins
import functools
import inspect
import operator
import textwrap
from collections import ChainMap, Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from types import FunctionType
from typing import Any

from netsim.engines.compiled.native.builder import BOOL, INT, Builder, Value, common_dtype
from netsim.engines.compiled.native.primitives import STAND_INS, Primitive

_OPERATORS: dict[type, tuple[str, Callable[..., Any]]] = {
    ast.Add: ("+", operator.add),
    ast.Sub: ("-", operator.sub),
    ast.Mult: ("*", operator.mul),
    ast.Div: ("/", operator.truediv),
    ast.FloorDiv: ("//", operator.floordiv),
    ast.Mod: ("%", operator.mod),
    ast.Pow: ("**", operator.pow),
    ast.BitAnd: ("&", operator.and_),
    ast.BitOr: ("|", operator.or_),
    ast.BitXor: ("^", operator.xor),
    ast.LShift: ("<<", operator.lshift),
    ast.RShift: (">>", operator.rshift),
}
_COMPARISONS = {
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Eq: "==",
    ast.NotEq: "!=",
}


@dataclass(frozen=True)
class Definition:
    """A function's syntax tree, and what the names from outside it mean."""

    tree: ast.FunctionDef
    outside: Mapping[str, Any]

    @classmethod
    def from_source(cls, source: str, outside: Mapping[str, Any]) -> "Definition":
        [tree] = ast.parse(source).body
        assert isinstance(tree, ast.FunctionDef)
        return cls(tree, ChainMap(dict(outside), vars(builtins)))

    @staticmethod
    @functools.cache
    def of(function: FunctionType) -> "Definition":
        cells = [cell.cell_contents for cell in function.__closure__ or ()]
        enclosed = dict(zip(function.__code__.co_freevars, cells, strict=True))
        source = textwrap.dedent(inspect.getsource(function))
        return Definition.from_source(source, function.__globals__ | enclosed)

    @functools.cached_property
    def parameters(self) -> list[str]:
        return [parameter.arg for parameter in self.tree.args.args]

    @functools.cached_property
    def reassigned(self) -> set[str]:
        """The variables that need a cell in memory, as their value depends on the path taken."""
        counts, loop_variables = Counter(self.parameters), set()
        for node in ast.walk(self.tree):
            if isinstance(node, ast.For):
                loop_variables.add(node.target)
            elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                counts[node.id] += node not in loop_variables
        return {name for name, count in counts.items() if count > 1}


def translate(builder: Builder, definition: Definition, arguments: Sequence[Any]) -> Any:
    """Write out one call, and give its result."""
    return _Call(builder, definition).run(arguments)


class _Call:
    def __init__(self, builder: Builder, definition: Definition) -> None:
        self.builder, self.llvm, self.definition = builder, builder.llvm, definition
        self.values: dict[str, Any] = {}
        self.cells: dict[str, tuple[Any, Value]] = {}
        """For each reassigned variable, its address and its first value."""
        self.loops: list[tuple[Any, Any]] = []
        """Where `continue` and `break` go."""
        self.end: Any = None

    def run(self, arguments: Sequence[Any]) -> Any:
        """A value can be returned only by the last line."""
        for name, value in zip(self.definition.parameters, arguments, strict=True):
            self._bind(name, value)
        *body, last = self.definition.tree.body
        if isinstance(last, ast.Return) and last.value:
            self._statements(body)
            return self._evaluate(last.value)
        self._statements([*body, last])
        if self.end:
            self._go_on_at(self.end)
        return None

    def _statements(self, body: Sequence[ast.stmt]) -> None:
        for statement in body:
            self._statement(statement)

    def _statement(self, node: ast.stmt) -> None:
        match node:
            case ast.Assign(targets, value):
                found = self._evaluate(value)
                for target in targets:
                    self._assign(target, found)
            case ast.AugAssign(target, op, value):
                self._assign(target, self._operate(op, target, value))
            case ast.Expr(value):
                self._evaluate(value)
            case ast.If(test, body, orelse):
                with self.llvm.if_else(self._test(test)) as (then, otherwise):
                    with then:
                        self._statements(body)
                    with otherwise:
                        self._statements(orelse)
            case ast.While(test, body):
                self._loop(lambda: self._test(test), body, lambda: None)
            case ast.For(ast.Name(name), ast.Call(ast.Name("range"), bounds), body):
                self._range(name, [self._evaluate(bound) for bound in bounds], body)
            case ast.For(target, items, body):
                for item in self._evaluate(items):
                    self._assign(target, item)
                    self._statements(body)
            case ast.Continue() | ast.Break():
                self.llvm.branch(self.loops[-1][isinstance(node, ast.Break)])
            case ast.Return(None):
                self.end = self.end or self.builder.new_block()
                self.llvm.branch(self.end)
            case _ if not isinstance(node, ast.Pass):
                raise NotImplementedError(f"a kernel cannot hold: {ast.unparse(node)}")

    def _assign(self, target: ast.expr, value: Any) -> None:
        match target:
            case ast.Name(name):
                self._bind(name, value)
            case ast.Tuple(parts):
                for part, item in zip(parts, value, strict=True):
                    self._assign(part, item)
            case ast.Subscript(array, index):
                self.builder.store(self._evaluate(array), self._evaluate(index), value)

    def _bind(self, name: str, value: Any) -> None:
        if name not in self.definition.reassigned:
            self.values[name] = value
            return
        if name not in self.cells:
            first = self.builder.value(value)
            self.cells[name] = self.builder.on_stack(first.llvm.type), first
        address, first = self.cells[name]
        assert common_dtype(first, value) == first.dtype, f"'{name}' would lose precision"
        self.llvm.store(self.builder.cast(value, first.dtype).llvm, address)

    def _go_on_at(self, block: Any) -> None:
        if not self.llvm.block.is_terminated:
            self.llvm.branch(block)
        self.llvm.position_at_end(block)

    def _loop(
        self, test: Callable[[], Any], body: Sequence[ast.stmt], advance: Callable[[], Any]
    ) -> None:
        head, inside, tail, after = (self.builder.new_block() for _ in range(4))
        self._go_on_at(head)
        self.llvm.cbranch(test(), inside, after)
        self.llvm.position_at_end(inside)
        self.loops.append((tail, after))
        self._statements(body)
        self.loops.pop()
        self._go_on_at(tail)
        advance()
        self.llvm.branch(head)
        self.llvm.position_at_end(after)

    def _range(self, name: str, bounds: list[Any], body: Sequence[ast.stmt]) -> None:
        """A step that is known only when the kernel runs must be positive."""
        start, stop, step = (*([0] if len(bounds) == 1 else []), *bounds, 1)[:3]
        order = "<" if isinstance(step, Value) or step > 0 else ">"
        builder, first = self.builder, self.builder.cast(start, INT)
        counter = Value(builder.on_stack(first.llvm.type), INT, "array")
        self.llvm.store(first.llvm, counter.llvm)

        def now() -> Value:
            return first.like(self.llvm.load(counter.llvm, typ=first.llvm.type))

        def test() -> Any:
            self._bind(name, index := now())
            return builder.compare(order, index, stop).llvm

        def advance() -> None:
            self.llvm.store(builder.operate("+", now(), step).llvm, counter.llvm)

        self._loop(test, body, advance)

    def _test(self, node: ast.expr) -> Any:
        return self.builder.cast(self._evaluate(node), BOOL).llvm

    def _evaluate(self, node: ast.expr) -> Any:
        match node:
            case ast.Name(name) if name in self.cells:
                address, first = self.cells[name]
                return first.like(self.llvm.load(address, typ=first.llvm.type))
            case ast.Name(name):
                return self.values[name] if name in self.values else self.definition.outside[name]
            case ast.Constant(value):
                return value
            case ast.Attribute(owner, name):
                return getattr(self._evaluate(owner), name)
            case ast.Tuple(parts):
                return tuple(map(self._evaluate, parts))
            case ast.Subscript(array, index):
                items, at = self._evaluate(array), self._evaluate(index)
                return self.builder.load(items, at) if isinstance(items, Value) else items[at]
            case ast.BinOp(left, op, right):
                return self._operate(op, left, right)
            case ast.UnaryOp(ast.USub(), operand):
                found = self._evaluate(operand)
                return self.builder.negate(found) if isinstance(found, Value) else -found
            case ast.UnaryOp(ast.Not(), operand):
                return Value(self.llvm.not_(self._test(operand)), BOOL)
            case ast.Compare(left, ops, others):
                pairs = zip(ops, pairwise(map(self._evaluate, [left, *others])), strict=True)
                tests = [self.builder.compare(_COMPARISONS[type(op)], *pair) for op, pair in pairs]
                return functools.reduce(functools.partial(self.builder.operate, "&"), tests)
            case ast.BoolOp(op, [first, *others]):
                rest = ast.BoolOp(op, others) if len(others) > 1 else others[0]
                if isinstance(op, ast.And):
                    return self._choice(first, rest, ast.Constant(False))
                return self._choice(first, ast.Constant(True), rest)
            case ast.IfExp(test, yes, no):
                return self._choice(test, yes, no)
            case ast.Call(function, arguments):
                return self._call(self._evaluate(function), list(map(self._evaluate, arguments)))
        raise NotImplementedError(f"a kernel cannot hold: {ast.unparse(node)}")

    def _operate(self, op: ast.operator, left: ast.expr, right: ast.expr) -> Any:
        symbol, in_python = _OPERATORS[type(op)]
        sides = self._evaluate(left), self._evaluate(right)
        return self.builder.operate(symbol, *sides) if _vary(sides) else in_python(*sides)

    def _choice(self, test: ast.expr, yes: ast.expr, no: ast.expr) -> Value:
        """Only the chosen side is worked out."""
        starts, joined = [self.builder.new_block() for _ in range(2)], self.builder.new_block()
        self.llvm.cbranch(self._test(test), *starts)
        found, ends = [], []
        for start, side in zip(starts, (yes, no), strict=True):
            self.llvm.position_at_end(start)
            found.append(self._evaluate(side))
            ends.append(self.llvm.block)
        dtype = common_dtype(*found)
        for number, end in enumerate(ends):
            self.llvm.position_at_end(end)
            found[number] = self.builder.cast(found[number], dtype)
            self.llvm.branch(joined)
        self.llvm.position_at_end(joined)
        chosen = self.llvm.phi(found[0].llvm.type)
        for value, end in zip(found, ends, strict=True):
            chosen.add_incoming(value.llvm, end)
        return found[0].like(chosen)

    def _call(self, function: Any, arguments: list[Any]) -> Any:
        if isinstance(function, Primitive):
            return function.write(self.builder, *arguments)
        if isinstance(function, FunctionType):
            return translate(self.builder, Definition.of(function), arguments)
        if _vary(arguments):
            return STAND_INS[function].write(self.builder, *arguments)
        return function(*arguments)


def _vary(given: Sequence[Any]) -> bool:
    return any(isinstance(item, Value) for item in given)
