"""A trained network remembers its data's layout and every weight, and ignores no change."""

from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from ruamel.yaml import YAML

import netsim
from tests.simulation.test_resuming import interrupt_every


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def parsed(text):
    return YAML(typ="safe").load(text)


def run(text, data=None, **options):
    network = netsim.load(parsed(text), data=data)
    return netsim.run(network, progress=False, figures=False, **options)


def written(text, name="new.csv"):
    Path(name).write_text(text)
    return name


def as_first_released(result):
    """Without what the earliest results lack."""
    later = [key for key in result.extras if key.endswith("/layout") or "(network)" in key]
    for key in later:
        del result.extras[key]
    return result


TABLE = """
    data: {d: {file: t.csv, fields: {u: inputs, y: label}}}
    groups: {G: {size: {like: d.u}, equations: "u : 1"}, T: {size: 1, equations: "y : 1"}}
    protocol: {go: {data: d, present: {G.u: u, T.y: y}, record: {final: [G.u, T.y]}}}"""
PRICES = "size,rooms,price\n1,2,3.5\n4,5,6.5\n"
SEEN = [[1, 2], [4, 5]], [3.5, 6.5]


def seen(result):
    final = result["go"].final
    return final["G.u"].values.tolist(), final["T.y"].values.ravel().tolist()


def on_table(text=PRICES):
    written(text, "t.csv")
    return run(TABLE)


class TestColumns:
    @pytest.mark.parametrize("is_early", [False, True])
    @pytest.mark.parametrize(
        "new",
        [
            "price,rooms,size\n3.5,2,1\n6.5,5,4\n",
            "Rooms,price,size,target\n2,3.5,1,9\n5,6.5,4,8\n",
            "1,2,3.5\n4,5,6.5\n",
            pd.DataFrame([[1, 2, 3.5], [4, 5, 6.5]]),
            {"price": [3.5, 6.5], "rooms": [2, 5], "size": [1, 4]},
            {"X": np.array([[1, 2], [4, 5]]), "y": [3.5, 6.5]},
        ],
    )
    def test_inputs_and_label_are_found(self, new, is_early):
        trained = on_table()
        if is_early:
            as_first_released(trained).extras["columns/d"] = np.array(["size", "rooms"])
        new = written(new) if isinstance(new, str) else new
        assert seen(netsim.apply(trained, {"d": new})) == SEEN

    @pytest.mark.parametrize(
        "new, words",
        [
            ("rooms (n),size (m2),price (k)\n2,1,3.5\n5,4,6.5\n", "no 'size', 'rooms'"),
            ("size,rooms,floor\n1,2,3\n4,5,6\n", "no 'price'"),
            ("9,1,2,3.5\n8,4,5,6.5\n", "has 4 columns"),
            ({"b": [2, 5], "a": [1, 4], "label": [3.5, 6.5]}, "no 'size', 'rooms'"),
        ],
    )
    def test_other_columns_are_refused(self, new, words):
        with pytest.raises(netsim.SpecError, match=words):
            netsim.apply(on_table(), {"d": written(new) if isinstance(new, str) else new})

    def test_without_a_header_the_label_is_where_it_was(self):
        trained = on_table("target,size,rooms\n3.5,1,2\n6.5,4,5\n")
        assert seen(netsim.apply(trained, {"d": written("3.5,1,2\n6.5,4,5\n")})) == SEEN

    def test_classes_that_differ_only_in_spelling_keep_their_column(self):
        trained = on_table("class,size,rooms\n1.1,1,2\n1.10,4,5\n")
        new = written("rooms,size,class\n5,4,1.10\n2,1,1.1\n")
        assert seen(netsim.apply(trained, {"d": new})) == ([[4, 5], [1, 2]], [1, 0])

    def test_numbers_do_not_pass_for_named_classes(self):
        trained = on_table("size,rooms,class\n1,2,flat\n4,5,house\n")
        with pytest.raises(netsim.SpecError, match="'7' is not among 'flat', 'house'"):
            netsim.apply(trained, {"d": written("size,rooms,class\n1,2,7\n")})

    def test_other_names_may_be_listed(self):
        new = {"d": written("b,c,a\n2,3.5,1\n5,6.5,4\n")}
        applied = netsim.apply(on_table(), new, set={"d.inputs": ["a", "b"], "d.label": "c"})
        assert seen(applied) == seen(netsim.apply(applied)) == SEEN

    def test_every_way_to_another_source_is_held_to_them(self):
        trained, turned = on_table(), "price,rooms,size\n3.5,2,1\n6.5,5,4\n"
        on_arrays = netsim.apply(trained, {"d": {"inputs": np.eye(2), "label": [1, 2]}})
        assert seen(netsim.apply(on_arrays, {"d": written(turned)})) == SEEN
        assert seen(netsim.apply(trained, set={"d.file": "new.csv"})) == SEEN
        piece = parsed(TABLE.replace("t.csv", "new.csv"))
        assert seen(netsim.apply(on_arrays, protocol=piece)) == SEEN
        written(turned, "t.csv")
        assert seen(netsim.apply(trained)) == SEEN


PICTURES = """
    data: {d: {images: p}}
    groups: {G: {size: SIZE, equations: "u : 1"}}
    protocol: {go: {data: d, present: {G.u: pixels}, learn: false, record: {final: [G.u]}}}"""


@pytest.mark.parametrize("size", ["{like: d.pixels}", "128"])
def test_pictures_of_another_shape_are_refused(size):
    for folder, shape in (("p", (8, 16)), ("q", (16, 8))):
        Path(folder).mkdir()
        Image.fromarray(np.full(shape, 51, "u1")).save(f"{folder}/a.png")
    trained = run(PICTURES.replace("SIZE", size))
    for new in ("q", np.zeros((1, 16, 8))):
        with pytest.raises(netsim.SpecError, match=r"\[16, 8\], and had \[8, 16\]"):
            netsim.apply(trained, {"d": new})
    resized = netsim.apply(trained, {"d": "q"}, set={"d.size": [8, 16]})
    np.testing.assert_allclose(resized["go"].final["G.u"], 0.2, rtol=1e-6)
    flat = netsim.apply(trained, {"d": np.zeros((1, 128))})
    assert flat.state["G.u"].attrs == trained.state["G.u"].attrs


FROM_FILES = """
    dt: 1 ms
    groups:
      A: {size: 2, spikes: {neurons: [0, 1], times: [0 ms, 0 ms]}}
      B: {size: 2, equations: "dv/dt = 0/second : 1", initial: {v: {file: v.npy}}}
    synapses:
      fixed:
        {from: A, to: B, equations: ["w : 1", "d : second"], delay: d, on_pre: v_post += w,
         initial: {w: {file: w.npy}, d: {file: d.npy}}}
      plastic:
        {from: A, to: B, equations: ["w : 1 (learned)", "first : 1"], events: {learn: w += 1},
         on_pre: v_post += 10 * first, initial: {w: {file: w.npy}, first: w}}
      bare: {from: A, to: B, connect: {graph: g.graphml}, on_pre: v_post += 100}
    protocol: {go: {trials: 3, trial: [run: 4 ms, emit: learn], record: {trace: [B.v]}}}"""


def write_files(scale):
    np.save("v.npy", scale * np.array([0.25, 0.5]))
    np.save("w.npy", scale * np.array([[1.0, 2], [3, 4]]))
    np.save("d.npy", scale * np.array([[0.0, 1], [2, 1]]) / 1000)
    nx.write_graphml(
        nx.DiGraph([(0, scale % 2, {"delay": f"{scale} ms"}), (1, 0, {"delay": "0 ms"})]),
        "g.graphml",
    )


class TestFiles:
    def test_changed_or_missing_files_make_no_difference(self, monkeypatch):
        write_files(1)
        trained = run(FROM_FILES, out="run")
        expected = trained["go"].trace["B.v"]
        assert_array_equal(expected[0, -1], [0.25 + 33 + 100, 0.5 + 77 + 100])
        write_files(2)
        applied = netsim.apply("run")
        assert_array_equal(applied["go"].trace["B.v"], expected)
        for name in ("v.npy", "w.npy", "d.npy", "g.graphml"):
            Path(name).unlink()
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            interrupt_every(patch, 1)
            netsim.apply(applied, out="again", figures=False)
        resumed = netsim.resume("again")
        assert_array_equal(resumed["go"].trace["B.v"], expected)
        assert_array_equal(resumed.state["plastic.w"], [[4, 5], [6, 7]])
        simulation = netsim.Simulation.trained("again")
        simulation.run("4 ms")
        assert_array_equal(simulation["B.v"], trained.state["B.v"])

    def test_an_early_result_has_its_fixed_weights_too(self):
        np.save("w.npy", np.ones((1, 2)))
        trained = run("""
            groups:
              {A: {size: 2, equations: "u : 1", initial: {u: 1}}, B: {size: 1, equations: "v : 1"}}
            synapses:
              W: {from: A, to: B, equations: ["w : 1", "v_post = w * u_pre : 1 (summed)"],
                  initial: {w: {file: w.npy}}}
            protocol: {go: {record: {final: [B.v]}}}""")
        np.save("w.npy", np.full((1, 2), 50.0))
        assert netsim.apply(as_first_released(trained))["go"].final["B.v"] == 2
        anew = {"synapses": {"W": {"initial": {"w": {"file": str(Path("w.npy").absolute())}}}}}
        assert netsim.apply(trained, protocol=anew | PROBE).state["B.v"] == 100


PROBE = {"protocol": {"probe": {}}}
PLASTIC = """
    parameters: {start: 1, half: start / 2, fixed: 1, trials: 1, copies: 1, level: 1, top: 1}
    data: {d: {values: {u: [1, 2]}, fields: {x: {from: u, range: [0, top]}}}}
    groups:
      a: {size: 3, type: input, initial: {r: 1}}
      b: {size: 3, type: linear}
      c$copies: {size: 1, equations: "r = copies * level : 1"}
    synapses:
      W: {from: a, to: b, type: weights, initial: {w: 2 * half}, events: {learn: w += 1}}
      F: {from: a, to: b, type: weights, initial: {w: 10 * fixed}}
    protocol:
      train: {trials: trials, trial: [emit: learn]}
      test: {data: d, learn: false, set: {level: 2}, record: {final: [b.r]}}"""


@pytest.fixture(scope="module")
def trained():
    return run(PLASTIC)


class TestChanges:
    @pytest.mark.parametrize("start, weight", [(0, 0), ("2 * half", 1), (None, 0)])
    def test_new_initial_values_replace_learned_ones(self, trained, start, weight):
        piece = {"synapses": {"W": {"initial": {"w": start}}}} | PROBE
        applied = netsim.apply(trained, protocol=piece)
        assert_array_equal(applied.state["b.r"], 3 * (weight + 10))
        assert_array_equal(netsim.apply(applied).state["W.w"], weight)

    def test_fixed_weights_follow_their_parameters(self, trained):
        assert_array_equal(netsim.apply(trained, set={"fixed": 2}).state["b.r"], 3 * (2 + 20))

    @pytest.mark.parametrize(
        "options, words",
        [
            ({"set": {"start": 0}}, "only the initial values of learned variables read 'start'"),
            ({"protocol": PROBE | {"parameters": {"half": 0}}}, "only the initial values"),
            ({"set": {"trials": 5}}, "nothing that would run reads"),
            ({"set": {"level": 5}}, "nothing that would run reads"),
            ({"set": {"copies": 2}}, "written out"),
            ({"set": {"top": 2}}, "prepared as it was in training"),
            ({"set": {"d.limit": 1}, "stages": "train"}, "no stage that would run uses"),
            ({"set": {"d.limit": 1}, "data": {"d": np.ones(3)}}, "presented whole"),
            ({"learn": True, "stages": "test"}, "learn: false"),
        ],
    )
    def test_a_change_that_could_not_act_is_refused(self, trained, options, words):
        with pytest.raises(netsim.SpecError, match=words):
            netsim.apply(trained, **options)

    def test_so_it_is_in_a_simulation(self, trained):
        with pytest.raises(netsim.SpecError, match="'start'"):
            netsim.Simulation.trained(trained, set={"start": 0})

    def test_an_edit_to_the_saved_spec_is_refused(self, trained):
        spec = trained.save("run") / "spec.yaml"
        spec.write_text(spec.read_text().replace("fixed: 1", "fixed: 3"))
        with pytest.raises(netsim.SpecError, match=r"spec\.yaml: this has changed"):
            netsim.apply("run")
