"""Points in a plane, with weight vectors, decision lines and Gaussians."""

import math
from typing import Any

import numpy as np

from netsim.errors import SpecError
from netsim.figures.curves import MAX_VECTOR_DOTS
from netsim.figures.images import add_colour_bar, colour_scale
from netsim.figures.panel import COLOURS, INK, MAX_LEGEND_ENTRIES, Panel, colour, squeezed
from netsim.results.deferred import Array, xr
from netsim.results.measures.arrays import aligned, axes_text

MAX_DOTS = 50_000
MAX_OVERLAYS = 64
_MARKERS = "os^Dv<>Pp*hX"
_ACCENTS = (INK, *COLOURS[1:5])


def scatter(panel: Panel) -> None:
    x, y, shade = _points(panel)
    paired = not panel.series("x")
    names = ("coordinate 0", "coordinate 1") if paired else map(panel.expression, ("x", "scatter"))
    both = [x, y] if paired else []
    factors = np.array(
        [
            panel.set_axis(side, name, both or [v])
            for side, name, v in zip("xy", names, (x, y), strict=True)
        ]
    )
    step = max(1, math.ceil(x.size / MAX_DOTS))
    points = np.column_stack([x.values.ravel(), y.values.ravel()])[::step] * factors
    _draw_dots(panel, points, shade, step)
    _draw_paths(panel, factors)
    _draw_arrows(panel, factors)
    if panel.spec.ellipses:
        _draw_ellipses(panel, factors)
    panel.axes.autoscale_view()
    if panel.spec.boundary:
        _draw_boundary(panel, factors)
    # Angles are only true at equal scales.
    if panel.spec.arrows and not panel.spec.log:
        fixed = panel.spec.x_range or panel.spec.y_range or panel.spec.boundary
        panel.axes.set_aspect("equal", "box" if fixed else "datalim")
    panel.draw_legend()


def _points(panel: Panel) -> tuple[Array, Array, Array | None]:
    y = panel.only("scatter")
    if panel.series("x"):
        x = panel.only("x")
    elif panel.spec.x is not None:
        if panel.spec.x not in y.dims:
            raise SpecError(None, f"There is no axis '{panel.spec.x}' in {axes_text(y)}")
        x = y[panel.spec.x]
    elif y.ndim >= 2:
        x, y = (y.isel({y.dims[-1]: n}, drop=True) for n in (0, 1))
    else:
        raise SpecError(None, "A scatter needs rows of coordinates", "Or give the positions as x.")
    shades = [panel.only("colour")] if panel.series("colour") else []
    x, y, *shades = xr.broadcast(*aligned([x, y, *shades]))
    return x, y, next(iter(shades), None)


def _draw_dots(panel: Panel, points: np.ndarray, shade: Array | None, step: int) -> None:
    style: dict[str, Any] = {
        "s": np.clip(350 / math.sqrt(len(points) or 1), 3, 90),
        "alpha": 1 if len(points) < 50 else 0.65,
        "lw": 0,
        "rasterized": len(points) > MAX_VECTOR_DOTS,
    }
    if shade is None:
        panel.axes.scatter(*points.T, color=COLOURS[0], **style)
        return
    values = shade.values.ravel()[::step].astype(float)
    classes, names = np.unique(values), shade.attrs.get("classes", ())
    if len(classes) > MAX_LEGEND_ENTRIES or np.any(classes != np.round(classes)):
        text, factor = panel.label("colour", panel.expression("colour"), [shade])
        scale = colour_scale(values * factor, panel.limits("colour", factor))
        add_colour_bar(
            panel, panel.axes.scatter(*points.T, c=values * factor, **scale, **style), text
        )
        return
    for number, value in enumerate(classes):
        style |= {"color": colour(number, len(classes)), "marker": _MARKERS[number]}
        name = names[int(value)] if 0 <= value < len(names) else f"{value:g}"
        panel.name(panel.axes.scatter(*points[values == value].T, **style), str(name))


def _rows(array: Array, what: str) -> np.ndarray:
    """Each row's first two coordinates, as the points show theirs."""
    array = squeezed(array)
    if not array.ndim:
        raise SpecError(None, f"'{what}' needs at least two coordinates")
    return array.values.reshape(-1, array.shape[-1])[:, :2].astype(float)


def _draw_paths(panel: Panel, factors: np.ndarray) -> None:
    for number, (label, array) in enumerate(panel.series("path").items()):
        rows = _rows(array, "path") * factors
        shade = _ACCENTS[(number + 1) % len(_ACCENTS)]
        (line,) = panel.axes.plot(*rows.T, color=shade, lw=1.3, marker="o", markevery=[-1], ms=4)
        panel.name(line, label)


def _draw_arrows(panel: Panel, factors: np.ndarray) -> None:
    from matplotlib.lines import Line2D

    for number, (label, array) in enumerate(panel.series("arrows").items()):
        shade = _ACCENTS[number % len(_ACCENTS)]
        style = {"arrowstyle": "-|>", "color": shade, "lw": 2, "shrinkA": 0, "shrinkB": 0}
        for tip in _rows(array, "arrows")[:MAX_OVERLAYS] * factors:
            panel.axes.annotate("", tip, (0, 0), arrowprops=style | {"mutation_scale": 14})
            panel.axes.update_datalim([(0, 0), tip])
        panel.name(Line2D([], [], color=shade, lw=2), label)


def _draw_boundary(panel: Panel, factors: np.ndarray) -> None:
    if (weights := panel.only("boundary", "weights")).shape[-1:] != (2,):
        raise SpecError(None, "A decision line can be drawn only for two inputs")
    rows = _rows(weights, "boundary") / factors
    thresholds = np.broadcast_to(panel.only("boundary", "threshold").values.ravel(), len(rows))
    # The points decide the view, wherever the line lies.
    panel.axes.margins(0.12)
    panel.axes.set(xlim=panel.axes.get_xlim(), ylim=panel.axes.get_ylim())
    for normal, threshold in zip(rows[:MAX_OVERLAYS], thresholds, strict=False):
        if normal.any():
            nearest = normal * threshold / (normal @ normal)
            along = np.array([-normal[1], normal[0]]) / np.hypot(*normal)
            panel.axes.axline(nearest, nearest + along, color=INK, linestyle="--", lw=1.3)


def _draw_ellipses(panel: Panel, factors: np.ndarray) -> None:
    centres = panel.only("ellipses", "centres")
    rows = _rows(centres, "centres")
    spreads = _covariances(panel.only("ellipses", "variances").values, len(rows), centres.shape[-1])
    turn = np.linspace(0, 2 * np.pi, 100)
    for centre, spread in zip(rows[:MAX_OVERLAYS], spreads, strict=False):
        variances, directions = np.linalg.eigh(spread[:2, :2])
        outline = (directions * np.sqrt(variances.clip(0))) @ [np.cos(turn), np.sin(turn)]
        for deviations, alpha in ((1, 1), (2, 0.4)):
            ring = (centre + deviations * outline.T) * factors
            panel.axes.plot(*ring.T, color=INK, lw=1.3, alpha=alpha)
        panel.axes.plot(*centre * factors, marker="+", color=INK, ms=9)


def _covariances(variances: np.ndarray, count: int, width: int) -> np.ndarray:
    if variances.size == count * width * width:
        return variances.reshape(count, width, width)
    if variances.size not in (1, count, count * width):
        cause = f"{variances.size} variances do not suit {count} Gaussians of {width} coordinates"
        raise SpecError(None, cause)
    per_centre = variances.reshape(count if variances.size > 1 else 1, -1, 1)
    return np.broadcast_to(per_centre * np.eye(width), (count, width, width))
