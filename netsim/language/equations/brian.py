"""What Brian2 says about units. Its verdicts are cached, so it loads only for a new question."""

import contextlib
import functools
import hashlib
import importlib.metadata
import json
import logging
import re
import signal
import sys
import tempfile
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

from netsim.cache import cached_bytes
from netsim.errors import Place, SpecError
from netsim.language.equations import judge
from netsim.language.equations.dimension import DIMENSIONLESS, SECONDS, Dimension

_importing = threading.Lock()
# Units without a name of their own, such as volt/second, are spelled as they were declared.
_declared_names: dict[Dimension, str] = {}


@contextlib.contextmanager
def _undisturbed() -> Iterator[None]:
    """Undo what importing Brian2 does to its host, and hide ./brian_preferences, which it runs."""
    hook, show_warning, set_handler = sys.excepthook, warnings.showwarning, signal.signal
    with (
        tempfile.TemporaryDirectory() as empty,
        contextlib.chdir(empty),
        warnings.catch_warnings(action="ignore"),
    ):
        # Brian2 sets a signal handler, which would also fail outside the main thread.
        signal.signal = lambda number, handler: signal.getsignal(number)  # type: ignore[assignment]
        try:
            yield
        finally:
            logging.captureWarnings(False)
            sys.excepthook, warnings.showwarning, signal.signal = hook, show_warning, set_handler


@functools.cache
def brian2() -> ModuleType:
    """The whole of Brian2, for running a network on it or writing a script for it."""
    with _importing, contextlib.nullcontext() if "brian2" in sys.modules else _undisturbed():
        import brian2 as module
    return module


@functools.cache
def _judge_version() -> bytes:
    return importlib.metadata.version("brian2").encode() + Path(judge.__file__).read_bytes()


@functools.cache
def _verdict(*question: Any) -> judge.Verdict:
    def ask() -> bytes:
        return json.dumps(judge.answer(*question)).encode()

    name = hashlib.sha256(_judge_version() + json.dumps(question).encode()).hexdigest()
    return json.loads(cached_bytes("verdicts", name, ask))


def dimensionless() -> Dimension:
    return DIMENSIONLESS


def seconds() -> Dimension:
    return SECONDS


def unit_name(dim: Dimension) -> str:
    """The SI unit as an equation would spell it: "1", "volt", "volt / second"."""
    if dim is DIMENSIONLESS:
        return "1"
    return _declared_names.get(dim) or _verdict("unit name", dim.powers)["name"]


@functools.cache
def built_in_values() -> Mapping[str, tuple[float, Dimension]]:
    """Units and constants by name, in SI."""
    values = _verdict("built-in values")
    return {name: (value, Dimension(powers)) for name, (value, powers) in values.items()}


def declared_unit(text: str, place: Place) -> tuple[Dimension, str]:
    """The dimension and the type ("float", "integer" or "boolean") written after a colon."""
    advice = "Use 1, integer, boolean or base units, such as volt or siemens/meter**2."
    # Brian2 evaluates this text, so only names, products and small powers may reach it.
    factor = r"\(*(1|[A-Za-z]+[23]?)\)*(\*\*(-?\d(\.5)?|-?0?\.5|\(-?\d(\.5)?\)))?\)*"
    compact = re.sub(r" ?([*/()-]) ?", r"\1", text)
    if len(compact) > 100 or not re.fullmatch(rf"{factor}([*/]{factor})*", compact):
        raise SpecError(place, f"cannot read the unit '{text[:100]}'", advice)
    verdict = _verdict("declared unit", compact)
    if "refusal" in verdict:
        raise SpecError(place, f"cannot use the unit '{text}': {verdict['refusal']}", advice)
    dim = Dimension(verdict["powers"])
    _declared_names[dim] = verdict["name"]
    return dim, verdict["type"]


def dimension_of(
    operation: str, operands: Sequence[Dimension], label: Callable[[int], str], place: Place
) -> Dimension:
    """The dimension of one operation, such as "_0 + _1". A refusal names operands by `label`.

    The question holds no names or numbers, so changing those never asks Brian2 again.
    """
    verdict = _verdict("operation", operation, tuple(dim.powers for dim in operands))
    if "refusal" in verdict:
        cause = re.sub(r"\b_(\d)\b", lambda found: label(int(found[1])), verdict["refusal"])
        way_out = "Multiply or divide by a quantity so that the units agree."
        raise SpecError(place, f"the units do not fit. {cause}", way_out)
    return Dimension(verdict["powers"])
