"""Networks that learn from a teacher, against truth tables, least squares and held-out data."""

from collections.abc import Iterator

import numpy as np

from reproductions.claims import Claim, Trial, reproduces

_CBCL = "cbcl_faces/cbcl_faces.npz"
_DRIVE = "driving_donkeycar/driving.npz"


def gaussians(x: np.ndarray, centres: np.ndarray, width: float) -> np.ndarray:
    return np.exp(-((x[:, None] - centres) ** 2) / (2 * width**2))


def _rms(errors: np.ndarray) -> float:
    return float(np.sqrt(np.mean(errors**2)))


def _least_error(basis: np.ndarray, target: np.ndarray) -> float:
    return _rms(basis @ np.linalg.lstsq(basis, target)[0] - target)


@reproduces("perceptron")
def perceptron(trial: Trial) -> Iterator[Claim]:
    result = trial.run("perceptron")
    yield Claim("Accuracy on AND", "1", result["test"].measures["accuracy"], low=1)
    yield Claim(
        "Accuracy on XOR", "at most 0.75", result["test_xor"].measures["accuracy"], high=0.75
    )


@reproduces("perceptron", needs=["tables/iris.csv", "tables/wine.csv"])
def perceptron_on_tables(trial: Trial) -> Iterator[Claim]:
    for table in ("iris", "wine"):
        result = trial.run("perceptron", {"examples": trial.folder / f"tables/{table}.csv"})
        text = f"Training accuracy on {table}, the first class against the others"
        yield Claim(text, "1: they are separable", result["test"].measures["accuracy"], low=1)


@reproduces("xor")
def xor(trial: Trial) -> Iterator[Claim]:
    answers = trial.run("xor")["test"].final
    for name in ("wired", "learned"):
        right = np.sign(answers[f"{name}.r"].values.ravel()) == [1, -1, -1, 1]
        yield Claim(f"Rows of the table that the {name} network gives", "4", right.sum(), low=4)


@reproduces("face_detector")
def face_detector(trial: Trial) -> Iterator[Claim]:
    result = trial.run("face_detector")
    accuracy = np.mean([result[part].measures["accuracy"] for part in ("validation", "test")])
    yield Claim("Accuracy on 80 held-out bundled pictures", "chance is 0.5", accuracy, low=0.85)


@reproduces("face_detector", needs=[_CBCL])
def face_detector_on_cbcl(trial: Trial) -> Iterator[Claim]:
    result = trial.run("face_detector", {"faces": trial.folder / _CBCL})
    text = "Accuracy on a held-out fifth of CBCL's training set"
    yield Claim(text, "at least 0.96", result["validation"].measures["accuracy"], low=0.96)
    test = result["test"].measures
    others, faces = test["accuracy_by_class"].values
    for text, reference, value in (
        (
            "Accuracy on its test set (472 faces, 2,000 others)",
            "0.81 for 'never'",
            test["accuracy"],
        ),
        ("Share of those faces found", "0.10 by ridge regression", faces),
        ("Share of those others rejected", "0.99 by ridge regression", others),
    ):
        yield Claim(text, reference, value, judged="reported")


@reproduces("delta_rule")
def delta_rule(trial: Trial) -> Iterator[Claim]:
    weights = trial.run("delta_rule").state["W.w"].values.ravel()
    s = np.linspace(-10, 10, 4001)
    tuning, target = gaussians(s, np.arange(-10, 11, 2), 1), np.cos(0.6 * s)
    ratio = _rms(tuning @ weights - target) / _least_error(tuning, target)
    yield Claim("RMS error on a fine grid, over the best possible", "at most 1.1", ratio, high=1.1)


@reproduces("rbf")
def rbf(trial: Trial) -> Iterator[Claim]:
    result = trial.run("rbf")
    learned, fixed = (float(result[stage].measures["error"]) for stage in ("test", "fixed"))
    text = "Held-out RMS error, over that with fixed means and widths"
    yield Claim(text, "under 1", learned / fixed, high=1)
    x = np.linspace(-2, 2, 2001)
    y = np.sin(2 * x) + 2 * np.exp(-30 * (x - 0.2) ** 2)
    centres = 4 * (np.arange(9) + 0.5) / 9 - 2
    best = min(_least_error(gaussians(x, centres, it), y) for it in np.linspace(0.1, 1, 19))
    text = "The same, over least squares on evenly spaced centres of the best width, without noise"
    yield Claim(text, "under 1", learned / (best / y.std()), high=1)


@reproduces("steering")
def steering(trial: Trial) -> Iterator[Claim]:
    share = trial.run("steering")["test"].measures["within_two"]
    yield Claim("Share of new generated roads within two units", "at least 0.9", share, low=0.9)


@reproduces("steering", needs=[_DRIVE])
def steering_a_model_car(trial: Trial) -> Iterator[Claim]:
    result = trial.run("steering", {"roads": trial.folder / _DRIVE})
    with np.load(trial.folder / _DRIVE) as drive:
        angles = drive["steering"][-200:]
    r = np.corrcoef(result["test"].final["output.centre"].values.ravel(), angles)[0, 1]
    yield Claim("Correlation on the last 200 frames of a Donkey Car", "at least 0.82", r, low=0.82)
