import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import netsim
from netsim.notebook.stops import stops_around
from netsim.notebook.variants import Variants
from netsim.results.summary import describe
from tests.notebook.helper import leaky


def reached(sliders):
    shown, measure = sliders.text.value, sliders.result["go"].measures["reached"]
    assert describe(measure) in shown
    return float(measure)


def labels(sliders, name):
    return [label for label, _ in sliders.controls[name].options]


def with_parameters(**more):
    return leaky(parameters=leaky()["parameters"] | more)


@pytest.mark.parametrize("prepare", [dict, netsim.load])
def test_a_move_runs_and_draws_again(prepare):
    sliders = netsim.explore(prepare(leaky()))
    before = bytes(sliders.picture.value)
    sliders.controls["tau"].label = "25 ms"
    sliders.controls["drive"].label = "5"
    assert reached(sliders) == pytest.approx(5 * (1 - (1 - 1 / 25) ** 50))
    assert f"{reached(sliders):.5g}" in sliders.text.value
    assert bytes(sliders.picture.value) != before
    again = netsim.run(netsim.load(leaky(), set=sliders.settings))
    assert float(again["go"].measures["reached"]) == reached(sliders)
    assert sliders.result.spec == again.spec
    assert sliders.result.extras.keys() == again.extras.keys()


def test_ranges():
    sliders = netsim.explore(with_parameters(rest="-70 mV", bias="0 mV", twice="2 * drive"))
    assert "twice" not in sliders.controls
    assert labels(sliders, "cells") == [str(n) for n in range(1, 13)]
    ends = {
        name: (labels(sliders, name)[0], labels(sliders, name)[-1]) for name in sliders.controls
    }
    assert ends["drive"] == ("0.2", "20")
    assert ends["tau"] == ("1 ms", "100 ms")
    assert ends["rest"][0] == "-140 mV"
    assert ends["bias"] == ("-1 mV", "1 mV")


@settings(max_examples=8)
@given(st.integers(1, 500), st.integers(0, 500), st.floats(-1e3, 1e3).map(lambda it: round(it, 4)))
def test_every_stop_is_accepted(cells, steps, slope):
    start = {"cells": cells, "duration": f"{steps + 1} ms", "slope": f"{slope} * mV / ms"}
    variants = Variants(with_parameters(**start), {}, {})
    for name in start:
        stops = stops_around(variants, name)
        assert len(stops) > 2
        assert variants.first.loaded.parameters[name].value in [it.value for it in stops]
        for stop in stops[::3]:
            loaded = variants.load({name: stop.setting}).loaded
            assert loaded.parameters[name].value == pytest.approx(stop.value)


def test_choices_are_menus():
    spec = leaky(choices={"shape": ["abs", "exp"]})
    spec["groups"]["cell"]["equations"] = "dv/dt = ($shape(drive) - v) / dt : 1"
    sliders = netsim.explore(spec, set={"shape": "exp"})
    assert reached(sliders) == pytest.approx(np.exp(2))
    sliders.controls["shape"].value = "abs"
    assert reached(sliders) == pytest.approx(2)


def test_data_follows_its_parameters_and_given_data_is_kept():
    spec = with_parameters(level=1)
    spec["data"] = {
        "made": {"samples": 2, "generate": {"x": "level"}},
        "own": {"values": {"inputs": [0, 0]}},
    }
    spec["protocol"]["go"]["measures"] = {"reached": "mean(made.x) + mean(own.inputs)"}
    sliders = netsim.explore(netsim.load(spec, data={"own": np.full((3, 2), 10.0)}), ["level"])
    sliders.controls["level"].label = "4"
    assert reached(sliders) == 14


def test_faults_show_their_messages_and_the_next_move_recovers():
    wanted = {"tau": ["1e-12 ms"], "duration": ["0.5 ms"]}
    sliders = netsim.explore(leaky(), wanted, figure="spread")
    sliders.controls["tau"].index = 0
    assert sliders.result.status == "failed"
    assert "cell.v" in sliders.text.value
    sliders.controls["duration"].index = 0
    assert "not a whole number of steps" in sliders.text.value
    assert sliders.result is None
    assert not sliders.picture.value
    sliders.controls["tau"].index = sliders.controls["duration"].index = 1
    assert sliders.result.status == "finished"
    assert sliders.menu.value == "spread"


def test_another_figure_needs_no_run():
    sliders = netsim.explore(leaky(), [])
    result, before = sliders.result, bytes(sliders.picture.value)
    sliders.menu.value = "spread"
    assert sliders.result is result
    assert bytes(sliders.picture.value) != before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"parameters": ["drve"]}, "Did you mean 'drive'"),
        ({"parameters": {"tau": [1, 2]}}, "has the unit second"),
        ({"parameters": {"tau": "5 ms"}}, "a list of values"),
        ({"figure": "rice"}, "Did you mean 'rise'"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(netsim.SpecError, match=message):
        netsim.explore(leaky(), **arguments)


def test_what_loading_wrote_out_gets_no_slider():
    spec = leaky(groups={"cell": {"size": "$cells", "equations": "dv/dt = 1 / tau : 1"}})
    assert "cells" in netsim.explore(spec).controls
    assert "cells" not in netsim.explore(netsim.load(spec)).controls
    with pytest.raises(netsim.SpecError, match="Explore the spec"):
        netsim.explore(netsim.load(spec), ["cells"])


def test_without_ipywidgets(monkeypatch):
    monkeypatch.setitem(sys.modules, "ipywidgets", None)
    with pytest.raises(netsim.NetsimError, match="extra `notebook`"):
        netsim.explore(leaky())


def test_a_parameter_may_be_named_like_its_unit():
    variants = Variants(with_parameters(amp="2 nA", bias="1 nA"), {}, {})
    setting = stops_around(variants, "bias")[-1].setting
    assert variants.load({"bias": setting}).loaded.parameters["bias"].value == pytest.approx(1e-8)
