"""A 256 x 512 predictive loop with tied weights, one sample at a time, in double precision."""

from functools import partial

import numpy as np

import netsim
from benchmarks.harness import (
    SPECS,
    Problem,
    Timing,
    Work,
    best_of,
    best_standalone,
    matrix,
    time_netsim,
)
from benchmarks.works.tied_loop_annarchy import with_annarchy

SAMPLES, STEPS = 30, 100
# netsim is through those in too short a time to measure.
NETSIM_SAMPLES = 1000


def load(always: bool, samples: int = SAMPLES) -> netsim.Network:
    spec = "tied_loop.yaml" if always else "settling_loop.yaml"
    return netsim.load(SPECS / spec, {"samples": samples})


def with_netsim(always: bool) -> Timing:
    seconds, _ = time_netsim(load(always, NETSIM_SAMPLES))
    _, runner = time_netsim(load(always), repeats=0)
    change = matrix(runner.instance, "G.w") - Problem(load(always)).initial("G.w")
    return Timing(seconds / NETSIM_SAMPLES / STEPS, change)


def _constants(problem: Problem, always: bool) -> tuple[float, float, float]:
    p = problem.parameters
    return problem.dt / p["tau"], p["lam"], problem.dt / p["tau_w"] if always else p["eta"]


def with_numpy(always: bool) -> Timing:
    from scipy.linalg.blas import dgemv, dger

    problem = Problem(load(always))
    start, inputs = problem.initial("G.w"), problem.presented("inputs")
    rate, lam, eta = _constants(problem, always)

    def train() -> np.ndarray:
        # In Fortran's order BLAS updates the matrix in place. One BLAS, so that two do not fight.
        weights = np.asfortranarray(start)
        for u in inputs:
            x = np.zeros(weights.shape[1])
            for step in range(STEPS + (not always)):
                v = x - np.clip(x, -lam, lam)
                error = u - dgemv(1.0, weights, v)
                x += rate * (dgemv(1.0, weights, error, trans=1) + v - x)
                if always or step == STEPS:
                    dger(eta, error, v, a=weights, overwrite_a=True)
        return weights

    seconds, weights = best_of(train)
    return Timing(seconds / SAMPLES / STEPS, weights - start)


def with_jax(always: bool) -> Timing:
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_enable_x64", True)
    problem = Problem(load(always))
    start, inputs = problem.initial("G.w"), problem.presented("inputs")
    rate, lam, eta = _constants(problem, always)

    def respond(weights, x, u):
        v = x - jnp.clip(x, -lam, lam)
        error = u - weights @ v
        return x + rate * (error @ weights + v - x), weights + eta * jnp.outer(error, v)

    def trial(weights, u):
        x = jnp.zeros(weights.shape[1])
        if always:
            _, weights = jax.lax.fori_loop(
                0, STEPS, lambda _, s: respond(s[1], s[0], u), (x, weights)
            )
            return weights, None
        x = jax.lax.fori_loop(0, STEPS, lambda _, x: respond(weights, x, u)[0], x)
        return respond(weights, x, u)[1], None

    train = jax.jit(lambda weights, inputs: jax.lax.scan(trial, weights, inputs)[0])
    seconds, weights = best_of(lambda: np.asarray(train(start, inputs)))
    return Timing(seconds / SAMPLES / STEPS, weights - start)


def with_brian2() -> Timing:
    problem = Problem(load(always=True))
    start, inputs, p = problem.initial("G.w"), problem.presented("inputs"), problem.parameters

    def script(b2):
        b2.defaultclock.dt = dt = problem.dt * b2.second
        names = {
            "stimulus": b2.TimedArray(inputs, dt=STEPS * dt),
            "tau": p["tau"] * b2.second,
            "tau_w": p["tau_w"] * b2.second,
            "lam": p["lam"],
        }
        error = b2.NeuronGroup(start.shape[0], "err = u - prediction : 1\nu : 1\nprediction : 1")
        error.run_regularly("u = stimulus(t, i)", dt=STEPS * dt, when="before_start")
        # Storing v spares each synapse the work of finding it.
        v1 = b2.NeuronGroup(
            start.shape[1],
            "dx/dt = (drive + v - x) / tau : 1\n"
            "v = x - clip(x, -lam, lam) : 1 (constant over dt)\ndrive : 1",
            method="euler",
        )
        v1.run_regularly("x = 0", dt=STEPS * dt, when="before_start", order=-1)
        tied = b2.Synapses(
            v1,
            error,
            "dw/dt = err_post * v_pre / tau_w : 1 (clock-driven)\n"
            "prediction_post = w * v_pre : 1 (summed)\ndrive_pre = w * err_post : 1 (summed)",
            method="euler",
        )
        tied.connect()
        tied.w = start.T.ravel()
        tied.summed_updaters["prediction_post"].order = -2
        b2.Network(error, v1, tied).run(SAMPLES * STEPS * dt, namespace=names)
        return np.reshape(tied.w[:], start.T.shape).T - start

    seconds, change, remark = best_standalone(script)
    return Timing(seconds / SAMPLES / STEPS, change, remark)


def _contestants(always: bool) -> dict:
    return {
        "netsim": partial(with_netsim, always),
        "JAX": partial(with_jax, always),
        "NumPy": partial(with_numpy, always),
        "ANNarchy": lambda: with_annarchy(Problem(load(always)), STEPS, always),
    }


WORKS = [
    Work(
        "tied_loop",
        "256 x 512 tied loop, learning at every step, double",
        "a step",
        _contestants(always=True) | {"Brian2": with_brian2},
        targets={"Brian2": 20, "best": 4},
        within=1e-9,
    ),
    Work(
        "settling_loop",
        "The same, settling and then learning",
        "a step",
        _contestants(always=False),
        targets={"best": 2},
        within=1e-9,
    ),
]
