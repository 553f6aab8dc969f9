"""Times one sweep with two workers against one; the target is 1.7 times the throughput.

Run it on a quiet machine: python benchmarks/sweep_scaling.py
"""

import argparse
import statistics
import time

import numpy as np

import netsim

TARGET = 1.7
NETWORK = {
    "title": "A recurrent rate network, from order to chaos",
    "dt": "0.5 ms",
    "parameters": {"gain": 1, "duration": "1 s"},
    "groups": {
        "cells": {
            "size": 200,
            "equations": "dx/dt = (gain * drive - x) / (10*ms) : 1\nr = tanh(x) : 1\ndrive : 1",
            "initial": {"x": "randn()"},
        }
    },
    "synapses": {
        "W": {
            "from": "cells",
            "to": "cells",
            "equations": "w : 1\ndrive_post = w * r_pre : 1 (summed)",
            "initial": {"w": "randn() / sqrt(N_pre)"},
        }
    },
    "protocol": {"go": {"trial": [{"run": "duration"}], "measures": {"power": "mean(cells.r**2)"}}},
}


def timed(workers: int, points: int, duration: str) -> tuple[float, np.ndarray]:
    """The whole call: checking the spec, starting the workers and making the table."""
    grid, started = {"gain": np.linspace(1.1, 2, points)}, time.perf_counter()
    found = netsim.sweep(NETWORK, grid, set={"duration": duration}, workers=workers, progress=False)
    assert (found.table["status"] == "finished").all(), found
    return time.perf_counter() - started, found.table["go.power"].values


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--points", type=int, default=24)
    parser.add_argument("--duration", default="150 s", help="simulated time for each point")
    parser.add_argument("--repeats", type=int, default=1)
    options = parser.parse_args()
    timed(1, 1, "1 s")  # Fills the compile cache.
    ratios = []
    for _ in range(options.repeats):
        (one, alone), (two, shared) = (timed(n, options.points, options.duration) for n in (1, 2))
        np.testing.assert_array_equal(alone, shared)
        ratios.append(one / two)
        print(f"{options.points} points: one worker {one:.1f} s, two {two:.1f} s, {one / two:.2f}x")
    return int(statistics.median(ratios) < TARGET)


if __name__ == "__main__":
    raise SystemExit(main())
