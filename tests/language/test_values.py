"""Values mean the same however they are given."""

import pytest

import netsim
from netsim.language.equations.brian import brian2
from tests.language.helper import cell, run


@pytest.mark.parametrize("given", [[0, 2, -1], "i * (3.5 - 1.5 * i)"])
def test_a_boolean_starts_as_0_or_1(given, engine):
    spec = cell(["on : boolean", "y = 3 * on : 1"], size=3, initial={"on": given})
    assert run(spec, engine).state["a.y"].values.tolist() == [0, 3, 3]


def test_a_parameter_called_amp_does_not_hide_the_unit_of_a_quantity():
    density = 2 * brian2().amp / brian2().metre ** 2
    network = netsim.load(cell("x : 1", parameters={"amp": "3 nA", "density": density}))
    assert network.loaded.parameters["density"].value == 2
