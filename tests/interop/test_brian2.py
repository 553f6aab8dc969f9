import ast
import functools
import os
from pathlib import Path

import numpy as np
import pytest
from ruamel.yaml import YAML

import netsim
from netsim.catalogue import shipped
from netsim.cli import main
from tests.interop.scripts import assert_same_numbers, results_of, run_scripts
from tests.interop.shrinking import shrunk
from tests.language.test_conformance import CASES
from tests.oracle.cases import draw_case
from tests.oracle.tolerances import disagreement

SPECS = YAML(typ="safe").load(Path(__file__).with_name("networks.yaml"))
KNOWN = ("sums_add", "tied_weights", "no_hidden_lag", "rate_delay", "short_last_batch")
KNOWN += ("neurons_and_weights_step_together", "clamped_then_free", "nothing_crosses_a_reset")
KNOWN += ("loops_keep_the_order_of_rk4",)
SPECS |= {name: CASES[name]["spec"] for name in KNOWN}
# One of each family; NETSIM_EXPORT_ALL=1 runs the script of every shipped network.
RUN = list(shipped()) if os.environ.get("NETSIM_EXPORT_ALL") else ["oja", "stdp", "factor_analysis"]
RANDOM_NETWORKS = int(os.environ.get("NETSIM_ORACLE", "1"))
random_case = functools.cache(draw_case)


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scripts")
    specs = SPECS | {name: shrunk(name) for name in RUN}
    if "supervised_hebb" in specs:  # Its drive is often exactly 0, where rounding picks the sign.
        specs["supervised_hebb"]["protocol"]["recall"]["record"] = {"final": "output.drive"}
    specs |= {f"random{number}": random_case(number).spec for number in range(RANDOM_NETWORKS)}
    networks = {name: netsim.load(spec) for name, spec in specs.items()}
    scripts = {name: folder / f"{name}_brian2.py" for name in specs}
    for name, network in networks.items():
        netsim.to_brian2(network, scripts[name], seed=3)
    run_scripts(list(scripts.values()))
    return {name: (scripts[name], networks[name]) for name in specs}


@pytest.mark.parametrize("name", [*SPECS, *RUN])
def test_a_script_gives_the_same_numbers_without_netsim(exported, name):
    script, network = exported[name]
    assert_same_numbers(script, netsim.run(network, seed=3, engine="brian2"))


@pytest.mark.parametrize("number", range(RANDOM_NETWORKS))
def test_a_random_networks_script_agrees_with_the_oracle(exported, number):
    script, network = exported[f"random{number}"]
    found, given = results_of(script), np.load(script.with_suffix(".npz"))
    for path, expected in random_case(number).expected.items():
        owner = path.split("/")[-1].split(".")[0]
        if f"{owner}/source" in given:  # The oracle has a whole matrix.
            listed = expected.values[..., given[f"{owner}/target"], given[f"{owner}/source"]]
            expected = expected._replace(values=listed)
        if "/spikes/" in path:
            steps = np.round(found[f"{path}/time"] / network.dt.value)
            values = np.column_stack([found[f"{path}/trial"], steps, found[f"{path}/neuron"]])
        elif found[path].size:
            values = found[path].reshape(expected.values.shape)
        else:
            continue
        assert disagreement(values, expected) is None, path


def test_an_edited_script_follows_its_parameters_and_equations(exported, tmp_path):
    script, _ = exported["protocol_steps"]
    text = (
        script.read_text().replace("\ngain = 1\n", "\ngain = 5\n").replace("(4 * ms)", "(8 * ms)")
    )
    (edited := tmp_path / script.name).write_text(text)
    edited.with_suffix(".npz").write_bytes(script.with_suffix(".npz").read_bytes())
    run_scripts([edited])
    # After one step of (2 * gain * 0.5 - x) / (8 ms), from 0.
    np.testing.assert_allclose(results_of(edited)["unaligned/trace/a.x"][0, 0], 5 / 8)


def test_the_script_has_the_users_own_words_and_text_stays_text():
    text = netsim.to_brian2(SPECS["plastic_spiking"]).text
    assert "cells = NeuronGroup(" in text and "v + gap > 10 * mV" in text
    assert "# Solves dv/dt = (g + bias + gap - v) / (10*ms)" in text
    rates = netsim.to_brian2(SPECS["two_lessons_in_a_batch"]).text
    assert "dx_dt = (gain * I - x) / (3 * ms) : 1 / second" in rates
    assert "I_post = w * u_pre : 1 (summed)" in rates
    hostile = netsim.to_brian2(SPECS["names_that_brian2_has_taken"]).text
    assert "raise SystemExit('title')" in hostile
    assert not any(isinstance(it, ast.Raise) for it in ast.walk(ast.parse(hostile.encode())))


def test_what_cannot_be_expressed_is_named_and_nothing_is_written(tmp_path):
    chain = ["x0 : 1", *(f"x{count + 1} = sin(x{count}) : 1" for count in range(600))]
    spec = {
        "groups": {"a": {"size": 1, "equations": "\n".join(chain), "initial": {"x0": 1}}},
        "protocol": {"p": {"trial": [{"run": "1 ms"}], "record": {"final": "a.x600"}}},
    }
    with pytest.raises(netsim.UnsupportedError, match="hundreds of operations deep"):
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
