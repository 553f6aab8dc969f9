import numpy as np
from scipy.ndimage import gaussian_filter, rotate
from skimage.filters import gabor_kernel

from netsim.results.measures.functions.signals import oriented_autocorrelation
from netsim.results.measures.gabor import fit_gabors
from tests.results.example import array, value


def peer_gabor(frequency, theta, across, along, offset):
    """scikit-image's Gabor, centred on row 7 and column 9 of 16 x 18."""
    kernel = gabor_kernel(frequency, theta, sigma_x=across, sigma_y=along, offset=offset, n_stds=12)
    row, col = np.array(kernel.shape) // 2
    return kernel.real[row - 7 : row + 9, col - 9 : col + 9]


def test_a_gabor_gives_its_own_parameters_back():
    low, high = [0.12, 0.1, 1.5, 1.5, 0], [0.35, 3.0, 3, 4, np.pi / 2]
    truth = np.random.default_rng(0).uniform(low, high, (60, 5))
    images = np.array([peer_gabor(*row) for row in truth])
    fit = fit_gabors(images)
    frequency, theta, across, along, offset = truth.T
    assert fit["energy"].min() > 0.9999
    np.testing.assert_allclose(fit["frequency"], frequency, rtol=0.01)
    np.testing.assert_allclose(fit["nx"], across * frequency, rtol=0.02)
    np.testing.assert_allclose(fit["ny"], along * frequency, rtol=0.02)
    np.testing.assert_allclose(fit["phase"], np.degrees(offset), atol=1)
    np.testing.assert_allclose(np.sin(np.radians(fit["orientation"] - 90) + theta), 0, atol=0.01)
    np.testing.assert_allclose([fit["row"] - 7, fit["col"] - 9], 0, atol=0.02)
    np.testing.assert_allclose(fit["fit"], images, atol=1e-4)


def test_noise_lowers_the_energy_by_its_share():
    rng = np.random.default_rng(0)
    clean = np.array([peer_gabor(0.2, theta, 2, 3, 1) for theta in np.linspace(0, 3, 40)])
    noise = rng.normal(size=clean.shape) * np.sqrt((clean**2).mean() / 3)
    np.testing.assert_allclose(fit_gabors(clean + noise)["energy"], 0.755, atol=0.06)
    assert fit_gabors(noise)["energy"].max() < 0.2


def test_a_blank_field_is_no_gabor():
    assert value("gabor_energy(0 * W.w)").values.tolist() == [0, 0, 0]
    assert value("gabor_fit(W.w)").attrs["source_shape"] == (3, 4)


def test_correlation_reaches_further_along_the_dominant_orientation():
    rng = np.random.default_rng(0)
    streaks = gaussian_filter(rng.normal(size=(150, 48, 48)), (0, 1, 8), mode="wrap")
    turned = [rotate(s, rng.uniform(0, 180), reshape=False)[12:36, 12:36].ravel() for s in streaks]
    patches = array(np.array(turned), "sample neuron", shape=(24, 24))
    along, across = (oriented_autocorrelation(patches, "sample", turn) for turn in (0, 90))
    # Noise smoothed with a Gaussian of width s has the correlation exp(-lag**2 / (4 s**2)).
    lags = np.arange(5)
    np.testing.assert_allclose(along[:5], np.exp(-(lags**2) / 256), atol=0.06)
    np.testing.assert_allclose(across[:5], np.exp(-(lags**2) / 4), atol=0.08)
