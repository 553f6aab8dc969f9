import json
import shutil

import numpy as np
import pytest

import netsim
from netsim.reporting import report_html, write_report
from tests.reporting.example import fields


def test_a_saved_run_gives_the_same_page_when_its_files_are_gone(tmp_path):
    (inputs := tmp_path / "inputs").mkdir()
    np.savez(inputs / "dots.npz", pixels=np.random.default_rng(0).normal(size=(50, 4, 4)))
    spec = fields(measures={"largest": "max(G.w)"})
    spec |= {"title": "Dots", "data": {"dots": {"file": str(inputs / "dots.npz")}}}
    network = netsim.load(spec)
    result = netsim.run(network, progress=False)
    page, findings = report_html(result, network), netsim.audit(result).findings
    result.save(tmp_path / "run")
    shutil.rmtree(inputs)
    with netsim.open_result(tmp_path / "run") as saved:
        assert report_html(saved) == page
    assert netsim.audit(tmp_path / "run").findings == findings
    assert "train.largest" in page and "weight_transport" in page


def test_wiring_and_weights_from_files_that_are_gone(tmp_path):
    import networkx as nx

    np.save(weights := tmp_path / "w.npy", np.full((16, 3), 0.1))
    nx.write_graphml(nx.DiGraph([(0, 1), (1, 2), (2, 0)]), graph := tmp_path / "ring.graphml")
    spec = fields()
    spec["synapses"]["G"]["initial"] = {"w": {"file": str(weights)}}
    ring = {"from": "cause", "to": "cause", "type": "weights", "connect": {"graph": str(graph)}}
    spec["synapses"]["ring"] = ring
    result = netsim.run(spec, progress=False)
    weights.unlink()
    graph.unlink()
    assert "ring: cause → cause, as listed" in str(netsim.explain(result))


def test_a_report_is_never_overwritten_and_damage_is_named(tmp_path):
    result = netsim.run(fields(), progress=False)
    (path := tmp_path / "report.html").write_text("mine")
    result.figure_data.clear()
    with pytest.raises(netsim.SpecError, match="never overwritten"):
        write_report(result, path)
    assert path.read_text() == "mine"
    result.extras["snapshots/trial"] = np.zeros((2, 2))
    with pytest.raises(netsim.SpecError, match="damaged"):
        report_html(result)


def test_netsim_run_writes_one(tmp_path):
    from netsim.cli import main

    (spec := tmp_path / "dots.yaml").write_text(json.dumps(fields()))
    assert main(["run", str(spec), "--out", str(tmp_path / "run")]) == 0
    assert (tmp_path / "run" / "report.html").read_text("utf-8").count('type="range"') == 2


def test_a_run_that_blew_up_shows_how_far_it_came():
    spec = fields(trials=400)
    spec["synapses"]["G"]["events"] = {"learn": "w *= 1.2"}
    with pytest.raises(netsim.DivergedError) as raised:
        netsim.run(spec, progress=False)
    page = report_html(raised.value.result)
    assert "Status: failed" in page and "at the start" in page and "after trial 400" not in page
