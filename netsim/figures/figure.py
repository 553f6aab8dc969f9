"""Lays out each figure of a result, and saves it."""

import math
import textwrap
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from netsim.errors import SpecError
from netsim.figures import curves, distributions, images, scatter, sound
from netsim.figures.panel import GREY, STYLE, Panel
from netsim.results import FigureData, Result
from netsim.results.files import file_names, new_file

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_KINDS: dict[str, Callable[[Panel], None]] = {
    "curve": curves.curve,
    "raster": curves.raster,
    "scatter": scatter.scatter,
    "mosaic": images.mosaic,
    "heatmap": images.heatmap,
    "histogram": distributions.histogram,
    "bars": distributions.bars,
    "sound": sound.waveforms,
}
DPI = 150


def draw(result: Result) -> dict[str, "Figure"]:
    """A new matplotlib figure for each of the result's. pyplot is not involved."""
    return {name: _figure(name, data, result.notes) for name, data in result.figure_data.items()}


def save_figures(result: Result, folder: str | Path) -> list[Path]:
    """Write each figure as PNG and SVG, and each sound as WAV. No file is overwritten."""
    import matplotlib

    paths = []
    stems = file_names(result.figure_data)
    for stem, (name, data) in zip(stems, result.figure_data.items(), strict=True):
        figure = _figure(name, data, result.notes)
        for suffix in ("png", "svg"):
            paths.append(path := Path(folder, f"{stem}.{suffix}"))
            with new_file(path) as scratch, matplotlib.rc_context(STYLE), warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Glyph .* missing from")
                figure.savefig(scratch, dpi=DPI, metadata={"Date": None})
            # The layout is settled; doing it again would double the time.
            figure.set_layout_engine("none")
    return paths + sound.save_sounds(result.figure_data, Path(folder))


def _figure(name: str, data: FigureData, notes: list[str]) -> "Figure":
    import matplotlib
    from matplotlib.figure import Figure

    specs = data.spec.panels or [data.spec]
    columns = min(data.spec.columns or _columns(len(specs)), len(specs))
    rows = math.ceil(len(specs) / columns)
    with matplotlib.rc_context(STYLE):
        figure = Figure(_size(data, rows, columns), layout="constrained")
        for number, spec in enumerate(specs):
            axes = figure.add_subplot(rows, columns, number + 1)
            try:
                _KINDS[spec.kind](Panel.of(axes, spec, data, number))
            except (SpecError, ValueError) as error:
                # One panel's fault must not cost the other figures of a long run.
                axes.clear()
                axes.set_axis_off()
                axes.text(0.5, 0.5, textwrap.fill(str(error), 45), ha="center", va="center")
                if (note := f"The figure '{name}' cannot be drawn. {error}") not in notes:
                    notes.append(note)
            heading = spec.title or ("" if data.spec.panels else name.replace("_", " "))
            axes.set_title(textwrap.fill(heading, int(figure.get_figwidth() / columns * 10)))
        if data.spec.panels and data.spec.title:
            figure.suptitle(data.spec.title, x=0.01, ha="left", fontweight="bold", fontsize=12)
        if about := " ".join(spec.about for spec in (data.spec, *(data.spec.panels or ()))).strip():
            caption = textwrap.fill(about, int(figure.get_figwidth() * 14))
            figure.supxlabel(caption, x=0.01, ha="left", fontsize=9, color=GREY)
    return figure


def _columns(panels: int) -> int:
    return panels if panels <= 3 else math.ceil(math.sqrt(panels))


def _size(data: FigureData, rows: int, columns: int) -> tuple[float, float]:
    if data.spec.panels:
        return (6.4, 2.6 * rows + 0.4) if columns == 1 else (4.0 * columns, 3.4 * rows + 0.3)
    if data.spec.kind == "mosaic":
        return 6.4, 0.7 + 6.1 * images.mosaic_aspect(data)
    return (5.4, 4.8) if data.spec.kind == "scatter" else (6.4, 4.0)
