from itertools import pairwise

import numpy as np
import pytest

import netsim
from tests.networks.agreement import assert_engines_agree

LADDER = ["backprop", "feedback_alignment", "predictive_classifier", "learned_feedback"]
PIXELS = np.linspace(0, 1, 144)[np.random.default_rng(0).permutation(144)].reshape(24, 6)
LABELS = np.arange(24) % 3
TARGETS = np.eye(3)[LABELS]
TINY = {"digits": {"x_train": PIXELS, "y_train": LABELS, "x_test": PIXELS, "y_test": LABELS}}


def run(name, data=None, **changes):
    return netsim.run(netsim.load(name, changes, data), progress=False)


def forward(weights, biases, pixels):
    """Each layer's value, from the input to the output."""
    values = [pixels]
    for w, b in zip(weights, biases, strict=True):
        values.append(np.maximum(values[-1], 0) @ w.T + b)
    return values


def backpropagated(weights, biases, feedback, pixels, targets):
    values = forward(weights, biases, pixels)
    errors = [targets - values[-1]]
    for value, back in zip(values[-2:0:-1], feedback[::-1], strict=True):
        errors.insert(0, (value > 0) * (errors[0] @ back))
    return values, errors


def relaxed(weights, biases, feedback, pixels, targets, variance=10, step=0.05, steps=10):
    def errors_of(values):
        layers = zip(pairwise(values), weights, biases, strict=True)
        errors = [x - np.maximum(below, 0) @ w.T - b for (below, x), w, b in layers]
        return [*errors[:-1], errors[-1] / variance]

    values = [*forward(weights, biases, pixels)[:-1], targets]
    for _ in range(steps):
        layers = zip(values[1:-1], pairwise(errors_of(values)), feedback, strict=True)
        values[1:-1] = [x + step * ((x > 0) * (e @ back) - own) for x, (own, e), back in layers]
    return values, [variance * error for error in errors_of(values)]


class Adam:
    def __init__(self, value, decay):
        self.value, self.decay, self.mean, self.square = value, decay, 0, 0

    def learn(self, change, updates):
        rate = 0.01 * 0.5 ** (updates / 2)
        self.mean = 0.9 * self.mean + 0.1 * change
        self.square = 0.999 * self.square + 0.001 * change**2
        size = np.sqrt(self.square / (1 - 0.999 ** (updates + 1))) + 1e-5
        stepped = self.value + rate * self.mean / (1 - 0.9 ** (updates + 1)) / size
        self.value = stepped * (1 - rate * self.decay)


@pytest.mark.parametrize("name, depth", [*((name, 2) for name in LADDER), (LADDER[2], 3)])
def test_learning_is_that_of_the_rule_written_in_numpy(name, depth):
    sizes = {"precision": "double", "depth": depth, "hidden": 7, "batch": 8, "epochs": 1}
    start = run(name, TINY, **sizes, eta=0).state
    result = run(name, TINY, **sizes, eta=0.01, half_life=2)
    layers = range(1, depth + 2)
    weights = [Adam(start[f"W{k}.w"].values, 0.5) for k in layers]
    biases = [Adam(np.zeros(len(w.value)), 0) for w in weights]
    feedback = weights[1:]
    if "B2.w" in start:
        feedback = [Adam(start[f"B{k}.w"].values.T, 0.5) for k in layers[1:]]
    infer = backpropagated if name in LADDER[:2] else relaxed
    for updates, batch in enumerate(np.reshape(np.asarray(result["train"].order), (3, 8))):
        now = ([it.value for it in kind] for kind in (weights, biases, feedback))
        values, errors = infer(*now, PIXELS[batch], TARGETS[batch])
        for k, error in enumerate(errors):
            change = error.T @ np.maximum(values[k], 0) / 8
            weights[k].learn(change, updates)
            biases[k].learn(error.mean(axis=0), updates)
            if name == "learned_feedback" and k:
                feedback[k - 1].learn(change, updates)
    for k, expected in zip(layers, weights, strict=True):
        np.testing.assert_allclose(result.state[f"W{k}.w"], expected.value, atol=1e-9)
    answers = forward([w.value for w in weights], [b.value for b in biases], PIXELS)[-1]
    assert result["test"].measures["accuracy"] == np.mean(answers.argmax(axis=1) == LABELS)


@pytest.mark.parametrize("depth", [1, 3])
def test_the_update_nears_backpropagations_as_the_output_variance_grows(depth):
    result = run(LADDER[2], TINY, precision="double", depth=depth, hidden=30, epochs=1, eta=0)
    weights = [result.state[f"W{k}.w"].values for k in range(1, depth + 2)]
    shown = np.arange(32) % 24
    network = weights, [0] * len(weights), weights[1:], PIXELS[shown], TARGETS[shown]
    exact = (backpropagated(*network)[1][0].T @ PIXELS[shown]).ravel()
    angles = result["compare"].measures["angle"]
    for errors, angle in zip(result["compare"].final["error1.e"].values, angles, strict=True):
        local = (errors.T @ PIXELS[shown]).ravel()
        cosine = local @ exact / np.linalg.norm(local) / np.linalg.norm(exact)
        assert angle == pytest.approx(np.degrees(np.arccos(cosine)), abs=1e-6)
    assert angles[-1] < angles[0] / 5


@pytest.mark.parametrize("name", LADDER)
def test_a_small_network_learns_the_bundled_digits(name):
    measures = run(name, hidden=128, eta=0.002)["test"].measures
    assert measures["accuracy"][-1] > 0.9
    if name in ("feedback_alignment", "learned_feedback"):
        assert measures["misalignment"][-1] < 75


def test_a_single_epoch_is_drawn_as_one_point():
    result = run("backprop", TINY, hidden=4, epochs=1)
    (line,) = netsim.draw(result)["learning"].axes[0].lines
    assert line.get_xydata().tolist() == [[1, 100 * result["test"].measures["accuracy"].item()]]


@pytest.mark.parametrize("name", LADDER)
def test_the_engines_agree(name):
    assert_engines_agree(name, TINY, hidden=4, batch=16, epochs=1, eta=0.01)
