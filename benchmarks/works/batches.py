"""Sparse coding of 256 pixels by 512 causes, in batches of 100 and single precision."""

from functools import partial

import numpy as np

import netsim
from benchmarks.harness import SPECS, Problem, Timing, Work, best_of, matrix, time_netsim

BATCH, STEPS = 100, 100


def load(kind: str) -> netsim.Network:
    return netsim.load(SPECS / f"{kind}.yaml")


def peak_flops() -> float:
    square = np.ones((2048, 2048), np.float32)
    return 2 * len(square) ** 3 / best_of(lambda: square @ square)[0]


def with_netsim(kind: str) -> Timing:
    seconds, runner = time_netsim(network := load(kind))
    weights = matrix(runner.instance, "G.w")
    each = seconds / network.loaded.parameters["patches"].value / STEPS
    remark = ""
    if kind == "smooth":
        peak = peak_flops()
        remark = f"{4 * weights.size / each / peak:.0%} of the peak of {peak / 1e9:.0f} GFLOP/s"
    return Timing(each, weights, remark)


def _update(xp, loop, kind, p, dt, weights, u, number):
    """One batch, in the array library `xp`. The Gram matrix makes each step one product."""
    rate, lam = dt / p["tau"], p["lam"]
    drive, gram = u @ weights, weights.T @ weights

    def active(x):
        return x - xp.clip(x, -lam, lam) if kind == "thresholded" else x

    def step(_, x):
        v = active(x)
        pull = v - x if kind == "thresholded" else -0.044 * v / (0.1 + v * v)
        return x + rate * (drive - v @ gram + pull)

    v = active(loop(0, STEPS, step, xp.zeros_like(drive)))
    weights = weights + (u - v @ weights.T).T @ v * (p["eta"] / (1 + number / 1000) / BATCH)
    return weights / xp.sqrt((weights * weights).sum(axis=0))


def _python_loop(first, stop, step, state):
    for number in range(first, stop):
        state = step(number, state)
    return state


def with_peer(kind: str, library: str) -> Timing:
    problem = Problem(load(kind))
    start, inputs = problem.initial("G.w"), problem.presented("pixels")
    xp, loop, compiled = np, _python_loop, lambda function: function
    if library == "jax":
        import jax

        xp, loop, compiled = jax.numpy, jax.lax.fori_loop, jax.jit
    update = partial(_update, xp, loop, kind, problem.parameters, problem.dt)

    @compiled
    def train(weights, batches):
        return loop(0, len(batches), lambda n, weights: update(weights, batches[n], n), weights)

    batches = inputs.reshape(-1, BATCH, inputs.shape[1])
    seconds, weights = best_of(lambda: np.asarray(train(start, batches)), repeats=2)
    return Timing(seconds / len(inputs) / STEPS, weights)


WORKS = [
    Work(
        kind,
        f"{kind.capitalize()} sparse coding, batch 100, single",
        "a step of one sample",
        {
            "netsim": partial(with_netsim, kind),
            "JAX": partial(with_peer, kind, "jax"),
            "NumPy": partial(with_peer, kind, "numpy"),
        },
        targets={"best": target},
        within=1e-3,
    )
    for kind, target in (("thresholded", 4), ("smooth", 1))
]
