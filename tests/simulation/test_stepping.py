"""Stepping from Python, against closed forms and against the protocol's own runs."""

import numpy as np
import pytest

import netsim
from netsim.language.equations.brian import brian2
from tests.simulation.example import SPIKING, written

LEAKY = """
dt: 1 ms
parameters: {tau: 10 ms, slow: 2 * tau, eta: 0.5}
groups:
  input:
    size: [1, 3]
    equations: |
      u : volt
      lot : 1
    events: {draw: lot = rand()}
  cells:
    size: 2
    equations: |
      dv/dt = (drive - v) / slow : volt
      drive : volt
synapses:
  W:
    from: input
    to: cells
    equations: |
      w : 1 (learned)
      drive_post = w * u_pre : volt (summed)
    initial: {w: 1}
    events: {learn: w += eta / (1 + updates) * u_pre / volt}
protocol:
  go: {present: {input.u: 1 volt}, trial: [run: 5 ms, emit: learn]}
"""


@pytest.fixture
def leaky(tmp_path):
    return netsim.load(written(tmp_path, LEAKY))


def test_a_closed_loop_follows_its_difference_equation(leaky, engine):
    sim, v = netsim.Simulation(leaky, engine=engine), np.zeros(2)
    sim["W.w"] = weights = np.array([[1, 2, 3], [0, -1, 0.5]])
    for step in range(30):
        tau = 0.010 if step < 15 else 0.004
        if step == 15:
            sim.set(tau="4 ms")
        sim["input.u"] = (1 - sim["cells.v"][0]) * np.arange(3)
        drive = weights @ np.arange(3) * (1 - v[0])
        np.testing.assert_allclose(sim["cells.drive"], drive)
        sim.run("2 ms")
        v = drive + (v - drive) * (1 - 0.001 / (2 * tau)) ** 2
        np.testing.assert_allclose(sim["cells.v"], v)
    assert sim.t == pytest.approx(0.06) and sim.parameters["slow"] == pytest.approx(0.008)


def test_events_resets_and_holding_what_is_learned(leaky, engine):
    sim = netsim.Simulation(leaky, engine=engine)
    for learn in (True, False, True):
        sim.learn = learn
        sim["input.u"] = "2 V"
        sim.step(3)
        sim.emit("learn")
        before = sim.state
        sim.reset()
    np.testing.assert_allclose(sim["W.w"], np.full((2, 3), 1 + 1 + 1 / 2))
    assert sim.t == 0 and not sim["cells.v"].any() and not sim["input.u"].any()
    assert before["cells.v"].all() and before["cells.v"].attrs["units"] == "volt"
    lots = []
    for _ in range(2):
        sim.emit("draw")
        lots += list(sim["input.lot"])
    assert len(set(lots)) == 6


def test_stepping_retraces_a_run_with_noise_delays_and_spikes(tmp_path, engine):
    text = SPIKING.partition("protocol:")[0].replace("{v: rand()}", "{v: rand(), u: 1.5}")
    text += "protocol:\n  go: {trials: 2, trial: [run: 30 ms], record: {spikes: [cells]}}"
    network = netsim.load(written(tmp_path, text))
    result, sim = netsim.run(network, 4, engine), netsim.Simulation(network, 4, engine)
    fired = []
    for trial in range(2):
        if trial:
            sim.reset()
        for steps in (1, 0, 7, 22):
            sim.step(steps)
            fired += zip(*sim.spikes("cells"), strict=True)
    spikes = result["go"].spikes["cells"]
    assert len(fired) > 10 and fired == list(
        zip(spikes["neuron"].values, spikes["time"].values, strict=True)
    )
    for name in ("cells.v", "reader.r", "reader.drive", "S.w"):
        np.testing.assert_allclose(sim[name], result.state[name], rtol=1e-12)
    sim["S.w"] = matrix = np.arange(16.0).reshape(4, 4) * (sim["S.w"] != 0)
    np.testing.assert_array_equal(sim["S.w"], matrix)


def test_event_driven_variables_are_read_and_set_as_of_now():
    cell = {"size": 1, "spikes": {"neurons": [0], "times": ["0 ms"]}}
    trace = {"equations": "dx/dt = -x / (10*ms) : 1 (event-driven)", "on_pre": "x += 1"}
    synapses = {"S": {"from": "cell", "to": "cell", **trace}}
    sim = netsim.Simulation(
        {"groups": {"cell": cell}, "synapses": synapses, "protocol": {"go": {}}}
    )
    sim.run("10 ms")
    assert sim["S.x"].item() == pytest.approx(np.exp(-1))
    sim.run(0.005)
    sim["S.x"] = 3
    sim.run(20 * brian2().ms)
    assert sim["S.x"].item() == pytest.approx(3 * np.exp(-2))


def test_a_trained_network_is_stepped_without_learning(leaky):
    sim = netsim.Simulation.trained(netsim.run(leaky, progress=False))
    sim["input.u"] = [1, 0, 1] * brian2().mV
    sim.emit("learn")
    np.testing.assert_allclose(sim["cells.drive"], [0.003, 0.003])
    sim.reset()
    assert not sim["input.u"].any()


@pytest.mark.parametrize(
    "misuse, message",
    [
        (lambda sim: sim["cells.w"], "no variable"),
        (lambda sim: sim.__setitem__("cells.drive", 1), "worked out"),
        (lambda sim: sim.__setitem__("W.w", np.ones((3, 2))), "a row for each of 2 targets"),
        (lambda sim: sim.__setitem__("cells.v", [1, None]), "numbers only"),
        (lambda sim: sim.__setitem__("cells.v", "3 ms"), "volt"),
        (lambda sim: sim.__setitem__("cells.v", 3 * brian2().ms), "volt"),
        (lambda sim: sim.set(tau=3), "unit"),
        (lambda sim: sim.run("1.5 ms"), "steps|dt"),
        (lambda sim: sim.step(-1), "number of steps"),
        (lambda sim: sim.emit("lern"), "Did you mean 'learn'"),
        (lambda sim: sim.spikes("cells"), "no spiking group"),
    ],
)
def test_misuse_is_refused(leaky, misuse, message):
    with pytest.raises(netsim.SpecError, match=message):
        misuse(netsim.Simulation(leaky))


def test_a_blow_up_is_reported(leaky):
    sim = netsim.Simulation(leaky)
    sim["cells.v"] = 1
    sim.set(tau="0.01 ms")
    with pytest.raises(netsim.DivergedError, match=r"'cells\.v' blew up"):
        sim.run("1 s")


def test_setting_a_value_renews_all_that_was_worked_out_from_it():
    cells = ["dx/dt = (drive + exp(u) + v - x) / (10*ms) : 1", "drive : 1", "u : 1", "v : 1"]
    weights = {"equations": ["w : 1", "drive_post = w * x_pre : 1 (summed)"], "initial": {"w": 1}}
    spec = {
        "dt": "1 ms",
        "groups": {"a": {"size": 30, "equations": cells}},
        "synapses": {"W": weights | {"from": "a", "to": "a", "connect": {"p": 0.6}}},
        "protocol": {"unused": {}},
    }
    sim, rng = netsim.Simulation(spec), np.random.default_rng(0)
    for name in ("a.u", "a.v", "W.w", "a.x", "a.u"):
        sim[name] = (sim[name] != 0 if name == "W.w" else 1) * rng.random(sim[name].shape)
        x = sim["a.x"]
        sim.step()
        change = sim["W.w"] @ x + np.exp(sim["a.u"]) + sim["a.v"] - x
        np.testing.assert_allclose(sim["a.x"], x + change / 10)
