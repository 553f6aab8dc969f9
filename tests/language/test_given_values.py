"""Weights, edge values and units reach the network as they were given, or are refused."""

import brian2
import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import netsim
from netsim.model.instance import Instance
from tests.language.helper import cell, parsed, run


def pair(size=3, trial=(), **keys):
    return {
        "groups": {
            "a": {"size": size, "type": "input"},
            "b": {"size": size, "type": "linear", "equations": ["length2 : 1", "total : 1"]},
        },
        "synapses": {"W": {"from": "a", "to": "b", "type": "weights"} | keys},
        "protocol": {"go": {"trial": list(trial)}},
    }


def spiking(**keys):
    return {
        "dt": "1 ms",
        "groups": {
            "a": {"size": 3, "spikes": {"neurons": [0, 1, 2], "times": ["0 ms"] * 3}},
            "b": {"size": 3, "equations": "arrival : second"},
        },
        "synapses": {"W": {"from": "a", "to": "b", "on_pre": "arrival_post = t"} | keys},
        "protocol": {"go": {"trial": [{"run": "9 ms"}]}},
    }


def start_of(spec, name="w"):
    """As a (target, source) matrix, without running anything."""
    instance = Instance(netsim.load(spec), 0)
    wiring = instance.wiring("W")
    matrix = np.zeros((wiring.sizes["post"], wiring.sizes["pre"]))
    slot = instance.network.synapses["W"].variables[name].slot
    matrix[wiring.all_pairs["post"], wiring.all_pairs["pre"]] = instance.value(slot)
    return matrix


class TestValuesWhereNoSynapseIs:
    ONE = {"pairs": [[0, 1]]}  # noqa: RUF012
    TURNED = np.array([[0, 5, 0], [0, 0, 0], [0, 0, 0]])

    def test_in_initial(self):
        with pytest.raises(netsim.SpecError, match=r"'W\.w' is given 5 from source 1 to target 0"):
            run(pair(connect=self.ONE, initial={"w": self.TURNED}))
        assert_array_equal(
            start_of(pair(connect=self.ONE, initial={"w": self.TURNED.T})), self.TURNED.T
        )

    def test_in_a_delay(self):
        with pytest.raises(netsim.SpecError, match="delay of 'W'"):
            run(spiking(connect=self.ONE, delay=self.TURNED * brian2.ms))

    def test_in_a_simulation(self):
        simulation = netsim.Simulation(pair(connect=self.ONE))
        simulation["W.w"] = self.TURNED.T
        with pytest.raises(netsim.SpecError, match="no synapse"):
            simulation["W.w"] = self.TURNED
        assert_array_equal(simulation["W.w"], self.TURNED.T)

    def test_from_a_run_with_other_connections(self, tmp_path):
        def sparse(start):
            return pair(40, connect={"p": 0.2}, initial={"w": start})

        first = run(sparse("0.5 + rand()"), seed=3, out=tmp_path / "first", figures=False)
        again = sparse({"file": str(tmp_path / "first")})
        with pytest.raises(netsim.SpecError, match="seed"):
            run(again)
        assert_array_equal(run(again, seed=3).state["W.w"], first.state["W.w"])


class TestEdgeValues:
    @settings(max_examples=25)
    @given(
        st.sampled_from([nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph]),
        st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), unique_by=frozenset, min_size=1),
        st.booleans(),
    )
    def test_weights_of_any_graph(self, tmp_path_factory, kind, edges, is_file):
        graph = kind()
        graph.add_nodes_from([2, 0, 3, 1])
        for number, edge in enumerate(edges):
            graph.add_edge(*edge, weight=number + 0.5, colour="red")
        connect = graph
        if is_file:
            connect = {"graph": tmp_path_factory.mktemp("graph") / "g.graphml"}
            nx.write_graphml(graph, connect["graph"])
        expected = nx.to_numpy_array(graph, nodelist=range(4)).T
        assert_array_equal(start_of(pair(4, connect=connect)), expected)
        assert netsim.load(pair(4, connect=connect)).notes == []

    def test_they_follow_their_pairs_through_thinning(self):
        connect = {"pairs": [[2, 0], [0, 1], [1, 1]], "values": {"w": [7, 8, 9]}, "where": "i != j"}
        assert_array_equal(start_of(pair(connect=connect)), [[0, 0, 7], [8, 0, 0], [0, 0, 0]])

    def test_delays(self, engine):
        graph = nx.DiGraph([(1, 0, {"delay": 5 * brian2.ms}), (0, 2, {"delay": "2 ms"})])
        result = run(spiking(connect=graph), engine)
        assert_allclose(result.state["b.arrival"], [0.005, 0, 0.002])

    def test_plain_numbers_can_be_given_a_unit(self):
        graph = nx.DiGraph([(0, 1, {"weight": 2})])
        keys = {"equations": ["weight : 1", "g : siemens"], "initial": {"g": "weight * nS"}}
        assert start_of(spiking(connect=graph, **keys), "g")[1, 0] == pytest.approx(2e-9)

    @pytest.mark.parametrize(
        "first, second, words",
        [
            ({"w": 1}, {}, "not every edge"),
            ({"count": 1}, {"count": 2}, "no such variable"),
            ({"delay": 1}, {"delay": 2}, "unit"),
            ({"delay": 1}, {"delay": 1}, "unit"),
            ({"weight": "heavy"}, {"weight": "light"}, "heavy"),
        ],
    )
    def test_what_is_unclear_is_refused(self, first, second, words):
        graph = nx.DiGraph([(0, 1, first), (1, 2, second)])
        with pytest.raises(netsim.SpecError, match=words):
            netsim.load(spiking(connect=graph, equations="w : 1"))

    def test_the_specs_own_values_come_first(self):
        spec = pair(connect=nx.DiGraph([(0, 1, {"weight": 2})]), initial={"w": 7})
        assert start_of(spec)[1, 0] == 7
        assert "'weight' is unused" in netsim.load(spec).notes[0]

    @pytest.mark.parametrize("size", [3, 101])
    def test_they_are_exported(self, size, tmp_path):
        weights = np.random.default_rng(0).random((size, size))
        graph = nx.from_numpy_array(weights.T, create_using=nx.DiGraph)
        netsim.to_yaml(pair(size, connect=graph), tmp_path / "spec.yaml")
        assert_array_equal(start_of(tmp_path / "spec.yaml"), weights)


@pytest.fixture(params=["brian2", "quantities"])
def units(request):
    return pytest.importorskip(request.param)


class TestUnits:
    def test_in_a_spec(self, units):
        spec = cell(
            "dv/dt = slope / tau : volt",
            run=2 * units.ms,
            size=2,
            initial={"v": np.array([-70, -60]) * units.mV},
            parameters={"tau": 1 * units.ms, "slope": 0 * units.mV},
        )
        spec["protocol"]["go"]["set"] = {"slope": 3 * units.mV}
        result = run(netsim.load(spec, set={"tau": 2 * units.ms}))
        assert_allclose(result.state["a.v"], [-0.067, -0.057])

    def test_of_spike_times(self):
        spec = spiking(connect="one_to_one")
        train = pytest.importorskip("neo").SpikeTrain([1, 4, 6], units="ms", t_stop=9)
        spec["groups"]["a"]["spikes"]["times"] = train
        assert_allclose(run(spec).state["b.arrival"], [0.001, 0.004, 0.006])

    def test_in_a_simulation(self, units):
        spec = cell("dv/dt = slope / ms : volt", size=2, parameters={"slope": "0 mV"})
        simulation = netsim.Simulation(spec)
        simulation["a.v"] = [-70 * units.mV, -60 * units.mV]
        simulation.set(slope=1 * units.mV)
        simulation.run(2 * units.ms)
        assert_allclose(simulation["a.v"], [-0.068, -0.058])
        with pytest.raises(netsim.SpecError, match="unit"):
            simulation["a.v"] = np.ones(2) * units.ms

    def test_the_wrong_one_is_refused(self, units):
        with pytest.raises(netsim.SpecError, match="unit"):
            netsim.load(cell("x : 1", size=2, initial={"x": np.ones(2) * units.mV}))

    def test_masked_values_are_gaps(self):
        values = np.ma.array([1, 2], mask=[False, True])
        with pytest.raises(netsim.SpecError, match="gaps"):
            netsim.load(cell("x : 1", size=2, initial={"x": values}))
        with pytest.raises(netsim.SpecError, match="numbers only"):
            netsim.Simulation(cell("x : 1", size=2))["a.x"] = values


class TestParametersThatInitialValuesRead:
    SUMMED = """
        parameters: {base: 1, k: 2 * base}
        groups:
          A: {size: 2, equations: "u : 1", initial: {u: 1}}
          B: {size: 1, equations: ["drive : 1", "dv/dt = 0/second : 1"], initial: {v: drive}}
        synapses: {S: {from: A, to: B, equations: "drive_post = exp(k) * u_pre : 1 (summed)"}}
        protocol: {go: {reset: true, trial: [run: 1 ms]}}"""

    def with_set(self, name):
        spec = parsed(self.SUMMED)
        spec["protocol"]["go"]["set"] = {name: 5}
        return spec

    @pytest.mark.parametrize("name", ["k", "base"])
    def test_through_a_sum(self, name):
        with pytest.raises(netsim.SpecError, match=f"'{name}' cannot change.*`initial` of 'B'"):
            netsim.load(self.with_set(name))

    def test_a_word_in_a_files_name_is_no_dependency(self, tmp_path):
        np.save(tmp_path / "rate.npy", [1.0])
        initial = {"x": {"file": str(tmp_path / "rate.npy")}}
        spec = cell("dx/dt = rate / ms : 1", initial=initial, parameters={"rate": 0})
        spec["protocol"]["go"]["set"] = {"rate": 2}
        assert_allclose(run(spec).state["a.x"], 3)


@pytest.mark.parametrize(
    "name, expected",
    [
        ("unit_incoming", [[0.6, 0.8, 0], [0, 0, 0], [0, 1, 0]]),
        ("unit_outgoing", [[1, 0.8, 0], [0, 0, 0], [0, 0.6, 0]]),
        ("divisive", [[3 / 7, 4 / 7, 0], [0, 0, 0], [0, 1, 0]]),
    ],
)
def test_normalising_a_neuron_without_weights(name, expected, engine):
    weights = {"w": [[3, 4, 0], [0, 0, 0], [0, 3, 0]]}
    spec = pair(trial=[{"emit": "normalise"}], type=["weights", name], initial=weights)
    spec["groups"]["a"]["equations"] = "length2 : 1"
    assert_allclose(run(spec, engine).state["W.w"], expected)


def test_a_norm_is_not_read_through_a_delay():
    spec = pair(type=["weights", "unit_outgoing"], delay="1 ms")
    spec["groups"]["a"]["equations"] = "length2 : 1"
    with pytest.raises(netsim.SpecError, match="a delay late"):
        netsim.load(spec)


def test_adam_counts_its_own_steps(engine):
    """Under a steady change, each of Adam's steps is eta."""
    spec = pair(
        type=["weights", {"adam": {"eta": 0.1, "change": 3}}], trial=[{"emit": ["learn"] * 2}]
    )
    spec["protocol"] = {"look": {"trials": 5}} | spec["protocol"]
    assert_allclose(run(spec, engine).state["W.w"], 0.2)
