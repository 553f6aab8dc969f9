"""Each figure of a result: as a matplotlib object, as bytes and as files."""

import contextlib
import io
import math
import textwrap
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from netsim.errors import SpecError
from netsim.figures import curves, distributions, images, scatter, sound
from netsim.figures.panel import GREY, STYLE, Panel, inputs
from netsim.language.spec.outputs import FigureSpec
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
# Gives a figure's files by format, and adds to the notes what it could not draw.
Renderer = Callable[[str, FigureData, list[str]], dict[str, bytes]]
_FORMATS: dict[str, dict[str, Any]] = {
    "png": {"pil_kwargs": {"compress_level": 1}},
    "svg": {"metadata": {"Date": None}},
}


def draw(result: Result) -> dict[str, "Figure"]:
    """A new matplotlib figure for each of the result's. pyplot is not involved.

    draw(result)["learning"].savefig("learning.pdf")
    """
    from matplotlib.figure import Figure

    figures = {name: Figure(layout="constrained") for name in result.figure_data}
    with _styled():
        for name, figure in figures.items():
            _fill(figure, name, result.figure_data[name], result.notes)
    return figures


def laid_out(
    name: str, data: FigureData, notes: list[str], dpi: int = DPI, figure: "Figure | None" = None
) -> "Figure":
    """Ready for `encoded`. A given `figure` has no axes, or empty ones for this spec."""
    from netsim.figures.layout import lay_out

    with _styled():
        figure = figure or blank_figure()
        figure.set_dpi(dpi)
        _fill(figure, name, data, notes)
        lay_out(figure, _grid(data.spec)[1])
    return figure


def encoded(figure: "Figure", kind: str) -> bytes:
    with _styled(), io.BytesIO() as file:
        figure.savefig(file, format=kind, dpi=figure.dpi, **_FORMATS[kind])
        return file.getvalue()


def rendered(name: str, data: FigureData, notes: list[str]) -> dict[str, bytes]:
    """One figure's files, by format."""
    figure = laid_out(name, data, notes)
    return {kind: encoded(figure, kind) for kind in _FORMATS}


def save_figures(result: Result, folder: str | Path, render: Renderer = rendered) -> list[Path]:
    """Write each figure as PNG and SVG, and each sound as WAV. No file is overwritten.

    save_figures(result, "figures")
    """
    paths = []
    stems = file_names(result.figure_data)
    for stem, (name, data) in zip(stems, result.figure_data.items(), strict=True):
        for kind, content in render(name, data, result.notes).items():
            path = Path(folder, f"{stem}.{kind}")
            with new_file(path) as scratch:
                scratch.write_bytes(content)
            paths.append(path)
    return paths + sound.save_sounds(result.figure_data, Path(folder))


@contextlib.contextmanager
def _styled() -> Iterator[None]:
    import matplotlib

    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def blank_figure() -> "Figure":
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    return FigureCanvasAgg(Figure(layout="none")).figure  # type: ignore[arg-type]


def _fill(figure: "Figure", name: str, data: FigureData, notes: list[str]) -> None:
    specs, (rows, columns) = data.spec.panels or [data.spec], _grid(data.spec)
    figure.set_size_inches(_size(data, rows, columns))
    for number in range(len(figure.axes), len(specs)):
        figure.add_subplot(rows, columns, number + 1)
    for number, (spec, axes) in enumerate(zip(specs, figure.axes, strict=True)):
        try:
            _KINDS[spec.kind](Panel(axes, spec, inputs(data, number)))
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


def _grid(spec: FigureSpec) -> tuple[int, int]:
    """Rows and columns of panels."""
    panels = len(spec.panels or [spec])
    natural = panels if panels <= 3 else math.ceil(math.sqrt(panels))
    columns = min(spec.columns or natural, panels)
    return math.ceil(panels / columns), columns


def _size(data: FigureData, rows: int, columns: int) -> tuple[float, float]:
    if data.spec.panels:
        return (6.4, 2.6 * rows + 0.4) if columns == 1 else (4.0 * columns, 3.4 * rows + 0.3)
    if data.spec.kind == "mosaic":
        return 6.4, 0.7 + 6.1 * images.mosaic_aspect(data)
    return (5.4, 4.8) if data.spec.kind == "scatter" else (6.4, 4.0)
