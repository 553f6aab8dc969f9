"""The awkward networks by hand. Each function gives the seconds taken and the final `x`."""

from functools import cache

import numpy as np

import netsim
from benchmarks.harness import Problem, best_of


@cache
def _jax():
    import jax

    jax.config.update("jax_enable_x64", True)
    return jax, jax.numpy


class Recurrent(Problem):
    def __init__(self, network: netsim.Network) -> None:
        super().__init__(network)
        [stage] = network.stages()
        self.steps, self.rate = stage.duration, self.dt / self.parameters["tau"]
        self.samples = np.arange(stage.batch)[:, None] if stage.batch > 1 else 0
        self.values = {str(slot): self.instance.value(slot) for slot in network.stored}
        self.u = self.values.get("cells.u")

    def slope(self, x, drive, step, sin=None):
        """In units of the step."""
        wave = (sin or _jax()[1].sin)(self.samples + step * self.rate / 5)
        return self.rate * (drive + self.u * wave - x)

    def start(self) -> np.ndarray:
        return np.zeros_like(self.u + self.samples)

    def run(self, step, given, *more_state) -> tuple[float, np.ndarray]:
        """`step(given, state, number)` gives the next state, with `x` first, and what to record."""
        jax, jnp = _jax()

        @jax.jit
        def whole(given, state):
            return jax.lax.scan(lambda *it: step(given, *it), state, jnp.arange(self.steps))

        given, state = jax.device_put((given, (self.start(), *more_state)))
        seconds, (state, _) = best_of(lambda: jax.block_until_ready(whole(given, state)))
        return seconds, np.asarray(state[0])

    def euler(self, drive, given) -> tuple[float, np.ndarray]:
        def step(given, state, number):
            [x] = state
            return (x + self.slope(x, drive(given, x), number),), None

        return self.run(step, given)


def plain(it: Recurrent):
    _, jnp = _jax()
    w = it.initial("W.w")
    if np.ndim(it.samples) == 0:
        return it.euler(lambda w, x: w @ jnp.tanh(x), w)
    return it.euler(lambda w, x: jnp.tanh(x) @ w, w.T.copy())


def _compressed(it: Recurrent):
    from scipy.sparse import csr_array

    pairs = it.instance.wiring("W").all_pairs
    return csr_array((it.values["W.w"], (pairs["post"], pairs["pre"])), (len(it.u),) * 2)


def sparse(it: Recurrent):
    from jax.experimental.sparse import BCSR

    _, jnp = _jax()
    return it.euler(lambda w, x: w @ jnp.tanh(x), BCSR.from_scipy_sparse(_compressed(it)))


def with_scipy(it: Recurrent):
    def whole():
        x = it.start()
        for number in range(it.steps):
            x += it.slope(x, w @ np.tanh(x), number, np.sin)
        return x

    w = _compressed(it)
    return best_of(whole)


def plastic(it: Recurrent):
    _, jnp = _jax()

    def step(exists, state, number):
        x, w = state
        r = jnp.tanh(x)
        change = jnp.where(exists, jnp.outer(r, r / len(r)) - w, 0)
        return (x + it.slope(x, w @ r, number), w + it.rate / 1000 * change), None

    w = it.initial("W.w")
    return it.run(step, w != 0, w)


def delayed(it: Recurrent):
    _, jnp = _jax()

    def step(w, state, number):
        x, past = state
        entry = number % len(past)
        return (x + it.slope(x, w @ past[entry], number), past.at[entry].set(jnp.tanh(x))), None

    return it.run(step, it.initial("W.w"), np.zeros((20, len(it.u))))


def runge_kutta(it: Recurrent):
    _, jnp = _jax()

    def step(w, state, number):
        [x], slopes = state, [0]
        for share in (0, 0.5, 0.5, 1):
            guess = x + share * slopes[-1]
            slopes.append(it.slope(guess, w @ jnp.tanh(guess), number + share))
        return (x + (slopes[1] + 2 * slopes[2] + 2 * slopes[3] + slopes[4]) / 6,), None

    return it.run(step, it.initial("W.w"))


def noisy(it: Recurrent):
    jax, jnp = _jax()

    def step(w, state, number):
        [x] = state
        noise = jax.random.normal(jax.random.fold_in(jax.random.key(0), number), x.shape)
        return (x + it.slope(x, w @ jnp.tanh(x), number) + it.rate**0.5 * noise,), None

    return it.run(step, it.initial("W.w"))


def traced(it: Recurrent):
    _, jnp = _jax()

    def step(w, state, number):
        [x] = state
        r = jnp.tanh(x)
        return (x + it.slope(x, w @ r, number),), (x, r)

    return it.run(step, it.initial("W.w"))


def unsplit(it: Recurrent):
    _, jnp = _jax()
    return it.euler(lambda w, x: jnp.tanh(w * x - x[:, None] / 10000).sum(1), it.initial("W.w"))


def phases(it: Recurrent):
    _, jnp = _jax()

    def drive(w, x):
        sine, cosine = jnp.sin(x), jnp.cos(x)
        return cosine * (w @ sine) - sine * (w @ cosine)

    return it.euler(drive, it.initial("W.w"))


def ring(it: Recurrent):
    """An expert stacks the groups into one array."""
    _, jnp = _jax()
    count = len(it.network.groups)
    it.u = np.stack([it.values[f"cells{k}.u"] for k in range(count)])
    w = np.stack([it.initial(f"W{k}.w") for k in range(count)])
    seconds, x = it.euler(lambda w, x: (w * jnp.roll(jnp.tanh(x), 1, 0)[:, None]).sum(2), w)
    return seconds, x[0]
