import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.io import wavfile
from skimage.data import lfw_subset

import netsim
from netsim.figures import save_figures
from reproductions.networks import generative as references
from tests.networks.agreement import assert_engines_agree

RNG = np.random.default_rng(7)
BLOBS = RNG.normal(size=(240, 5)) + np.repeat(2 * RNG.normal(size=(4, 5)), 60, axis=0)
TINY_PICTURES = RNG.random((12, 3, 3))
LAPLACE = RNG.laplace(size=(4000, 4))


def run(name, data=None, **changes):
    result = netsim.run(netsim.load(name, changes, data), progress=False)
    assert not [note for note in result.notes if "is missing" in note]
    return result


def test_eigenfaces_are_the_principal_components_in_order():
    result, faces = run("eigenfaces"), lfw_subset()[:100].reshape(100, -1)
    assert references.cosines_with_svd(result, faces).min() > 0.999
    power = np.linalg.svd(faces - faces.mean(0), compute_uv=False) ** 2
    assert result["test"].measures["explained"] == pytest.approx(power[:8].sum() / power.sum())


def test_many_eigenfaces_stay_orthogonal():
    weights = run("eigenfaces", components=50).state["G.w"].values
    assert_allclose(weights.T @ weights, np.eye(50), atol=0.05)


def test_more_eigenfaces_than_faces_rebuild_them_exactly():
    network = netsim.load("eigenfaces", data={"faces": TINY_PICTURES[:5]})
    result = netsim.run(network, progress=False)
    assert result["test"].measures["explained"] == pytest.approx(1, abs=1e-6)


@pytest.mark.parametrize("form", ["diagonal", "spherical"])
def test_em_follows_scikit_learn_and_never_falls(form):
    changes = {"components": 4, "iterations": 15, "covariance": form}
    result = run("mixture_of_gaussians", {"points": BLOBS}, **changes)
    measures = result["test"].measures
    peer = references.sklearn_from_same_start(result, BLOBS, form)
    assert measures["log_likelihood"] == pytest.approx(peer.score_samples(BLOBS).sum())
    assert_allclose(measures["means"], peer.means_)
    assert_allclose(measures["priors"], peer.weights_)
    assert measures["least_gain"] > -1e-9


def test_a_mixture_does_not_depend_on_the_columns_units_or_on_a_constant_column():
    def shares(points):
        result = run("mixture_of_gaussians", {"points": points}, iterations=15)
        return result["test"].final["cause.R"]

    plain = shares(BLOBS)
    assert_allclose(shares(BLOBS * [1e-6, 1, 1e6, 1, 1] + 3), plain, atol=1e-6)
    with_constant = np.column_stack([BLOBS[:, :4], np.full(len(BLOBS), 2007.3)])
    with_zeros = np.column_stack([BLOBS[:, :4], np.zeros(len(BLOBS))])
    assert_allclose(shares(with_constant), shares(with_zeros), atol=1e-6)


def test_factor_analysis_finds_the_cause_that_pca_misses():
    measures = run("factor_analysis", iterations=300)["test"].measures
    assert measures["factor_r"] > 0.93
    assert measures["pca_r"] < 0.5
    assert_allclose(measures["noise_sd"], [3, 0.5, 0.5], rtol=0.2)


def test_several_factors_of_a_users_table_match_scikit_learn():
    table = references.mixed_factors(0, sensors=8, factors=3, samples=300) * np.logspace(-3, 4, 8)
    frame = pd.DataFrame(table, columns=list("abcdefgh"))
    result = run("factor_analysis", {"sensors": frame}, factors=3, iterations=2000)
    assert references.shortfall_from_sklearn(result, table) < 0.01
    assert "factor_r" not in result["test"].measures


def test_a_constant_column_takes_no_factor():
    table = np.column_stack([BLOBS, np.full(len(BLOBS), 2007.3)])
    loadings = [
        run("factor_analysis", {"sensors": columns}, iterations=300).state["G.g"].values
        for columns in (table, BLOBS)
    ]
    assert_allclose(np.abs(loadings[0][:-1]), np.abs(loadings[1]), atol=0.01)


def test_ica_unmixes_the_generated_sounds():
    result = run("ica")
    assert references.crosstalk(result) < 0.05
    assert result["listen"].measures["crosstalk"] == pytest.approx(references.crosstalk(result))


def test_ica_gives_back_a_users_sounds_as_wavs_at_their_own_rate(tmp_path):
    wavfile.write(tmp_path / "four.wav", 11025, (1000 * LAPLACE).astype(np.int16))
    paths = save_figures(run("ica", {"sounds": tmp_path / "four.wav"}), tmp_path / "figures")
    outputs = (path for path in paths if "output" in path.name)
    rates, waves = zip(*map(wavfile.read, outputs), strict=True)
    assert rates == (11025,) * 4
    assert np.abs(np.corrcoef(waves, LAPLACE.T)[:4, 4:]).max(0).min() > 0.99


@pytest.mark.parametrize("prior", ["cauchy", "gaussian"])
def test_only_a_sparse_prior_gives_gabors_and_raises_kurtosis(prior):
    result = run("olshausen_field", prior=prior, patch=8, causes=64, patches=40000, probes=5000)
    gabors, ratio = references.gabors_and_kurtosis_ratio(result)
    assert (gabors > 0.8 and ratio > 1.5) if prior == "cauchy" else (gabors < 0.3 and ratio < 1.25)
    assert result.state["v1.variance"].median() == pytest.approx(0.1, rel=0.2)


def test_wake_sleep_finds_every_bar_and_dreams_like_the_data():
    result = run("helmholtz")
    assert result["dream"].measures["worst_bar"] > 0.95
    assert result["dream"].measures["dream_error"] < 0.08
    assert references.bits_from_true_bars(result) < 0.2


TINY = {
    "eigenfaces": ({"faces": TINY_PICTURES}, {"components": 3, "passes": 2}),
    "mixture_of_gaussians": ({"points": BLOBS[::20]}, {"iterations": 2}),
    "factor_analysis": ({"sensors": BLOBS[::40]}, {"factors": 2, "iterations": 2}),
    "ica": ({"sounds": LAPLACE[:10]}, {"instants": 20}),
    "olshausen_field": (None, {"patch": 4, "causes": 3, "patches": 4, "probes": 2}),
    "helmholtz": (None, {"steps": 2, "samples": 20, "dreams": 3}),
}


@pytest.mark.parametrize("name", TINY)
def test_engines_agree(name):
    data, changes = TINY[name]
    assert_engines_agree(name, data, **changes)
