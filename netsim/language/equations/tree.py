"""Expressions as immutable graphs. Equal expressions are one object, so sharing costs nothing."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, ClassVar, Self, TypeVar, dataclass_transform
from weakref import WeakValueDictionary

import numpy as np

from netsim.language.equations.functions import NUMPY

Node = TypeVar("Node", bound="Expr")


_living: WeakValueDictionary[Hashable, Any] = WeakValueDictionary()


@dataclass_transform(frozen_default=True, eq_default=False)
def node_class(cls: type[Node]) -> type[Node]:
    """Declares a kind of node, whose fields are all given by position."""
    return dataclass(frozen=True, eq=False, init=False)(cls)


class Expr:
    """A node of an expression."""

    __match_args__: ClassVar[tuple[str, ...]]

    def __new__(cls, *fields: Hashable) -> Self:
        key = (cls, *fields)
        if (node := _living.get(key)) is None:
            node = _living[key] = super().__new__(cls)
            vars(node).update(zip(cls.__match_args__, fields, strict=True))
        return node

    @property
    def children(self) -> tuple["Expr", ...]:
        return ()

    def rebuilt(self, children: tuple["Expr", ...]) -> "Expr":
        return self

    @cached_property
    def nodes(self) -> tuple["Expr", ...]:
        """Every node from here down, each after its children."""
        return tuple(walk([self])) if self.children else (self,)

    @cached_property
    def arithmetic(self) -> tuple["Expr", ...]:
        """The same, but only as far down as the calls go."""
        return tuple(walk([self], is_call)) if isinstance(self, Call) else (self,)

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


@node_class
class Num(Expr):
    value: float


@node_class
class Param(Expr):
    """A number that a user may change. Its value shapes no code, so changing it compiles none."""

    origin: Hashable
    value: float


@node_class
class Name(Expr):
    """A placeholder whose meaning the caller knows."""

    name: str


@node_class
class Random(Expr):
    """A uniform draw for each element; equal streams give equal draws."""

    stream: str


@node_class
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
_MINUS_ONE = Num(-1.0)
_NO_BOUND = {"maximum": Num(-np.inf), "minimum": Num(np.inf)}
_NUMBERS = (Num, Param)


def call(function: str, *given: Expr | float) -> Expr:
    """Apply a function, working out at once whatever needs no variable."""
    arguments = tuple([item if isinstance(item, Expr) else Num(float(item)) for item in given])
    numbers = [item.value for item in arguments if isinstance(item, _NUMBERS)]
    if (numbers or function == "neg") and (shorter := _shortcut(function, arguments)):
        return shorter
    if len(numbers) < len(arguments):
        return Call(function, arguments)
    return _worked_out(function, arguments)


@lru_cache(maxsize=4096)
def _worked_out(function: str, arguments: tuple[Any, ...]) -> Expr:
    with np.errstate(all="ignore"):
        value = float(NUMPY[function](*(np.float64(item.value) for item in arguments)))
    if all(isinstance(item, Num) for item in arguments):
        return Num(value)
    # NaN never equals itself, so it needs one shared object to be found again.
    return Param(Call(function, arguments), value if value == value else np.nan)


def _shortcut(function: str, arguments: tuple[Expr, ...]) -> Expr | None:
    """Leaves out what changes nothing. A written 0 switches off whatever it multiplies."""
    first, last = arguments[0], arguments[-1]
    match function:
        case "+" | "-" if last is ZERO:
            return first
        case "+" | "-" if first is ZERO:
            return last if function == "+" else -last
        case "*" | "/" | "**" if last is ONE:
            return first
        case "*" if ZERO in arguments:
            return ZERO
        case "*" if first is ONE:
            return last
        case "*" if _MINUS_ONE in arguments:
            return -(last if first is _MINUS_ONE else first)
        case "/" if first is ZERO and isinstance(last, Param | Call):
            return ZERO
        case "neg" if isinstance(first, Call) and first.function == "neg":
            return first.arguments[0]
        case "maximum" | "minimum" if last is _NO_BOUND[function]:
            return first
        case "where" if isinstance(first, Num):
            return arguments[1] if first.value else last
    return None


def add_all(terms: Iterable[Expr]) -> Expr:
    return sum(terms, ZERO)


def walk(roots: Iterable[Expr], enter: Callable[[Expr], bool] | None = None) -> list[Expr]:
    """Each node once, after its children; those of a node that `enter` rejects are left out."""
    done: dict[Expr, None] = {}
    parents: list[Expr] = []
    waiting = [iter(roots)]
    while waiting:
        for node in waiting[-1]:
            if node in done:
                continue
            if (children := node.children) and (enter is None or enter(node)):
                parents.append(node)
                waiting.append(iter(children))
                break
            done[node] = None
        else:
            waiting.pop()
            if parents:
                done[parents.pop()] = None
    return list(done)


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
    order = root.arithmetic if enter is is_call else walk([root], enter) if enter else root.nodes
    for node in order:
        rebuilt = node
        if (before := node.children) and (enter is None or enter(node)):
            after = tuple(map(done.__getitem__, before))
            rebuilt = node if after == before else node.rebuilt(after)
        done[node] = change(rebuilt)
    return done[root]


def substitute(root: Expr, replacements: Mapping[Node, Expr]) -> Expr:
    table: Mapping[Any, Expr] = replacements
    present = [node for node in root.nodes if node in table]
    if not present:
        return root
    is_within = any(node.children for node in present)
    enter = (lambda node: node not in table) if is_within else None
    return rewrite(root, lambda node: table.get(node, node), enter)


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
