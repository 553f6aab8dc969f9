"""One set of axes with its arrays: the style, units and labels that all kinds share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from netsim.language.spec.outputs import FigureSpec
from netsim.results import FigureData
from netsim.results.deferred import Array
from netsim.results.units import product, readable

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
INK, GREY = "#222222", "#666666"
MAX_LEGEND_ENTRIES = 12
STYLE: Any = {
    "text.parse_math": False,
    "text.usetex": False,
    "text.color": INK,
    "font.size": 10,
    "axes.titlesize": 11,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.titlepad": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.formatter.useoffset": False,
    "axes.formatter.use_mathtext": False,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelsize": 9,
    "ytick.labelsize": 9,
    "legend.fontsize": 9,
    "legend.edgecolor": "none",
    "lines.linewidth": 1.6,
    "svg.hashsalt": "netsim",
}


def colour(number: int, of: int) -> Any:
    """Distinct colours for a few series, and a gradient for many."""
    from matplotlib import colormaps

    return COLOURS[number] if of <= len(COLOURS) else colormaps["viridis"](0.9 * number / (of - 1))


def inputs(data: FigureData, number: int) -> dict[str, dict[str, Array]]:
    """A panel's arrays by key and then by label."""
    found: dict[str, dict[str, Array]] = {}
    for path, array in data.arrays.items():
        panel, key, label = path.split("/", 2)
        if panel == str(number):
            found.setdefault(key, {})[label] = array
    return found


def squeezed(array: Array, keep: object = None) -> Array:
    single = [axis for axis, size in array.sizes.items() if size == 1 and axis != keep]
    return array.squeeze(single, drop=True).compute()


def tick_labels(line: Array) -> list[str]:
    """An axis's coordinates as text: class names, or numbers with their unit."""
    if len(names := line.attrs.get("classes", ())) == line.size:
        return [str(name) for name in np.atleast_1d(names)]
    factor, symbol = readable(line.attrs.get("units"), line.values)
    return [f"{value * factor:g} {symbol}".strip() for value in line.values]


def _minor_label(axis: Any, value: float, _: int) -> str:
    """A logarithmic axis that spans few decades needs labels between them."""
    low, high = sorted(axis.get_view_interval())
    wanted = "123456789" if high < 4 * low else "25" if high < 100 * low else ""
    return f"{value:g}" if f"{value:e}"[0] in wanted else ""


@dataclass
class Panel:
    axes: Any
    spec: FigureSpec
    arrays: dict[str, dict[str, Array]]
    legend: list[tuple[Any, str]] = field(default_factory=list)

    def series(self, key: str) -> dict[str, Array]:
        return self.arrays.get(key, {})

    def only(self, key: str, label: str = "") -> Array:
        return squeezed(self.arrays[key][label])

    def expression(self, key: str) -> str:
        """The text of a short, single expression, which serves as a label."""
        given = getattr(self.spec, key)
        return given if isinstance(given, str) and len(given) <= 40 else ""

    def label(self, side: str, default: str, arrays: Iterable[Array]) -> tuple[str, float]:
        """A side's text with the unit that suits these arrays, and the factor to that unit."""
        arrays = [array for array in arrays if array.size]
        values = [array.values[np.isfinite(array.values)] for array in arrays]
        extremes = [float(end) for v in values if v.size for end in (v.min(), v.max())]
        units = {product((array.attrs.get("units"), 1)) for array in arrays} - {None}
        # Series in different units share the axis in SI, and no one unit is true of it.
        unit = units.pop() if len(units) == 1 else None
        factor, symbol = readable(unit, np.array(extremes))
        text = default if (given := getattr(self.spec, f"{side}_label")) is None else given
        return f"{text} ({symbol})" if text and symbol else text or symbol, factor

    def limits(self, side: str, factor: float) -> list[float]:
        return [end.values.item() * factor for end in self.series(f"{side}_range").values()]

    def set_axis(self, side: str, default: str, arrays: Sequence[Array]) -> float:
        """Label and scale the x or y axis. Returns the factor that values on it need."""
        from matplotlib import ticker

        text, factor = self.label(side, default, arrays)
        axis = getattr(self.axes, f"{side}axis")
        axis.set_label_text(text)
        if self.spec.log in (side, "both"):
            self.axes.set(**{f"{side}scale": "log"})
            # The usual formatters write mathtext, which is switched off for users' text.
            axis.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))
            axis.set_minor_formatter(partial(_minor_label, axis))
        elif arrays and all(array.dtype.kind in "iub" for array in arrays):
            axis.set_major_locator(ticker.MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
        if limits := self.limits(side, factor):
            self.axes.set(**{f"{side}lim": limits})
        return factor

    def name(self, artist: Any, label: str) -> None:
        if label:
            artist.set_label(label)
            self.legend.append((artist, label))

    def draw_marks(self, factor: float) -> None:
        for label, positions in self.series("marks").items():
            for number, position in enumerate(positions.values.ravel()[:100]):
                line = self.axes.axvline(position * factor, color=GREY, linestyle=":", lw=1.2)
                self.name(line, "" if number else label)

    def draw_legend(self) -> None:
        if 0 < len(self.legend) <= MAX_LEGEND_ENTRIES:
            beside = {"loc": "upper left", "bbox_to_anchor": (1, 1)}
            self.axes.legend(
                *zip(*self.legend, strict=True),
                **beside if len(self.legend) > 3 or self.spec.kind == "bars" else {"loc": "best"},
            )
