"""The one adapter over Brian2's unit parser, unit checker and state updaters.

Nothing arrives here that has not passed the allow-list.
"""

import ast
import contextlib
import functools
import logging
import re
import signal
import sys
import tempfile
import threading
import warnings
from collections.abc import Iterator, Mapping
from types import ModuleType, SimpleNamespace
from typing import Any
from unittest import mock

from netsim.errors import Place, SpecError

Dimension = Any  # Brian2 ships no type information.


@contextlib.contextmanager
def _undisturbed() -> Iterator[None]:
    """Undo what importing Brian2 does to its host, and hide ./brian_preferences, which it runs."""
    hook, show_warning = sys.excepthook, warnings.showwarning
    with (
        tempfile.TemporaryDirectory() as empty,
        contextlib.chdir(empty),
        # Brian2 sets a signal handler, which would also fail outside the main thread.
        mock.patch.object(signal, "signal", lambda number, handler: signal.getsignal(number)),
        warnings.catch_warnings(action="ignore"),
    ):
        try:
            yield
        finally:
            logging.captureWarnings(False)
            sys.excepthook, warnings.showwarning = hook, show_warning


_importing = threading.Lock()


@functools.cache
def brian2() -> ModuleType:
    with _importing, contextlib.nullcontext() if "brian2" in sys.modules else _undisturbed():
        import brian2 as module
    return module


def dimensionless() -> Dimension:
    return brian2().units.fundamentalunits.DIMENSIONLESS


def seconds() -> Dimension:
    return brian2().second.dim


def unit_name(dim: Dimension) -> str:
    """The SI unit as an equation would spell it: "1", "volt", "volt / second"."""
    return "1" if dim is dimensionless() else repr(brian2().get_unit(dim))


@functools.cache
def built_in_values() -> Mapping[str, tuple[float, Dimension]]:
    """Units and constants by name, in SI."""
    module = brian2()
    units = module.core.namespace.DEFAULT_UNITS
    constants = module.core.functions.DEFAULT_CONSTANTS
    return {
        **{name: (float(unit), unit.dim) for name, unit in units.items()},
        **{name: (float(item.value), dimensionless()) for name, item in constants.items()},
    }


def declared_unit(text: str, place: Place) -> tuple[Dimension, str]:
    """The dimension and the type ("float", "integer" or "boolean") written after a colon."""
    advice = "Use 1, integer, boolean or base units, such as volt or siemens/meter**2."
    # Brian2 evaluates this text, so only names, products and small powers may reach it.
    factor = r"\(*(1|[A-Za-z]+[23]?)\)*(\*\*(-?\d(\.5)?|-?0?\.5|\(-?\d(\.5)?\)))?\)*"
    compact = re.sub(r" ?([*/()-]) ?", r"\1", text)
    if len(compact) > 100 or not re.fullmatch(rf"{factor}([*/]{factor})*", compact):
        raise SpecError(place, f"cannot read the unit '{text[:100]}'", advice)
    try:
        return _parse_unit(compact)
    except (ValueError, KeyError, SyntaxError, OverflowError) as error:
        raise SpecError(place, f"cannot use the unit '{text}': {error}", advice) from None


@functools.cache
def _parse_unit(text: str) -> tuple[Dimension, str]:
    return brian2().equations.equations.dimensions_and_type_from_string(text)


@functools.cache
def _unit_rules() -> Mapping[str, Any]:
    """Brian2's functions, and those that netsim adds described in Brian2's way."""

    def keeps_unit(*units: str | None) -> Any:
        names = ["a", "b", "c"][: len(units)]
        return brian2().Function(
            None,
            arg_units=list(units),
            arg_names=names,
            return_unit=lambda *dims: SimpleNamespace(dim=dims[-1]),
        )

    return {
        **brian2().core.functions.DEFAULT_FUNCTIONS,
        **dict.fromkeys(("sum", "mean", "max", "min"), keeps_unit(None)),
        **dict.fromkeys(("maximum", "minimum"), keeps_unit(None, "a")),
        "where": keeps_unit(None, None, "b"),
    }


def dimension_of(node: ast.expr, known: Mapping[str, Dimension], place: Place) -> Dimension:
    """The dimension of one operation whose operands are names in `known`, or literals."""
    module = brian2()
    variables = {name: SimpleNamespace(dim=dim) for name, dim in known.items()}
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
        # The brackets keep the function apart from a variable of the same name.
        rule = _unit_rules()[node.func.id]
        node.func = ast.Name(f"{node.func.id}()")
        variables[node.func.id] = rule
    try:
        return module.parsing.expressions.parse_expression_dimensions(node, variables, "")
    except (module.DimensionMismatchError, SyntaxError) as error:
        cause = error.msg if isinstance(error, SyntaxError) else str(error)
        way_out = "Multiply or divide by a quantity so that the units agree."
        raise SpecError(place, f"the units do not fit. {cause}", way_out) from None
