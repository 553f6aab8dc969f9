"""A batch's sums against NumPy, at sizes that leave remainders in every kernel."""

import numpy as np
import pytest

import netsim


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
