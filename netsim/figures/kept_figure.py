"""A figure that is drawn again and again with other values, as under a slider."""

from typing import Any

from matplotlib import rcParams
from matplotlib.figure import Figure

from netsim.figures.figure import blank_figure, encoded, laid_out
from netsim.figures.kept_text import KeptTextCanvas
from netsim.language.spec.outputs import FigureSpec
from netsim.results import FigureData


class KeptFigure:
    """Making axes and their ticks is nearly half of drawing, so those stay while the spec does."""

    def __init__(self, dpi: int) -> None:
        self._dpi = dpi
        self._latest: tuple[FigureSpec, Figure] | None = None

    def png(self, name: str, data: FigureData, notes: list[str]) -> bytes:
        latest, self._latest = self._latest, None  # An interruption leaves nothing half drawn.
        if latest and latest[0] == data.spec:
            figure = latest[1]
        else:
            figure = KeptTextCanvas(blank_figure()).figure
        for axes in figure.axes:
            _empty(axes)
        png = encoded(laid_out(name, data, notes, self._dpi, figure), "png")
        self._latest = data.spec, figure
        return png


def _empty(axes: Any) -> None:
    """Undoes all that a panel's values can decide. `axes.clear` would drop the ticks too."""
    for colour_bar in list(axes.child_axes):
        colour_bar.remove()
    drawn = [*axes.lines, *axes.collections, *axes.patches, *axes.images, *axes.texts]
    for artist in (*drawn, *filter(None, [axes.get_legend()])):
        artist.remove()
    axes.containers.clear()
    axes.relim()
    axes.set(xscale="linear", yscale="linear", xlabel="", ylabel="", xlim=(0, 1), ylim=(0, 1))
    axes.set(aspect="auto", adjustable="box", autoscale_on=True)
    axes.margins(rcParams["axes.xmargin"], rcParams["axes.ymargin"], tight=None)
    axes.set_axis_on()
