"""Lines along an axis, and spike rasters."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle, islice
from typing import Any

import numpy as np

from netsim.errors import SpecError
from netsim.figures.panel import GREY, INK, Panel, colour, squeezed, tick_labels
from netsim.results.deferred import Array, xr
from netsim.results.measures.arrays import aligned, axes_text
from netsim.results.measures.functions.registry import Axis
from netsim.results.measures.functions.statistics import running_mean

MAX_LINES = 100
MAX_POINTS = 2000
MAX_VECTOR_DOTS = 2000  # more are stored in an SVG as a picture
MAX_SPIKES = 500_000
_RUNNING_AXES = ("time", "trial", "frequency", "lag", "sample")


@dataclass(frozen=True)
class Line:
    label: str
    x: Array
    y: Array


def curve(panel: Panel) -> None:
    lines, dots = (_lines(panel, panel.series(key)) for key in ("curve", "points"))
    if not lines:
        raise SpecError(None, "The curve has no values")
    x_name = panel.expression("x") or str(lines[0].x.dims[0])
    x_factor = panel.set_axis("x", x_name, [line.x for line in lines + dots])
    y_factor = panel.set_axis("y", panel.expression("curve"), [line.y for line in lines + dots])
    for number, line in enumerate(lines):
        y = line.y
        if panel.spec.smooth > 1:
            y = running_mean(y, Axis(str(y.dims[0])), panel.spec.smooth)
        style = {"color": colour(number, len(lines)), "lw": 1.6 if len(lines) <= 4 else 1.0}
        drawn = draw_line(panel.axes, line.x.values * x_factor, y.values * y_factor, **style)
        panel.name(drawn, line.label)
    for number, line in enumerate(dots):
        shade = colour(len(lines) + number, len(lines) + len(dots))
        style = {"color": shade, "s": 14, "lw": 0, "rasterized": line.x.size > MAX_VECTOR_DOTS}
        drawn = panel.axes.scatter(line.x.values * x_factor, line.y.values * y_factor, **style)
        panel.name(drawn, line.label)
    draw_references(panel, x_factor, y_factor)
    panel.draw_marks(x_factor)
    panel.axes.margins(x=0.03 if dots or lines[0].x.size <= 30 else 0.003)
    panel.axes.grid(axis="y", color="#e8e8e8", lw=0.7)
    panel.draw_legend()


def draw_line(axes: Any, x: np.ndarray, y: np.ndarray, **style: Any) -> Any:
    """A long series is binned, keeping each bin's extremes so that no peak is lost."""
    if len(x) > 2 * MAX_POINTS:
        spaced = np.geomspace if axes.get_xscale() == "log" else np.linspace
        starts = np.unique(spaced(1, len(x), MAX_POINTS).astype(int) - 1)
        extremes = [np.fmin.reduceat(y, starts), np.fmax.reduceat(y, starts)]
        x, y = np.repeat(x[starts], 2), np.column_stack(extremes).ravel()
        style["lw"] = min(style.get("lw", 1), 1)
    return axes.plot(x, y, marker="o" if len(x) <= 30 else "", markersize=3.5, **style)[0]


def draw_references(panel: Panel, x_factor: float, y_factor: float) -> None:
    patterns = cycle(["--", ":", "-."])
    for label, array in panel.series("reference").items():
        style = {"color": INK, "linestyle": next(patterns), "lw": 1.1}
        if _is_level(panel, array):
            levels = array.values.ravel()[:MAX_LINES]
            drawn = [panel.axes.axhline(level * y_factor, **style) for level in levels]
        else:
            drawn = [
                draw_line(panel.axes, line.x.values * x_factor, line.y.values * y_factor, **style)
                for line in _lines(panel, {label: array})
            ]
        for line in drawn:
            line.set_marker("")
        panel.name(drawn[0], label)


def _is_level(panel: Panel, array: Array) -> bool:
    """A list of numbers, or values by neuron, are levels unless the curves run along that axis."""
    along = {line.x.dims[0] for line in _lines(panel, panel.series("curve"))}
    own = set(squeezed(array).dims)
    return (
        not panel.series("curve")
        or own <= {"item", "neuron", "target", "source", "component"} - along
    )


def _lines(panel: Panel, series: dict[str, Array]) -> list[Line]:
    every = (line for label, array in series.items() for line in _split(panel, label, array))
    return list(islice(every, MAX_LINES))


def _split(panel: Panel, label: str, y: Array) -> Iterator[Line]:
    x, y = _with_positions(panel, y)
    (axis,) = x.dims
    others = {name: tick_labels(y[name]) for name in y.dims if name != axis}
    for index in np.ndindex(*map(len, others.values())):
        where = dict(zip(others, index, strict=True))
        parts = [label, *(f"{name} {others[name][n]}" for name, n in where.items())]
        yield Line(", ".join(filter(None, parts)), x, y.isel(where))


def _with_positions(panel: Panel, y: Array) -> tuple[Array, Array]:
    if panel.series("x"):
        x, y = aligned([panel.only("x"), squeezed(y)])
        if x.size == y.size == 1:  # such as a learning curve after one epoch
            return x.expand_dims("point"), y.expand_dims("point")
        if x.ndim != 1:
            raise SpecError(None, f"x needs one axis, but has {axes_text(x)}")
        if x.dims[0] in y.dims:
            order = {x.dims[0]: np.argsort(x.values, kind="stable")}
            return x.isel(order), y.isel(order)
    elif panel.spec.x in y.dims:
        return y[panel.spec.x], squeezed(y, keep=panel.spec.x)
    elif panel.spec.x is not None and panel.spec.x not in _all_axes(panel):
        raise SpecError(None, f"There is no axis '{panel.spec.x}' in {axes_text(y)}")
    if not (y := squeezed(y)).dims:
        raise SpecError(None, "A curve needs an array, but this is one number", "Use bars.")
    return y[next((axis for axis in _RUNNING_AXES if axis in y.dims), y.dims[0])], y


def _all_axes(panel: Panel) -> set[object]:
    return {axis for array in panel.series("curve").values() for axis in array.dims}


def raster(panel: Panel) -> None:
    times = panel.series("raster")[""].compute()
    neurons, shown = times["neuron"].values, int(times.attrs["neurons"])
    name = "neuron"
    if times.size > MAX_SPIKES:
        shown = max(1, int(np.partition(neurons, MAX_SPIKES)[MAX_SPIKES]))
        name = f"neuron (the first {shown:,} of {times.attrs['neurons']:,})"
    span = xr.DataArray([times.attrs["start"], times.attrs["stop"]], attrs={"units": "second"})
    panel.axes.set(ylim=(-0.5, shown - 0.5))
    factor = panel.set_axis("x", "time", [span])
    panel.set_axis("y", name, [xr.DataArray([0, shown])])
    if not panel.spec.x_range:
        panel.axes.set(xlim=span.values * factor)
    x, y = times.values[neurons < shown] * factor, neurons[neurons < shown]
    tick = {"marker": "|", "markersize": min(14, 130 / shown), "markeredgewidth": 0.9}
    size = 6 if len(x) < 1000 else 2 if len(x) < 20_000 else 1
    dot = {"marker": ".", "markersize": size, "markeredgewidth": 0}
    style = tick if shown <= 80 else dot
    panel.axes.plot(x, y, linestyle="", color=INK, rasterized=len(x) > MAX_VECTOR_DOTS, **style)
    if not len(x):
        panel.axes.text(
            0.5, 0.5, "no spikes", color=GREY, ha="center", transform=panel.axes.transAxes
        )
    panel.draw_marks(factor)
    panel.draw_legend()
