"""Histograms and bars."""

import numpy as np

from netsim.errors import SpecError
from netsim.figures.curves import draw_references
from netsim.figures.panel import Panel, colour, squeezed, tick_labels
from netsim.results.deferred import Array, xr
from netsim.results.measures.arrays import axes_text

MAX_BARS = 500
MAX_NAMED_BARS = 20


def histogram(panel: Panel) -> None:
    series = panel.series("histogram")
    factor = panel.set_axis("x", panel.expression("histogram"), list(series.values()))
    panel.set_axis("y", "count", [xr.DataArray([0])])
    logarithmic = panel.spec.log in ("x", "both")
    samples = [array.values.ravel() * factor for array in series.values()]
    samples = [v[np.isfinite(v) & (v > 0 if logarithmic else True)] for v in samples]
    scaled = np.concatenate([np.log(v) if logarithmic else v for v in samples])
    limits = panel.limits("x", factor)
    ends = np.log(limits) if logarithmic else limits
    span = (min(ends), max(ends)) if limits else None
    edges = np.histogram_bin_edges(scaled, panel.spec.bins, span)
    for number, (label, values) in enumerate(zip(series, samples, strict=True)):
        counts, _ = np.histogram(np.log(values) if logarithmic else values, edges)
        style = {"color": colour(number, len(series)), "alpha": 0.9 if len(series) == 1 else 0.55}
        sides = np.exp(edges) if logarithmic else edges
        panel.name(panel.axes.stairs(counts, sides, fill=True, **style), label)
    panel.draw_marks(factor)
    panel.draw_legend()


def bars(panel: Panel) -> None:
    series = {label: squeezed(array) for label, array in panel.series("bars").items()}
    factor = panel.set_axis("y", panel.expression("bars"), list(series.values()))
    names, axis, groups = _bar_groups(series)
    width = 0.8 / len(groups)
    for number, (label, values) in enumerate(groups.items()):
        positions = np.arange(len(values)) - 0.4 + (number + 0.5) * width
        drawn = panel.axes.bar(positions, values * factor, width, color=colour(number, len(groups)))
        if len(names) * len(groups) <= 12:
            panel.axes.bar_label(drawn, fmt="{:.4g}", fontsize=9, padding=2)
        panel.name(drawn, label)
    step = -(-len(names) // MAX_NAMED_BARS)
    is_crowded = sum(map(len, names[::step])) > 45
    slant = {"rotation": 30, "ha": "right"} if is_crowded else {"rotation": 0, "ha": "center"}
    panel.axes.set_xticks(range(0, len(names), step), names[::step], **slant)
    panel.axes.set_xlabel(axis if panel.spec.x_label is None else panel.spec.x_label)
    panel.axes.margins(y=0.1)
    draw_references(panel, 1, factor)
    panel.draw_legend()


def _bar_groups(series: dict[str, Array]) -> tuple[list[str], str, dict[str, np.ndarray]]:
    """The names under the bars, their axis, and the heights for each colour."""
    arrays = list(series.values())
    if not arrays or sum(array.size for array in arrays) > MAX_BARS:
        raise SpecError(None, f"Bars show from 1 to {MAX_BARS} values", "Use a histogram.")
    if not any(array.ndim for array in arrays):
        return list(series), "", {"": np.array([array.item() for array in arrays], float)}
    groups: dict[str, np.ndarray] = {}
    series = _with_all_labels(series)
    arrays = list(series.values())
    for label, array in series.items():
        if array.ndim == 2:
            names = (
                f"{label} {array.dims[0]} {name}".strip()
                for name in tick_labels(array[array.dims[0]])
            )
            groups |= dict(zip(names, array.values, strict=True))
        elif array.ndim == 1:
            groups[label] = array.values
        else:
            raise SpecError(None, f"These bars need one or two axes, not {axes_text(array)}")
    axis = arrays[0].dims[-1]
    return tick_labels(arrays[0][axis]), str(axis), groups


def _with_all_labels(series: dict[str, Array]) -> dict[str, Array]:
    """A class that one series lacks leaves a gap there, so that no bar stands over another's."""
    if not all("label" in array.indexes for array in series.values()):
        return series
    names = {
        label: name
        for array in series.values()
        for label, name in zip(array["label"].values, tick_labels(array["label"]), strict=True)
    }
    labels = sorted(names)
    line = ("label", labels, {"classes": tuple(names[label] for label in labels)})
    return {
        key: array.reindex(label=labels).assign_coords(label=line) for key, array in series.items()
    }
