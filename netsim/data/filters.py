"""Filters for pictures. Each acts on the last two axes, and mirrors the picture at its edges."""

import numpy as np

WHITENING_CUTOFF = 0.4


def whitened(pictures: np.ndarray) -> np.ndarray:
    """Olshausen and Field's filter, f exp(-(f / f0)^4)."""
    frequency = _frequencies(pictures)
    return _filtered(pictures, frequency * np.exp(-((frequency / WHITENING_CUTOFF) ** 4)))


def centre_surround(pictures: np.ndarray, centre: float, surround: float) -> np.ndarray:
    """A blur with SD `centre` minus one with SD `surround`."""
    exponent = -2 * (np.pi * _frequencies(pictures)) ** 2
    return _filtered(pictures, np.exp(exponent * centre**2) - np.exp(exponent * surround**2))


def scrambled(pictures: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The same mean and amplitude spectrum, with the phases of white noise."""
    phases = np.exp(1j * np.angle(np.fft.rfft2(rng.standard_normal(pictures.shape[-2:]))))
    phases[0, 0] = 1
    return np.fft.irfft2(np.fft.rfft2(pictures) * phases, pictures.shape[-2:])


def _frequencies(pictures: np.ndarray) -> np.ndarray:
    """Of each cosine of the DCT, in cycles per pixel."""
    rows, cols = (np.arange(side) / (2 * side) for side in pictures.shape[-2:])
    return np.hypot(rows[:, None], cols)


def _filtered(pictures: np.ndarray, gain: np.ndarray) -> np.ndarray:
    # A Fourier transform would join opposite edges, and draw a false edge along the border.
    from scipy.fft import dctn, idctn

    return idctn(dctn(pictures, axes=(-2, -1)) * gain, axes=(-2, -1))
