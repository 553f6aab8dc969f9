"""A batch's sums against NumPy, at sizes that leave remainders in every kernel."""

from pathlib import Path

import numpy as np
import pytest

import netsim
from netsim.model.instance import Instance


@pytest.mark.parametrize("precision", ["single", "double"])
@pytest.mark.parametrize("rate", ["x", "maximum(x - 0.8, 0)"])
@pytest.mark.parametrize(
    ("modules", "sources", "targets", "batch", "threads"),
    [(1, 301, 403, 7, 3), (1, 67, 130, 61, 2), (3, 37, 50, 16, 1), (1, 300, 450, 1, 2)],
)
def test_a_tied_loop(modules, sources, targets, batch, threads, rate, precision):
    causes = f"dx/dt = (drive - x) / (10*ms) : 1\nr = {rate} : 1\ndrive : 1"
    errors = "e = cos(i + sample) - guess : 1\nguess : 1"
    tied = "w : 1\nguess_post = w * r_pre : 1 (summed)\ndrive_pre = w * e_post : 1 (summed)"
    spec = {
        "dt": "1 ms",
        "precision": precision,
        "groups": {
            "a": {"size": [modules, sources], "equations": causes},
            "b": {"size": [modules, targets], "equations": errors},
        },
        "synapses": {
            "G": {
                "from": "a",
                "to": "b",
                "connect": "modules",
                "equations": tied,
                "initial": {"w": "randn() / sqrt(N_outgoing)"},
            }
        },
        "protocol": {
            "go": {
                "trials": batch + 1,
                "batch": batch,
                "trial": [{"run": "30 ms"}],
                "record": {"final": "a.x"},
            }
        },
    }
    result = netsim.run(spec, threads=threads)
    w = result.state["G.w"].values.astype(float)
    u, x = (
        np.cos(np.add.outer(np.arange(batch + 1), np.arange(len(w)))),
        np.zeros((batch + 1, w.shape[1])),
    )
    for _ in range(30):
        r = x if rate == "x" else np.maximum(x - 0.8, 0)
        x += 0.1 * ((u - r @ w.T) @ w - x)
    np.testing.assert_allclose(
        result["go"].final["a.x"], x, atol=1e-4 if precision == "single" else 1e-12
    )


@pytest.mark.parametrize("precision", ["single", "double"])
@pytest.mark.parametrize("silent", [0, 0.7, 1])
@pytest.mark.parametrize(
    ("modules", "sources", "targets", "batch", "threads"),
    [(1, 333, 301, 7, 3), (1, 128, 790, 203, 2), (3, 190, 177, 40, 1)],
)
def test_a_layer_that_learns_from_partly_silent_data(
    modules, sources, targets, batch, threads, silent, precision
):
    rng = np.random.default_rng(0)
    shape = (3 * batch - 2, modules * sources)
    u = rng.normal(size=shape) * (rng.random(shape) >= silent)
    spec = {
        "precision": precision,
        "data": {"given": {"values": {"u": u}}},
        "groups": {
            "a": {"size": [modules, sources], "equations": "u : 1"},
            "b": {"size": [modules, targets], "equations": "v : 1"},
        },
        "synapses": {
            "W": {
                "from": "a",
                "to": "b",
                "connect": "modules",
                "equations": "w : 1 (learned)\nv_post = w * u_pre : 1 (summed)",
                "initial": {"w": "cos(i * j) / 20"},
                "events": {"learn": "w -= v_post * u_pre / 10"},
            }
        },
        "protocol": {
            "go": {
                "data": "given",
                "present": {"a.u": "u"},
                "shuffle": False,
                "batch": batch,
                "trial": [{"emit": "learn"}],
                "record": {"final": "b.v"},
            }
        },
    }
    found = netsim.run(spec, threads=threads)["go"].final["b.v"].values
    exists = np.kron(np.eye(modules), np.ones((targets, sources)))
    w = exists * np.cos(np.outer(*map(np.arange, exists.shape))) / 20
    for first in range(0, len(u), batch):
        given = u[first : first + batch]
        v = given @ w.T
        np.testing.assert_allclose(
            found[first : first + batch], v, atol=1e-4 if precision == "single" else 1e-11
        )
        w -= exists * (v.T @ given) / len(given) / 10


def test_learning_at_every_step_while_most_sources_are_silent():
    spec = Path(__file__).parents[2] / "benchmarks/specs/tied_loop.yaml"
    sizes = {"inputs": 101, "causes": 203, "lam": 0.3, "tau_w": "100 ms", "samples": 3}
    network = netsim.load(spec, sizes)
    [slot] = network.synapses["G"].slopes
    w = Instance(network, 0).value(slot).reshape(101, 203)
    for u in network.datasets["patches"].draw(0).take("", "inputs", np.arange(3), float):
        x = np.zeros(203)
        for _ in range(100):
            v = x - np.clip(x, -0.3, 0.3)
            error = u - w @ v
            x, w = x + 0.1 * (error @ w + v - x), w + 0.01 * np.outer(error, v)
    assert 0 < np.mean(v != 0) < 0.5
    np.testing.assert_allclose(netsim.run(network, threads=2).state["G.w"], w, atol=1e-12)
