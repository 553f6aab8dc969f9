"""A trained network on new data and through new protocols, against NumPy."""

import numpy as np
import pandas as pd
import pytest

import netsim
from netsim.cli import main
from tests.simulation.example import SPIKING, assert_same_bits, written
from tests.simulation.test_resuming import interrupt_every

CLASSIFIER = """
dt: 1 ms
parameters: {eta: 0.1, gain: 1, density: 1}
data:
  plants:
    file: plants.csv
    split: {test: 0.25}
    fields:
      x: {from: inputs, standardise: feature}
      goal: {from: label, one_hot: true}
groups:
  input: {size: {like: plants.x}, equations: "u : 1"}
  output:
    size: {like: plants.goal}
    equations: |
      r = gain * drive : 1
      drive : 1
      wanted : 1
synapses:
  W:
    from: input
    to: output
    connect: {p: density}
    equations: |
      w : 1 (learned)
      drive_post = w * u_pre : 1 (summed)
    initial: {w: randn() / 10}
    events: {learn: w += eta / (1 + updates / 50) * (wanted_post - r_post) * u_pre}
protocol:
  train:
    data: plants.train
    present: {input.u: x, output.wanted: goal}
    shuffle: true
    trial: [emit: learn]
  test:
    data: plants.test
    present: {input.u: x}
    learn: false
    trial: [emit: learn]
    record: {final: [output.r]}
    measures: {error: mean((output.r - data.goal)**2)}
"""
INPUTS, KINDS = ["height", "width", "age"], np.array(["fern", "moss", "reed"])


def plants(seed, count):
    values = np.random.default_rng(seed).normal([5, 50, -3], [1, 10, 2], (count, 3)).round(6)
    return pd.DataFrame(values, columns=INPUTS).assign(kind=KINDS[np.arange(count) % 3])


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    home = tmp_path_factory.mktemp("trained")
    plants(0, 40).to_csv(home / "plants.csv", index=False)
    network = netsim.load(written(home, CLASSIFIER), {"density": 0.8})
    return home / "run", netsim.run(network, 5, out=home / "run", progress=False, figures=False)


def answers(result, table):
    mean, factor = (it for key, it in result.extras.items() if key.startswith("data/plants/x."))
    return (table[INPUTS].to_numpy() - mean) * factor @ result.state["W.w"].values.T


def test_without_changes_it_repeats_the_test_stage(trained, engine):
    applied = netsim.apply(trained[0], engine=engine, seed=99)
    assert list(applied) == ["test"]
    np.testing.assert_allclose(
        applied["test"].final["output.r"], trained[1]["test"].final["output.r"]
    )


def test_new_data_gets_the_training_statistics_classes_and_columns(trained):
    new = plants(1, 9).query("kind != 'fern'").assign(height=lambda it: it["height"] + 3)
    applied = netsim.apply(trained[1], {"plants": new[["age", "width", "height", "kind"]]})
    expected = answers(trained[1], new)
    np.testing.assert_allclose(applied["test"].final["output.r"], expected)
    error = np.mean((expected - (new["kind"].to_numpy()[:, None] == KINDS)) ** 2)
    assert applied["test"].measures["error"].item() == pytest.approx(error)


def test_the_command_line_takes_data_without_labels(trained, tmp_path, capsys):
    (new := plants(2, 4))[INPUTS].to_csv(tmp_path / "new.csv", index=False)
    options = ["--data", f"plants={tmp_path / 'new.csv'}", "--out", str(tmp_path / "out")]
    assert main(["apply", str(trained[0]), "--set", "gain=2", "--record", "input.u", *options]) == 0
    assert "'test.error' is left out" in capsys.readouterr().out
    with netsim.open_result(tmp_path / "out") as applied:
        np.testing.assert_allclose(applied["test"].final["output.r"], 2 * answers(trained[1], new))
        assert applied["test"].final["input.u"].shape == (4, 3)


def test_nothing_is_learned_unless_asked(trained):
    weights = trained[1].state["W.w"].values
    held = netsim.apply(trained[1], stages="train")
    np.testing.assert_array_equal(held.state["W.w"], weights)
    assert held["train"].final["output.r"].shape == (30, 3)
    stage = {"present": {"input.u": 1, "output.wanted": 2}, "trial": [{"emit": "learn"}]}
    np.testing.assert_array_equal(netsim.apply(held, protocol={"go": stage}).state["W.w"], weights)
    # The schedule goes on from the 30 updates of the training.
    step = 0.1 / (1 + 30 / 50) * (2 - weights.sum(axis=1, keepdims=True)) * (weights != 0)
    for asked in (
        {"protocol": {"go": stage | {"learn": True}}},
        {"protocol": {"go": stage}, "learn": True},
    ):
        np.testing.assert_allclose(netsim.apply(held, **asked).state["W.w"], weights + step)
    assert netsim.apply(trained[1], learn=True).extras["run/updates"] == 60


def test_a_protocol_file_needs_no_training_data_and_keeps_its_lines(tmp_path):
    plants(0, 12).to_csv(tmp_path / "plants.csv", index=False)
    result = netsim.run(written(tmp_path, CLASSIFIER), progress=False)
    (tmp_path / "plants.csv").unlink()
    text = """parameters: {level: 1}
protocol:
  probe:
    present: {input.u: level * i}
    sweep: {level: [1, 2]}
    record: {final: [output.r]}
"""
    applied = netsim.apply(result, protocol=written(tmp_path, text, "probe.yaml"))
    expected = np.outer([1, 2], result.state["W.w"].values @ np.arange(3))
    np.testing.assert_allclose(applied["probe"].final["output.r"][:, 0], expected)
    with pytest.raises(netsim.SpecError, match=r"probe\.yaml:6"):
        netsim.apply(result, protocol=written(tmp_path, text.replace(".r]", ".q]"), "probe.yaml"))


@pytest.mark.parametrize(
    "options, message",
    [
        ({"set": {"density": 0.3}}, "not laid out as it was"),
        ({"data": {"plants": plants(1, 6).drop(columns="age")}}, "no 'age'|has shape"),
        ({"data": {"plants": plants(1, 6).rename(columns={"age": "mass"})}}, "no 'age'"),
        ({"data": {"plant": plants(1, 6)}}, "Did you mean 'plants'"),
        ({"stages": "tset"}, "Did you mean 'test'"),
        ({"record": "output.q"}, "'q'|output.q"),
    ],
)
def test_what_does_not_fit_the_trained_network_is_refused(trained, options, message):
    with pytest.raises(netsim.SpecError, match=message):
        netsim.apply(trained[1], **options)


def test_an_applied_run_is_resumed_with_what_it_took_over(trained, tmp_path, monkeypatch):
    plants(3, 50).to_csv(tmp_path / "new.csv", index=False)
    options = {"data": {"plants": tmp_path / "new.csv"}, "learn": True, "seed": 1, "figures": False}
    unbroken = netsim.apply(trained[0], **options)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        interrupt_every(patch, 2)
        netsim.apply(trained[0], out=tmp_path / "out", **options)
    with pytest.raises(netsim.SpecError, match=r"not finished.*netsim resume"):
        netsim.apply(tmp_path / "out")
    assert_same_bits(netsim.resume(tmp_path / "out"), unbroken)


def test_a_new_seed_changes_the_noise_and_keeps_the_synapses(tmp_path):
    result = netsim.run(written(tmp_path, SPIKING), 2, progress=False)
    one, other = (netsim.apply(result, seed=seed) for seed in (7, 8))
    assert not one["train"].trace["cells.v"].equals(other["train"].trace["cells.v"])
    for applied in (one, netsim.apply(other)):
        assert applied.state.synapses("S.w").equals(result.state.synapses("S.w"))
