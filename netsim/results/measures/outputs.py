"""Checking a spec's measures and figures before a run, and computing them after it."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from netsim.errors import NetsimError, Place, SpecError
from netsim.language.spec.outputs import FigureSpec
from netsim.results import FigureData, Result
from netsim.results.deferred import Array
from netsim.results.measures.arrays import AXES, COORDINATE_OF, loaded, with_samples
from netsim.results.measures.default_figures import default_figures
from netsim.results.measures.expressions import bind
from netsim.results.measures.figure_inputs import bind_panel, in_stage
from netsim.results.measures.names import Bound, Scope
from netsim.results.measures.outline import Outline, Take
from netsim.results.measures.sources import Sources, Unsaved

MAX_FIGURE_VALUES = 50_000_000


def check_outputs(outline: Outline) -> None:
    """Raise a SpecError for an unknown name, function or axis, or an unrecorded variable."""
    _bind_outputs(outline)


def stage_states_read(outline: Outline) -> set[tuple[str, str]]:
    """The (stage, variable) of each unrecorded variable that is read at that stage's end."""
    return _bind_outputs(outline).states_read


def _bind_outputs(outline: Outline) -> Scope:
    scope, _ = _bind_measures(outline)
    for name, figure in outline.figures.items():
        with _placed(outline.places("figures", name, "needs")):
            is_wanted = _is_met(figure.needs, outline)
        if is_wanted:
            _bind_figure(name, figure, scope)
    return scope


def measure(result: Result, outline: Outline, take: Take, unsaved: Unsaved) -> None:
    """Fill each stage's `measures` and the result's `figure_data`. Failures become notes."""
    sources = Sources(result, outline, take, unsaved)
    scope, measures = _bind_measures(outline)
    for (stage, name), bound in measures.items():
        if stage in result.stages:
            with _noted(result, f"The measure '{stage}.{name}'"):
                with _placed(outline.places("protocol", stage, "measures", name)):
                    array = _computed(bound, sources).rename(name)
                about = outline.stages[stage].measures[name].about
                result[stage].measures[name] = array.assign_attrs({"about": about} if about else {})
    figures = outline.figures
    with _noted(result, "The set of default figures"):
        figures = figures or default_figures(result, outline)
    result.notes.extend(_left_out(outline))
    for name, figure in figures.items():
        if not _is_met(figure.needs, outline):
            continue
        with _noted(result, f"The figure '{name}'"):
            inputs = _bind_figure(name, figure, scope)
            with _placed(outline.places("figures", name)):
                arrays = {key: _bare(_computed(bound, sources)) for key, bound in inputs.items()}
                _check_drawable(arrays)
            result.figure_data[name] = FigureData(figure, arrays)
    for stage, name in measures:
        if stage in result.stages and name in result[stage].measures:
            array = result[stage].measures.pop(name)
            if outline.stages[stage].measures[name].keep:
                result[stage].measures[name] = _bare(array)


def _bind_measures(outline: Outline) -> tuple[Scope, dict[tuple[str, str], Bound]]:
    bound: dict[tuple[str, str], Bound] = {}
    scope = Scope(outline, "", bound, set(AXES), set())
    scope.axes.update(scope.outer_axes)
    for stage, stage_outline in outline.stages.items():
        scope = replace(scope, stage=stage)
        for name, spec in stage_outline.measures.items():
            with _placed(outline.places("protocol", stage, "measures", name)):
                if _is_met(spec.needs, outline):
                    bound[stage, name] = bind(spec.value, scope)
    return scope, bound


def _is_met(needs: str | None, outline: Outline) -> bool:
    if needs is None:
        return True
    name, _, field = needs.partition(".")
    parts = [fields for part, fields in outline.data.items() if part.partition(".")[0] == name]
    if not parts or not field or "." in field:
        raise SpecError(None, f"'{needs}' is not a data set's field", "Write it as DATA.FIELD.")
    return field in parts[0]


def _left_out(outline: Outline) -> Iterator[str]:
    measures = (pair for stage in outline.stages.values() for pair in stage.measures.items())
    outputs = [(f"the measure '{name}'", spec.needs) for name, spec in measures]
    outputs += [(f"the figure '{name}'", spec.needs) for name, spec in outline.figures.items()]
    for needs in dict.fromkeys(needs for _, needs in outputs if not _is_met(needs, outline)):
        names = ", ".join(name for name, other in outputs if other == needs)
        yield f"Left out, as there is no field '{needs}': {names}."


def _bind_figure(name: str, figure: FigureSpec, scope: Scope) -> dict[str, Bound]:
    keys, places = ("figures", name), scope.outline.places
    with _placed(places(*keys)):
        scope = in_stage(replace(scope, is_after_run=True), figure.stage)
    inputs: dict[str, Bound] = {}
    for number, panel in enumerate(figure.panels or [figure]):
        with _placed(places(*keys, "panels", number) if figure.panels else places(*keys)):
            inputs |= {f"{number}/{key}": bound for key, bound in bind_panel(panel, scope).items()}
    return inputs


def _computed(bound: Bound, sources: Sources) -> Array:
    # 0/0 gives NaN, which the user sees in the value.
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        array = loaded(bound(sources))
    array.attrs.pop("about", None)
    return array


def _bare(array: Array) -> Array:
    """Without the attributes that only measuring needs."""
    array = with_samples(array, None)
    array.attrs = {key: value for key, value in array.attrs.items() if key != COORDINATE_OF}
    return array


def _check_drawable(arrays: dict[str, Array]) -> None:
    if (size := sum(array.size for array in arrays.values())) > MAX_FIGURE_VALUES:
        cause = f"It would show {size:,} values, and the limit is {MAX_FIGURE_VALUES:,}"
        raise SpecError(None, cause, "Select a part, with first(), last() or every().")


@contextmanager
def _placed(place: Place) -> Iterator[None]:
    try:
        yield
    except NetsimError as error:
        raise SpecError(place, error.cause, error.way_out) from None


@contextmanager
def _noted(result: Result, what: str) -> Iterator[None]:
    """Whatever goes wrong with one output, the run and the other outputs are kept."""
    try:
        yield
    except Exception as error:
        # Notes are passed on with the result and its report, so they name no folder.
        if isinstance(error, NetsimError) and error.place.file:
            error.place = replace(error.place, file=Path(error.place.file).name)
        result.notes.append(f"{what} is missing. {str(error) or type(error).__name__}")
