import numpy as np
import pytest

import netsim
from reproductions.networks.spiking import inputs_per_neuron, window_error, with_counted_inputs
from tests.networks.agreement import assert_engines_agree

TINY_SAILNET = {"patch": 4, "neurons": 12, "patches": 300, "test_patches": 200}
PICTURES = {"photos": np.random.default_rng(0).normal(size=(2, 40, 40))}


def run(source, data=None, **changes):
    return netsim.run(netsim.load(source, changes, data), progress=False)


def test_cuba_fires_at_the_benchmarks_rate():
    assert run("cuba")["run"].measures["rate"] == pytest.approx(5.6, abs=0.8)


@pytest.mark.parametrize("neurons", [500, 8000])
def test_cuba_keeps_80_inputs_at_any_size(neurons):
    result = run(with_counted_inputs(), neurons=neurons, duration="10 ms")
    assert inputs_per_neuron(result) == pytest.approx(80, abs=5 * np.sqrt(80 / neurons))


def test_stdp_has_the_exact_window():
    assert window_error(run("stdp", duration="10 ms")) < 1e-12


def test_stdp_splits_the_weights():
    """Larger steps and a shorter run than the default."""
    result = run("stdp", a_plus=0.02, duration="100 s")
    tenths = np.histogram(result.state["S.w"], 10, (0, 0.01))[0]
    assert min(tenths[0], tenths[-1]) > 2 * tenths[3:7].mean()


def test_sailnet_follows_its_published_update_rules():
    spec = {"extends": "sailnet", "protocol": {"test": None}, "figures": None}
    spec["protocol"]["train"] = {"record": {"final": ["image.x", "Q.w"]}}
    result = run(spec, PICTURES, precision="double", **TINY_SAILNET)
    Q, W, theta = result["train"].final["Q.w"].values[0], np.zeros((12, 12)), np.full(12, 2.0)
    for X in result["train"].final["image.x"].values.reshape(3, 100, 16):
        u, y, n = np.zeros((3, 100, 12))
        for _ in range(50):
            u = 0.9 * u + 0.1 * (X @ Q.T - y @ W.T)
            y = u > theta
            u, n = np.where(y, 0, u), n + y
        W = np.maximum(W + n.T @ n / 100 - 0.05**2, 0) * (1 - np.eye(12))
        Q = Q + 0.01 * (n.T @ X / 100 - (n**2).mean(axis=0)[:, None] * Q)
        theta = theta + 0.1 * (n.mean(axis=0) - 0.05)
    assert W.max() > 0
    for name, expected in (("Q.w", Q), ("W.w", W), ("v1.theta", theta)):
        np.testing.assert_allclose(result.state[name], expected, atol=1e-12)


def test_sailnet_learns_oriented_fields_at_low_uncorrelated_rates():
    result = run("sailnet", patch=8, neurons=64, patches=400_000, test_patches=5000)
    measures = result["test"].measures
    assert measures["gabor_share"] >= 0.85
    assert measures["spikes_per_patch"] == pytest.approx(0.05, rel=0.1)
    assert measures["correlation"] < 0.05


@pytest.mark.parametrize(
    ("name", "data", "changes"),
    [
        ("cuba", None, {"neurons": 100, "inputs": 20, "duration": "50 ms"}),
        ("stdp", None, {"inputs": 20, "w_max": 0.5, "duration": "200 ms", "dt": "1 ms"}),
        ("sailnet", PICTURES, TINY_SAILNET),
    ],
)
def test_the_engines_agree(name, data, changes):
    assert_engines_agree(name, data, **changes)
