"""Mosaics of small images, and heat maps."""

import math
from typing import Any

import numpy as np

from netsim.errors import SpecError
from netsim.figures.panel import Panel, inputs, squeezed, tick_labels
from netsim.language.spec.outputs import FigureSpec
from netsim.results import FigureData
from netsim.results.deferred import Array
from netsim.results.measures.arrays import axes_text, image_axis
from netsim.results.measures.functions.axes import unflatten
from netsim.results.measures.functions.registry import Axis
from netsim.results.measures.functions.statistics import block_mean
from netsim.results.variables import shape_along

MAX_TILES = 1024
MAX_SIDE = 512  # of a heat map, so that each value gets a pixel


def mosaic(panel: Panel) -> None:
    array = panel.only("mosaic")
    tiles, columns = _tiles(array, panel.spec)
    sheet = _sheet(_greys(tiles, panel.spec.scale == "shared"), columns)
    blocky = "nearest" if max(sheet.shape) <= 900 else "antialiased"
    panel.axes.imshow(sheet, cmap="gray", vmin=0, vmax=1, interpolation=blocky)
    panel.axes.set(xticks=[], yticks=[], frame_on=False)
    if (total := array.size // tiles[0].size) > len(tiles):
        panel.axes.set_xlabel(f"the first {len(tiles):,} of {total:,}")


def mosaic_aspect(data: FigureData) -> float:
    """Height over width, within what makes a reasonable page."""
    try:
        tiles, columns = _tiles(squeezed(inputs(data, 0)["mosaic"][""]), data.spec)
    except SpecError:
        return 0.5
    aspect = math.ceil(len(tiles) / columns) * tiles.shape[1] / (columns * tiles.shape[2])
    return min(max(aspect, 0.12), 1.4)


def _tiles(array: Array, spec: FigureSpec) -> tuple[np.ndarray, int]:
    axis, shape = image_axis(array, spec.tile)
    if shape[2:] not in ((), (3,)):
        raise SpecError(None, f"A tile is rows x columns, or that x 3 colours, but not {shape}")
    array = array.transpose(..., axis)
    tiles = array.values.reshape(-1, *shape)[:MAX_TILES].astype(float)
    if array.ndim > 2:
        natural = array.shape[-2]  # two further axes make the rows and the columns
    elif array.ndim == 2 and len(layout := shape_along(array, array.dims[0])) == 2:
        natural = layout[1]
    else:
        natural = len(tiles) if len(tiles) <= 10 else math.ceil(math.sqrt(len(tiles)))
    return tiles, min(spec.columns or natural, len(tiles))


def _greys(tiles: np.ndarray, shared: bool) -> np.ndarray:
    """Values from 0 to 1. Signed data has zero at mid-grey."""
    tiles = np.nan_to_num(tiles, nan=0, posinf=0, neginf=0)
    axes = None if shared else tuple(range(1, tiles.ndim))
    largest = np.abs(tiles).max(axes, keepdims=True)
    scaled = tiles / np.where(largest > 0, largest, 1)
    # A reconstruction of a photograph dips a little below zero, and should look like one.
    signed = -tiles[tiles < 0].sum() > 0.1 * tiles[tiles > 0].sum()
    return 0.5 + scaled / 2 if signed else scaled.clip(0, 1)


def _sheet(tiles: np.ndarray, columns: int) -> np.ndarray:
    # Tiny tiles are enlarged, or the gaps would be as thick as their pixels.
    zoom = math.ceil(16 / max(tiles.shape[1:3]))
    tiles = tiles.repeat(zoom, 1).repeat(zoom, 2)
    count, height, width, *colours = tiles.shape
    rows, gap = math.ceil(count / columns), max(1, width // 24)
    # White gaps would merge with the pixels of black-and-white pictures.
    gap_grey = 0.6 if np.isin(tiles, (0, 1)).all() else 1.0
    cells = np.full((rows * columns, height + gap, width + gap, *colours), gap_grey)
    cells[:count, :height, :width] = tiles
    grid = cells.reshape(rows, columns, *cells.shape[1:]).swapaxes(1, 2)
    return grid.reshape(rows * (height + gap), -1, *colours)[:-gap, :-gap]


def heatmap(panel: Panel) -> None:
    array = _plane(panel.only("heatmap"))
    text, factor = panel.label("colour", panel.expression("heatmap"), [array])
    values = _coarse(array).values * factor
    (left, right), (first, last) = (
        _edges(panel, side, array[axis]) for side, axis in zip("xy", array.dims[::-1], strict=True)
    )
    image = panel.axes.imshow(
        values,
        extent=(left, right, last, first),
        aspect="equal" if array.dims == ("row", "col") else "auto",
        interpolation="nearest",
        **colour_scale(values, panel.limits("colour", factor)),
    )
    add_colour_bar(panel, image, text)


def _plane(array: Array) -> Array:
    if array.ndim == 1 and len(shape_along(array, array.dims[0])) == 2:
        array = unflatten(array).assign_attrs(array.attrs)
    if array.ndim == 1:
        array = array.expand_dims("row")
    if array.ndim != 2:
        cause = f"A heat map needs two axes, but this has {axes_text(array)}"
        raise SpecError(None, cause, "Select or average along the others.")
    if "time" in array.dims:
        array = array.transpose(..., "time")
    return array


def _coarse(array: Array) -> Array:
    for axis, size in array.sizes.items():
        if size > MAX_SIDE:
            array = block_mean(array, Axis(str(axis)), math.ceil(size / MAX_SIDE))
    return array


def _edges(panel: Panel, side: str, line: Array) -> tuple[float, float]:
    steps = np.diff(line.values)
    if "classes" in line.attrs or not (
        steps.size and np.allclose(steps, steps[0], rtol=1e-4, atol=0)
    ):
        panel.set_axis(side, str(line.name), [])
        every = math.ceil(line.size / 12)
        getattr(panel.axes, f"set_{side}ticks")(
            range(0, line.size, every), tick_labels(line)[::every]
        )
        return -0.5, line.size - 0.5
    factor = panel.set_axis(side, str(line.name), [line])
    return (line.values[0] - steps[0] / 2) * factor, (line.values[-1] + steps[0] / 2) * factor


def colour_scale(values: np.ndarray, limits: list[float]) -> dict[str, Any]:
    """Blue to red about zero for signed values, and otherwise dark to light."""
    finite = values[np.isfinite(values)]
    low, high = limits or ((finite.min(), finite.max()) if finite.size else (0, 1))
    if low < 0 < high and not limits:
        low, high = -max(-low, high), max(-low, high)
    return {"cmap": "RdBu_r" if low == -high != 0 else "viridis", "vmin": low, "vmax": high}


def add_colour_bar(panel: Panel, image: Any, text: str) -> None:
    bar = panel.axes.figure.colorbar(
        image, cax=panel.axes.inset_axes((1.03, 0, 0.035, 1)), label=text
    )
    bar.outline.set_visible(False)
