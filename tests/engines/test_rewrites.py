"""No pass changes an answer by more than the written program's own rounding."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import netsim
from tests.language.helper import cell, parsed, run

BATCHES = pytest.mark.parametrize("batch", [1, 20])
PRECISIONS = pytest.mark.parametrize("precision", ["single", "double"])


def summed(term, x, w=1, batch=1, precision="double", connect="all", side="post", threads=1):
    """The sum as the engine's steps see it, for the last sample."""
    spec = {
        "dt": "1 ms",
        "precision": precision,
        "groups": {
            "G": {"size": len(x), "equations": ["x : 1", "d : 1"], "initial": {"x": np.array(x)}}
        },
        "synapses": {
            "S": {
                "from": "G",
                "to": "G",
                "connect": connect,
                "equations": ["w : 1", f"d_{side} = {term} : 1 (summed)"],
                "initial": {"w": w},
            }
        },
        "protocol": {
            "go": {
                "trials": batch,
                "batch": batch,
                "trial": [{"run": "20 ms"}],
                "record": {"trace": ["G.d"]},
            }
        },
    }
    spec["groups"]["G"]["every_step"] = "x = 1 * maximum(x, -1e30)"
    return run(spec, threads=threads)["go"].trace["G.d"].values[-1, -1]


@BATCHES
@PRECISIONS
@pytest.mark.parametrize("side", ["pre", "post"])
@pytest.mark.parametrize("term", ["w * (x_pre - x_post)", "w * sin(x_pre - x_post)"])
def test_equal_neurons_exchange_nothing_beside_others(term, side, batch, precision):
    x, halves = np.repeat([0.3, -70.1], 30), {"where": "(i < 30) == (j < 30)"}
    assert_array_equal(summed(term, x, "randn()", batch, precision, halves, side), 0)


@BATCHES
def test_equal_products_cancel(batch):
    assert_array_equal(summed("w * x_pre - w * x_post", [0.3] * 50, "rand()", batch), 0)


@BATCHES
@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("outlier", [-70, 5000])
@pytest.mark.parametrize(
    ("term", "of_gap"),
    [
        ("w * (x_pre - x_post)", lambda gap: gap),
        ("w * (x_pre - x_post) * (x_pre - x_post)", np.square),
        ("(x_post - x_pre) * w * x_pre", None),
    ],
)
def test_small_differences_of_large_values(term, of_gap, outlier, batch, threads):
    x = np.float32([outlier, *(-70 + 0.01 * np.random.default_rng(0).random(199))]).astype(float)
    w = np.float32(np.random.default_rng(1).random((200, 200))).astype(float)
    w[:, 0] = 0
    gaps = x - x[:, None]
    terms = w * (of_gap(gaps) if of_gap else -gaps * x)
    found = summed(term, x, w, batch, "single", threads=threads)
    assert (abs(found - terms.sum(1)) <= 1e-4 * abs(terms).sum(1)).all()


@BATCHES
def test_a_weight_near_its_bound(batch):
    found = summed("(1 - w) * x_pre", [1000.1] * 64, 1 - 2**-20, batch, "single")
    assert_allclose(found, 64 * 1000.1 * 2**-20, 1e-5)


@BATCHES
@pytest.mark.parametrize(
    "term",
    [
        "(w * x_pre / x_post)**8",
        "w * x_pre / 1e-6 * x_pre / 1e-6 * (x_post / 1e-6)**2 * 1e-30 * 1e30",
    ],
)
def test_factors_that_would_overflow_apart(term, batch):
    x = 1e-6 * np.linspace(1, 2, 50)
    expected = eval(term, {"w": np.ones((50, 50)), "x_pre": x, "x_post": x[:, None]}).sum(1)
    assert_allclose(summed(term, x, 1, batch, "single"), expected, 1e-5)


@BATCHES
@pytest.mark.parametrize("side", ["pre", "post"])
def test_an_absent_synapse_passes_nothing(batch, side):
    sender, receiver = ("i", "j") if side == "post" else ("j", "i")
    connect = {"where": f"({sender} > 0 or {receiver} == 0) and i != j + 1"}
    other = "pre" if side == "post" else "post"
    found = summed(f"w / x_{other}", [0, *[1] * 39], 1, batch, connect=connect, side=side)
    assert found[0] == np.inf
    assert set(found[1:]) <= {38, 39}


@BATCHES
def test_a_neuron_without_synapses_gets_nothing(batch):
    found = summed(
        "w * x_pre * exp(x_post)", [900, *[1] * 39], 1, batch, connect={"where": "j > 0"}
    )
    assert_allclose(found, [0, *[939 * np.e] * 39])


@BATCHES
def test_a_silent_neuron_does_not_hide_an_infinite_weight(batch):
    with pytest.raises(netsim.DivergedError):
        summed("w * maximum(x_pre, 0)", 1.0 * (np.arange(200) % 50 == 1), "1 / i", batch)


def test_quotients_are_taken_as_written(engine):
    spec = parsed("""
        groups:
          G:
            size: 2
            equations: ["x : 1", "whole : 1", "share : 1", "same : 1"]
            initial: {x: [49, 0]}
            every_step: share = x / 49; whole = floor(share); same = where(x > 0, x / x, 2)
        protocol: {go: {trial: [run: 5 ms]}}""")
    state = run(spec, engine).state
    assert state["G.whole"].values.tolist() == [1, 0]
    assert state["G.same"].values.tolist() == [1, 2]


@pytest.mark.parametrize(
    "value",
    [
        "x / x",
        "where(x / x > 0.5, 1, 2)",
        "int(x * (1 / x) > 0.5)",
        "int(1 / x - 1 / x == 0)",
        "int(x * inf > 0)",
    ],
)
def test_what_is_not_a_number_at_zero_stops_both_engines(value, engine):
    with pytest.raises(netsim.DivergedError, match="t = 0"):
        run(cell(["x : 1", f"dy/dt = ({value}) / ms : 1"]), engine)


@BATCHES
def test_a_far_angle_does_not_round_the_others(batch):
    x = np.float32([1e5, *(0.01 * np.random.default_rng(0).random(47))]).astype(float)
    found = summed("sin(x_pre - x_post)", x, 1, batch, "single", {"where": "i > 0 and j > 0"})
    assert_allclose(found[1:], np.sin(x[1:] - x[1:, None]).sum(1), atol=1e-6)


@BATCHES
def test_a_chain_of_ratios_of_tiny_values(batch):
    x = 1e-7 * np.linspace(1, 2, 48)
    found = summed("w" + " * (x_pre / x_post)" * 6, x, 1, batch, "single")
    assert_allclose(found, ((x / x[:, None]) ** 6).sum(1), 1e-5)
