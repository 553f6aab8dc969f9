"""Hebb's rule and the ways to tame it, against eigenvectors and fixed points."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.stats import norm

from reproductions.claims import Claim, Trial, reproduces


def cosine_with_top_eigenvector(weights: Any, matrix: np.ndarray) -> float:
    weights = np.ravel(weights)
    return float(abs(weights @ np.linalg.eigh(matrix)[1][:, -1]) / np.linalg.norm(weights))


@reproduces("hebb")
def hebb(trial: Trial) -> Iterator[Claim]:
    result = trial.run("hebb")
    for rule, matrix in (("simple", "Q"), ("averaged", "Q"), ("covariance", "the covariance")):
        cosine = result["test"].measures[f"{rule}_cosine"]
        text = f"The {rule} rule: cosine with the top eigenvector of {matrix}"
        yield Claim(text, "at least 0.99", cosine, low=0.99)
        weights = result["all_inputs"].end[f"{rule}.w"].values
        lengths = np.log(np.linalg.norm(weights, axis=(1, 2)))
        third = len(lengths) // 3
        early, late = np.diff(lengths[third - 1 :: third])
        text = f"The {rule} rule: growth of log length in the last third, over the middle third"
        yield Claim(text, "1: it never slows", late / early if early > 1 else 0, 0.9, 1.1)


@reproduces("oja")
def oja(trial: Trial) -> Iterator[Claim]:
    measures = trial.run("oja")["train"].measures
    yield Claim("Cosine with the top eigenvector", "at least 0.999", measures["cosine"], 0.999)
    yield Claim(
        "Squared length", "1 / alpha = 4, within 1%", measures["squared_length"], 3.96, 4.04
    )


@reproduces("oja", needs=["tables/iris.csv"])
def oja_on_a_table(trial: Trial) -> Iterator[Claim]:
    path = trial.folder / "tables/iris.csv"
    covariance = np.cov(np.loadtxt(path, delimiter=",", skiprows=1, usecols=range(4)).T)
    weights = trial.run("oja", {"cloud": path}).state["W.w"]
    cosine = cosine_with_top_eigenvector(weights, covariance)
    yield Claim("Cosine with NumPy's top eigenvector of iris", "at least 0.999", cosine, 0.999)


@reproduces("bcm")
def bcm(trial: Trial) -> Iterator[Claim]:
    measures = trial.run("bcm")["test"].measures
    text = "The best of four patterns' share of all responses"
    yield Claim(text, "1, within 2%", measures["selectivity"], low=0.98)
    for text, name in (("Its response", "best_response"), ("The threshold", "threshold")):
        yield Claim(text, "K = 4, within 5%", measures[name], 3.8, 4.2)


@reproduces("ocular_dominance")
def ocular_dominance(trial: Trial, **changes: Any) -> Iterator[Claim]:
    stage = trial.run("ocular_dominance", **changes)["develop"]
    measures = stage.measures
    yield Claim("Share of monocular cells on the ring", "over 0.95", measures["monocular"], 0.95)
    yield Claim("The same on the sheet", "over 0.95", measures["monocular_in_sheet"], 0.95)
    text = "Largest difference between a cell's two weights without normalisation"
    yield Claim(text, "0: binocular", abs(stage.end["control.dominance"]).max(), high=0.05)
    text = "Stripe period on the ring, in mm"
    yield Claim(text, "0.791, within 15%", measures["period"], 0.673, 0.910, judged="mean")
    # In two dimensions, K's transform peaks at k s = sqrt(log 9) / 2.
    text = "Stripe period on the sheet, in mm"
    period = 0.06 * _period_in_cells(stage.end["sheet.dominance"].values)
    yield Claim(text, "0.560, within 15%", period, 0.476, 0.644, judged="mean")


def _period_in_cells(sheet: np.ndarray) -> float:
    """From the median frequency of the power. The sharp borders' harmonics make it read short."""
    side = round(np.sqrt(sheet.size))
    power = abs(np.fft.fft2(sheet.reshape(side, side))).ravel() ** 2
    frequency = np.hypot(*np.meshgrid(*[np.fft.fftfreq(side)] * 2)).ravel()
    order = np.argsort(frequency)
    return float(1 / frequency[order][np.searchsorted(power[order].cumsum(), power.sum() / 2)])


@reproduces("supervised_hebb")
def supervised_hebb(trial: Trial) -> Iterator[Claim]:
    measures = trial.run("supervised_hebb")["recall"].measures
    text = "Relative distance of the weights from the input-output correlation over alpha"
    yield Claim(text, "0, within 0.001", measures["weight_error"], high=1e-3)
    theory = norm.cdf(np.sqrt(100 / (np.arange(10, 201, 10) - 1)))
    text = "Largest gap between recall and theory, for 10 to 200 patterns on 100 inputs"
    yield Claim(text, "under 0.03", abs(measures["recalled"].values - theory).max(), high=0.03)
