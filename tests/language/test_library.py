"""Each library type without spikes, against its mathematics in NumPy."""

import re
from pathlib import Path

import numpy as np
import pytest
from ruamel.yaml import YAML
from scipy.special import expit, softmax

import netsim
from netsim import catalogue
from netsim.errors import Place
from netsim.language.spec.document import LIBRARY, read_file, read_text

PAGE = (Path(__file__).parents[2] / "docs/library.md").read_text(encoding="utf-8")
TYPES = {
    name: entry
    for path in sorted((Path(netsim.__file__).parent / "library").glob("*.yaml"))
    for name, entry in YAML(typ="safe").load(path)["types"].items()
}
RANDOM = np.random.default_rng(0)
U, Y = RANDOM.normal(size=(7, 3)), RANDOM.normal(size=(7, 2))
W, B = RANDOM.uniform(0.1, 1, (2, 3)), RANDOM.normal(size=2)
ETA = 0.05


def run(spec, engine):
    return netsim.run(netsim.load({"dt": "1 ms", **spec}), engine=engine, progress=False)


def layer(engine, cells, synapses, inputs=U, **stage):
    """Three inputs drive two cells, whose teacher is `y`."""
    spec = {
        "parameters": {"eta": ETA},
        "data": {"pairs": {"values": {"u": inputs.tolist(), "y": Y.tolist()}}},
        "groups": {
            "source": {"size": 3, "type": "input", "equations": "length2 : 1"},
            "cells": {"size": 2, **cells, "equations": ["y : 1", *cells.get("equations", [])]},
        },
        "synapses": {
            "W": {"from": "source", "to": "cells", "type": synapses, "initial": {"w": W.tolist()}}
        },
        "protocol": {
            "go": {"data": "pairs", "present": {"source.r": "u", "cells.y": "y"}, **stage}
        },
    }
    return run(spec, engine)


def batches(size, epochs=1):
    return [(U[n : n + size], Y[n : n + size]) for n in range(0, len(U), size)] * epochs


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-10, atol=1e-12)


UNITS = {
    "biased": {"x": lambda x: x},
    "logistic": {"r": expit, "slope": lambda x: expit(x) * expit(-x)},
    "tanh": {"r": np.tanh, "slope": lambda x: 1 - np.tanh(x) ** 2},
    "rectified": {"r": lambda x: x.clip(0), "slope": lambda x: np.heaviside(x, 0)},
    "threshold_unit": {"r": lambda x: 2 * np.heaviside(x, 1) - 1},
    "softmax": {"r": lambda x: softmax(x, axis=1)},
    "winner_take_all": {"r": lambda x: np.eye(2)[x.argmax(axis=1)]},
}


@pytest.mark.parametrize("name", UNITS)
@pytest.mark.parametrize("bias", [B, np.zeros(2)], ids=["biased", "tied"])
def test_units(name, bias, engine):
    # Without a bias, the first sample is a tie at the threshold. The second overflows a naive exp.
    inputs = np.vstack([[0, 0, 0], [900, 900, 900], U[2:]])
    cells = {"type": name, "initial": {"b": bias.tolist()}}
    record = {"final": [f"cells.{it}" for it in UNITS[name]]}
    final = layer(engine, cells, "weights", inputs, trial=[], record=record, batch=4)["go"].final
    for variable, function in UNITS[name].items():
        assert_close(final[f"cells.{variable}"], function(inputs @ W.T + bias))


@pytest.mark.parametrize(
    ("kind", "gain"),
    [("linear", 1), ("leaky", 1 - 0.9**5), ({"leaky": {"tau": "4 ms"}}, 1 - 0.75**5)],
)
def test_linear_units(kind, gain, engine):
    stage = {"trial": [{"run": "5 ms"}], "record": {"final": ["cells.r"]}}
    result = layer(engine, {"type": kind}, "weights", **stage)
    assert_close(result["go"].final["cells.r"], gain * U @ W.T)


def test_prediction_error_and_weights_with_other_ends(engine):
    cells = {"type": "prediction_error", "initial": {"u": B.tolist()}}
    synapses = {"weights": {"into": "prediction", "pre": "r_pre**2"}}
    result = layer(engine, cells, synapses, trial=[], record={"final": ["cells.r"]})
    assert_close(result["go"].final["cells.r"], B - U**2 @ W.T)


RULES = {
    "hebb": ({}, lambda w, u, v, y: np.outer(v, u)),
    "oja": ({"alpha": 2}, lambda w, u, v, y: np.outer(v, u) - 2 * v[:, None] ** 2 * w),
    "delta": ({}, lambda w, u, v, y: np.outer(y - v, u)),
    "three_factor": ({}, lambda w, u, v, y: np.outer(y * v, u)),
}


@pytest.mark.parametrize("name", RULES)
@pytest.mark.parametrize("batch", [1, 3])
def test_rules(name, batch, engine):
    parameters, change = RULES[name]
    cells = {"type": "linear", "equations": ["error = y - r : 1", "modulator = y : 1"]}
    result = layer(
        engine, cells, ["weights", {name: parameters}], trial=[{"emit": "learn"}], batch=batch
    )
    w = W
    for pairs in batches(batch):
        w = w + ETA * np.mean([change(w, u, w @ u, y) for u, y in zip(*pairs, strict=True)], 0)
    assert_close(result.state["W.w"], w)


@pytest.mark.parametrize("batch", [1, 3])
def test_bcm_with_a_sliding_threshold(batch, engine):
    cells = {"type": ["linear", {"sliding_threshold": {"eta_theta": 0.3}}]}
    result = layer(engine, cells, ["weights", "bcm"], trial=[{"emit": "learn"}], batch=batch)
    w, theta = W, np.zeros(2)
    for u, _ in batches(batch):
        v = u @ w.T
        w = w + ETA * (v * (v - theta)).T @ u / len(u)
        theta = theta + 0.3 * (np.mean(v**2, axis=0) - theta)
    assert_close(result.state["W.w"], w)
    assert_close(result.state["cells.theta"], theta)


NORMALISATIONS = {
    "bounded": ({"w_min": 0.3, "w_max": 0.8}, lambda w: w.clip(0.3, 0.8)),
    "unit_incoming": ({"length2": "total"}, lambda w: w / np.linalg.norm(w, axis=1)[:, None]),
    "unit_outgoing": ({}, lambda w: w / np.linalg.norm(w, axis=0)),
    "divisive": ({"budget": 2}, lambda w: 2 * w / w.sum(axis=1)[:, None]),
    "subtractive": ({"budget": 2}, lambda w: w - w.mean(axis=1)[:, None] + 2 / 3),
}


@pytest.mark.parametrize("name", NORMALISATIONS)
@pytest.mark.parametrize("batch", [1, 3])
def test_normalisations(name, batch, engine):
    parameters, normalise = NORMALISATIONS[name]
    cells = {"type": "linear", "equations": ["total : 1"]}
    trial = [{"emit": "learn" if name == "bounded" else ["learn", "normalise"]}]
    result = layer(engine, cells, ["weights", "hebb", {name: parameters}], trial=trial, batch=batch)
    w = W
    for u, _ in batches(batch):
        w = normalise(w + ETA * w @ u.T @ u / len(u))
    assert_close(result.state["W.w"], w)


# Each takes all the changes so far, and gives the step in closed form.
def descent(changes):
    return changes[-1]


def momentum(changes, inertia=0.9):
    return sum(inertia**age * change for age, change in enumerate(reversed(changes)))


def adam(changes, beta1=0.9, beta2=0.999, epsilon=1e-8):
    ages = np.arange(len(changes))[::-1]
    mean = np.average(changes, axis=0, weights=beta1**ages)
    square = np.average(np.square(changes), axis=0, weights=beta2**ages)
    return mean / (np.sqrt(square) + epsilon)


@pytest.mark.parametrize("batch", [1, 3])
@pytest.mark.parametrize(
    ("step", "parameters"),
    [
        (descent, {}),
        (momentum, {}),
        (momentum, {"inertia": 0.5}),
        (adam, {}),
        (adam, {"beta1": 0.6, "beta2": 0.8, "epsilon": 0.1}),
    ],
)
def test_optimisers_on_weights_and_on_a_bias(step, parameters, batch, engine):
    on_bias = {step.__name__: {"w": "b", "change": "y - x", **parameters}}
    on_weights = {step.__name__: {"change": "(y_post - x_post) * r_pre", **parameters}}
    cells = {"type": ["biased", on_bias], "initial": {"b": B.tolist()}}
    stage = {"trial": [{"emit": "learn"}], "batch": batch, "epochs": 2}
    result = layer(engine, cells, ["weights", on_weights], **stage)
    both, changes = np.c_[W, B], []
    for u, y in batches(batch, epochs=2):
        u = np.c_[u, np.ones(len(u))]
        changes.append((y - u @ both.T).T @ u / len(u))
        both = both + ETA * step(changes, **parameters)
    assert_close(np.c_[result.state["W.w"], result.state["cells.b"]], both)


def test_predictive_pieces_descend_their_energy(engine):
    spec = {
        "groups": {
            "low": {"size": 2, "type": {"error_unit": {"variance": 2}}},
            "causes": {"size": 3, "type": {"value_unit": {"tau": "5 ms", "prior": 0.3}}},
            "high": {"size": 3, "type": "error_unit", "initial": {"prediction": U[0].tolist()}},
        },
        "synapses": {
            "W": {"from": "causes", "to": "low", "type": "predicts", "initial": {"w": W.tolist()}},
            "own": {"from": "causes", "to": "high", "type": "error_link"},
        },
        "protocol": {"go": {"present": {"low.value": "1 + i"}, "trial": [{"run": "8 ms"}]}},
    }
    x = np.zeros(3)
    for _ in range(8):
        x += (W.T @ ([1, 2] - W @ x) / 2 - (x - U[0]) - 0.3 * x) / 5
    assert_close(run(spec, engine).state["causes.x"], x)


def test_the_page_lists_every_type_with_its_parameters_and_defaults():
    rows = dict(re.findall(r"^\| `(\w+)` \|.*\|(.*)\|$", PAGE, re.MULTILINE))
    assert rows.keys() == TYPES.keys()
    for name, entry in TYPES.items():
        listed = dict(re.findall(r"`(\w+)` ?([^,(]*)", rows[name]))
        assert listed.keys() == entry.get("parameters", {}).keys(), name
        for key, text in listed.items():
            assert YAML(typ="safe").load(text) == entry["parameters"][key], (name, key)


def test_the_example_on_the_page_learns_or():
    spec = YAML(typ="safe").load(PAGE.split("```")[1].removeprefix("yaml"))
    answers = run(spec, "compiled")["test"].final["answer.r"].values.ravel()
    np.testing.assert_allclose(answers, [0, 1, 1, 1], atol=0.15)


def test_a_shipped_file_reads_the_same_from_the_cache():
    for path in [*LIBRARY.glob("*.yaml"), catalogue.locate("xor"), catalogue.locate("cuba")]:
        parsed = read_text(path.read_bytes(), Place(str(path)))
        assert repr(read_file(path)) == repr(read_file(path)) == repr(parsed)
