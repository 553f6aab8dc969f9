"""The predictive classifier, built from ngc-learn's components."""

from functools import partial

import jax
import jax.numpy as jnp
from ngclearn import Context, MethodProcess
from ngclearn.components import GaussianErrorCell, HebbianSynapse, RateCell, StaticSynapse
from ngclearn.utils.optim.adam import adam_step


def _optimise(epoch, statistics, learned, changes):
    """ngc-learn's Adam, with the falling rate and the decay that its synapses do not offer."""
    p, rate = epoch.parameters, epoch.rate(statistics[-1])
    statistics, (w, b) = adam_step(statistics, learned, changes, eta=rate, eps=p["epsilon"])
    return statistics, [w * (1 - rate * p["decay"]), b]


def _process(name: str, methods: list) -> MethodProcess:
    process = MethodProcess(name)
    for method in methods:
        process.then(method)
    return process


def _advancing(*components) -> list:
    return [it.advance_state for it in components]


class Circuit:
    def __init__(self, epoch) -> None:
        self.epoch, self.tau = epoch, epoch.parameters["tau"]
        self.synapses, self.errors, self.layers, self.feedback = [], [], [], []
        with Context("classifier"):
            for k, start in enumerate(epoch.start):
                self._add_synapse(k, start)
                if k:
                    self._add_layer_below(k, start)
            self._add_processes()

    def _add_synapse(self, k: int, start) -> None:
        batch, variance = self.epoch.batch, self.epoch.parameters["output_variance"]
        synapse = HebbianSynapse(
            f"W{k}",
            start.shape,
            weight_init=lambda shape, key: jnp.asarray(start),
            bias_init=lambda shape, key: jnp.zeros(shape),
            w_bound=0.0,
            sign_value=-1.0,
            optim_type="adam",
            post_wght=variance / batch,
            batch_size=batch,
        )
        synapse.opt = partial(_optimise, self.epoch)
        is_top = k == len(self.epoch.start) - 1
        error = GaussianErrorCell(f"e{k}", start.shape[1], batch, variance if is_top else 1.0)
        synapse.outputs >> error.mu
        error.dmu >> synapse.post
        self.synapses.append(synapse)
        self.errors.append(error)

    def _add_layer_below(self, k: int, start) -> None:
        batch, (own, above) = self.epoch.batch, self.errors[-2:]
        layer = RateCell(f"z{k}", len(start), self.tau, act_fx="relu", batch_size=batch)
        back = StaticSynapse(
            f"E{k}", start.T.shape, lambda shape, key: jnp.asarray(start.T), batch_size=batch
        )
        layer.z >> own.target
        own.dtarget >> layer.j_td
        layer.zF >> self.synapses[k].inputs
        layer.zF >> self.synapses[k].pre
        above.dmu >> back.inputs
        back.outputs >> layer.j
        self.layers.append(layer)
        self.feedback.append(back)

    def _add_processes(self) -> None:
        """A process is one compiled call, so each holds as much as it can."""
        forward = [layer.reset for layer in self.layers]
        for parts in zip(self.synapses, self.errors, self.layers, strict=False):
            forward += _advancing(*parts)
        # The first matrix's product stays as the forward pass left it.
        predict = _advancing(*self.synapses[1:], *self.errors)
        step = _advancing(*self.feedback, *self.layers) + predict
        evolve = [synapse.evolve for synapse in self.synapses]
        self.forward = _process("forward", forward)
        self.learn = _process("learn", predict + self.epoch.steps * step + evolve)

    def train(self, pixels, targets) -> list:
        """Goes on learning, and gives the matrices."""
        first = self.synapses[0]
        for images, target in zip(pixels, targets, strict=True):
            first.inputs.set(images)
            first.pre.set(images)
            self.errors[-1].target.set(target)
            # A step as long as the time constant takes a layer to its predicted value.
            self.forward.run(dt=self.tau)
            self.learn.run(dt=self.epoch.dt)
            for back, synapse in zip(self.feedback, self.synapses[1:], strict=True):
                back.weights.set(synapse.weights.get().T)
        return jax.block_until_ready([synapse.weights.get() for synapse in self.synapses])
