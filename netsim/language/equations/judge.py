"""The questions that Brian2 answers. Each takes and gives plain data, so a cache can hold it.

Nothing arrives here that has not passed the allow-list.
"""

import builtins
import functools
import importlib.machinery
import importlib.util
import threading
import warnings
from collections.abc import Sequence
from types import ModuleType, SimpleNamespace
from typing import Any

from netsim.language.equations.dimension import Dimension

Powers = Sequence[float]
Verdict = dict[str, Any]


class _Unused(type):
    """Stands for a slow library, or its member, that Brian2 imports but judges no unit with."""

    __version__ = ""

    def __getattr__(cls, name: str) -> "_Unused":
        if name.startswith("__"):
            raise AttributeError(name)
        return _Unused(name, (), {"__init__": lambda *_, **__: None})


class _UnitChecker:
    """Brian2's modules for units, loaded apart from any Brian2 that the host program uses.

    The package's `__init__` is left out. It takes three times as long as these modules, sets a
    signal handler and runs ./brian_preferences. Nor can the host's own units reach the cache.
    """

    def __init__(self) -> None:
        package = importlib.util.find_spec("brian2")
        assert package is not None
        self._modules = {"brian2": importlib.util.module_from_spec(package)}
        self._builtins = {**vars(builtins), "__import__": self._import}
        with warnings.catch_warnings(action="ignore"):
            self._load("brian2.utils")  # Its circle of imports resolves only from this side.
            self.units = self._load("brian2.units.fundamentalunits")
            self.functions = self._load("brian2.core.functions")
            self.namespace = self._load("brian2.core.namespace")
            self.expressions = self._load("brian2.parsing.expressions")
            self.equations = self._load("brian2.equations.equations")

    def _load(self, name: str) -> ModuleType:
        parent_name, _, own_name = name.rpartition(".")
        parent = self._load(parent_name) if parent_name else None
        if parent and name not in self._modules:
            spec = importlib.machinery.PathFinder.find_spec(name, parent.__path__)
            if not (spec and spec.loader):
                raise ModuleNotFoundError(name)
            module = self._modules[name] = importlib.util.module_from_spec(spec)
            vars(module)["__builtins__"] = self._builtins
            setattr(parent, own_name, module)
            spec.loader.exec_module(module)
        return self._modules[name]

    def _import(
        self, name: str, scope: Any = None, local: Any = None, taken: Any = (), level: int = 0
    ) -> Any:
        """What an `import` statement does inside these modules."""
        if level:
            name = importlib.util.resolve_name("." * level + name, scope["__package__"])
        package = name.partition(".")[0]
        if package in ("sympy", "matplotlib", "scipy"):
            return _Unused(name, (), {})
        if package != "brian2":
            return builtins.__import__(name, scope, local, taken)
        module = self._load(name)
        for member in taken or ():
            if member != "*" and not hasattr(module, member):
                self._load(f"{name}.{member}")
        return module if taken else self._modules["brian2"]


_checker = functools.cache(_UnitChecker)
_one_at_a_time = threading.Lock()


def answer(question: str, *arguments: Any) -> Verdict:
    with _one_at_a_time:
        checker = _checker()
        # Brian2 names units as it has last seen them written; no verdict may depend on that.
        checker.units.user_unit_register.units_for_dimensions.clear()
        return _QUESTIONS[question](checker, *arguments)


def _built_in_values(checker: _UnitChecker) -> Verdict:
    units = checker.namespace.DEFAULT_UNITS
    constants = checker.functions.DEFAULT_CONSTANTS
    return {
        **{name: (float(unit), _powers(unit.dim)) for name, unit in units.items()},
        **{name: (float(item.value), _powers(item.dim)) for name, item in constants.items()},
    }


def _unit_name(checker: _UnitChecker, powers: Powers) -> Verdict:
    # A new object, as the shared one may spell a power as 2.0.
    dim = checker.units.Dimension(tuple(powers))
    return {"name": repr(checker.units.get_unit(dim))}


def _declared_unit(checker: _UnitChecker, text: str) -> Verdict:
    try:
        dim, kind = checker.equations.dimensions_and_type_from_string(text)
    except (ValueError, KeyError, TypeError, SyntaxError, OverflowError) as error:
        return {"refusal": str(error)}
    return {"powers": _powers(dim), "type": kind, "name": repr(checker.units.get_unit(dim))}


def _operation(checker: _UnitChecker, text: str, operands: Sequence[Powers]) -> Verdict:
    """The text calls its operands _0, _1 and _2."""
    variables = _function_rules(checker)
    for number, powers in enumerate(operands):
        variables[f"_{number}"] = SimpleNamespace(dim=checker.units.get_or_create_dimension(powers))
    try:
        dim = checker.expressions.parse_expression_dimensions(text, variables)
    except checker.units.DimensionMismatchError as error:
        return {"refusal": str(error)}
    except SyntaxError as error:
        return {"refusal": error.msg}
    return {"powers": _powers(dim)}


def _function_rules(checker: _UnitChecker) -> dict[str, Any]:
    """Brian2's functions, and those that netsim adds described in Brian2's way."""

    def keeps_unit(*units: str | None) -> Any:
        return checker.functions.Function(
            None,
            arg_units=list(units),
            arg_names=["a", "b", "c"][: len(units)],
            return_unit=lambda *dims: SimpleNamespace(dim=dims[-1]),
        )

    return {
        **checker.functions.DEFAULT_FUNCTIONS,
        **dict.fromkeys(("sum", "mean", "max", "min"), keeps_unit(None)),
        **dict.fromkeys(("maximum", "minimum"), keeps_unit(None, "a")),
        "where": keeps_unit(None, None, "b"),
    }


def _powers(dim: Any) -> Powers:
    return Dimension.from_brian(dim).powers


_QUESTIONS: dict[str, Any] = {
    "built-in values": _built_in_values,
    "unit name": _unit_name,
    "declared unit": _declared_unit,
    "operation": _operation,
}
