"""The tied loop in ANNarchy's dense format."""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.harness import Problem, Timing, best_of
from netsim.simulation.runner import default_threads

# Without the last, the compiler may not reorder a sum, and so cannot vectorise it.
FLAGS = "-O3 -march=native -ffast-math"


def _build(problem: Problem, always: bool, threads: int, folder: str) -> tuple:
    import ANNarchy as ann

    p, start = problem.parameters, problem.initial("G.w")
    eta = problem.dt / p["tau_w"] if always else p["eta"]
    net = ann.Network(dt=1000 * problem.dt)
    net.config(num_threads=threads)
    error_unit = ann.Neuron(
        parameters={"u": ann.Parameter(0.0, locality="local")},
        equations=["r = u - sum(prediction)"],
    )
    # Synapses learn after the neurons have moved, so `sent` keeps the rate behind this error.
    cause = ann.Neuron(
        parameters={"tau": 1000 * p["tau"], "lam": p["lam"]},
        equations=["sent = r", "tau * dx/dt = sum(drive) + r - x", "r = x - clip(x, -lam, lam)"],
    )
    error, v1 = net.create(start.shape[0], error_unit), net.create(start.shape[1], cause)
    # The dense format has no transposed view, so each direction learns in a copy of the matrix.
    down = ann.Synapse(parameters={"eta": eta}, equations=["w += eta * post.r * pre.sent"])
    # `pre.r` would be a step old. The sum is fresh, as projections run in the order given.
    up = ann.Synapse(
        parameters={"eta": eta},
        equations=["w += eta * post.sent * pre.r"],
        psp="w * (pre.u - pre.sum(prediction))",
    )
    projections = net.connect(v1, error, "prediction", down), net.connect(error, v1, "drive", up)
    for projection in projections:
        projection.all_to_all(weights=0.0, storage_format="dense", force_multiple_weights=True)
    net.compile(directory=folder, compiler_flags=FLAGS, silent=True)
    return net, error, v1, *projections


def _time(problem: Problem, steps: int, always: bool, threads: int) -> Timing:
    start, inputs = problem.initial("G.w"), problem.presented("inputs")
    with TemporaryDirectory() as folder:
        net, error, v1, down, up = _build(problem, always, threads, folder)

    def train() -> None:
        for u in inputs:
            error.u, v1.x, v1.r = u, 0.0, 0.0
            if always:
                net.simulate(steps * net.dt)
                continue
            net.disable_learning()
            net.simulate(steps * net.dt)
            net.enable_learning()
            net.step()

    # Weights are slow to hand over, so that is not timed: later passes go on learning.
    down.w, up.w = start, start.T
    train()
    change = np.array(down.w) - start
    seconds, _ = best_of(train)
    return Timing(seconds / len(inputs) / steps, change, f"{threads} thread(s)")


def with_annarchy(problem: Problem, steps: int, always: bool) -> Timing:
    """The time of a step at the best thread count, and the weights' change."""
    # CMake builds for the first Python on the path.
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    runs = [_time(problem, steps, always, threads) for threads in {1, default_threads()}]
    return min(runs, key=lambda run: run.seconds)
