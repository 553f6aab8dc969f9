import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy.linalg import block_diag

import netsim
from reproductions.networks.rao_ballard import exact_tuning, settled_causes, windowed
from tests.networks.agreement import assert_engines_agree


def run(network, seed=0, **changes):
    return netsim.run(netsim.load(network, changes), seed, progress=False)


def only(network, **stages):
    """The network with just these stages, amended, and without measures or figures."""
    protocol = dict.fromkeys(netsim.load(network).plans)
    protocol |= {name: {**changes, "measures": None} for name, changes in stages.items()}
    return {"extends": network, "protocol": protocol, "figures": None}


@pytest.fixture(scope="module")
def endstopping():
    return run("rao_ballard", patches=3000, viewing="500 ms")


def test_endstopping_needs_feedback_and_photographs(endstopping):
    counts = {
        stage: endstopping[stage].measures["endstopped"]
        for stage in ("with_feedback", "without_feedback", "untrained", "after_noise")
    }
    assert counts.pop("with_feedback") >= 24
    assert max(counts.values()) <= 16


@pytest.mark.parametrize("stage", ["with_feedback", "without_feedback"])
def test_length_tuning_is_that_of_the_costs_minimum(endstopping, stage):
    exact = exact_tuning(endstopping, feedback=stage == "with_feedback")
    measures = endstopping[stage].measures
    np.testing.assert_allclose(measures["tuning"], exact, atol=1e-3 * exact.max())
    assert measures["endstopped"] == np.sum(exact[18:].mean(axis=0) < exact.max(axis=0) / 2)


def test_edges_go_on_in_photographs_and_not_in_noise(endstopping):
    assert endstopping["train"].measures["correlation"] > 0.4
    assert endstopping["train_on_noise"].measures["correlation"] < 0.15


def test_a_learning_step_is_the_papers():
    patches = np.random.default_rng(0).normal(size=(40, 16, 26))
    record = {"final": ["U1.w", "U2.w"], "every_trials": 40}
    spec = only("rao_ballard", train={"data": "given", "record": record})
    spec["data"] = {"given": {"values": {"pixels": patches.tolist()}}}
    result = run(spec, patches=40, start=0.1, settling="1500 ms", precision="double")
    lower, upper = (result["train"].final[name].values[0] for name in ("U1.w", "U2.w"))
    inputs = windowed(patches)
    first, second = settled_causes(inputs, lower, upper)
    modules = block_diag(*np.ones((3, 256, 32)))
    hebb1 = modules * ((inputs - first @ lower.T).T @ first) / 40
    hebb2 = (first - second @ upper.T).T @ second / 40 / 10
    np.testing.assert_allclose(result.state["U1.w"], lower + hebb1 - 0.02 * lower, atol=1e-8)
    np.testing.assert_allclose(result.state["U2.w"], upper + 20 * (hebb2 - 1e-4 * upper), atol=1e-8)


@pytest.fixture(scope="module")
def surround():
    return run("surround", 100, patches1=15000, patches2=20000)


def test_only_a_surround_of_the_same_orientation_suppresses(surround):
    assert surround["iso_surround"].measures["change"] < -25
    assert surround["cross_surround"].measures["change"] > -15
    assert surround["surround_alone"].measures["change"] < -65


def test_the_figure_stands_out_only_after_a_while(surround):
    measures = surround["figure"].measures
    assert measures["change"] > 30
    assert abs(measures["early_change"]) < measures["change"] / 4


def test_the_surround_network_settles_where_the_papers_cost_is_level():
    figure = {
        "trial": [{"settle": {"within": 1e-10, "max": "100 s"}}],
        "record": {"trace": None, "every": None, "final": ["retina.r"]},
        "set": {"haste": 6},
        "trials": 1,
        "batch": 1,
    }
    result = run(only("surround", figure=figure), precision="double")
    state = result.state
    lower, upper = state["U1.w"].values, state["U2.w"].values
    picture = result["figure"].final["retina.r"].values[-1].reshape(14, 14)
    image = sliding_window_view(picture, (8, 8))[::3, ::3].ravel()

    def cost(causes):
        first, second = causes[:288], causes[288:]
        return (
            np.sum((image - np.tanh(lower @ first)) ** 2)
            + np.sum((first - np.tanh(upper @ second)) ** 2) / 10
            + 2.2 * 0.012 * np.log1p(first**2 / 0.012).sum()
            + 0.63 * 0.0035 * np.log1p(second**2 / 0.0035).sum()
        )

    causes = np.concatenate([state["level1.x"], state["level2.x"]])
    slopes = [(cost(causes + step) - cost(causes - step)) / 2e-6 for step in 1e-6 * np.eye(352)]
    np.testing.assert_allclose(slopes, 0, atol=1e-6)


def test_engines_agree_on_endstopping():
    bars = {"sweep": {"length": [3, 20]}}
    spec = only("rao_ballard", start_again={}, train={}, with_feedback=bars, without_feedback=bars)
    assert_engines_agree(spec, patches=2, start=0.1, settling="4 ms", viewing="3 ms")


def test_engines_agree_on_the_surround():
    spec = only("surround", train_level1={}, train_level2={}, figure={"trials": 2})
    assert_engines_agree(spec, patches1=2, patches2=2, viewing="8 ms")
