"""The shipped spiking types against their closed forms."""

import numpy as np
import pytest

import netsim
from tests.spikes.helper import one_run


@pytest.mark.parametrize("precision", ["double", "single"])
def test_integrate_and_fire_has_its_textbook_period(precision, engine):
    drives = np.array([19, 21, 30, 60])
    cells = {"size": 4, "type": "integrate_and_fire", "method": "exact"}
    cells |= {"initial": {"drive": [f"{drive} mV" for drive in drives]}}
    spec = one_run("130 ms", {"cells": cells}, record={"spikes": ["cells"]}, precision=precision)
    spikes = netsim.run(spec, engine=engine)["go"].spikes["cells"]
    assert (spikes["neuron"] > 0).all()
    for neuron in (1, 2, 3):
        climb = np.ceil(200 * np.log(drives[neuron] / (drives[neuron] - 20)))
        steps = spikes["time"].values[spikes["neuron"] == neuron] / 1e-4
        # A spike bears its step's starting time, and that step is the first of the pause's 20.
        np.testing.assert_allclose(steps, np.arange(climb - 1, 1300, climb + 19))


def test_stdp_adds_up_all_pairs(engine):
    before, after = np.array([2, 11, 12, 30]), np.array([5, 12, 25])
    groups = {
        name: {"size": 1, "spikes": {"neurons": [0] * len(it), "times": [f"{t} ms" for t in it]}}
        for name, it in (("before", before), ("after", after))
    }
    plastic = {"from": "before", "to": "after", "type": {"stdp": {"tau_minus": "30 ms"}}}
    plastic |= {"initial": {"w": 0.5}, "delay": "1 ms"}
    result = netsim.run(one_run("40 ms", groups, {"S": plastic}, dt="1 ms"), engine=engine)
    lead = after[:, None] - (before + 1)
    change = np.where(lead >= 0, 0.005 * np.exp(-lead / 20), -0.00525 * np.exp(lead / 30)).sum()
    assert result.state["S.w"].item() == pytest.approx(0.5 + change, abs=1e-12)
