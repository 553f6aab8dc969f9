"""Shapes of network that get kernels of their own, against NumPy."""

import numpy as np
import pytest

import netsim
from netsim.engines import Tuning
from netsim.engines.compiled.plan import describe_plan
from netsim.engines.compiled.schedule import shares
from netsim.errors import DivergedError
from netsim.model.instance import Instance

STEPS = 20


def recurrent(size, equations, connect="all", batch=1, precision="double"):
    cells = ["dx/dt = (drive + cos(i + sample) - x) / (10*ms) : 1", "drive : 1", "back : 1"]
    go = {"trials": batch + 1, "batch": batch, "trial": [{"run": f"{STEPS} ms"}]}
    return {
        "dt": "1 ms",
        "precision": precision,
        "groups": {"a": {"size": size, "equations": cells}},
        "synapses": {
            "W": {
                "from": "a",
                "to": "a",
                "connect": connect,
                "equations": equations,
                "initial": {"w": "(2 + cos(i + 3 * j)) / N_pre"},
            }
        },
        "protocol": {"go": go | {"record": {"final": ["a.x", "a.back"]}}},
    }


def start(result, samples):
    """The first weights, the inputs and the first state."""
    exists = result.state["W.w"].values != 0
    j, i = np.indices(exists.shape)
    u = np.cos(np.add.outer(np.arange(samples), i[0]))
    return exists * (2 + np.cos(i + 3 * j)) / len(i), u, np.zeros_like(u)


@pytest.mark.parametrize("precision", ["single", "double"])
@pytest.mark.parametrize(
    ("size", "connect", "batch"),
    [(70, "all", 1), (70, {"p": 0.2}, 1), (45, {"where": "i <= j"}, 19), (3, "all", 1001)],
)
def test_coupled_phases(size, connect, batch, precision):
    equations = [
        "w : 1",
        "drive_post = w * sin(x_pre - 2 * x_post + 0.3) : 1 (summed)",
        "back_pre = cos(x_post - x_pre) * w : 1 (summed)",
    ]
    result = netsim.run(recurrent(size, equations, connect, batch, precision), threads=3)
    w, u, x = start(result, batch + 1)
    for _ in range(STEPS):
        x += 0.1 * ((w * np.sin(x[:, None] - 2 * x[:, :, None] + 0.3)).sum(2) + u - x)
    back = (w * np.cos(x[:, :, None] - x[:, None])).sum(1)
    for name, expected in {"a.x": x, "a.back": back}.items():
        within = 1e-5 if precision == "single" else 1e-13
        np.testing.assert_allclose(result["go"].final[name], expected, atol=within)


@pytest.mark.parametrize(
    ("term", "function"),
    [
        ("arccos(cos(x_pre - x_post))", lambda apart: np.arccos(np.cos(apart))),
        ("sqrt(1 - cos(x_pre - x_post))", lambda apart: np.sqrt(1 - np.cos(apart))),
        ("sign(sin(x_pre - x_post))", lambda apart: np.sign(np.sin(apart))),
    ],
)
def test_equal_phases_have_a_sine_of_exactly_0_inside_other_functions(term, function):
    spec = recurrent(40, ["w : 1", f"back_post = {term} : 1 (summed)"])
    final = netsim.run(spec)["go"].final
    x = final["a.x"].values
    np.testing.assert_allclose(final["a.back"], function(x[:, None] - x[..., None]).sum(2), 1e-8)


@pytest.mark.parametrize("threads", [1, 3])
def test_scattered_synapses_that_learn_at_every_step(threads):
    equations = [
        "dw/dt = x_pre * x_post / (1000*ms) : 1 (learned)",
        "drive_post = w * x_pre : 1 (summed)",
        "back_pre = w * x_post : 1 (summed)",
    ]
    result = netsim.run(recurrent(301, equations, {"p": 0.3}), threads=threads)
    w, inputs, states = start(result, 2)
    exists = w != 0
    for u, x in zip(inputs, states, strict=True):
        for _ in range(STEPS):
            x[:], w = x + 0.1 * (w @ x + u - x), w + exists * np.outer(x, x) / 1000
    np.testing.assert_allclose(result.state["W.w"], w, atol=1e-13)
    np.testing.assert_allclose(result["go"].final["a.back"][-1], x @ w, atol=1e-12)


def test_many_small_groups_share_the_threads():
    count, spec = 150, recurrent(20, ["w : 1", "drive_post = w * tanh(x_pre) : 1 (summed)"])
    copies = {"each": {"k": [1, count]}}
    link = {"from": f"a$(k % {count} + 1)", "to": "a$k"}
    spec["groups"] = {"a$k": spec["groups"]["a"] | copies | {"initial": {"x": "cos($k * i)"}}}
    spec["synapses"] = {"W$k": spec["synapses"]["W"] | copies | link}
    spec["protocol"] = {"go": {"trial": [{"run": f"{STEPS} ms"}]}}
    network = netsim.load(spec)
    assert "on 3 threads" in describe_plan(Instance(network, 0), Tuning(3))
    state, i = netsim.run(network, threads=3).state, np.arange(20)
    x, w = np.cos(np.outer(np.arange(1, count + 1), i)), state["W1.w"].values
    for _ in range(STEPS):
        x += 0.1 * (np.tanh(np.roll(x, -1, 0)) @ w.T + np.cos(i) - x)
    np.testing.assert_allclose([state[f"a{k + 1}.x"] for k in range(count)], x, atol=1e-13)


def test_a_blow_up_in_a_large_batch_names_its_trial():
    spec = recurrent(3, ["w : 1", "drive_post = w / (sample - 77) : 1 (summed)"], batch=100)
    with pytest.raises(DivergedError, match="trial 77 "):
        netsim.run(spec)


@pytest.mark.parametrize(
    "handlers",
    [
        {"on_pre": "g_post += w * (1 - v_post)", "on_post": "g_pre -= w / 3"},
        {"on_pre": "g_post += w * v_pre", "delay": "3 * rand() * ms"},
        {"on_pre": "v_post += w * v_pre"},
        {"on_pre": "g_post += w; w *= 0.99"},
    ],
)
def test_threads_that_share_a_spiking_group_give_the_same_spikes(handlers, monkeypatch):
    cells = {
        "size": 203,
        "equations": ["dv/dt = (1.2 + g - v) / (10*ms) : 1", "dg/dt = -g / (5*ms) : 1"],
        "threshold": "v > 1",
        "reset": "v = 0",
        "initial": {"v": "rand()"},
    }
    link = {"from": "a", "to": "a", "connect": {"p": 0.1}, "equations": "w : 1"}
    spec = {
        "groups": {"a": cells},
        "synapses": {"S": link | handlers | {"initial": {"w": "0.02 * randn()"}}},
        "protocol": {"go": {"trial": [{"run": "40 ms"}], "record": {"spikes": ["a"]}}},
    }
    reference = netsim.run(spec, engine="brian2")
    monkeypatch.setattr(shares, "MIN_THREADED_WORK", 1)
    found = netsim.run(spec, threads=3)
    assert found["go"].spikes["a"].sizes["spike"] > 300
    assert found["go"].spikes["a"].equals(reference["go"].spikes["a"])
    np.testing.assert_allclose(found.state["a.v"], reference.state["a.v"], atol=1e-12)
