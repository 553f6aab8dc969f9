"""Linear algebra. A matrix has a row per `target` and a column per `source`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from netsim.errors import SpecError
from netsim.results.deferred import Array, xr
from netsim.results.measures.arrays import (
    aligned,
    axes_text,
    check_size,
    floating,
    loaded,
    unit_of,
    with_shapes,
    with_unit,
)
from netsim.results.measures.functions.axes import as_matrix, renamed
from netsim.results.measures.functions.registry import Axis, Function, function
from netsim.results.measures.functions.statistics import centred, norm, rms, size
from netsim.results.units import product

MATRIX = ["target", "source"]
# Decompositions take time as the cube of this.
MAX_DECOMPOSED_SIDE = 10_000


@function(unit=(1, 1))
def dot(a: Array, b: Array, *axes: Axis) -> Array:
    for axis in axes:
        if axis not in a.dims or axis not in b.dims:
            cause = (
                f"Both arrays need the axis '{axis}', but have {axes_text(a)} and {axes_text(b)}"
            )
            raise SpecError(None, cause, "Name the axes to use, and rename() one if need be.")
    check_size(n for axis, n in {**a.sizes, **b.sizes}.items() if axis not in axes)
    return xr.dot(floating(a), floating(b), dim=list(axes), optimize=True)


def _product_over(a: Array, b: Array, axis: Any) -> Array:
    a, b = (loaded(array) for array in aligned([a, b]))
    result = dot(a, b, axis).drop_attrs(deep=False)
    return with_shapes(with_unit(result, product((unit_of(a), 1), (unit_of(b), 1))), [a, b])


def _matrix_product(a: Array, b: Array) -> Array:
    left, right = (set(MATRIX) <= set(array.dims) for array in (a, b))
    a = renamed(a, {"source" if left else "neuron": "inner"})
    b = renamed(b, {"target" if right else "neuron": "inner"})
    if "inner" not in a.dims or "inner" not in b.dims:
        cause = "Each side of @ must be a matrix (target, source) or have the axis neuron"
        raise SpecError(None, cause, "For other axes use dot(a, b, AXIS).")
    result = _product_over(a, b, "inner")
    if left and right:
        return as_matrix(result)
    if left or right:
        return renamed(result, {"target" if left else "source": "neuron"}).transpose(..., "neuron")
    return result


matrix_product = Function(_matrix_product, raw=True)


@function(unit=())
def cosine(a: Array, b: Array, *axes: Axis) -> Array:
    return (dot(a, b, *axes) / (norm(a, *axes) * norm(b, *axes))).clip(-1, 1)


@function(unit=())
def angle(a: Array, b: Array, *axes: Axis) -> Array:
    cosines = cosine(a, b, *axes)
    return cosines.copy(data=np.degrees(np.arccos(cosines.values)))


def _about_means(a: Array, b: Array, axes: tuple[Axis, ...]) -> list[Array]:
    return [centred(x, tuple(axis for axis in axes if axis in x.dims)) for x in (a, b)]


@function(unit=(1, 1))
def covariance(a: Array, b: Array, *axes: Axis) -> Array:
    return dot(*_about_means(a, b, axes), *axes) / size(a, *axes)


@function(unit=())
def correlation(a: Array, b: Array, *axes: Axis) -> Array:
    return cosine(*_about_means(a, b, axes), *axes)


def _with_neurons(x: Array) -> Array:
    return x if "neuron" in x.dims else x.expand_dims("neuron", -1)


@function(raw=True)
def outer(a: Array, b: Array, axis: Axis) -> Array:
    a = renamed(_with_neurons(a), {"neuron": "target"})
    b = renamed(_with_neurons(b), {"neuron": "source"})
    a, b = aligned([a, b])
    total = as_matrix(_product_over(a, b, axis))
    return total.copy(data=total.values / a.sizes[axis])


@function()
def covariance_matrix(x: Array, axis: Axis) -> Array:
    deviations = centred(x, (axis,)).assign_attrs(x.attrs)
    return outer(deviations, deviations, axis)


@function()
def correlation_matrix(x: Array, axis: Axis) -> Array:
    deviations = centred(x, (axis,))
    scores = deviations / rms(deviations, axis)
    return covariance_matrix(scores.assign_attrs(x.attrs, units="1"), axis)


def _of_square(operation: Callable[..., Any], matrix: Array, axes: list[str]) -> Array:
    matrix = floating(as_matrix(matrix))
    if matrix.shape[-1] != matrix.shape[-2]:
        raise SpecError(None, f"The matrix must be square, but is {matrix.shape[-2:]}")
    _check_decomposable(matrix.shape[-1])
    return xr.apply_ufunc(operation, matrix, input_core_dims=[MATRIX], output_core_dims=[axes])


def _check_decomposable(side: int) -> None:
    if side > MAX_DECOMPOSED_SIDE:
        raise SpecError(None, f"A side of {side:,} is above the limit of {MAX_DECOMPOSED_SIDE:,}")


@function(unit=(1,))
def diagonal(matrix: Array) -> Array:
    return _of_square(lambda m: np.diagonal(m, axis1=-2, axis2=-1), matrix, ["neuron"])


@function(unit=(1,))
def off_diagonal(matrix: Array) -> Array:
    return _of_square(lambda m: m[..., ~np.eye(m.shape[-1], dtype=bool)], matrix, ["pair"])


@function(unit=(-1,))
def inverse(matrix: Array) -> Array:
    def inverted(values: np.ndarray) -> np.ndarray:
        found = np.linalg.inv(values)
        # Skeel's condition number, which rows of different scales do not raise.
        condition = np.abs(found) @ np.abs(values).sum(-1, keepdims=True)
        if (condition * np.finfo(values.dtype).eps > 0.1).any():
            way_out = "Use least_squares(), or leave out what the rest determines."
            raise SpecError(None, "The matrix is singular, to within rounding", way_out)
        return found

    return _of_square(inverted, matrix, MATRIX)


@function(unit=())
def log_det(matrix: Array) -> Array:
    return _of_square(lambda m: np.linalg.slogdet(m)[1], matrix, [])


def _symmetric(values: np.ndarray) -> np.ndarray:
    if not np.isfinite(values).all():
        raise SpecError(None, "The matrix holds a NaN or an infinity")
    skew = np.abs(values - values.swapaxes(-1, -2)).max((-1, -2))
    if (skew > 1e-5 * np.abs(values).max((-1, -2))).any():
        raise SpecError(None, "The matrix must be symmetric")
    return values


def _signed(rows: np.ndarray) -> np.ndarray:
    """Each vector with its largest entry positive, whatever sign the library chose."""
    return rows * np.sign(np.take_along_axis(rows, np.abs(rows).argmax(-1)[..., None], -1))


@function(unit=(1,))
def eigenvalues(matrix: Array) -> Array:
    return _of_square(lambda m: np.linalg.eigvalsh(_symmetric(m))[..., ::-1], matrix, ["component"])


@function()
def eigenvectors(matrix: Array) -> Array:
    def rows(values: np.ndarray) -> np.ndarray:
        return _signed(np.linalg.eigh(_symmetric(values))[1].swapaxes(-1, -2)[..., ::-1, :])

    vectors = _of_square(rows, matrix, ["component", "source"]).drop_attrs(deep=False)
    return with_unit(renamed(with_shapes(vectors, [matrix]), {"source": "neuron"}), "1")


@function(unit=())
def principal_components(x: Array, axis: Axis, count: int | None = None) -> Array:
    def rows(values: np.ndarray) -> np.ndarray:
        _check_decomposable(min(values.shape[-2:]))
        return _signed(np.linalg.svd(values, full_matrices=False)[2][..., :count, :])

    axes = {"input_core_dims": [[axis, "neuron"]], "output_core_dims": [["component", "neuron"]]}
    return xr.apply_ufunc(rows, centred(_with_neurons(x), (axis,)), **axes)  # type: ignore[arg-type]


@function(raw=True)
def least_squares(inputs: Array, outputs: Array, axis: Axis) -> Array:
    inputs = renamed(_with_neurons(inputs), {"neuron": "source"})
    outputs = renamed(_with_neurons(outputs), {"neuron": "target"})
    both = [floating(loaded(array)) for array in aligned([inputs, outputs])]
    _check_decomposable(min(both[0].sizes[axis], inputs.sizes["source"]))
    check_size([inputs.sizes["source"], outputs.sizes["target"]])
    weights = xr.apply_ufunc(
        # The cut-off of lstsq; the default would fit the rounding errors of dependent inputs.
        lambda x, y: (np.linalg.pinv(x, max(x.shape[-2:]) * np.finfo(x.dtype).eps) @ y).swapaxes(
            -1, -2
        ),
        *both,
        input_core_dims=[[axis, "source"], [axis, "target"]],
        output_core_dims=[MATRIX],
    )
    unit = product((unit_of(outputs), 1), (unit_of(inputs), -1))
    return with_shapes(with_unit(weights.drop_attrs(deep=False), unit), both)
