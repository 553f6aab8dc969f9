"""One epoch of the predictive classifier on MNIST, in single precision."""

from functools import partial

import numpy as np

import netsim
from benchmarks.harness import Problem, Timing, Work, best_of, data_folder, matrix, time_netsim
from benchmarks.works.hierarchy import only_stage
from netsim.model.spec_text import resolved_mapping

MNIST = "mnist/mnist.npz"
# Rounding flips a few rectifiers, and runs drift apart. They are compared after this many batches.
COMPARED = 2
BETA1, BETA2 = 0.9, 0.999


def load(batches: int | None = None) -> netsim.Network:
    whole = netsim.load("predictive_classifier", data={"digits": data_folder() / MNIST})
    stage = resolved_mapping(whole)["protocol"]["learning"]["stages"]["train"]
    if batches:
        stage["trials"] = batches * whole.plans["train"].variants[0].batch
    return only_stage(whole, stage)


class Epoch(Problem):
    """Matrices are (source, target) here, as both peers like them."""

    def __init__(self) -> None:
        super().__init__(load())
        stage, depth = self.network.plans["train"].variants[0], int(self.parameters["depth"])
        self.batch, self.steps = stage.batch, stage.duration - depth
        self.names = [f"W{k + 1}.w" for k in range(depth + 1)]
        self.start = [np.ascontiguousarray(self.initial(name).T) for name in self.names]
        self.pixels = self.presented("pixels").reshape(stage.trials, -1)
        self.targets = self.presented("target")

    def batches(self) -> list[np.ndarray]:
        """The pixels and targets of the batches that are full."""
        full = len(self.pixels) // self.batch * self.batch
        fields = self.pixels, self.targets
        return [it[:full].reshape(-1, self.batch, it.shape[1]) for it in fields]

    def rate(self, updates):
        return self.parameters["eta"] * 0.5 ** (updates / self.parameters["half_life"])

    def change(self, weights) -> np.ndarray:
        pairs = zip(weights, self.start, strict=True)
        return np.concatenate([np.ravel(now - start) for now, start in pairs])


def with_netsim() -> Timing:
    epoch = Epoch()
    seconds, _ = time_netsim(epoch.network)
    _, runner = time_netsim(load(COMPARED), repeats=0)
    return Timing(seconds, epoch.change(matrix(runner.instance, it).T for it in epoch.names))


def _settle(epoch: Epoch, weights, biases, pixels, target) -> tuple[list, list]:
    """Each matrix's source rates and target errors at the end of a trial."""
    import jax
    import jax.numpy as jnp

    relu, p = jax.nn.relu, epoch.parameters
    forward = [pixels @ weights[0] + biases[0]]
    for w, b in zip(weights[1:], biases[1:], strict=True):
        forward.append(relu(forward[-1]) @ w + b)

    def errors_of(values, predictions):
        *hidden, top = map(jnp.subtract, [*values, target], predictions)
        return [*hidden, top / p["output_variance"]]

    def step(state, _):
        values, errors = state
        values = [
            x + epoch.dt / p["tau"] * ((x > 0) * (errors[k + 1] @ weights[k + 1].T) - errors[k])
            for k, x in enumerate(values)
        ]
        above = [relu(x) @ weights[k] + biases[k] for k, x in enumerate(values, 1)]
        return (values, errors_of(values, [forward[0], *above])), None

    first = forward[:-1], errors_of(forward[:-1], forward)
    (values, errors), _ = jax.lax.scan(step, first, length=epoch.steps)
    return [pixels, *map(relu, values)], errors


def _learn(epoch: Epoch, state: tuple, batch: tuple) -> tuple:
    import jax
    import jax.numpy as jnp

    (learned, means, squares, updates), p, each = state, epoch.parameters, jax.tree.map
    rates, errors = _settle(epoch, *learned, *batch)
    errors = [e * (p["output_variance"] / len(e)) for e in errors]
    changes = each(lambda r, e: r.T @ e, rates, errors), [e.sum(0) for e in errors]
    means = each(lambda old, new: BETA1 * old + (1 - BETA1) * new, means, changes)
    squares = each(lambda old, new: BETA2 * old + (1 - BETA2) * new**2, squares, changes)
    rate = epoch.rate(updates)
    step, unbias = rate / (1 - BETA1 ** (updates + 1)), 1 / (1 - BETA2 ** (updates + 1))
    weights, biases = each(
        lambda w, mean, square: w + step * mean / (jnp.sqrt(square * unbias) + p["epsilon"]),
        *(learned, means, squares),
    )
    weights = [w * (1 - rate * p["decay"]) for w in weights]
    return ((weights, biases), means, squares, updates + 1), None


def with_jax() -> Timing:
    import jax

    epoch = Epoch()
    learned = epoch.start, [np.zeros_like(w[0]) for w in epoch.start]
    zeros = jax.tree.map(np.zeros_like, learned)

    @jax.jit
    def train(state, *runs):
        for batches in runs:
            state, _ = jax.lax.scan(partial(_learn, epoch), state, batches)
        return state[0][0]

    start, full = jax.device_put(((learned, zeros, zeros, np.float32(0)), epoch.batches()))
    left = len(epoch.pixels) % epoch.batch
    rest = [[epoch.pixels[None, -left:], epoch.targets[None, -left:]]] if left else []
    seconds, _ = best_of(lambda: jax.block_until_ready(train(start, full, *rest)))
    return Timing(seconds, epoch.change(train(start, [it[:COMPARED] for it in full])))


def with_ngclearn() -> Timing:
    from benchmarks.works.classifier_ngclearn import Circuit

    epoch = Epoch()
    circuit, (pixels, targets) = Circuit(epoch), epoch.batches()
    change = epoch.change(circuit.train(pixels[:COMPARED], targets[:COMPARED]))
    part = len(pixels) // 4
    seconds, _ = best_of(lambda: circuit.train(pixels[:part], targets[:part]))
    share = part * epoch.batch / len(epoch.pixels)
    return Timing(seconds / share, change, f"scaled from {part} batches")


WORKS = [
    Work(
        "classifier",
        "One MNIST epoch of `predictive_classifier`",
        "in all",
        {"netsim": with_netsim, "JAX": with_jax, "ngc-learn": with_ngclearn},
        targets={"JAX": 1, "ngc-learn": 2},
        within=5e-3,
        needs=MNIST,
    )
]
