"""Fits a Gabor function to each of many small images at once.

    exp(-u**2 / (2 su**2) - v**2 / (2 sv**2)) * (a cos(2 pi f u) + b sin(2 pi f u))

`u` runs across the stripes and `v` along them, both from the centre. A fit starts from peaks of
the image's spectrum and goes on by Levenberg-Marquardt steps.
"""

import numpy as np

PROPERTIES = ("energy", "orientation", "frequency", "phase", "row", "col", "nx", "ny", "fit")
_COL, _ROW, _LOG_SU, _LOG_SV, _THETA, _F, _A, _B = range(8)
_TRIAL_STEPS, _FINAL_STEPS = 8, 30
_BLOCK_PIXELS = 32_768  # a block's Jacobian stays in the cache
_MIN_WIDTH = 0.3  # pixels


def fit_gabors(images: np.ndarray) -> dict[str, np.ndarray]:
    """Each property for (image, row, col). A blank image has energy 0 and otherwise NaN."""
    shape = images.shape[1:]
    lengths = np.sqrt((images**2).sum(axis=(1, 2)))
    usable = np.flatnonzero(np.isfinite(lengths) & (lengths > 0))
    fitted, cost = np.full((len(images), 8), np.nan), np.where(lengths == 0, 1.0, np.nan)
    fits = np.zeros(images.shape)
    fits[~np.isfinite(lengths)] = np.nan
    step = max(1, _BLOCK_PIXELS // (shape[0] * shape[1]))
    for start in range(0, len(usable), step):
        block = usable[start : start + step]
        scale = lengths[block, None, None]
        fitted[block], cost[block] = _fit((images[block] / scale).astype(np.float32))
        fits[block] = _model(fitted[block], shape)[0].reshape(-1, *shape) * scale
    return {"energy": 1 - cost, "fit": fits, **_properties(fitted)}


def _properties(p: np.ndarray) -> dict[str, np.ndarray]:
    frequency = np.abs(p[:, _F])
    # Rows run downwards, and the stripes lie at a right angle to u.
    orientation = np.degrees(np.pi / 2 - p[:, _THETA]) % 180
    return {
        "orientation": orientation,
        "frequency": frequency,
        "phase": np.degrees(np.arctan2(np.abs(p[:, _B]), np.abs(p[:, _A]))),
        "row": p[:, _ROW],
        "col": p[:, _COL],
        "nx": np.exp(p[:, _LOG_SU]) * frequency,
        "ny": np.exp(p[:, _LOG_SV]) * frequency,
    }


def _fit(images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rows, cols = np.indices(images.shape[1:])
    peak_row, peak_col = np.divmod(
        np.abs(images).reshape(len(images), -1).argmax(1), images.shape[2]
    )
    distance2 = (rows - peak_row[:, None, None]) ** 2 + (cols - peak_col[:, None, None]) ** 2
    # The whole image finds wide Gabors; windows on its strongest pixel find those in clutter.
    views = [images, *(images * np.exp(-distance2 / (2 * width**2)) for width in (1.5, 3.5))]
    tried = [_descend(_start(view, images), images, _TRIAL_STEPS) for view in views]
    fitted, costs = (np.stack(part) for part in zip(*tried, strict=True))
    return _descend(fitted[costs.argmin(0), np.arange(len(images))], images, _FINAL_STEPS)


def _start(views: np.ndarray, images: np.ndarray) -> np.ndarray:
    from scipy import fft

    count, height, width = views.shape
    spectra = fft.fft2(views, (2 * height, 2 * width))
    fy, fx = np.meshgrid(fft.fftfreq(2 * height), fft.fftfreq(2 * width), indexing="ij")
    peak = np.abs(spectra).reshape(count, -1).argmax(1)
    ky, kx = fy.ravel()[peak, None, None], fx.ravel()[peak, None, None]
    # Half of the spectrum gives the analytic signal, whose modulus is the envelope.
    envelope = np.abs(fft.ifft2(spectra * (fy * ky + fx * kx >= 0))[:, :height, :width])
    weights = envelope.reshape(count, -1) ** 4
    weights /= weights.sum(1, keepdims=True)
    p = np.zeros((count, 8), np.float32)
    p[:, [_ROW, _COL]] = weights @ np.indices((height, width)).reshape(2, -1).T
    p[:, _THETA] = np.arctan2(ky, kx).ravel()
    p[:, _F] = np.maximum(np.hypot(ky, kx).ravel(), 0.25 / max(height, width))
    for index, offsets in zip((_LOG_SU, _LOG_SV), _rotated(p, (height, width)), strict=True):
        # The fourth power of a Gaussian has half its width.
        p[:, index] = np.log(np.maximum(2 * np.sqrt((weights * offsets**2).sum(1)), 0.7))
    waves = _model(p, (height, width))[1][:, _A:]
    p[:, _A:] = _solve(waves, images.reshape(count, -1), np.full(count, 1e-3))
    return p


def _rotated(p: np.ndarray, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    rows, cols = np.indices(shape, p.dtype).reshape(2, -1)
    x, y = cols - p[:, _COL, None], rows - p[:, _ROW, None]
    cos, sin = np.cos(p[:, _THETA, None]), np.sin(p[:, _THETA, None])
    return x * cos + y * sin, y * cos - x * sin


def _model(p: np.ndarray, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """The Gabors as (image, pixel), and their derivatives as (image, parameter, pixel)."""
    u, v = _rotated(p, shape)
    _, _, log_su, log_sv, theta, f, a, b = p.T[:, :, None]
    u_scaled, v_scaled = u * np.exp(-2 * log_su), v * np.exp(-2 * log_sv)
    # The floor avoids subnormal numbers, which are slow.
    envelope = np.exp(np.maximum(-0.5 * (u * u_scaled + v * v_scaled), -20))
    phase = 2 * np.pi * f * u
    even, odd = envelope * np.cos(phase), envelope * np.sin(phase)
    gabor, by_phase = a * even + b * odd, 2 * np.pi * (b * even - a * odd)
    by_u, by_v = f * by_phase - gabor * u_scaled, -gabor * v_scaled
    cos, sin = np.cos(theta), np.sin(theta)
    by_centre = [by_v * sin - by_u * cos, -by_u * sin - by_v * cos]
    by_widths = [gabor * u * u_scaled, -by_v * v]
    return gabor, np.stack(
        [*by_centre, *by_widths, by_u * v - by_v * u, by_phase * u, even, odd], 1
    )


def _solve(jacobian: np.ndarray, residual: np.ndarray, damping: np.ndarray) -> np.ndarray:
    normal = (jacobian @ jacobian.swapaxes(1, 2)).astype(float)
    each = np.arange(normal.shape[1])
    normal[:, each, each] += damping[:, None] * (normal[:, each, each] + 1e-3)
    return np.linalg.solve(normal, jacobian @ residual[:, :, None])[:, :, 0]


def _descend(p: np.ndarray, images: np.ndarray, steps: int) -> tuple[np.ndarray, np.ndarray]:
    shape, targets = images.shape[1:], images.reshape(len(images), -1)
    side = max(shape)
    low = [-side / 2] * 2 + [np.log(_MIN_WIDTH)] * 2 + [-np.inf, -0.75, -np.inf, -np.inf]
    high = [1.5 * side] * 2 + [np.log(4 * side)] * 2 + [np.inf, 0.75, np.inf, np.inf]
    gabor, jacobian = _model(p, shape)
    residual, damping = targets - gabor, np.full(len(p), 0.03)
    cost = (residual**2).sum(1)
    for _ in range(steps):
        tried = np.clip(p + _solve(jacobian, residual, damping), low, high).astype(np.float32)
        gabor, tried_jacobian = _model(tried, shape)
        tried_cost = ((targets - gabor) ** 2).sum(1)
        better = tried_cost < cost
        p[better], cost[better] = tried[better], tried_cost[better]
        jacobian[better], residual[better] = tried_jacobian[better], (targets - gabor)[better]
        damping = np.clip(np.where(better, damping / 4, damping * 6), 1e-5, 1e6)
    return p, cost
