"""Expressions as immutable graphs. Equal expressions are one object, so sharing costs nothing."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, TypeVar
from weakref import WeakValueDictionary

import numpy as np

from netsim.language.equations.functions import NUMPY

Node = TypeVar("Node", bound="Expr")


class _Interned(type):
    _living: ClassVar[WeakValueDictionary[Hashable, Any]] = WeakValueDictionary()

    def __call__(cls, *fields: Hashable) -> Any:
        key = (cls, *fields)
        if (node := cls._living.get(key)) is None:
            node = cls._living[key] = super().__call__(*fields)
        return node


class Expr(metaclass=_Interned):
    """A node. Subclasses are frozen dataclasses, made with every field given by position."""

    @property
    def children(self) -> tuple["Expr", ...]:
        return ()

    def rebuilt(self, children: tuple["Expr", ...]) -> "Expr":
        return self

    @cached_property
    def nodes(self) -> tuple["Expr", ...]:
        """Every node from here down, each after its children."""
        return tuple(walk([self]))

    @cached_property
    def arithmetic(self) -> tuple["Expr", ...]:
        """The same, but only as far down as the calls go."""
        return tuple(walk([self], is_call))

    def find(self, kind: type[Node]) -> list[Node]:
        return [node for node in self.nodes if isinstance(node, kind)]

    def __add__(self, other: "Expr | float") -> "Expr":
        return call("+", self, other)

    def __sub__(self, other: "Expr | float") -> "Expr":
        return call("-", self, other)

    def __mul__(self, other: "Expr | float") -> "Expr":
        return call("*", self, other)

    def __truediv__(self, other: "Expr | float") -> "Expr":
        return call("/", self, other)

    def __floordiv__(self, other: "Expr | float") -> "Expr":
        return call("//", self, other)

    def __mod__(self, other: "Expr | float") -> "Expr":
        return call("%", self, other)

    def __neg__(self) -> "Expr":
        return call("neg", self)


@dataclass(frozen=True, eq=False)
class Num(Expr):
    value: float


@dataclass(frozen=True, eq=False)
class Param(Expr):
    """A number that a user may change. Its value shapes no code, so changing it compiles none."""

    origin: Hashable
    value: float


@dataclass(frozen=True, eq=False)
class Name(Expr):
    """A placeholder whose meaning the caller knows."""

    name: str


@dataclass(frozen=True, eq=False)
class Random(Expr):
    """A uniform draw for each element; equal streams give equal draws."""

    stream: str


@dataclass(frozen=True, eq=False)
class Call(Expr):
    function: str
    arguments: tuple[Expr, ...]

    @property
    def children(self) -> tuple[Expr, ...]:
        return self.arguments

    def rebuilt(self, children: tuple[Expr, ...]) -> Expr:
        return call(self.function, *children)


ZERO: Expr = Num(0.0)
ONE: Expr = Num(1.0)
_NO_BOUND = {"maximum": -np.inf, "minimum": np.inf}


def call(function: str, *given: Expr | float) -> Expr:
    """Apply a function, working out at once whatever needs no variable."""
    arguments = tuple(item if isinstance(item, Expr) else Num(float(item)) for item in given)
    if (shorter := _shortcut(function, arguments)) is not None:
        return shorter
    numbers = [item.value for item in arguments if isinstance(item, Num | Param)]
    if len(numbers) < len(arguments):
        return Call(function, arguments)
    with np.errstate(all="ignore"):
        value = float(NUMPY[function](*map(np.float64, numbers)))
    if all(isinstance(item, Num) for item in arguments):
        return Num(value)
    # NaN never equals itself, so it needs one shared object to be found again.
    return Param(Call(function, arguments), value if value == value else np.nan)


def _shortcut(function: str, arguments: tuple[Expr, ...]) -> Expr | None:
    match function, arguments:
        case ("+" | "-", (kept, Num(0))) | ("+", (Num(0), kept)):
            return kept
        case ("*" | "/" | "**", (kept, Num(1))) | ("*", (Num(1), kept)):
            return kept
        case ("*", (Num(0), _) | (_, Num(0))) | ("/", (Num(0), Param() | Call())):
            return ZERO
        case ("-", (Num(0), negated)) | ("*", (Num(-1), negated) | (negated, Num(-1))):
            return -negated
        case "neg", (Call("neg", (kept,)),):
            return kept
        case "maximum" | "minimum", (kept, Num(bound)) if bound == _NO_BOUND[function]:
            return kept
        case "where", (Num(condition), yes, no):
            return yes if condition else no
    return None


def add_all(terms: Iterable[Expr]) -> Expr:
    return sum(terms, ZERO)


def walk(roots: Iterable[Expr], enter: Callable[[Expr], bool] = lambda _: True) -> Iterator[Expr]:
    """Each node once, after its children; those of a node that `enter` rejects are left out."""
    seen: set[Expr] = set()
    stack = [(root, False) for root in reversed(list(roots))]
    while stack:
        node, finished = stack.pop()
        if finished:
            yield node
        elif node not in seen:
            seen.add(node)
            stack.append((node, True))
            if enter(node):
                stack.extend((child, False) for child in reversed(node.children))


def is_call(node: Expr) -> bool:
    return isinstance(node, Call)


def operands(*roots: Expr) -> list[Expr]:
    """What the arithmetic works on: the nodes where the calls end."""
    nodes = roots[0].arithmetic if len(roots) == 1 else walk(roots, is_call)
    return [node for node in nodes if not is_call(node)]


def rewrite(
    root: Expr, change: Callable[[Expr], Expr], enter: Callable[[Expr], bool] | None = None
) -> Expr:
    """Apply `change` to every node, from the leaves up, but not below those `enter` rejects."""
    done: dict[Expr, Expr] = {}
    for node in (
        root.arithmetic if enter is is_call else walk([root], enter) if enter else root.nodes
    ):
        before = after = node.children
        if before and (enter is None or enter(node)):
            after = tuple([done[child] for child in before])
        done[node] = change(node if after == before else node.rebuilt(after))
    return done[root]


def substitute(root: Expr, replacements: Mapping[Node, Expr]) -> Expr:
    table: Mapping[Any, Expr] = replacements
    return rewrite(root, lambda node: table.get(node, node), lambda node: node not in table)


def evaluate(root: Expr, value_of: Callable[[Expr], Any]) -> Any:
    """The value on NumPy arrays; `value_of` supplies each operand that is not a number."""
    values: dict[Expr, Any] = {}
    with np.errstate(all="ignore"):
        for node in root.arithmetic:
            if isinstance(node, Call):
                values[node] = NUMPY[node.function](*(values[item] for item in node.arguments))
            else:
                values[node] = node.value if isinstance(node, Num | Param) else value_of(node)
    return values[root]
