"""Figures for a spec that declares none, from what was learned and recorded."""

from collections.abc import Iterator
from itertools import islice

from netsim.language.spec.outputs import FigureSpec
from netsim.results import Result, StageResult
from netsim.results.deferred import Array
from netsim.results.measures.outline import Outline
from netsim.results.variables import shape_along

MAX_FIGURES = 12
MAX_LINES = 8
MAX_TILES = 256
MAX_SIDE = 512
MAX_BARS = 64
MAX_SYNAPSES = 1_000_000
Figures = Iterator[tuple[str, FigureSpec]]


def default_figures(result: Result, outline: Outline) -> dict[str, FigureSpec]:
    return dict(islice(_candidates(result, outline), MAX_FIGURES))


def _candidates(result: Result, outline: Outline) -> Figures:
    stored = result.state.stored
    learned = [name for name in stored if name in outline.learned]
    for name in sorted(learned, key=lambda name: -stored[name].size)[: MAX_FIGURES // 2]:
        yield name, _learned(name, stored[name])
    for name, stage in reversed(result.stages.items()):
        for key, figure in _recorded(stage, list(outline.stages[name].axes)):
            title = f"{name}: {key}"
            yield f"{name}.{key}", figure.model_copy(update={"stage": name, "title": title})


def _learned(name: str, array: Array) -> FigureSpec:
    state, title = f"state({name})", f"{name} after the run"
    if "synapse" in array.dims:
        listed = f"first(synapses({state}), synapse, {MAX_SYNAPSES})"
        return FigureSpec(histogram=listed, title=title, x_label=name)
    if shaped := [axis for axis in array.dims if len(shape_along(array, axis)) == 2]:
        tiles = _first(state, array, {axis: MAX_TILES for axis in array.dims if axis != shaped[-1]})
        return FigureSpec(mosaic=tiles, title=title)
    if array.squeeze().ndim == 2:
        corner = _first(state, array, dict.fromkeys(array.dims, MAX_SIDE))
        return FigureSpec(heatmap=corner, title=title, colour_label=name)
    if array.size <= MAX_BARS:
        return FigureSpec(bars=state, title=title, y_label=name)
    return FigureSpec(histogram=state, title=title, x_label=name)


def _recorded(stage: StageResult, outer: list[str]) -> Figures:
    for group, spikes in stage.spikes.items():
        width = (spikes.attrs["stop"] - spikes.attrs["start"]) / 100
        if width > 0:
            rate = _last(f"population_rate({group}, {width} s)", [*outer, "trial"])
            panels = [FigureSpec(raster=group), FigureSpec(curve=rate, y_label="mean rate")]
            yield f"{group} spikes", FigureSpec(panels=panels, columns=1)
    for name, array in stage.trace.stored.items():
        lines = _few_lines("trace", name, array)
        yield f"{name} trace", FigureSpec(curve=_last(lines, [*outer, "trial"]), y_label=name)
    for name, array in stage.final.stored.items():
        if array.sizes.get("trial", 0) > 1:
            lines = _last(_few_lines("final", name, array), outer)
            yield name, FigureSpec(curve=lines, x="trial", y_label=name)


def _few_lines(kind: str, name: str, array: Array) -> str:
    text = f"synapses({kind}({name}))" if "synapse" in array.dims else f"{kind}({name})"
    return _first(
        text, array, {"neuron": MAX_LINES, "synapse": MAX_LINES, "source": MAX_LINES, "target": 1}
    )


def _first(text: str, array: Array, limits: dict) -> str:
    for axis, limit in limits.items():
        if array.sizes.get(axis, 0) > limit:
            text = f"first({text}, {axis}, {limit})"
    return text


def _last(text: str, axes: list[str]) -> str:
    for axis in axes:
        text = f"last({text}, {axis})"
    return text
