"""Training the Rao-Ballard network."""

import numpy as np

import netsim
from benchmarks.harness import Problem, Timing, Work, best_of, matrix, time_netsim
from netsim.model.spec_text import resolved_mapping

MODULES, BATCH = 3, 40


def only_stage(network: netsim.Network, stage: dict) -> netsim.Network:
    """A shipped network with just one stage, which records and measures nothing."""
    bare = {key: value for key, value in stage.items() if key not in ("record", "measures")}
    spec = resolved_mapping(network) | {"protocol": {"train": bare}, "figures": {}}
    return netsim.load(spec)


def load() -> netsim.Network:
    whole = netsim.load("rao_ballard")
    return only_stage(whole, resolved_mapping(whole)["protocol"]["train"])


def with_netsim() -> Timing:
    seconds, runner = time_netsim(load())
    return Timing(seconds, matrix(runner.instance, "U2.w"))


def with_jax() -> Timing:
    import jax
    import jax.numpy as jnp

    problem = Problem(load())
    p, steps = problem.parameters, problem.network.plans["train"].variants[0].duration
    rate1, rate2 = problem.dt / p["tau1"], problem.dt / p["tau2"]
    blocks = problem.initial("U1.w").reshape(MODULES, 256, MODULES, 32)
    start = (np.stack([blocks[m, :, m] for m in range(MODULES)]), problem.initial("U2.w"))
    images = problem.presented("pixels").reshape(-1, BATCH, 16, 26)
    line = np.exp(-((np.arange(16) - 7.5) ** 2) / (2 * p["window_sd"] ** 2)).astype(np.float32)

    def learn(weights, given):
        (u1, u2), (image, number) = weights, given
        views = [image[:, :, 5 * m : 5 * m + 16] * np.outer(line, line) for m in range(MODULES)]
        seen = jnp.stack(views).reshape(MODULES, BATCH, 256)
        # Level 1's errors are linear, so its loop needs only the Gram matrices.
        drive = jnp.einsum("mbp,mpc->bmc", seen, u1).reshape(BATCH, -1)
        gram = jax.scipy.linalg.block_diag(*jnp.einsum("mpc,mpd->mcd", u1, u1))

        def step(_, state):
            r1, r2 = state
            error = (r1 - r2 @ u2.T) / 10
            return r1 + rate1 * (drive - r1 @ gram - error - r1), r2 + rate2 * (
                error @ u2 - 0.05 * r2
            )

        r1, r2 = jax.lax.fori_loop(
            0, steps, step, (jnp.zeros((BATCH, 96)), jnp.zeros((BATCH, 128)))
        )
        causes = r1.reshape(BATCH, MODULES, 32)
        error0, error1 = seen - jnp.einsum("mpc,bmc->mbp", u1, causes), (r1 - r2 @ u2.T) / 10
        k2 = 1 / 1.015**number
        u1 += k2 * (jnp.einsum("mbp,bmc->mpc", error0, causes) / BATCH - 0.02 * u1)
        return (u1, u2 + 20 * k2 * (error1.T @ r2 / BATCH - 0.0001 * u2)), None

    train = jax.jit(lambda w, images: jax.lax.scan(learn, w, (images, jnp.arange(len(images))))[0])
    seconds, weights = best_of(lambda: np.asarray(train(start, images)[1]))
    return Timing(seconds, weights)


WORKS = [
    Work(
        "rao_ballard",
        "`rao_ballard` training",
        "in all",
        {"netsim": with_netsim, "JAX": with_jax},
        targets={"JAX": 2},
        within=1e-2,
    )
]
