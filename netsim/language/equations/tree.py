"""Expressions as immutable graphs. Equal expressions are one object, so sharing costs nothing."""

import itertools
import weakref
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache, wraps
from typing import Any, ClassVar, Self, TypeVar, dataclass_transform

import numpy as np

from netsim.language.equations.functions import NUMPY

Node = TypeVar("Node", bound="Expr")
Answer = TypeVar("Answer")
# Gives a node's answer from the node and its children's answers.
Rule = Callable[["Expr", list[Answer]], Answer]


class _Entry(weakref.ref["Expr"]):
    """Through a `WeakValueDictionary`, making a node would take twice as long."""

    __slots__ = ("key",)
    key: Hashable

    def forget(self) -> None:
        if _living.get(self.key) is self:
            del _living[self.key]


_living: dict[Hashable, _Entry] = {}
_class_numbers = itertools.count()


@dataclass_transform(frozen_default=True, eq_default=False)
def node_class(cls: type[Node]) -> type[Node]:
    """Declares a kind of node, whose fields are all given by position."""
    cls._own_bit = 1 << next(_class_numbers)
    cls._kinds |= cls._own_bit
    return dataclass(frozen=True, eq=False, init=False)(cls)


class Expr:
    """A node of an expression."""

    __match_args__: ClassVar[tuple[str, ...]]
    _own_bit: ClassVar[int]
    _kinds = 0
    """The bits of all the classes that this node, or any below it, is an instance of."""
    children: tuple["Expr", ...] = ()

    def __new__(cls, *fields: Hashable) -> Self:
        key = (cls, *fields)
        entry = _living.get(key)
        node: Any = entry and entry()
        if node is None:
            node = object.__new__(cls)
            attributes = node.__dict__
            for position, name in enumerate(cls.__match_args__):
                attributes[name] = fields[position]
            if children := node._find_children():
                kinds = cls._kinds
                for child in children:
                    kinds |= child._kinds
                attributes["children"], attributes["_kinds"] = children, kinds
            entry = _living[key] = _Entry(node, _Entry.forget)
            entry.key = key
        return node

    def _find_children(self) -> tuple["Expr", ...]:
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

    def has(self, *kinds: type["Expr"]) -> bool:
        """Whether any node from here down is of one of these kinds. It takes no walk."""
        bits = 0
        for kind in kinds:
            bits |= kind._own_bit
        return self._kinds & bits != 0

    def find(self, kind: type[Node]) -> list[Node]:
        if not self._kinds & kind._own_bit:
            return []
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

    def _find_children(self) -> tuple[Expr, ...]:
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
    arguments: tuple[Expr, ...] = ()
    numbers = 0
    for item in given:
        argument = item if isinstance(item, Expr) else Num(float(item))
        arguments += (argument,)
        numbers += isinstance(argument, _NUMBERS)
    if (numbers or function == "neg") and (shorter := _shortcut(function, arguments)):
        return shorter
    if numbers < len(arguments):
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


def bottom_up(root: Expr, rule: Rule[Answer], known: dict[Expr, Answer] | None = None) -> Answer:
    """The root's answer. `known` keeps the answers, so that no later call repeats them."""
    answers = {} if known is None else known
    for node in walk([root], lambda node: node not in answers):
        if node not in answers:
            answers[node] = rule(node, [answers[child] for child in node.children])
    return answers[root]


def remembered(rule: Rule[Answer]) -> Callable[[Expr], Answer]:
    """`bottom_up` for a rule that depends on nothing else. Each node keeps its own answer."""
    key = f"{rule.__module__}.{rule.__name__}"

    @wraps(rule)
    def answer(root: Expr) -> Answer:
        if key not in root.__dict__:
            for node in walk([root], lambda node: key not in node.__dict__):
                if key not in node.__dict__:
                    node.__dict__[key] = rule(
                        node, [child.__dict__[key] for child in node.children]
                    )
        return root.__dict__[key]

    return answer


def is_call(node: Expr) -> bool:
    return isinstance(node, Call)


def operands(*roots: Expr) -> list[Expr]:
    """What the arithmetic works on: the nodes where the calls end."""
    nodes = roots[0].arithmetic if len(roots) == 1 else walk(roots, is_call)
    return [node for node in nodes if not isinstance(node, Call)]


def rewrite(
    root: Expr, change: Callable[[Expr], Expr], enter: Callable[[Expr], bool] | None = None
) -> Expr:
    """Apply `change` to every node, from the leaves up, but not below those `enter` rejects."""
    if not root.children or (enter and not enter(root)):
        return change(root)
    # Rewriting while walking is much quicker than a walk and then a pass over its nodes.
    done: dict[Expr, Expr] = {}
    path = [(root, iter(root.children))]
    while path:
        parent, waiting = path[-1]
        for node in waiting:
            if node in done:
                continue
            if node.children and (enter is None or enter(node)):
                path.append((node, iter(node.children)))
                break
            done[node] = change(node)
        else:
            path.pop()
            children = tuple(map(done.__getitem__, parent.children))
            done[parent] = change(
                parent if children == parent.children else parent.rebuilt(children)
            )
    return done[root]


def substitute(root: Expr, replacements: Mapping[Node, Expr]) -> Expr:
    table: Mapping[Any, Expr] = replacements
    if not table:
        return root
    return rewrite(root, lambda node: table.get(node, node), lambda node: node not in table)


def evaluate(root: Expr, value_of: Callable[[Expr], Any]) -> Any:
    """The value on NumPy arrays; `value_of` supplies each operand that is not a number."""
    values: dict[Expr, Any] = {}
    with np.errstate(all="ignore"):
        for node in root.arithmetic:
            if isinstance(node, Call):
                values[node] = NUMPY[node.function](*map(values.get, node.arguments))
            else:
                values[node] = node.value if isinstance(node, _NUMBERS) else value_of(node)
    return values[root]
