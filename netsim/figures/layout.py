"""Places a grid of panels so that all their text fits, measuring each text once.

matplotlib's own layouts measure every tick a dozen times, and again for each format.
All lengths here are in pixels.
"""

import textwrap
from typing import Any, cast

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, LogLocator, MaxNLocator
from matplotlib.transforms import Bbox, ScaledTranslation

# In points.
EDGE, LABEL_GAP, TITLE_GAP, LINE = 4, 4, 8, 13
USUAL_MARGINS = (42, 34, 6, 22)  # left, bottom, right, top
# Text that would squeeze the panels below this share of the figure is cut off instead.
SMALLEST_SHARE = 0.3
MAX_INTERVALS = 7
MAX_TURNS = 4
# With so many labelled ticks, a logarithmic axis goes without the small ones between them.
TICKS_THAT_SUFFICE = 4
SHORTEST_TITLE_LINE = 16  # characters


def lay_out(figure: Figure, columns: int) -> None:
    """For a figure on an Agg canvas. It then draws as it stands, with no layout engine."""
    renderer = cast(FigureCanvasAgg, figure.canvas).get_renderer()
    room = _room_for_panels(figure, renderer)
    # The number of ticks follows a panel's size, so that comes close to its last value first.
    margins = np.tile(USUAL_MARGINS, (len(figure.axes), 1)) * figure.dpi / 72
    margins[:, 2] += [_legend_overhang(axes, renderer) for axes in figure.axes]
    _place(figure, room, columns, margins)
    for turn in range(MAX_TURNS):
        measured = np.array([_margins(axes, renderer) for axes in figure.axes])
        margins, earlier = (np.maximum(margins, measured) if turn else measured), margins
        _place(figure, room, columns, margins)
        rights = margins[:, 2]
        wrapped = [_wrap_title(*pair, renderer) for pair in zip(figure.axes, rights, strict=True)]
        has_moved = not np.allclose(margins, earlier, atol=EDGE)
        if not (any(wrapped) or (has_moved and any(map(_stretches, figure.axes)))):
            return


def _stretches(axes: Any) -> bool:
    """At equal scales the limits, and so the ticks, follow the panel's shape."""
    return axes.get_adjustable() == "datalim" and axes.get_aspect() != "auto"


def _room_for_panels(figure: Figure, renderer: Any) -> Bbox:
    """Between the figure's heading and its caption."""
    left, bottom, right, top = figure.bbox.extents
    for text in figure.texts:
        box = text.get_window_extent(renderer)
        if text.get_verticalalignment() == "top":
            top = box.y0
        else:
            bottom = box.y1
    return Bbox.from_extents(left, bottom, right, top)


def _place(figure: Figure, room: Bbox, columns: int, margins: np.ndarray) -> None:
    """All panels get one size, and each row and column the widest margins in it."""
    rows = -(-len(margins) // columns)
    cells = np.zeros((rows * columns, 4))
    cells[: len(margins)] = margins + EDGE * figure.dpi / 72
    left, bottom, right, top = cells.reshape(rows, columns, 4).transpose(2, 0, 1)
    xs, width = _spread(room.width, left.max(axis=0), right.max(axis=0))
    depths, height = _spread(room.height, top.max(axis=1), bottom.max(axis=1))
    for number, axes in enumerate(figure.axes):
        row, column = divmod(number, columns)
        box = Bbox.from_bounds(xs[column], room.y1 - depths[row] - height, width, height)
        axes.set_position(box.transformed(figure.transFigure.inverted()))
        axes.set_in_layout(True)  # For `savefig.bbox: tight`.


def _spread(length: float, before: np.ndarray, after: np.ndarray) -> tuple[np.ndarray, float]:
    """Where each panel starts along one direction, and how long they all are."""
    wanted = (before + after).sum()
    granted = min(wanted, (1 - SMALLEST_SHARE) * length)
    before, after = before * granted / wanted, after * granted / wanted
    size = (length - granted) / len(before)
    ends = np.cumsum(before + size + after)
    return ends - after - size, size


def _legend_overhang(axes: Any, renderer: Any) -> float:
    legend = axes.get_legend()
    is_beside = legend and legend.get_bbox_to_anchor().width == 0
    return legend.get_window_extent(renderer).x1 - axes.bbox.x1 if is_beside else 0


def _margins(axes: Any, renderer: Any) -> np.ndarray:
    """How far a panel's text reaches beyond its left, bottom, right and top."""
    axes.apply_aspect()
    boxes = [axes.bbox]
    if axes.axison:
        boxes += [_labelled_box(axis, renderer) for axis in (axes.xaxis, axes.yaxis)]
    for colour_bar in axes.child_axes:
        colour_bar.apply_aspect(colour_bar.get_axes_locator()(colour_bar, renderer))
        _fix_ticks(colour_bar.yaxis)
        boxes.append(colour_bar.get_tightbbox(renderer))
    left, bottom, right, top = np.abs(Bbox.union(boxes).extents - axes.bbox.extents)
    right = max(right, _legend_overhang(axes, renderer))
    return np.array([left, bottom, right, max(top, _title_height(axes))])


def _labelled_box(axis: Any, renderer: Any) -> Bbox:
    """Fixes an axis's label beside its ticks, and gives the box around both."""
    axes, figure = axis.axes, axis.figure
    _fix_ticks(axis)
    axis.set_label_coords(0.5, 0.5)
    axis.label.set_visible(False)
    box = Bbox.union([axes.bbox, axis.get_tightbbox(renderer) or axes.bbox])
    axis.label.set_visible(True)
    outwards = np.array([0, -1] if axis is axes.xaxis else [-1, 0])
    reach = (box.p0 - axes.bbox.p0) @ outwards / figure.dpi + LABEL_GAP / 72
    across, up = reach * outwards
    shift = ScaledTranslation(across, up, figure.dpi_scale_trans)
    axis.set_label_coords(*0.5 + 0.5 * outwards, transform=axes.transAxes + shift)
    lines = len(axis.get_label_text().splitlines())
    return Bbox([box.p0 + outwards * lines * (LINE + LABEL_GAP / 2) * figure.dpi / 72, box.p1])


def _fix_ticks(axis: Any) -> None:
    """Other ticks than those measured might be wider, and those out of view only cost time."""
    locator = axis.get_major_locator()
    if isinstance(locator, MaxNLocator):
        locator.set_params(nbins=int(np.clip(axis.get_tick_space(), 1, MAX_INTERVALS)))
    if isinstance(locator, MaxNLocator | LogLocator) and not _stretches(axis.axes):
        major = _in_view(axis, axis.get_majorticklocs())
        minor = axis.get_minorticklocs() if len(major) < TICKS_THAT_SUFFICE else []
        axis.set_major_locator(FixedLocator(major))
        axis.set_minor_locator(FixedLocator(_in_view(axis, minor)))


def _in_view(axis: Any, ticks: Any) -> list[float]:
    scaled = axis.get_transform().transform
    low, high = sorted(scaled(axis.get_view_interval()))
    slack = (high - low) * 1e-10
    return [tick for tick in ticks if low - slack <= scaled([tick])[0] <= high + slack]


def _wrap_title(axes: Any, right_margin: float, renderer: Any) -> bool:
    """Breaks a title that runs past its panel's margin, and says whether it did."""
    axes.apply_aspect()
    title = _title(axes)
    text = title.get_text()
    end = axes.get_position(original=True).x1 * axes.figure.bbox.width + right_margin + EDGE
    share = (end - axes.bbox.x0) / max(title.get_window_extent(renderer).width, 1)
    if share < 1:
        longest = max(map(len, text.splitlines()))
        title.set_text(textwrap.fill(text, max(int(share * longest), SHORTEST_TITLE_LINE)))
    return title.get_text() != text


def _title(axes: Any) -> Any:
    """Fixed above the panel, and above a power of ten that the y axis may show."""
    return axes.set_title(axes.get_title(loc="left"), loc="left", y=1, pad=_title_gap(axes))


def _title_gap(axes: Any) -> float:
    return TITLE_GAP + (LINE if axes.yaxis.get_offset_text().get_text() else 0)


def _title_height(axes: Any) -> float:
    lines = len(_title(axes).get_text().splitlines())
    return (_title_gap(axes) + (lines - 0.25) * LINE) * axes.figure.dpi / 72 if lines else 0
