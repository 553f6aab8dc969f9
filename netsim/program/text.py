"""Prints a program for people, one operation a line."""

from collections.abc import Iterable, Iterator
from dataclasses import fields

from netsim.language.equations.functions import ARITHMETIC, COMPARISONS
from netsim.language.equations.tree import Call, Expr, Num, Param
from netsim.model.parts import Line
from netsim.model.stages import Probe
from netsim.model.terms import At, Clock, Slot, Total
from netsim.program import ops

# An operation's value can be a large graph, whose text would grow exponentially.
MAX_LENGTH = 400


def program_text(program: ops.Program) -> str:
    parts = {"start": program.start.body, "trial": program.trial, "end": program.end.body}
    lines = []
    for title, body in parts.items():
        if own := list(_lines(body)):
            lines += [f"{title}:", *_indented(own)]
    return "\n".join(lines)


def _lines(body: Iterable[ops.Op]) -> Iterator[str]:
    for op in body:
        if type(op) is ops.Block:
            yield from _lines(op.body)
        elif isinstance(op, ops.Assign):
            yield f"{op.target} = {_text(op.value)}"
        elif isinstance(op, ops.Triggered):
            yield from (f"{_heading(op)}:", *_indented(map(_statement, op.lines)))
        elif not isinstance(op, ops.Block):
            yield _heading(op)
        elif inner := list(_lines(op.body)):
            yield from (f"{_heading(op)}:", *_indented(inner))


def _indented(lines: Iterable[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def _statement(line: Line) -> str:
    return f"{_text(line.target)} {line.operator} {_text(line.value)}"


def _heading(op: ops.Op) -> str:
    settings: list[str] = []
    for field in fields(op):
        value = getattr(op, field.name)
        if isinstance(value, Probe):
            settings.append(value.kind)
        elif isinstance(value, Expr):
            settings.append(_text(value))
        elif isinstance(value, str | int | float):
            settings.append(f"{field.name}={value}")
    return f"{type(op).__name__}({', '.join(settings)})"


def _text(root: Expr) -> str:
    texts: dict[Expr, str] = {}
    for node in root.nodes:
        text = _node_text(node, [texts[child] for child in node.children])
        texts[node] = text if len(text) <= MAX_LENGTH else f"{text[:MAX_LENGTH]} ..."
    return texts[root]


def _node_text(node: Expr, given: list[str]) -> str:
    match node:
        case Param(str(name), _):
            return name
        case Num(value) | Param(_, value):
            return f"{value:g}"
        case Slot():
            return str(node)
        case Clock(name):
            return name
        case At(_, side):
            return f"{given[0]}[{side}]"
        case Total(_, synapses, side):
            return f"{node.reducer}({given[0]} over {synapses} into {side})"
        case Call(function, _) if function in ARITHMETIC or function in COMPARISONS:
            return f"({given[0]} {function} {given[1]})"
        case Call(function, _):
            return f"{function}({', '.join(given)})"
    others = (str(getattr(node, name)) for name in node.__match_args__[len(given) :])
    return f"{type(node).__name__}({', '.join([*given, *others])})"
