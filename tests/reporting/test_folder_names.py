"""A report, or a notebook, names no folder of its maker."""

import networkx as nx
import numpy as np
import pytest
from PIL import Image

import netsim
from netsim.errors import Place
from netsim.model import spec_text
from netsim.reporting import report_html
from netsim.results.private_paths import PrivatePaths, without_folders
from netsim.results.spec_text import read_saved


@pytest.mark.parametrize(
    "text, shown",
    [
        ("See /home/Ada King/My Data/t.csv, then stop.", "See t.csv, then stop."),
        ("In /home/ada.king. It is 1/2.", "In (a folder). It is 1/2."),
        (r"Read C:\Users\Ada King\w.npy twice", "Read w.npy twice"),
        (r"No such file: 'C:\\Users\\ada\\w.npy'", "No such file: 'w.npy'"),
        (r"On \\lab\share\ada and D:/ada/x.mat", None),
        ("From ~/ada/a.csv or file:///home/ada/b.csv", "From a.csv or b.csv"),
        ("It failed. ada's runs/net.yaml:3: no", "It failed. net.yaml:3: no"),
        ("dv/dt = (a - v) / tau, 3 mV/ms and/or https://doi.org/10.1/a.b/c", ...),
    ],
)
def test_paths_in_any_text(text, shown):
    cleared = without_folders(text)
    assert "ada" not in cleared.lower()
    assert shown is None or cleared == (text if shown is ... else shown)


def test_paths_of_a_run_from_windows():
    spec = "data:\n  d:\n    images: ['C:\\Users\\ada\\ada''s scans', 'ada\\t.png']\n"
    assert "ada" not in PrivatePaths(spec).spec()
    assert PrivatePaths(spec).note("d: Took each row of ada's scans.").endswith("of (a folder).")


def test_no_route_names_a_folder(tmp_path):
    home = tmp_path / "Secret: O'Brien é"
    (home / "secret scans").mkdir(parents=True)
    (home / "secret tables").mkdir()
    Image.fromarray(np.eye(2, dtype="u1")).save(home / "secret scans" / "a.png")
    (home / "secret tables" / "t.csv").write_text("a,b\n1,2\n3,5\n")
    np.save(home / "w.npy", np.eye(4))
    nx.write_graphml(nx.DiGraph([(n, n) for n in range(4)]), home / "g.graphml")
    (home / "net.yaml").write_text("""
        title: From /home/secret/notes.txt
        about: Made in C:\\Users\\secret\\lab today.
        data: {d: {images: secret scans}, t: {file: secret tables}}
        groups:
          G:
            about: As in ~/secret/old.py
            size: {like: d.pixels}
            equations: "u : 1  # see /home/secret/u.py"
          H: {size: 4, type: linear}
        synapses:
          W: {from: G, to: H, type: {weights: {pre: u_pre}}, connect: {graph: g.graphml},
              initial: {w: {file: w.npy}}}
        protocol:
          first: {data: t}
          go: {data: d, present: {G.u: pixels}, measures: {top: max(H.r)}}""")
    result = netsim.run(home / "net.yaml", out=home / "secret run", progress=False)
    applied = netsim.apply(home / "secret run", out=home / "secret again", progress=False)
    pages = [(home / run / "report.html").read_text() for run in ("secret run", "secret again")]
    pages.append(netsim.load(home / "net.yaml")._repr_html_())
    for made in (result, applied):
        pages += [report_html(made), made._repr_html_(), repr(made)]
    for page in pages:
        assert "secret" not in page.lower() and "Brien" not in page and tmp_path.name not in page
    assert "w.npy" in pages[0] and "secret run" in applied.notes[0]
    assert pages[1].index("The network began") < pages[1].index('<section id="results">')


def test_a_spec_with_big_arrays_is_read_back_with_any_text_and_infinity(monkeypatch):
    monkeypatch.setattr(spec_text, "MAX_PRETTY_CHARACTERS", 0)
    whole = {"title": 'größe .inf \\U0000004f "😀"', "values": [np.inf, -np.inf, 1.5]}
    assert read_saved(spec_text.as_yaml(whole), Place()).plain() == whole
