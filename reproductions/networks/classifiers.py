"""Four ways to train one classifier, from backpropagation to predictive coding."""

from collections.abc import Iterator

import netsim
from reproductions.claims import Claim, Trial, reproduces


def _accuracy(result: netsim.Result) -> Claim:
    last = result["test"].measures["accuracy"][-1]
    return Claim("Accuracy on 359 bundled digits", "at least 0.95", last, low=0.95, judged="mean")


def _alignment(result: netsim.Result) -> Claim:
    last = result["test"].measures["misalignment"][-1]
    text = "Degrees between the last matrix and its feedback partner"
    return Claim(text, "under 80; 90 if unrelated", last, high=80)


@reproduces("backprop")
def by_backpropagation(trial: Trial) -> Iterator[Claim]:
    yield _accuracy(trial.run("backprop"))


@reproduces("feedback_alignment")
def by_random_feedback(trial: Trial) -> Iterator[Claim]:
    result = trial.run("feedback_alignment")
    yield _accuracy(result)
    yield _alignment(result)


@reproduces("predictive_classifier")
def by_predictive_coding(trial: Trial) -> Iterator[Claim]:
    result = trial.run("predictive_classifier")
    angle = result["compare"].measures["angle"]
    yield _accuracy(result)
    text = "Degrees from backpropagation's update at output variance"
    yield Claim(f"{text} 1", "not zero", angle.sel(output_variance=1), low=2)
    yield Claim(f"{text} 256", "tends to 0; under 1", angle.sel(output_variance=256), high=1)
    steps = angle.diff("output_variance")
    yield Claim(
        "Largest change of that angle as the variance grows", "negative", steps.max(), high=0
    )


@reproduces("learned_feedback")
def by_learned_feedback(trial: Trial) -> Iterator[Claim]:
    result = trial.run("learned_feedback")
    yield _accuracy(result)
    yield _alignment(result)


@reproduces("predictive_classifier_mnist", needs=["mnist/mnist.npz"], seeds=1)
def on_mnist(trial: Trial) -> Iterator[Claim]:
    result = trial.run("predictive_classifier", {"digits": trial.folder / "mnist/mnist.npz"})
    last = result["test"].measures["accuracy"][-1]
    yield Claim("Test accuracy of 784-600-600-10 at the last epoch", "0.982 to 0.983", last, 0.982)
