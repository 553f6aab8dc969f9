"""Each connection rule against the matrix that it should give."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import netsim
from netsim.model.instance import Instance
from tests.language.helper import run


def pair(source, target, connect, w="1"):
    return {
        "groups": {"a": {"size": source}, "b": {"size": target}},
        "synapses": {
            "S": {
                "from": "a",
                "to": "b",
                "connect": connect,
                "equations": "w : 1",
                "initial": {"w": w},
            }
        },
        "protocol": {"go": {}},
    }


def matrix(*arguments, **keys):
    return run(pair(*arguments, **keys), "brian2").state["S.w"].values


def test_modules():
    np.testing.assert_array_equal(
        matrix([2, 3], [2, 2, 2], "modules"), np.kron(np.eye(2), np.ones((4, 3)))
    )


def test_receptive_fields():
    found = matrix([5, 4], [2, 2, 2], {"field": [3, 2], "stride": 2}).reshape(2, 2, 2, 5, 4)
    expected = np.zeros((5, 4))
    expected[2:5, 0:2] = 1
    np.testing.assert_array_equal(found[0, 1, 0], expected)
    np.testing.assert_array_equal(found[0], found[1])


def test_patches_copy_windows():
    image = np.arange(12.0).reshape(2, 6)
    copied = matrix([2, 6], [3, 2, 2], {"patches": True, "stride": [1, 2]}) @ image.ravel()
    np.testing.assert_array_equal(copied.reshape(3, 2, 2), [image[:, n : n + 2] for n in (0, 2, 4)])


def test_distances():
    np.testing.assert_allclose(matrix([2, 2], [2, 2], "all", w="distance")[0], [0, 1, 1, 2**0.5])
    np.testing.assert_allclose(matrix(5, 5, "all", w="ring_distance")[0], [0, 1, 2, 2, 1])


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
def test_graphs_from_python_and_from_files(kind, tmp_path):
    graph = kind([(2, 0), (0, 1), (3, 3)])
    nx.write_graphml(graph, tmp_path / "g.graphml")
    expected = nx.to_numpy_array(graph, nodelist=range(4)).T
    np.testing.assert_array_equal(matrix(4, 4, graph), expected)
    np.testing.assert_array_equal(matrix(4, 4, {"graph": str(tmp_path / "g.graphml")}), expected)


@settings(max_examples=60)
@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 2)), unique=True))
def test_any_list_of_pairs_is_stored_as_given(pairs):
    wiring = Instance(netsim.load(pair(6, 3, {"pairs": pairs})), 0).wiring("S")
    stored = wiring.pairs()
    assert sorted(zip(stored["pre"].tolist(), stored["post"].tolist(), strict=True)) == sorted(
        pairs
    )


def test_probabilities():
    found = matrix(300, 200, {"where": "i < 100", "p": 0.2})
    assert found[:, 100:].sum() == 0
    assert found[:, :100].mean() == pytest.approx(0.2, abs=0.01)
    assert matrix(400, 200, {"p": "j / N_post"})[150:].mean() == pytest.approx(0.8725, abs=0.01)


@pytest.mark.parametrize("connect", [{"p": 0}, {"where": "i < 0"}, {"where": "j == 1"}])
def test_neurons_without_synapses_sum_to_zero(connect, engine):
    spec = pair(8, 3, connect)
    spec["groups"]["b"]["equations"] = "dx/dt = drive / ms : 1\ndrive : 1"
    spec["synapses"]["S"]["equations"] = "w : 1\ndrive_post = w : 1 (summed)"
    spec["protocol"]["go"] = {"trial": [{"run": "1 ms"}]}
    expected = [0, 8 if connect == {"where": "j == 1"} else 0, 0]
    np.testing.assert_allclose(run(spec, engine).state["b.x"], expected)


def test_initial_values_from_a_file_and_from_an_earlier_run(tmp_path):
    weights = np.arange(6.0).reshape(2, 3)
    np.savez(tmp_path / "w.npz", other=np.zeros(1), w=weights)
    first = run(pair(3, 2, "all", w={"file": str(tmp_path / "w.npz")}), "brian2")
    np.testing.assert_array_equal(first.state["S.w"], weights)
    first.save(tmp_path / "run")
    np.testing.assert_array_equal(matrix(3, 2, "all", w={"file": str(tmp_path / "run")}), weights)


@pytest.mark.parametrize(("divisor", "expected"), [("N_incoming", 1), ("N_outgoing", 2)])
def test_a_neuron_without_synapses_divides_nothing_by_zero(divisor, expected, engine):
    spec = pair(3, 2, {"where": "i < 2 and j == 0"})
    spec["groups"]["a"]["equations"] = "dr/dt = 0 / ms : 1"
    spec["groups"]["a"]["initial"] = {"r": 1}
    spec["groups"]["b"]["equations"] = "dx/dt = drive / (2*ms) : 1\ndrive : 1"
    spec["synapses"]["S"]["equations"] = f"w : 1\ndrive_post = w * r_pre / {divisor} : 1 (summed)"
    spec["protocol"]["go"] = {"trial": [{"run": "2 ms"}]}
    np.testing.assert_allclose(run(spec, engine).state["b.x"], [expected, 0])
