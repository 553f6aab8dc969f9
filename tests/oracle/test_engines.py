"""Both engines against the oracle, on random networks with awkward values.

`NETSIM_ORACLE=2000 pytest tests/oracle -n 2` runs so many, and `-k case17-` one of them alone.
"""

import io
import os
from pathlib import Path

import numpy as np
import pytest
from ruamel.yaml import YAML

import netsim

from .cases import draw_case, family_of
from .expressions import quantity
from .tolerances import disagreement, expectations

CASES = int(os.environ.get("NETSIM_ORACLE", "5"))
SMALL_CASES = YAML(typ="safe").load(Path(__file__).with_name("small_cases.yaml"))


def array_at(result, path, dt):
    """In the oracle's layout."""
    match path.split("/"):
        case ["state", name]:
            return result.state[name].values
        case [stage, "spikes", group]:
            spikes = result[stage].spikes[group]
            columns = spikes["trial"], np.round(spikes["time"] / dt), spikes["neuron"]
            return np.reshape(sorted(np.transpose(columns).tolist()), (-1, 3))
        case [stage, kind, name]:
            return getattr(result[stage], kind)[name].values


def faults(spec, expected, engine):
    try:
        result = netsim.run(spec, engine=engine, progress=False)
    except netsim.NetsimError as error:
        return [f"{engine}: {type(error).__name__}: {error}"]
    dt = quantity(spec.get("dt", "0.1 ms"), {})
    wrong = {path: disagreement(array_at(result, path, dt), expected[path]) for path in expected}
    return [f"{engine}: {path}: {fault}" for path, fault in wrong.items() if fault]


def as_yaml(spec):
    yaml = YAML(typ="safe")
    yaml.sort_base_mapping_type_on_output = False
    text = io.StringIO()
    yaml.dump(spec, text)
    return text.getvalue()


@pytest.mark.parametrize("name", SMALL_CASES)
def test_small_case(name, engine):
    spec = SMALL_CASES[name]
    if found := faults(spec, expectations(spec), engine):
        pytest.fail("\n".join(found), pytrace=False)


@pytest.mark.parametrize(
    "number", range(CASES), ids=lambda number: f"case{number}-{family_of(number).__name__}"
)
def test_both_engines_agree_with_the_oracle(number, record_property):
    spec, expected, redrawn = draw_case(number)
    record_property("redrawn", redrawn)
    print(as_yaml(spec))  # pytest shows it with any failure, a crash too
    found = faults(spec, expected, "brian2") + faults(spec, expected, "compiled")
    if found:
        pytest.fail("\n".join(found), pytrace=False)
