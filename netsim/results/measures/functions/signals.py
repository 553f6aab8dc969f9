"""Spectra, and the structure of small images."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from netsim.errors import SpecError
from netsim.results.deferred import Array, xr
from netsim.results.measures.arrays import floating, image_axis, unit_of
from netsim.results.measures.functions.axes import coordinate
from netsim.results.measures.functions.registry import Axis, function
from netsim.results.measures.gabor import PROPERTIES, fit_gabors
from netsim.results.units import product


@function(unit=(2,))
def spectrum(x: Array, axis: Axis) -> Array:
    line = coordinate(x, axis)
    steps, count = np.diff(line.values), line.size
    if count < 2 or not np.allclose(steps, steps[0], rtol=1e-4, atol=0):
        raise SpecError(None, f"A spectrum needs evenly spaced values along '{axis}'")

    def power(values: np.ndarray) -> np.ndarray:
        one_sided = np.abs(np.fft.rfft(values) / count) ** 2
        one_sided[..., 1 : (count + 1) // 2] *= 2
        return one_sided

    result = xr.apply_ufunc(power, x, input_core_dims=[[axis]], output_core_dims=[["frequency"]])
    attrs = {"units": product((unit_of(line), -1)) or "1"}
    return result.assign_coords(
        frequency=("frequency", np.fft.rfftfreq(count, abs(steps.mean())), attrs)
    )


def _images(x: Array, axis: str | None) -> tuple[Array, np.ndarray]:
    """The array with its pixels last, and its images as (image, row, col)."""
    axis, shape = image_axis(x, axis)
    if len(shape) != 2 or min(shape) < 3:
        raise SpecError(None, f"This needs grey images of at least 3 x 3, but the shape is {shape}")
    x = floating(x).transpose(..., axis)
    return x, x.values.reshape(-1, *shape)


@lru_cache(maxsize=2)
def _fits(pixels: bytes, shape: tuple[int, ...]) -> dict[str, np.ndarray]:
    """Measures and figures ask for several properties of the same fields."""
    return fit_gabors(np.frombuffer(pixels).reshape(shape))


def _gabor(name: str) -> Callable[..., Array]:
    def compute(x: Array, axis: Axis | None = None) -> Array:
        x, images = _images(x, axis)
        values = _fits(images.astype(float).tobytes(), images.shape)[name]
        like = x if name == "fit" else x.isel({x.dims[-1]: 0}, drop=True)
        return like.copy(data=values.reshape(like.shape).copy())

    return compute


for _name in PROPERTIES:
    function(unit=(1,) if _name == "fit" else (), name=f"gabor_{_name}")(_gabor(_name))


@function(unit=())
def oriented_autocorrelation(x: Array, axis: Axis, turn: float = 0) -> Array:
    pixels, shape = image_axis(x)
    x, _ = _images(x, pixels)
    return xr.apply_ufunc(
        lambda patches: _autocorrelation(patches.reshape(-1, *shape), np.radians(turn)),
        x,
        input_core_dims=[[axis, pixels]],
        output_core_dims=[["lag"]],
        vectorize=True,
    )


def _autocorrelation(patches: np.ndarray, turn: float) -> np.ndarray:
    from scipy.ndimage import map_coordinates

    patches = patches - patches.mean()
    direction = _dominant_direction(patches)[:, None] + turn
    length = min(patches.shape[1:])
    along = np.arange(length) - (length - 1) / 2
    rows = (patches.shape[1] - 1) / 2 + along * np.sin(direction)
    cols = (patches.shape[2] - 1) / 2 + along * np.cos(direction)
    which = np.broadcast_to(np.arange(len(patches))[:, None], rows.shape)
    lines = map_coordinates(patches, [which, rows, cols], order=1, mode="nearest")
    pairs = ((lines[:, : length - lag], lines[:, lag:]) for lag in range(length))
    return np.array([np.sum(a * b) / np.sqrt(np.sum(a * a) * np.sum(b * b)) for a, b in pairs])


def _dominant_direction(patches: np.ndarray) -> np.ndarray:
    """The direction of least change near each patch's centre, from the structure tensor."""
    down, right = np.gradient(patches, axis=(1, 2))
    rows, cols = (np.exp(-8 * np.linspace(-1, 1, side) ** 2) for side in patches.shape[1:])
    doubled = ((right + 1j * down) ** 2 * np.outer(rows, cols)).sum(axis=(1, 2))
    return np.angle(doubled) / 2 + np.pi / 2
