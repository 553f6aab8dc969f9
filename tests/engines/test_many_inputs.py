"""A sum of very many sets is one deep expression, which no pass may recurse into."""

import numpy as np

import netsim

SETS = 1000


def test_a_group_gathers_a_thousand_sets_in_single_precision():
    feeding = {"from": "source", "to": "hub", "equations": "drive_post = r_pre : 1 (summed)"}
    term = "y_post = w * (drive_pre - z_post) : 1 (summed)"
    onward = {"from": "hub", "to": "out", "equations": ["w : 1", term], "initial": {"w": 0.5}}
    spec = {
        "dt": "1 ms",
        "precision": "single",
        "groups": {
            "source": {"size": 2, "equations": "r : 1", "initial": {"r": 1}},
            "hub": {"size": 3, "equations": ["drive : 1", "x : 1"], "every_step": "x = drive + x"},
            "out": {"size": 3, "equations": ["y : 1", "dz/dt = y / (3 * ms) : 1"]},
        },
        "synapses": {f"W{number}": feeding for number in range(SETS)} | {"V": onward},
        "protocol": {"go": {"trial": [{"run": "2 ms"}], "record": {"final": ["hub.x", "out.z"]}}},
    }
    final = netsim.run(spec, progress=False)["go"].final
    drive = 2 * SETS
    np.testing.assert_allclose(final["hub.x"], 2 * drive)
    np.testing.assert_allclose(final["out.z"], drive * (1 - 0.5**2), rtol=1e-6)
