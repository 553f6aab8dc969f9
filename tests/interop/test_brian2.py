import ast
import os
from pathlib import Path

import numpy as np
import pytest
from ruamel.yaml import YAML

import netsim
from netsim.catalogue import shipped
from netsim.cli import main
from tests.interop.scripts import assert_same_numbers, results_of, run_scripts
from tests.interop.shrinking import shrunk, without_noise
from tests.language.test_conformance import CASES

SPECS = YAML(typ="safe").load(Path(__file__).with_name("networks.yaml"))
KNOWN = ("sums_add", "tied_weights", "no_hidden_lag", "rate_delay", "short_last_batch")
KNOWN += ("neurons_and_weights_step_together", "clamped_then_free", "nothing_crosses_a_reset")
SPECS |= {name: CASES[name]["spec"] for name in KNOWN}
# One of each family; NETSIM_EXPORT_ALL=1 runs the script of every shipped network.
RUN = list(shipped()) if os.environ.get("NETSIM_EXPORT_ALL") else ["oja", "stdp", "factor_analysis"]


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scripts")
    specs = SPECS | {name: without_noise(shrunk(name)) for name in RUN}
    if "supervised_hebb" in specs:  # Its drive is often exactly 0, where rounding picks the sign.
        specs["supervised_hebb"]["protocol"]["recall"]["record"] = {"final": "output.drive"}
    networks = {name: netsim.load(spec) for name, spec in specs.items()}
    scripts = {name: folder / f"{name}_brian2.py" for name in specs}
    for name, network in networks.items():
        netsim.to_brian2(network, scripts[name], seed=3)
    run_scripts(list(scripts.values()))
    return {name: (scripts[name], networks[name]) for name in specs}


@pytest.mark.parametrize("name", [name for name in (*SPECS, *RUN) if name != "noise"])
def test_a_script_gives_the_same_numbers_without_netsim(exported, name):
    script, network = exported[name]
    assert_same_numbers(script, netsim.run(network, seed=3, engine="brian2"))


def test_noise_has_the_same_distribution_and_a_note(exported):
    script, _ = exported["noise"]
    found = results_of(script)
    assert "agree only in distribution" in script.read_text()
    np.testing.assert_allclose(np.cov(found["state/a.x"], found["state/a.y"]), np.eye(2), atol=0.1)
    assert found["state/a.coin"].mean() == pytest.approx(0.3, abs=0.04)
    assert len(np.unique(found["state/a.common"])) == 1
    assert len(found["go/spikes/b/time"]) == pytest.approx(4000, abs=300)


def test_the_script_has_the_users_own_words_and_text_stays_text():
    text = netsim.to_brian2(SPECS["plastic_spiking"]).text
    assert "cells = NeuronGroup(" in text and 'threshold="v + gap > 10*mV"' in text
    assert "dv/dt = (g + bias + gap - v) / (10*ms) : volt (unless refractory)" in text
    hostile = netsim.to_brian2(SPECS["names_that_brian2_has_taken"]).text
    assert "raise SystemExit('title')" in hostile
    assert not any(isinstance(it, ast.Raise) for it in ast.walk(ast.parse(hostile.encode())))


def group(equations, protocol=None, **keys):
    protocol = protocol or {"trial": [{"run": "1 ms"}]}
    return {
        "groups": {"a": {"size": 1, "equations": equations, **keys}},
        "protocol": {"p": protocol},
    }


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        (CASES["loops_keep_the_order_of_rk4"]["spec"], "groups.x: .* rk4 over the whole graph"),
        (group("dx/dt = (1 - k * x) / ms : 1\nk : 1", method="exact"), "a rate of 0"),
        (group("dx/dt = y / ms : 1\ndy/dt = -x / ms : 1", method="exact"), "oscillate"),
        (group("x : 1", spikes={"neurons": [0], "times": [0]}), "given spikes and variables"),
        (
            group(
                "dw/dt = t / ms**2 : 1 (learned)",
                {"trials": 2, "batch": 2, "trial": [{"run": "1 ms"}]},
            ),
            "protocol.p: .* learns before its runs are over",
        ),
    ],
)
def test_what_cannot_be_expressed_is_named_and_nothing_is_written(spec, words, tmp_path):
    with pytest.raises(netsim.UnsupportedError, match=words):
        netsim.to_brian2(spec, tmp_path / "script.py")
    assert not list(tmp_path.iterdir())


def test_the_command_writes_a_script_and_never_overwrites(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["export", "oja"]) == 0
    assert sorted(it.name for it in tmp_path.iterdir()) == ["oja_brian2.npz", "oja_brian2.py"]
    (tmp_path / "oja_brian2.npz").unlink()
    (tmp_path / "oja_brian2.py").write_text("mine")
    assert main(["export", "oja"]) == 2
    assert "never overwritten" in capsys.readouterr().err
    assert [it.read_text() for it in tmp_path.iterdir()] == ["mine"]
