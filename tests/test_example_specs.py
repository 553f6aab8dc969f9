"""Each example spec shows what its `about` says."""

from pathlib import Path

import numpy as np

import netsim
from netsim.figures import draw

SPECS = Path(__file__).parents[1] / "examples" / "specs"


def run(name, **changes):
    return netsim.run(netsim.load(SPECS / f"{name}.yaml", set=changes), progress=False)


def test_hopfield_network_restores_its_patterns_as_the_energy_falls():
    result = run("hopfield")
    recall = result["recall"]
    assert 0.75 < recall.measures["right_before"] < 0.85
    assert recall.measures["right_after"] == 1
    energy = recall.trace["cells.energy"]
    assert (energy.diff("time") < 0).all()
    # A stored pattern has -1/2 a neuron, give or take the other patterns' crosstalk.
    np.testing.assert_allclose(energy.isel(time=-1), -0.5, atol=0.05)
    assert set(draw(result)) == {"recall", "energy"}


def test_hopfield_network_fails_beyond_its_capacity():
    assert run("hopfield", stored=50)["recall"].measures["right_after"] < 0.9


def test_kohonen_map_covers_the_square_in_order():
    result = run("kohonen")
    regular_grid = 0.3826 / 10
    assert result["test"].measures["error"] < 1.3 * regular_grid
    places = result.state["W.w"].values.reshape(10, 10, 2)
    down, across = np.diff(places, axis=0)[:, :-1], np.diff(places, axis=1)[:-1]
    # A fold or a twist would turn some of the grid's cells over.
    areas = down[..., 0] * across[..., 1] - down[..., 1] * across[..., 0]
    assert (areas > 0).all() or (areas < 0).all()
    assert set(draw(result)) == {"map", "order"}


def test_ring_attractor_holds_a_bump_where_the_cue_was():
    result = run("ring_attractor")
    stage = result["remember"]
    assert stage.measures["worst_error"] < 0.01
    assert stage.measures["height"] > 0.9
    assert ((stage.final["ring.r"] < 0.01).mean("neuron") > 0.5).all()
    assert set(draw(result)) == {"bump", "memory"}


def test_ring_attractor_forgets_without_enough_excitation():
    assert run("ring_attractor", excitation=3)["remember"].measures["height"] < 1e-6
