"""Checks an array expression and turns it into a function of a run's arrays. Nothing is eval'd."""

import ast
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, TypeGuard

from netsim.errors import SpecError, suggest
from netsim.results.measures.arrays import with_unit
from netsim.results.measures.functions import FUNCTIONS, elementwise, linear
from netsim.results.measures.functions.registry import Axis, Function, NewAxis, as_number
from netsim.results.measures.names import (
    RECORDINGS,
    Bound,
    Scope,
    bind_name,
    bind_spikes,
    bind_variable,
    follows_repeats,
    has_trials,
    is_recorded,
)
from netsim.results.measures.sources import Spikes
from netsim.results.measures.syntax import dotted, parse, unparse

_OPERATORS: dict[type, Function] = {**elementwise.OPERATORS, ast.MatMult: linear.matrix_product}
_KINDS = (*RECORDINGS, "state")
_FORMS = (*_KINDS, "synapses")
_WAYS_OUT = {
    ast.Subscript: "Select with at(x, AXIS, INDEX), first(), last() or between().",
    ast.IfExp: "Write where(CONDITION, a, b).",
    ast.BitXor: "A power is written **.",
    ast.BitAnd: "Write 'and'.",
    ast.BitOr: "Write 'or'.",
}


def bind(expression: str | float, scope: Scope) -> Bound:
    tree = parse(str(expression))
    if scope.is_after_run and any(follows_repeats(path, scope) for path in _names(tree)):
        scope = replace(scope, is_after_run=False)
    bound = _bind(tree, scope)
    _check_recorded(tree, scope)
    _check_met_by_recordings(tree, scope)
    return bound


def _bind(node: ast.expr, scope: Scope) -> Bound:
    match node:
        case ast.Constant(value=int() | float() as number) if abs(number) < 1e308:
            # Zero is zero in any unit.
            return lambda _: with_unit(float(number), "1" if number else None)
        case ast.Name() | ast.Attribute() if path := dotted(node):
            return bind_name(path, scope)
        case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
            return _apply(_OPERATORS[type(op)], [_bind(left, scope), _bind(right, scope)], scope)
        case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
            return _apply(_OPERATORS[type(op)], [_bind(operand, scope)], scope)
        case ast.BoolOp(op, values):
            return _apply(_OPERATORS[type(op)], [_bind(value, scope) for value in values], scope)
        case ast.Compare(left, ops, others) if {*map(type, ops)} <= elementwise.COMPARISONS.keys():
            return _bind_comparison(ops, [_bind(side, scope) for side in (left, *others)], scope)
        case ast.List(items) if items:
            return _apply(elementwise.listed, [_bind(item, scope) for item in items], scope)
        case ast.Call(func=ast.Name()):
            return _bind_call(node, scope)
    way_out = _WAYS_OUT.get(type(getattr(node, "op", node)), "")
    raise SpecError(None, f"'{unparse(node)}' is not part of the language of measures", way_out)


def _apply(function: Function, arguments: list[Bound], scope: Scope) -> Bound:
    outer = scope.outer_axes
    return lambda sources: function.apply([argument(sources) for argument in arguments], outer)


def _bind_comparison(ops: list[ast.cmpop], sides: list[Bound], scope: Scope) -> Bound:
    tests = [elementwise.comparison(type(op), scope.outline.is_single_precision) for op in ops]

    def compare(sources: Any) -> Any:
        values = [side(sources) for side in sides]
        links = [test.apply(values[n : n + 2]) for n, test in enumerate(tests)]
        return _OPERATORS[ast.And].apply(links)

    return compare


def _bind_call(call: ast.Call, scope: Scope) -> Bound:
    (name,) = dotted(call.func)
    if name in _FORMS:
        return _bind_recording(call, scope)
    if name not in FUNCTIONS:
        raise SpecError(None, f"'{name}' is not a function", suggest(name, [*FUNCTIONS, *_FORMS]))
    function = FUNCTIONS[name]
    try:
        if call.keywords:
            raise TypeError
        function.signature.bind(*call.args)
    except TypeError:
        cause = f"'{unparse(call)}' has the wrong arguments"
        raise SpecError(None, cause, f"Write {function.usage}.") from None
    kinds = function.kinds(len(call.args))
    arguments = [_bind_argument(*pair, scope) for pair in zip(call.args, kinds, strict=True)]
    return _apply(function, arguments, scope)


def _bind_recording(call: ast.Call, scope: Scope, listed: bool = False) -> Bound:
    (form,) = dotted(call.func)
    match call.args:
        case [ast.Call(func=ast.Name(id=inner)) as only] if form == "synapses" and inner in _KINDS:
            return _bind_recording(only, scope, listed=True)
        case [only] if dotted(only) and not call.keywords:
            kind = None if form == "synapses" else form
            return bind_variable(dotted(only), scope, kind, listed or form == "synapses")
    raise SpecError(None, f"{form}() takes one variable", f"Write {form}(NAME.VARIABLE).")


def _bind_argument(node: ast.expr, kind: Any, scope: Scope) -> Bound:
    if kind is Spikes:
        return bind_spikes(dotted(node) or (unparse(node),), scope)
    if kind in (Axis, NewAxis):
        axis = unparse(node)
        if kind is NewAxis and isinstance(node, ast.Name):
            scope.axes.add(axis)
        if axis not in scope.axes:
            raise SpecError(None, f"'{axis}' is not an axis", suggest(axis, scope.axes))
        return lambda _: axis
    bound = _bind(node, scope)
    if kind in (int, float):
        return lambda sources: as_number(bound(sources), kind, unparse(node))
    return bound


def _check_recorded(tree: ast.expr, scope: Scope) -> None:
    """Beside trials, an unrecorded variable's last value would pass for every trial's."""
    paths = _plain_names(tree)
    if not any(path in (("trial",), ("time",)) or path[-2:-1] == ("data",) for path in paths):
        return
    variables = [path for path in paths if ".".join(path[-2:]) in scope.outline.variables]
    transient = [path for path in variables if ".".join(path[-2:]) not in scope.outline.learned]
    # Learned variables are rightly read beside recordings, but have no trials by themselves.
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call)]
    reduced = [dotted(c.args[0]) for c in calls if {"trial", "time"} & set(map(unparse, c.args))]
    for path in (*transient, *(path for path in reduced if path in variables)):
        _require_recorded(path, scope)


def _check_met_by_recordings(tree: ast.expr, scope: Scope) -> None:
    """The same where only a recording brings the trials in, as in `out.v - out.target`."""
    reduced = [node.args[0] for node in ast.walk(tree) if _is_whole_reduction(node)]
    for top in (tree, *reduced):
        parts = list(_operands(top))
        plain = [dotted(part) for part in parts if dotted(part)]
        named = [path for part in parts if _is_over_trials(part) for path in _names(part)]
        if any(has_trials(path, scope) for path in (*plain, *named)):
            for path in plain:
                if ".".join(path[-2:]) in scope.outline.transient:
                    _require_recorded(path, scope)


def _is_whole_reduction(node: ast.AST) -> TypeGuard[ast.Call]:
    if not (isinstance(node, ast.Call) and len(node.args) == 1):
        return False
    function = FUNCTIONS.get(dotted(node.func)[0])
    return function is not None and "axes" in function.signature.parameters


def _is_over_trials(node: ast.expr) -> bool:
    return isinstance(node, ast.Call) and dotted(node.func)[0] in ("final", "trace")


def _operands(node: ast.AST) -> Iterator[ast.expr]:
    """The names and forms whose values meet here, before any is reduced to a number."""
    if isinstance(node, ast.Name | ast.Attribute) or _is_form(node):
        yield node  # type: ignore[misc]
    elif not _is_whole_reduction(node):
        for child in _children(node):
            yield from _operands(child)


def _require_recorded(path: tuple[str, ...], scope: Scope) -> None:
    if not is_recorded(path, scope):
        name = ".".join(path)
        whole = name if len(path) > 2 else f"{scope.stage}.{name}"
        raise SpecError(
            None,
            f"'{name}' is used over trials or time, but is not recorded",
            f"Add it to the stage's record; for its last value write state({whole}).",
        )


def _is_form(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and dotted(node.func)[0] in _FORMS


def _children(node: ast.AST) -> list[ast.AST]:
    """Without a function's own name."""
    return list(node.args if isinstance(node, ast.Call) else ast.iter_child_nodes(node))


def _names(node: ast.AST) -> list[tuple[str, ...]]:
    if isinstance(node, ast.Name | ast.Attribute):
        return [dotted(node)] if dotted(node) else []
    return [path for child in _children(node) for path in _names(child)]


def _plain_names(node: ast.AST) -> list[tuple[str, ...]]:
    if isinstance(node, ast.Name | ast.Attribute):
        return [dotted(node)]
    if _is_form(node):
        return []
    return [path for child in ast.iter_child_nodes(node) for path in _plain_names(child)]
