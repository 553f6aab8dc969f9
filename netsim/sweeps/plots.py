"""Draws each measure of a sweep against its first parameter."""

import math
import warnings
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
import xarray as xr
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from netsim.figures.figure import DPI
from netsim.figures.panel import STYLE
from netsim.results.units import readable

MAX_PANELS = 12
MAX_NAMED_LINES = 10
_STYLE: Any = {**STYLE, "text.parse_math": False}


def plot(flat: xr.Dataset, axes: list[str]) -> Figure:
    """A line for each combination of the other parameters; dots are seeds, crosses failures."""
    names = [str(name) for name, array in flat.items() if array.dtype.kind == "f"][:MAX_PANELS]
    across = next((axis for axis in axes if flat.sizes[axis] > 1), axes[0])
    columns = min(len(names), 3 if len(names) != 4 else 2) or 1
    rows = math.ceil(len(names) / columns) or 1
    with matplotlib.rc_context(_STYLE):
        figure = Figure((4.2 * columns + 1.6, 3.2 * rows + 0.4), layout="constrained")
        figure.suptitle(flat.attrs["title"], x=0.01, ha="left", fontweight="bold", fontsize=12)
        for number, name in enumerate(names):
            _panel(figure.add_subplot(rows, columns, number + 1), flat, name, across)
        if not names:
            figure.text(0.5, 0.5, "No point has a measure to draw.", ha="center")
        elif (entries := figure.axes[0].get_legend_handles_labels())[0]:
            figure.legend(*entries, loc="outside right center")
    return figure


def save_plot(figure: Figure, path: Path) -> None:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(path, dpi=DPI)


def _shown(array: xr.DataArray) -> tuple[np.ndarray, str]:
    if array.dtype.kind != "f":
        return array.values, ""
    factor, symbol = readable(array.attrs.get("units"), array.values)
    return array.values * factor, symbol


def _panel(panel: Any, flat: xr.Dataset, name: str, across: str) -> None:
    array = flat[name] if across == "seed" else flat[name].transpose(..., "seed", across)
    others = [str(axis) for axis in array.dims if axis not in (across, "seed")]
    (x, x_unit), (y, y_unit) = _shown(flat[across]), _shown(array)
    if are_words := x.dtype.kind in "UO":
        panel.set_xticks(range(len(x)), x)
        x = np.arange(len(x))
    order, lines = np.argsort(x), list(np.ndindex(*(flat.sizes[axis] for axis in others)))
    colours = matplotlib.colormaps["viridis"](np.linspace(0, 0.85, len(lines)))
    for index, colour in zip(lines, colours, strict=True):
        seeds = np.ma.masked_invalid(y[index].reshape(-1, len(x)))
        label = _label(flat, others, index) if 1 < len(lines) <= MAX_NAMED_LINES else None
        style = "o" if are_words or across == "seed" else "o-"
        panel.plot(x[order], seeds.mean(axis=0)[order], style, color=colour, label=label)
        if len(seeds) > 1:
            panel.plot(np.tile(x, len(seeds)), seeds.ravel(), ".", color=colour, alpha=0.35)
    unfinished = flat["status"] != "finished"
    failed = unfinished.any([axis for axis in array.dims if axis != across]).values
    if failed.any():
        along_top = {"transform": panel.get_xaxis_transform(), "label": "not finished"}
        panel.plot(x[failed], np.full(failed.sum(), 0.96), "x", color="tab:red", **along_top)
    if x.dtype.kind == "i":
        panel.xaxis.set_major_locator(MaxNLocator(integer=True))
    elif len(x) > 2 and x.min() > 0 and x.max() > 15 * x.min() and np.median(x) < x.max() / 3:
        panel.set_xscale("log")
        panel.xaxis.set_major_formatter("{x:g}")
        panel.xaxis.set_minor_formatter("")
    panel.set(title=name, xlabel=f"{across} ({x_unit})" if x_unit else across, ylabel=y_unit)


def _label(flat: xr.Dataset, axes: list[str], index: tuple[int, ...]) -> str:
    parts = []
    for axis, number in zip(axes, index, strict=True):
        values, unit = _shown(flat[axis])
        value = f"{values[number]:g}" if values.dtype.kind == "f" else values[number]
        parts.append(f"{axis} = {value} {unit}".strip())
    return ", ".join(parts)
