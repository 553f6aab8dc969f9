"""A small hand-built result with every kind of recording, and the outline of its network."""

from dataclasses import replace

import numpy as np
import xarray as xr

from netsim.language.spec.outputs import FigureSpec, MeasureSpec
from netsim.results import Result, StageResult, Variables
from netsim.results.measures import (
    AxisOutline,
    FieldOutline,
    Outline,
    StageOutline,
    Unsaved,
    measure,
)

ORDER = np.array([2, 0, 3, 1, 5, 4])
LABELS = np.array([0, 1, 2, 0, 1, 2])
PIXELS = np.sin(np.arange(6 * 12) ** 2).reshape(6, 3, 4)
ANSWERS = np.eye(3)[[2, 0, 0, 1, 0, 0]] + 0.1 * np.arange(6)[:, None]  # the last two are wrong
WEIGHTS = np.cos(np.arange(36) ** 2).reshape(3, 12)
VOLTS = -0.07 + 0.001 * np.arange(3 * 4 * 2).reshape(3, 4, 2)
LENGTHS = [0.001, 0.002, 0.004]
TUNING = np.arange(2 * 3 * 1 * 3.0).reshape(2, 3, 1, 3) % 5
UNSAVED = Unsaved(sweep_positions={("bars", "out"): np.array([2, 1])})


def array(values, dims, units="1", coords=None, **attrs):
    return xr.DataArray(values, coords, dims.split(), attrs={"units": units, **attrs})


def spikes(trial, neuron, time, **more):
    columns = {"trial": trial, "neuron": neuron, "time": time, **more}
    return xr.Dataset(
        {name: ("spike", np.array(column)) for name, column in columns.items()},
        attrs={"neurons": 3, "trials": 2, "start": 0.0, "stop": 0.1},
    )


def result():
    weights = array(WEIGHTS, "target source", target_shape=(3,), source_shape=(3, 4))
    ends = {"source": ("synapse", [0, 2, 2]), "target": ("synapse", [1, 0, 1])}
    sparse = array([1.0, 2.0, 3.0], "synapse", coords=ends, target_shape=(2,), source_shape=(3,))
    time = ("time", np.arange(4) * 1e-4, {"units": "second"})
    cadence = {"trial": [0, 2, 4], "time": time, "neuron": [0, 2]}
    test = StageResult(
        trace=Variables({"out.u": array(VOLTS, "trial time neuron", "volt", cadence)}),
        final=Variables({"out.v": array(ANSWERS, "trial neuron", coords={"trial": range(6)})}),
        end=Variables({"W.w": weights.copy(data=2 * WEIGHTS)}),
        spikes={"out": spikes([0, 0, 0, 0, 1], [0, 0, 0, 2, 0], [0.01, 0.02, 0.05, 0.06, 0.03])},
        order=ORDER,
        data="digits.test",
    )
    swept = {"repeat": [0, 1], "length": ("length", LENGTHS, {"units": "metre"}), "trial": [0]}
    bars = StageResult(
        final=Variables({"out.v": array(TUNING, "repeat length trial neuron", coords=swept)}),
        spikes={"out": spikes([0, 1], [1, 1], [0.0, 0.0], repeat=[1, 1], length=[0.004, 0.002])},
        order=np.arange(6).reshape(2, 3, 1),
        data="digits.test",
    )
    state = {"W.w": weights, "S.w": sparse, "out.v": array(ANSWERS[-1], "neuron")}
    state |= {"out.u": array(np.zeros(3), "neuron", "volt"), "in.u": array(np.ones(12), "neuron")}
    stages = {"bars": bars, "test": test}
    made = Result(
        stages, Variables(state), "title: Test\n", 7, "compiled", {"netsim": "0"}, [], "Test"
    )
    made.extras["digits/mean"] = np.arange(3.0)
    return made


def outline(measures=(), figures=(), stage="test"):
    axes = {"repeat": AxisOutline([0, 1]), "length": AxisOutline(LENGTHS, "metre")}
    common = {"final": ["out.v"], "spikes": ["out"], "data": "digits.test"}
    stages = {
        "bars": StageOutline(axes=axes, **common),
        "test": StageOutline(trace=["out.u"], end=["W.w"], **common),
    }
    specs = {name: MeasureSpec.model_validate(text) for name, text in dict(measures).items()}
    stages[stage] = replace(stages[stage], measures=specs)
    fields = {"label": FieldOutline(classes=["ant", "bee", "cat"]), "pixels": FieldOutline((3, 4))}
    return Outline(
        stages,
        variables=["W.w", "S.w", "out.v", "out.u", "in.u"],
        figures={name: FigureSpec(**keys) for name, keys in dict(figures).items()},
        parameters={"tau": 0.01, "length": 0.5},
        parameter_units={"tau": "second", "length": "metre"},
        data={"digits.test": fields},
        learned=["W.w", "S.w"],
    )


def take(part, field, indices):
    values = {"label": LABELS, "pixels": PIXELS}[field]
    return values if indices is None else values[indices]


def measured(measures=(), figures=(), stage="test"):
    made = result()
    measure(made, outline(measures, figures, stage), take, UNSAVED)
    return made


def value(expression, stage="test"):
    made = measured({"it": expression}, {"none": {"bars": 1}}, stage)
    assert made.notes == []
    return made[stage].measures["it"]
