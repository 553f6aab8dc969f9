"""Endstopping and surround effects in Rao and Ballard's two networks."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import netsim
from reproductions.claims import Claim, Trial, reproduces

# The control that opens each run of `rao_ballard`, cut to one batch where no claim needs it.
NO_NOISE_CONTROL = {"noise_patches": 40}


def windowed(pictures: np.ndarray) -> np.ndarray:
    """A row for each 16 x 26 picture: its three patches under their Gaussian window."""
    window = np.exp(-((np.arange(16) - 7.5) ** 2) / (2 * 3**2))
    patches = sliding_window_view(pictures, (1, 16, 16))[:, 0, ::5]
    return (patches * np.outer(window, window)).reshape(len(pictures), -1)


def settled_causes(
    inputs: np.ndarray, lower: np.ndarray, upper: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Both levels' causes at the minimum of the paper's cost, which is quadratic."""
    ones, twos = upper.shape
    curvature = np.block(
        [
            [lower.T @ lower + (1 + 1 / 10) * np.eye(ones), -upper / 10],
            [-upper.T / 10, upper.T @ upper / 10 + 0.05 * np.eye(twos)],
        ]
    )
    causes = np.linalg.solve(curvature, np.pad(inputs @ lower, [(0, 0), (0, twos)]).T).T
    return causes[:, :ones], causes[:, ones:]


def exact_tuning(result: netsim.Result, feedback: bool) -> np.ndarray:
    """The middle module's errors for each length of bar, from the learned weights alone."""
    lower, upper = (result.state[name].values.astype(float) for name in ("U1.w", "U2.w"))
    half_pixels = np.abs(np.arange(52) - 25.5) < np.arange(1, 27)[:, None]
    bars = np.zeros((26, 16, 26))
    bars[:, 7:9] = -half_pixels.reshape(26, 1, 26, 2).mean(axis=3)
    first, second = settled_causes(windowed(bars), lower, upper * feedback)
    return np.abs(first - second @ upper.T)[:, 32:64] / 10


def _counts(result: netsim.Result, pictures: str) -> Iterator[Claim]:
    intact, cut = (result[f"{it}_feedback"].measures["endstopped"] for it in ("with", "without"))
    text = f"Endstopped cells of 32, trained on {pictures}"
    yield Claim(text, "28; at least 24", intact, low=24, judged="median")
    yield Claim("The same with feedback cut", "5; at most 8", cut, high=8, judged="median")


@reproduces("rao_ballard")
def endstopping(trial: Trial) -> Iterator[Claim]:
    result = trial.run("rao_ballard")
    yield from _counts(result, "the bundled photographs")
    for stage, text in (("untrained", "untrained"), ("after_noise", "trained on white noise")):
        count = result[stage].measures["endstopped"]
        yield Claim(f"Control: {text}", "at most 16", count, high=16, judged="median")
    measures = result["with_feedback"].measures
    yield Claim("Mean best length, pixels", "about 4.5", measures["best_length"], judged="reported")
    exact = exact_tuning(result, feedback=True)
    gap = np.abs(measures["tuning"].values - exact).max() / exact.max()
    yield Claim("Gap to the cost's exact minimum, over the peak", "under 0.001", gap, high=1e-3)
    along = result["train"].measures["correlation"]
    text = "Correlation 10 pixels along the dominant orientation, photographs minus noise"
    excess = along - result["train_on_noise"].measures["correlation"]
    yield Claim(text, "at least 0.3", excess, low=0.3)


@reproduces("rao_ballard", needs=["rao_ballard"])
def endstopping_on_the_papers_pictures(trial: Trial) -> Iterator[Claim]:
    result = trial.run("rao_ballard", {"photos": trial.folder / "rao_ballard"}, **NO_NOISE_CONTROL)
    yield from _counts(result, "copies of the paper's five pictures")


def _change(result: netsim.Result, stage: str) -> float:
    return float(result[stage].measures["change"])


@reproduces("surround")
def surround_effects(trial: Trial) -> Iterator[Claim]:
    result = trial.run("surround")
    iso, cross, alone, figure = (
        _change(result, stage)
        for stage in ("iso_surround", "cross_surround", "surround_alone", "figure")
    )
    text = "Same surround: mean of 32 cells, % change from centre alone"
    yield Claim(text, "one cell: -85.3; at most -40", iso, high=-40)
    yield Claim("Crossed surround: the same", "one cell: +19.1; at least -10", cross, low=-10)
    yield Claim("Surround alone, % of centre alone", "little; at most 30", 100 + alone, high=30)
    yield Claim("Figure over ground, sustained, %", "one cell: 93.5; at least 50", figure, low=50)
    early = result["figure"].measures["early_change"]
    yield Claim("The same in the first 20 ms", "develops later; under 15", early, -15, 15)
    for stage, published, text in (
        ("iso_surround", -85.3, "suppressed"),
        ("cross_surround", 19.1, "raised by a crossed surround"),
        ("figure", 93.5, "raised as figure"),
    ):
        count = np.sum(result[stage].measures["each_change"] / published >= 1)
        yield Claim(f"Cells of 32 {text} as much as the paper's", "1", count, judged="reported")


def _reported(result: netsim.Result, training: str) -> Iterator[Claim]:
    for stage, text in (
        ("iso_surround", "same surround, % change"),
        ("cross_surround", "crossed surround, % change"),
        ("figure", "figure over ground, %"),
    ):
        yield Claim(f"{training}: {text}", "none", _change(result, stage), judged="reported")


@reproduces("surround", seeds=2)
def surround_after_noise(trial: Trial) -> Iterator[Claim]:
    noise = np.random.default_rng(trial.seed).normal(size=(7, 300, 300))
    yield from _reported(trial.run("surround", {"photos": noise}), "Control, trained on noise")


@reproduces("surround", needs=["kyoto"], seeds=2)
def surround_on_kyoto(trial: Trial) -> Iterator[Claim]:
    result = trial.run("surround", {"photos": trial.folder / "kyoto"})
    yield from _reported(result, "Trained on Kyoto")
