"""What a name in an expression stands for, decided before anything runs."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

from netsim.errors import SpecError, suggest
from netsim.results.measures.arrays import with_unit
from netsim.results.measures.outline import Outline
from netsim.results.measures.sources import Sources, Spikes, along_sweep, coordinates
from netsim.results.measures.syntax import UNIT_MARK
from netsim.results.units import SPELLINGS

# A checked expression, waiting for a run's arrays.
Bound = Callable[[Sources], Any]
# In the order in which a plain NAME.VARIABLE looks for a recording.
RECORDINGS = ("final", "trace", "end")
_CONSTANTS = {"pi": math.pi, "inf": math.inf}


@dataclass(frozen=True)
class Scope:
    """Where an expression stands."""

    outline: Outline
    stage: str
    measures: Collection[tuple[str, str]]  # (stage, name) of those made before it
    axes: set[str]  # grows as expressions name new ones
    states_read: set[tuple[str, str]]  # (stage, variable) of unrecorded ones; it grows too
    is_after_run: bool = False  # in a figure that asks for no stage or repeat

    @property
    def outer_axes(self) -> set[str]:
        return {axis for stage in self.outline.stages.values() for axis in stage.axes}


def bind_name(path: tuple[str, ...], scope: Scope) -> Bound:
    if len(path) == 1:
        return _bind_word(path[0], scope)
    stage, name = _split_stage(path, scope, parts=2)
    owner, _, field = name.rpartition(".")
    if name in scope.outline.variables:
        return bind_variable(path, scope)
    if owner == "data" and field in scope.outline.data.get(
        scope.outline.stages[stage].data or "", ()
    ):
        return lambda sources: sources.presented(stage, field)
    if path in scope.measures:
        return lambda sources: sources.measure(*path)
    if field in scope.outline.data.get(part := ".".join(path[:-1]), ()):
        return lambda sources: sources.whole(part, field)
    if owner == "data" and scope.outline.stages[stage].data is None:
        way_out = f"Name a stage that has, as in STAGE.data.{field}."
        raise SpecError(None, f"The stage '{stage}' has no data", way_out)
    raise _unknown(".".join(path), scope)


def bind_variable(
    path: tuple[str, ...], scope: Scope, kind: str | None = None, listed: bool = False
) -> Bound:
    stage, name = _split_stage(path, scope, parts=2)
    if name not in scope.outline.variables:
        raise _unknown(".".join(path), scope)
    recorded, names_stage = scope.outline.stages[stage], len(path) > 2
    kinds = [k for k in RECORDINGS if name in getattr(recorded, k)]
    if kind == "state" or not (kind or kinds):
        is_final = kind == "state" or (scope.is_after_run and name in scope.outline.lasting)
        if is_final and not names_stage:
            return lambda sources: sources.final_state(name, listed)
        scope.states_read.add((stage, name))
        return lambda sources: sources.stage_state(stage, name, listed)
    if kind not in (None, *kinds):
        way_out = f"Add it to the stage's record, as in record: {{{kind}: [{name}]}}."
        raise SpecError(
            None, f"The stage '{stage}' does not record the {kind} of '{name}'", way_out
        )
    return lambda sources: sources.recording(stage, kind or kinds[0], name, listed)


def is_recorded(path: tuple[str, ...], scope: Scope) -> bool:
    """False for a variable that has no trials in its stage."""
    stage, name = _split_stage(path, scope, parts=2)
    recorded = scope.outline.stages[stage]
    return name not in scope.outline.variables or name in (*recorded.final, *recorded.trace)


def has_trials(path: tuple[str, ...], scope: Scope) -> bool:
    """Whether it is a recording of several trials or steps."""
    stage, name = _split_stage(path, scope, parts=2)
    recorded = scope.outline.stages[stage]
    if name in recorded.trace:
        return True
    group = _split_stage(path, scope, parts=1)[1]
    return recorded.trials > 1 and (name in recorded.final or group in recorded.spikes)


def follows_repeats(path: tuple[str, ...], scope: Scope) -> bool:
    """Whether a name stands for the stage's `repeat` axis, or for an array along it."""
    stage, name = _split_stage(path, scope, parts=2)
    own = scope.outline.stages[stage]
    if path[0] in scope.outline.stages and len(path) > 1:
        return "repeat" in scope.outline.stages[path[0]].axes
    if name in scope.outline.lasting:
        return any(name in getattr(own, kind) for kind in RECORDINGS)
    is_own = name in ("repeat", *own.spikes) or (stage, name) in scope.measures
    return is_own or path[0] == "data" or name in scope.outline.variables


def bind_spikes(path: tuple[str, ...], scope: Scope) -> Callable[[Sources], Spikes]:
    stage, group = _split_stage(path, scope, parts=1)
    if group not in (recorded := scope.outline.stages[stage].spikes):
        cause = f"The stage '{stage}' does not record spikes of '{group}'"
        way_out = "Add the group to the stage's record, as in record: {spikes: [GROUP]}."
        raise SpecError(None, cause, suggest(group, recorded) if recorded else way_out)
    return lambda sources: sources.spikes(stage, group)


def _split_stage(path: tuple[str, ...], scope: Scope, parts: int) -> tuple[str, str]:
    if len(path) > parts and path[0] in scope.outline.stages:
        return path[0], ".".join(path[1:])
    return scope.stage, ".".join(path)


def _bind_word(word: str, scope: Scope) -> Bound:
    if (scope.stage, word) in scope.measures:
        return lambda sources: sources.measure(scope.stage, word)
    stage = scope.outline.stages[scope.stage]
    if word in stage.axes:
        return lambda _: coordinates(stage.axes)[word]
    if word in (parameters := {**scope.outline.parameters, **stage.parameters}):
        value, unit = parameters[word], scope.outline.parameter_units.get(word)
        if isinstance(value, list):
            return lambda _: with_unit(along_sweep(value, stage), unit)
        return lambda _: with_unit(value, unit)
    if word in _CONSTANTS:
        return lambda _: with_unit(_CONSTANTS[word], "1" if word == "pi" else None)
    # A single letter is a unit only right after a number.
    if len(word) > 1 and word.removesuffix(UNIT_MARK) in SPELLINGS:
        return lambda _: with_unit(*SPELLINGS[word.removesuffix(UNIT_MARK)])
    if word in scope.axes:
        way_out = f"For its values write coordinate(ARRAY, {word})."
        raise SpecError(None, f"'{word}' is an axis, and an array belongs here", way_out)
    raise _unknown(word, scope)


def _unknown(name: str, scope: Scope) -> SpecError:
    outline = scope.outline
    stage, _, measure = name.rpartition(".")
    if measure in getattr(outline.stages.get(stage or scope.stage), "measures", ()):
        return SpecError(None, f"The measure '{name}' is used before it is made", "Move it up.")
    if owners := [stage for stage, measure in scope.measures if measure == name]:
        return SpecError(None, f"'{name}' belongs to another stage", f"Write {owners[-1]}.{name}.")
    known = [*outline.parameters, *(".".join(pair) for pair in scope.measures)]
    known += [measure for stage, measure in scope.measures if stage == scope.stage]
    known += [f"{part}.{field}" for part, fields in outline.data.items() for field in fields]
    for prefix, stage in [("", scope.stage), *((f"{stage}.", stage) for stage in outline.stages)]:
        fields = outline.data.get(outline.stages[stage].data or "", ())
        known += [prefix + own for own in (*outline.variables, *(f"data.{f}" for f in fields))]
    return SpecError(None, f"'{name}' is not a known name", suggest(name, known))
