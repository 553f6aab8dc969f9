"""The time to a dictionary as good as SPAMS' after 256,000 patches: 256 x 512, lambda 0.5."""

import time

import numpy as np

import netsim
from benchmarks.harness import SPECS, Timing, Work, data_folder, matrix, time_netsim
from netsim.simulation.runner import default_threads

PATCHES, HELD_OUT, CAUSES, LAMBDA = 256_000, 5000, 512, 0.5
SPAMS_BATCH = 256
LOOKS = 32


def load(**changes: object) -> netsim.Network:
    return netsim.load(SPECS / "dictionary.yaml", changes, {"photos": data_folder() / "kyoto"})


def patches(first: int, count: int) -> np.ndarray:
    samples = load().datasets["photos"].draw(0)
    return samples.take("", "pixels", np.arange(first, first + count), np.float32).T


def held_out_cost(dictionary: np.ndarray, inputs: np.ndarray) -> float:
    """With exact lasso codes, whoever learned the dictionary."""
    import spams

    dictionary = np.asfortranarray(dictionary, np.float32)
    codes = spams.lasso(inputs, D=dictionary, lambda1=LAMBDA, mode=2).toarray()
    errors = inputs - dictionary @ codes
    return float((np.square(errors).sum() / 2 + LAMBDA * np.abs(codes).sum()) / inputs.shape[1])


def with_spams() -> Timing:
    import spams

    inputs, started = patches(0, PATCHES), time.perf_counter()
    options = {"batchsize": SPAMS_BATCH, "iter": PATCHES // SPAMS_BATCH, "verbose": False}
    dictionary = spams.trainDL(
        inputs, K=CAUSES, lambda1=LAMBDA, numThreads=default_threads(), **options
    )
    seconds = time.perf_counter() - started
    cost = held_out_cost(dictionary, patches(10 * PATCHES, HELD_OUT))
    return Timing(seconds, cost, f"cost {cost:.4f}")


def with_netsim() -> Timing:
    """Finds the first of 32 points in a run that is as good, and times a run to that point."""
    goal, held_out = with_spams().output, patches(10 * PATCHES, HELD_OUT)
    every = PATCHES // LOOKS
    history = netsim.run(load(patches=PATCHES + every, looks=every), progress=False)["train"].final[
        "G.w"
    ]
    costs = (held_out_cost(weights.values, held_out) for weights in history[1:])
    needed = next((n * every for n, cost in enumerate(costs, start=1) if cost <= goal), PATCHES)
    seconds, runner = time_netsim(load(patches=needed), repeats=1)
    cost = held_out_cost(matrix(runner.instance, "G.w"), held_out)
    return Timing(seconds, cost, f"cost {cost:.4f} after {needed:,} patches")


WORKS = [
    Work(
        "dictionary",
        "Time to SPAMS' held-out lasso cost on Kyoto",
        "in all",
        {"netsim": with_netsim, "SPAMS": with_spams},
        targets={"SPAMS": 4},
        within=5e-3,  # netsim stops at the first look that is as good, so it is a little better
        needs="kyoto",
    )
]
