"""Generative models, against SVD, scikit-learn and exact enumeration."""

import itertools
import warnings
from collections.abc import Iterator

import numpy as np
from scipy import special, stats
from sklearn.decomposition import FactorAnalysis
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from netsim import Result
from reproductions.claims import Claim, Trial, reproduces

FACES = "orl_faces/orl_faces.npz"
CLUSTERS, GEYSER, WINE = (
    f"tables/{name}.csv" for name in ("dayan_abbott_c10p1", "old_faithful", "wine")
)
THREE_SOUNDS = [f"sounds/{name}.wav" for name in ("speech_barnett", "speech_lankford", "trumpet")]
SKLEARN_FORMS = {"diagonal": "diag", "spherical": "spherical"}


def _table(trial: Trial, name: str) -> np.ndarray:
    return np.loadtxt(trial.folder / name, delimiter=",", skiprows=1)


def cosines_with_svd(result: Result, pictures: np.ndarray) -> np.ndarray:
    rows = pictures.reshape(len(pictures), -1).astype(float)
    learned = result.state["G.w"].values.T
    components = np.linalg.svd(rows - rows.mean(0), full_matrices=False)[2][: len(learned)]
    return np.abs((learned * components).sum(1)) / np.linalg.norm(learned, axis=1)


@reproduces("eigenfaces", needs=[FACES])
def eigenfaces(trial: Trial) -> Iterator[Claim]:
    result = trial.run("eigenfaces", {"faces": trial.folder / FACES})
    cosines = cosines_with_svd(result, np.load(trial.folder / FACES)["images"])
    text = "Least cosine of the 8 eigenfaces, in order, with the SVD's, on full-size ORL faces"
    yield Claim(text, "at least 0.99", cosines.min(), low=0.99)
    explained = result["test"].measures["explained"]
    yield Claim("Share of variance in the reconstructions", "0.562 (SVD)", explained, 0.561, 0.563)


def sklearn_from_same_start(result: Result, points: np.ndarray, form: str) -> GaussianMixture:
    """As many EM iterations as the network took, from its first means and variances."""
    means, variances = (result["seed"].end[name].values for name in ("G.g", "G.S"))
    peer = GaussianMixture(
        len(means),
        covariance_type=SKLEARN_FORMS[form],
        tol=0,
        reg_covar=0,
        max_iter=result["step"].final["cause.log_likelihood"].sizes["repeat"],
        weights_init=np.full(len(means), 1 / len(means)),
        means_init=means,
        precisions_init=1 / (variances if form == "diagonal" else variances[:, 0]),
        init_params="random",
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return peer.fit(points)


@reproduces("mixture_of_gaussians", needs=[CLUSTERS, GEYSER, WINE])
def mixture_of_gaussians(trial: Trial) -> Iterator[Claim]:
    def fit(points: np.ndarray, components: int, form: str) -> Result:
        changes = {"components": components, "covariance": form}
        return trial.run("mixture_of_gaussians", {"points": points}, **changes)

    def likelihood(result: Result) -> float:
        return float(result["test"].measures["log_likelihood"])

    book = fit(_table(trial, CLUSTERS), 2, "spherical")
    text = "Log likelihood of the book's two clusters, spherical"
    yield Claim(text, "-76.190", likelihood(book), -76.191, -76.189)

    points = _table(trial, GEYSER)
    geyser = fit(points, 2, "diagonal")
    peer = GaussianMixture(2, covariance_type="diag", tol=1e-9, n_init=10, random_state=0)
    gap = abs(likelihood(geyser) - peer.fit(points).score_samples(points).sum())
    text = "Old Faithful, diagonal: gap to the log likelihood of scikit-learn's best of 10 starts"
    yield Claim(text, "under 0.001", gap, high=0.001)

    points, runs = _table(trial, WINE)[:, :-1], [book, geyser]
    for form in SKLEARN_FORMS:
        runs.append(wine := fit(points, 4, form))
        peer = sklearn_from_same_start(wine, points, form)
        gap = abs(likelihood(wine) - peer.score_samples(points).sum())
        text = f"Wine, 13 columns, 4 components, {form}: gap to scikit-learn from the same start"
        yield Claim(text, "under 1e-6", gap, high=1e-6)
    fall = max(-float(run["test"].measures["least_gain"]) for run in runs)
    text = "Largest fall of the log likelihood in any iteration of those runs"
    yield Claim(text, "rounding: under 1e-9", fall, high=1e-9)


def mixed_factors(seed: int, sensors: int, factors: int, samples: int) -> np.ndarray:
    rng = np.random.default_rng(seed)
    signal = rng.normal(size=(samples, factors)) @ rng.normal(size=(factors, sensors))
    return signal + rng.uniform(0.5, 1.5, sensors) * rng.normal(size=signal.shape)


def shortfall_from_sklearn(result: Result, table: np.ndarray) -> float:
    """In log likelihood a sample. Columns are scaled, which moves both likelihoods alike."""
    loadings, noise = result.state["G.g"].values, result.state["sensor.S"].values
    scores, scale = stats.zscore(table), np.outer(table.std(0), table.std(0))
    model = stats.multivariate_normal(cov=(loadings @ loadings.T + np.diag(noise)) / scale)
    peer = FactorAnalysis(loadings.shape[1], tol=1e-5, max_iter=10_000, svd_method="lapack")
    return peer.fit(scores).score(scores) - model.logpdf(scores).mean()


@reproduces("factor_analysis")
def factor_analysis(trial: Trial) -> Iterator[Claim]:
    measures = trial.run("factor_analysis")["test"].measures
    text = "Correlation of the factor with the true cause"
    yield Claim(text, "at least 0.93 (theory 0.944)", measures["factor_r"], low=0.93)
    text = "The same for the first principal component"
    yield Claim(text, "under 0.5 (theory 0.384)", measures["pca_r"], high=0.5)
    table = mixed_factors(trial.seed, sensors=10, factors=3, samples=1000)
    result = trial.run("factor_analysis", {"sensors": table}, factors=3)
    text = "3 factors in 10 sensors: log likelihood a sample below scikit-learn's"
    yield Claim(text, "under 0.01", shortfall_from_sklearn(result, table), high=0.01)


@reproduces("factor_analysis", needs=[WINE])
def factors_of_wine(trial: Trial) -> Iterator[Claim]:
    table = _table(trial, WINE)[:, :-1]
    result = trial.run("factor_analysis", {"sensors": table}, factors=3)
    shortfall = shortfall_from_sklearn(result, table)
    yield Claim("The same for 3 factors of wine", "under 0.01", shortfall, high=0.01)


def crosstalk(result: Result) -> float:
    """Each source's best output: the other sources' amplitude over its own, at the worst."""
    power = (result.state["W.w"].values @ result.state["room.g"].values) ** 2
    return np.sqrt((power.sum(1, keepdims=True) / power - 1).min(0).max())


@reproduces("ica")
def ica(trial: Trial) -> Iterator[Claim]:
    text = "Worst crosstalk in amplitude, on the generated sounds"
    yield Claim(text, "under 0.05", crosstalk(trial.run("ica")), high=0.05)
    noise = np.random.default_rng(trial.seed).normal(size=(24_000, 3))
    failed = crosstalk(trial.run("ica", {"sounds": noise}))
    yield Claim("The same on Gaussian sources", "fails: over 0.2", failed, low=0.2)


@reproduces("ica", needs=THREE_SOUNDS)
def ica_of_recordings(trial: Trial) -> Iterator[Claim]:
    result = trial.run("ica", {"sounds": [trial.folder / name for name in THREE_SOUNDS]})
    yield Claim("The same on two voices and a trumpet", "under 0.05", crosstalk(result), high=0.05)


def gabors_and_kurtosis_ratio(result: Result) -> tuple[float, float]:
    before, after = (
        stats.kurtosis(result[stage].final["v1.v"].values.astype(float), axis=None)
        for stage in ("before", "after")
    )
    return float(result["after"].measures["gabor_share"]), after / before


@reproduces("olshausen_field")
def olshausen_field(trial: Trial) -> Iterator[Claim]:
    result = trial.run("olshausen_field")
    gabors, ratio = gabors_and_kurtosis_ratio(result)
    text = "Cauchy prior: share of fields in which a Gabor explains 80% of the energy"
    yield Claim(text, "at least 0.85", gabors, low=0.85)
    text = "Cauchy prior: kurtosis after learning over that before"
    yield Claim(text, "at least 1.5 (paper: 20 over 7)", ratio, low=1.5)
    variances = result["after"].final["v1.v"].var("trial")
    text = "Gain adaptation: median variance of a cause on new patches"
    yield Claim(text, "0.1, within 20%", variances.median(), 0.08, 0.12)
    gabors, ratio = gabors_and_kurtosis_ratio(trial.run("olshausen_field", prior="gaussian"))
    yield Claim("Gaussian prior: share of Gabor fields", "under 0.1", gabors, high=0.1)
    yield Claim("Gaussian prior: kurtosis after over before", "under 1.25", ratio, high=1.25)


def _binary(width: int) -> np.ndarray:
    return np.array(list(itertools.product((0, 1), repeat=width)), float)


def _likelihoods(patterns: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """Of each pattern under each row of independent chances."""
    return np.exp(patterns @ np.log(chances).T + (1 - patterns) @ np.log1p(-chances).T)


def bits_from_true_bars(result: Result) -> float:
    """The exact KL divergence of the dreams from the bars' distribution, over all pictures."""
    weights, bias, prior = (result.state[key].values for key in ("G.w", "visible.h", "hidden.g"))
    pictures, bars, causes = _binary(16), _binary(4), _binary(len(prior))
    true = _likelihoods(pictures, 0.1 + 0.8 * np.tile(bars, 4))
    dreamt = _likelihoods(pictures, special.expit(causes @ weights.T + bias))
    return stats.entropy(
        true @ _likelihoods(bars, np.full(4, 0.4)),
        dreamt @ _likelihoods(causes, special.expit(prior)),
        base=2,
    )


@reproduces("helmholtz")
def helmholtz(trial: Trial) -> Iterator[Claim]:
    result = trial.run("helmholtz")
    measures = result["dream"].measures
    text = "Cosine of the worst-learned bar with its cause, whatever the sign"
    yield Claim(text, "at least 0.95", measures["worst_bar"], low=0.95)
    text = "Exact KL divergence of dreams from the true distribution, in bits"
    yield Claim(text, "under 0.2 (4.9 before learning)", bits_from_true_bars(result), high=0.2)
    text = "Largest gap between dreams and data in how often two pixels are both on"
    yield Claim(text, "under 0.08", measures["dream_error"], high=0.08)
