"""Small networks, where overheads are all there is."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import netsim
from benchmarks.harness import SPECS, Problem, Timing, Work, matrix, time_netsim

SPEC, SCRIPT = SPECS / "two_neurons.yaml", Path(__file__).with_name("two_neurons_brian2.py")
# Brian2 would take minutes over the million.
BRIAN2_TRIALS, COLD_TRIALS = 20_000, 1000


def with_netsim() -> Timing:
    seconds, _ = time_netsim(netsim.load(SPEC))
    _, runner = time_netsim(netsim.load(SPEC, {"samples": BRIAN2_TRIALS}), repeats=0)
    return Timing(seconds / 1_000_000, matrix(runner.instance, "W.w").item())


def _brian2_script(trials: int, folder: str) -> tuple[float, float, float]:
    """The whole command's time, its main loop's, and the weight."""
    problem = Problem(netsim.load(SPEC, {"samples": trials}))
    np.save(inputs := Path(folder, "pairs.npy"), np.hstack([problem.presented(it) for it in "uy"]))
    started = time.perf_counter()
    printed = subprocess.check_output([sys.executable, SCRIPT, inputs, Path(folder, "cython")])
    return time.perf_counter() - started, *map(float, printed.split()[-2:])


def with_brian2() -> Timing:
    with tempfile.TemporaryDirectory() as folder:
        _, seconds, weight = _brian2_script(BRIAN2_TRIALS, folder)
    return Timing(seconds / BRIAN2_TRIALS, weight, "Cython, one run()")


def cold_brian2() -> Timing:
    with tempfile.TemporaryDirectory() as folder:
        seconds, _, weight = _brian2_script(COLD_TRIALS, folder)
    return Timing(seconds, weight, "Cython")


def cold_netsim() -> Timing:
    with tempfile.TemporaryDirectory() as folder:
        cache = Path(folder, "cache")

        def command(out: str, *more: str) -> float:
            words = [
                "run",
                SPEC,
                "--set",
                f"samples={COLD_TRIALS}",
                "--out",
                Path(folder, out),
                *more,
            ]
            started = time.perf_counter()
            environment = os.environ | {"NETSIM_CACHE": str(cache)}
            subprocess.run([sys.executable, "-m", "netsim", *words], env=environment, check=True)
            return time.perf_counter() - started

        cold, before = command("cold"), set(cache.rglob("*"))
        warm = command("warm", "--set", "tau=3ms")
        compiled = len(set(cache.rglob("*")) - before)
        with netsim.open_result(Path(folder, "cold")) as result:
            weight = result.state["W.w"].item()
    return Timing(
        cold, weight, f"then {warm:.1f} s and {compiled} new kernels with another parameter"
    )


WORKS = [
    Work(
        "two_neurons",
        "Two neurons, a million short trials",
        "a trial",
        {"netsim": with_netsim, "Brian2": with_brian2},
        targets={"Brian2": 100},
        within=1e-9,
    ),
    Work(
        "cold_start",
        "Whole command on that network, empty caches",
        "in all",
        {"netsim": cold_netsim, "Brian2": cold_brian2},
        targets={"Brian2": 3},
        within=1e-9,
    ),
]
