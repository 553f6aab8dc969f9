import shutil
from unittest import mock

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import netsim
from netsim.catalogue import shipped
from netsim.cli import main
from netsim.interop import specs
from netsim.language.spec.loader import load_spec
from netsim.model import spec_text
from netsim.model.plain_spec import written_out
from netsim.model.spec_text import as_yaml
from tests.language.test_conformance import CASES
from tests.networks.agreement import assert_same_results

DELTA = CASES["delta_rule_online"]["spec"]


def assert_same(one, other):
    assert_same_results(*(netsim.run(it, engine="brian2") for it in (one, other)), within=0)


def meaning(loaded):
    """All that a run depends on. Code may come as a list of pieces or as their lines."""

    def lines(entry):
        if isinstance(entry, dict):
            return [(key, lines(value)) for key, value in entry.items()]
        if isinstance(entry, list | tuple):
            return [line for item in entry for line in lines(item)]
        return entry.strip("\n").split("\n") if isinstance(entry, str) else [entry]

    return loaded.parameters, lines(loaded.spec.model_dump())


@pytest.mark.parametrize("name", shipped())
def test_every_shipped_network_is_written_back_unchanged(name, tmp_path):
    original = load_spec(name, {})
    (tmp_path / "back.yaml").write_text(as_yaml(written_out(original, {})))
    assert meaning(load_spec(tmp_path / "back.yaml", {})) == meaning(original)


@pytest.mark.parametrize("kind", [dict, pd.DataFrame])
def test_data_in_memory_and_long_lists_go_beside_the_spec(kind, tmp_path, monkeypatch):
    monkeypatch.setattr(specs, "MAX_INLINE_VALUES", 3)
    rng = np.random.default_rng(0)
    ring = nx.cycle_graph(4)
    synapses = {"connect": ring, "initial": {"w": rng.random((4, 4)) * nx.to_numpy_array(ring)}}
    synapses |= {"from": "a", "to": "a", "equations": "w : 1\nI_post = w * u_pre : 1 (summed)"}
    spec = {
        "data": {"d": {"values": {"u": [0]}}},
        "groups": {"a": {"size": 4, "equations": "u : 1\nI : 1"}},
        "synapses": {"S": synapses},
        "protocol": {"go": {"data": "d", "present": {"a.u": "u"}, "record": {"final": "a.I"}}},
    }
    network = netsim.load(spec, data={"d": kind({"u": rng.random(5)})})
    with pytest.raises(netsim.SpecError, match="given in memory"):
        netsim.to_yaml(network)
    netsim.to_yaml(network, tmp_path / "here/net.yaml")
    assert len(list(tmp_path.glob("here/*"))) == 4
    shutil.move(tmp_path / "here", tmp_path / "there")
    assert_same(tmp_path / "there/net.yaml", network)


@settings(max_examples=30)
@given(st.text(), st.booleans())
def test_any_text_and_infinity_survive(tmp_path_factory, text, is_long):
    group = {"size": 1, "equations": "x : 1", "initial": {"x": np.inf}, "about": text}
    spec = {"title": text, "about": 'Infinity " Infinity', "groups": {"a": group}}
    with mock.patch.object(spec_text, "MAX_PRETTY_CHARACTERS", 0 if is_long else 10_000):
        network = netsim.load(spec | {"protocol": {"go": {}}})
        netsim.to_yaml(network, path := tmp_path_factory.mktemp("text") / "net.yaml")
    assert netsim.load(path).loaded.spec == network.loaded.spec


def test_a_graph_goes_out_and_comes_back():
    network = netsim.load(DELTA, data={"pairs": {"u": np.eye(3), "y": np.ones(3)}})
    assert_same(netsim.from_graph(network.graph), network)
    graph = netsim.load("sparse_coding").graph.copy()
    graph.nodes["error"]["about"] = "edited"
    back = netsim.from_graph(graph, set={"causes": 5})
    assert back.graph.nodes["v1"]["size"] == 5 and back.graph.nodes["error"]["about"] == "edited"
    assert list(back.graph.edges) == [("v1", "error", "G")]


def test_a_network_is_built_from_a_plain_graph():
    graph = nx.path_graph(["a", "b", "c"], nx.DiGraph)
    nx.set_node_attributes(graph, {name: {"size": 2, "type": "linear"} for name in "bc"})
    graph.add_node("a", size=2, type="input", initial={"r": [1, 2]})
    nx.set_edge_attributes(
        graph, {it: {"type": "weights", "initial": {"w": 2}} for it in graph.edges}
    )
    network = netsim.from_graph(graph, protocol={"go": {}})
    assert list(network.synapses) == ["a_to_b", "b_to_c"]
    assert netsim.run(network, engine="brian2").state["c.r"].values.tolist() == [24, 24]
    with pytest.raises(netsim.SpecError, match="directed"):
        netsim.from_graph(graph.to_undirected())


def test_a_run_folder_goes_to_csv_npz_and_yaml(tmp_path, capsys):
    netsim.run(DELTA, seed=5, engine="brian2").save(run := tmp_path / "run")
    assert main(["export", str(run)]) == 0
    assert pd.read_csv(run / "export/state_W.w.csv")["value"].tolist() == [0.75, -0.25]
    assert np.load(run / "export/arrays.npz")["state/W.w"].tolist() == [[0.75, -0.25]]
    assert main(["export", str(run)]) == 2 and "never overwritten" in capsys.readouterr().err
    assert main(["export", str(run), "--out", str(tmp_path / "only.npz")]) == 0
    assert main(["export", str(run), "--out", str(tmp_path / "again.yaml")]) == 0
    assert netsim.load(tmp_path / "again.yaml").loaded.spec.seed == 5
    assert_same(tmp_path / "again.yaml", DELTA)
    assert main(["export", "oja", "--to", "csv"]) == 2
