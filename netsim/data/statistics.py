"""Centring, scaling, mixing and whitening, with statistics from the training rows alone."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from netsim.data.entry import Entry
from netsim.data.nodes import Draw, Node, Transform, fitted_map, mapped
from netsim.language.spec.base import Amount

MAX_COMPONENTS = 5000
# Variation below this share of the values' level is rounding error, which must not be amplified.
_CONSTANT = 1e-12
# From the training rows to an offset and a factor.
Fit = Callable[[Draw], tuple[np.ndarray, np.ndarray]]


def standardised(node: Node, scope: str, rescale: bool, key: str, entry: Entry) -> Node:
    def per_sample(values: np.ndarray) -> np.ndarray:
        mean = values.mean(axis=-1, keepdims=True)
        values -= mean
        return values * _inverse(values.std(axis=-1, keepdims=True), mean) if rescale else values

    def fit(draw: Draw) -> tuple[np.ndarray, np.ndarray]:
        mean = _mean(node, scope, draw)
        if not rescale:
            return mean, np.ones_like(mean)
        spread = np.sqrt(_mean(mapped(node, lambda values: (values - mean) ** 2), scope, draw))
        # A feature that is constant in training keeps its scale, in case it varies later.
        return mean, np.where(spread > _CONSTANT * np.abs(mean), _inverse(spread, mean), 1)

    if scope == "sample":
        return mapped(node, per_sample)
    return _affine(node, scope, fit, 0, key, entry)


def ranged(node: Node, scope: str, low: float, high: float, key: str, entry: Entry) -> Node:
    def per_sample(values: np.ndarray) -> np.ndarray:
        least = values.min(axis=-1, keepdims=True)
        span = values.max(axis=-1, keepdims=True) - least
        return low + (values - least) * (high - low) * _inverse(span, least)

    def fit(draw: Draw) -> tuple[np.ndarray, np.ndarray]:
        least, greatest = np.full(node.field.width, np.inf), np.full(node.field.width, -np.inf)
        for values in draw.training_values(node):
            least = np.minimum(least, values.min(axis=0))
            greatest = np.maximum(greatest, values.max(axis=0))
        if scope == "all":
            least, greatest = least.min(), greatest.max()
        return least, (high - low) / np.where(greatest > least, greatest - least, 1)

    if scope == "sample":
        return mapped(node, per_sample)
    return _affine(node, scope, fit, low, key, entry)


def with_length(node: Node, length: float) -> Node:
    def rescale(values: np.ndarray) -> np.ndarray:
        return values * (length * _inverse(np.linalg.norm(values, axis=-1, keepdims=True), 0))

    return mapped(node, rescale)


def _inverse(spread: np.ndarray, level: np.ndarray | float) -> np.ndarray:
    varies = spread > _CONSTANT * np.abs(level)
    return np.where(varies, 1 / np.where(varies, spread, 1), 0)


def _mean(node: Node, scope: str, draw: Draw) -> np.ndarray:
    total = sum(values.sum(axis=0, dtype=float) for values in draw.training_values(node))
    mean = np.asarray(total) / (len(draw.training) * (node.field.frames or 1))
    return mean.mean() if scope == "all" else mean


def _affine(node: Node, scope: str, fit: Fit, low: float, key: str, entry: Entry) -> Node:
    """(values - offset) * factor + low."""
    shape = () if scope == "all" else (node.field.width,)
    shapes = dict.fromkeys([f"{key}.offset", f"{key}.factor"], shape)

    def transform(draw: Draw) -> Transform:
        offset, factor = draw.fitted(shapes, lambda: fit(draw), entry)
        shifts = offset.any()

        def apply(values: np.ndarray) -> np.ndarray:
            if shifts:
                values -= offset
            values *= factor
            return values + low if low else values

        return apply

    return fitted_map(node, transform)


def mixed(node: Node, given: list[list[Amount]] | Amount, key: str, entry: Entry) -> Node:
    width = node.field.width
    if isinstance(given, list) and (not given or any(len(row) != width for row in given)):
        raise entry.error(
            f"the field has {width} values, so each row of the matrix needs {width}",
            "Give such rows, or a formula of i and j, which fits any size.",
        )
    shape = (len(given) if isinstance(given, list) else width, width)
    entry.check_bytes(8 * shape[0] * width, "the matrix")

    def matrix(rng: np.random.Generator) -> np.ndarray:
        if isinstance(given, list):
            return np.array([[entry.number(item) for item in row] for row in given])
        indices = {"i": np.arange(width)[None, :], "j": np.arange(width)[:, None]}
        return entry.evaluate(given, indices, rng, shape)

    def transform(draw: Draw) -> Transform:
        (mixing,) = draw.fitted({key: shape}, lambda: (matrix(draw.rng(key)),), entry)
        return lambda values: values @ mixing.T

    matrix(np.random.default_rng(0))  # Faults show when the data set opens.
    return fitted_map(node, transform, replace(node.field, shape=shape[:1], columns=None))


def whitened(
    node: Node, method: str, components: int | None, training: int, key: str, entry: Entry
) -> Node:
    width = node.field.width
    rows = training * (node.field.frames or 1)
    available = min(width, rows)
    if available > MAX_COMPONENTS:
        cause = f"whitening is limited to {MAX_COMPONENTS} features or samples"
        raise entry.error(cause, "Reduce the data with 'size' or 'limit'.")
    if components and components > width:
        raise entry.error(f"{width} features have no {components} components", "Ask for fewer.")
    kept = components or width
    entry.check_bytes(8 * width * kept, "the whitening matrix", "Set 'components'.")
    shapes = {f"{key}.mean": (width,), f"{key}.axes": (kept, width), f"{key}.variances": (kept,)}

    def transform(draw: Draw) -> Transform:
        mean, axes, variances = draw.fitted(shapes, lambda: _axes(node, kept, rows, draw), entry)
        projection = axes.T * _inverse(np.sqrt(variances), 0)
        if method == "pca":
            return lambda values: (values - mean) @ projection
        return lambda values: (values - mean) @ projection @ axes

    as_components = replace(node.field, shape=(kept,), columns=None)
    return fitted_map(node, transform, as_components if method == "pca" else None)


def _axes(node: Node, kept: int, rows: int, draw: Draw) -> tuple[np.ndarray, ...]:
    """The mean, the principal axes as rows, and their variances, largest first."""
    mean = _mean(node, "feature", draw)
    centred = (values - mean for values in draw.training_values(node))
    if rows < node.field.width:
        _, singular, axes = np.linalg.svd(np.vstack(list(centred)), full_matrices=False)
        variances = singular**2 / rows
    else:
        ascending, columns = np.linalg.eigh(sum(values.T @ values for values in centred) / rows)
        variances, axes = ascending[::-1], columns.T[::-1]
    variances = np.where(variances > 1e-13 * variances[0], variances, 0)[:kept]
    axes = axes[:kept]
    # LAPACK's choice of sign differs between machines.
    axes = axes * np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)])[:, None]
    lacking = kept - len(axes)
    return mean, np.pad(axes, ((0, lacking), (0, 0))), np.pad(variances, (0, lacking))
