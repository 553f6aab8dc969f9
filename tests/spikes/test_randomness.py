"""Poisson sources and white noise against their theory, within five standard errors."""

import elephant.statistics
import numpy as np
import pytest
from scipy import stats

import netsim
from netsim.results import to_neo
from tests.networks.agreement import assert_engines_agree
from tests.spikes.helper import one_run, spike_counts

NEURONS, STEPS, CHANCE = 400, 5000, 0.02


@pytest.fixture(scope="module")
def poisson():
    sources = {"size": NEURONS, "type": "poisson", "initial": {"rate": "20 Hz"}}
    spec = one_run("5 s", {"a": sources, "b": sources}, record={"spikes": ["a", "b"]}, dt="1 ms")
    spec["protocol"]["go"] |= {"trials": 2, "measures": {"rates": "rates(a)", "cv": "isi_cv(a)"}}
    return netsim.run(spec, progress=False)["go"]


def raster(spikes):
    """By trial, step and neuron."""
    fired = np.zeros((2, STEPS, NEURONS), bool)
    fired[spikes["trial"], np.round(spikes["time"].values * 1000).astype(int), spikes["neuron"]] = 1
    return fired


def test_poisson_counts_are_binomial(poisson):
    counts = spike_counts(poisson.spikes["a"]).ravel()
    mean, variance = stats.binom.stats(STEPS, CHANCE)
    assert counts.mean() == pytest.approx(mean, abs=5 * np.sqrt(variance / counts.size))
    assert counts.var() == pytest.approx(variance, rel=5 * np.sqrt(2 / counts.size))


@pytest.mark.parametrize("other", ["step", "neuron", "trial", "group"])
def test_poisson_spikes_are_independent_of_the_next(poisson, other):
    fired = raster(poisson.spikes["a"])
    axes = {"trial": 0, "step": 1, "neuron": 2}
    beside = np.roll(fired, 1, axes[other]) if other in axes else raster(poisson.spikes["b"])
    expected = fired.size * CHANCE**2
    assert (fired & beside).sum() == pytest.approx(expected, abs=5 * np.sqrt(2 * expected))


@pytest.mark.filterwarnings("ignore")
def test_elephant_measures_a_run_as_netsim_does(poisson):
    trials = [to_neo(poisson.spikes["a"], trial)[:20] for trial in (0, 1)]
    rates = [[float(elephant.statistics.mean_firing_rate(it)) for it in row] for row in trials]
    np.testing.assert_allclose(rates, poisson.measures["rates"][:, :20])
    intervals = [
        np.concatenate([elephant.statistics.isi(it).magnitude for it in both])
        for both in zip(*trials, strict=True)
    ]
    variation = [elephant.statistics.cv(it) for it in intervals]
    np.testing.assert_allclose(variation, poisson.measures["cv"][:20])
    assert float(poisson.measures["cv"].mean()) == pytest.approx(np.sqrt(1 - CHANCE), abs=0.02)


def noisy(size, duration):
    additive = "dx/dt = -x / tau + 3 * sqrt(2 / tau) * xi : 1"
    scaling = {"equations": "dx/dt = 0.3 * x * xi / sqrt(tau) : 1", "initial": {"x": 1}}
    named = "dx/dt = xi_a / sqrt(tau) : 1\ndy/dt = (xi_a + xi_b) / sqrt(tau) : 1"
    groups = {it: {"equations": additive, "method": it} for it in ("euler", "heun", "milstein")}
    groups |= {f"scaled_{it}": scaling | {"method": it} for it in ("heun", "milstein")}
    groups |= {"named": {"equations": named}}
    groups = {name: group | {"size": size} for name, group in groups.items()}
    return one_run(duration, groups, parameters={"tau": "5 ms"})


SAMPLES = 20_000


@pytest.fixture(scope="module")
def after_noise():
    return netsim.run(noisy(SAMPLES, "25 ms"), progress=False).state


@pytest.mark.parametrize("method", ["euler", "heun", "milstein"])
def test_ornstein_uhlenbeck_variance(after_noise, method):
    x = after_noise[f"{method}.x"].values
    of_the_steps = 3**2 / (1 - 0.1 / 5 / 2)  # Euler's drift widens it by dt / (2 tau).
    assert x.var() == pytest.approx(of_the_steps, rel=5 * np.sqrt(2 / SAMPLES))
    assert stats.kstest(x, stats.norm(0, np.sqrt(of_the_steps)).cdf).pvalue > 1e-4


@pytest.mark.parametrize("method", ["heun", "milstein"])
def test_multiplicative_noise_is_stratonovich(after_noise, method):
    """Then log(x) is a plain random walk; Ito's reading would drift by half its variance."""
    walk, variance = np.log(after_noise[f"scaled_{method}.x"].values), 0.3**2 * 25 / 5
    assert walk.mean() == pytest.approx(0, abs=5 * np.sqrt(variance / SAMPLES))
    assert walk.var() == pytest.approx(variance, rel=5 * np.sqrt(2 / SAMPLES))


def test_noise_is_shared_by_name(after_noise):
    covariance = np.cov(after_noise["named.x"], after_noise["named.y"])
    np.testing.assert_allclose(covariance, [[5, 5], [5, 10]], 5 * np.sqrt(3 / SAMPLES))


def test_the_engines_draw_the_same_noise():
    assert_engines_agree(noisy(7, "25 ms"))
