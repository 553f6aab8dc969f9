"""The arrays that a figure shows."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from netsim.errors import SpecError, suggest
from netsim.language.spec.base import Section
from netsim.language.spec.outputs import FigureSpec
from netsim.results.deferred import Array, xr
from netsim.results.measures.arrays import with_unit
from netsim.results.measures.expressions import bind
from netsim.results.measures.names import Bound, Scope, bind_spikes
from netsim.results.measures.sources import Sources
from netsim.results.spikes import one_trial, times_in_trial

_EXPRESSION_KEYS = (
    *("curve", "scatter", "mosaic", "heatmap", "histogram", "bars", "sound", "x", "points"),
    *("reference", "marks", "colour", "arrows", "path", "boundary", "ellipses", "rate"),
    *("x_range", "y_range", "colour_range"),
)


def bind_panel(panel: FigureSpec, scope: Scope) -> dict[str, Bound]:
    """A panel's inputs by "KEY/LABEL"."""
    scope = in_stage(scope, panel.stage)
    if panel.x == "repeat":
        scope = replace(scope, is_after_run=False)
    inputs = {
        f"{key}/{label}": bind(expression, scope)
        for key, label, expression in _expressions(panel)
        if not (key == "x" and _names_axis(expression, scope))
    }
    if panel.tile is not None and panel.tile not in scope.axes:
        raise SpecError(None, f"'{panel.tile}' is not an axis", suggest(panel.tile, scope.axes))
    if panel.raster is not None:
        inputs["raster/"] = _bind_raster(panel.raster, panel.trial, scope)
    if panel.sound is not None and panel.rate is None:
        rate = _sound_rate(scope)
        inputs["rate/"] = lambda _: with_unit(rate, "hertz")
    return inputs


def in_stage(scope: Scope, stage: str | None) -> Scope:
    if stage is not None and stage not in scope.outline.stages:
        raise SpecError(None, f"There is no stage '{stage}'", suggest(stage, scope.outline.stages))
    is_swept = bool(scope.outline.stages[scope.stage].axes.keys() - {"repeat"})
    is_after_run = scope.is_after_run and stage is None and not is_swept
    return replace(scope, stage=stage or scope.stage, is_after_run=is_after_run)


def _names_axis(expression: Any, scope: Scope) -> bool:
    return expression in scope.axes and (scope.stage, expression) not in scope.measures


def _expressions(panel: FigureSpec) -> Iterator[tuple[str, str, Any]]:
    for key in _EXPRESSION_KEYS:
        match given := getattr(panel, key):
            case Section() | dict():
                yield from ((key, label, text) for label, text in dict(given).items())
            case tuple():
                yield from ((key, str(end), text) for end, text in enumerate(given))
            case str() | float() | int():
                yield key, "", given


def _bind_raster(group: str, trial: int, scope: Scope) -> Bound:
    bound = bind_spikes(tuple(group.split(".")), scope)

    def times(sources: Sources) -> Array:
        spikes = bound(sources)
        is_last = np.ones(spikes.table.sizes["spike"], bool)
        for name, axis in spikes.outer.items():
            is_last &= spikes.positions[name] == axis.size - 1
        table = one_trial(spikes.table.compute().isel(spike=is_last), trial)
        neurons = {"neuron": ("spike", table["neuron"].values)}
        attrs = {key: table.attrs[key] for key in ("neurons", "start")}
        attrs["stop"] = attrs["start"] + spikes.duration.values.flat[-1]
        return with_unit(
            xr.DataArray(times_in_trial(table), neurons, "spike", attrs=attrs), "second"
        )

    return times


def _sound_rate(scope: Scope) -> float:
    data, own = scope.outline.data, scope.outline.stages[scope.stage].data
    for parts in ([own] if own else [], data):
        rates = {field.rate for part in parts for field in data[part].values() if field.rate}
        if len(rates) == 1:
            return rates.pop()
    raise SpecError(None, "The data gives no single rate for this sound", "Add rate: 8 kHz, say.")
