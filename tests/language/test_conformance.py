"""Specs whose answers are worked out by hand or in closed form, and specs that must be refused."""

from pathlib import Path

import numpy as np
import pytest
from ruamel.yaml import YAML

import netsim

CASES = {
    name: case
    for path in sorted(Path(__file__).with_name("conformance").glob("*.yaml"))
    for name, case in YAML(typ="safe").load(path).items()
}


def values_at(result, path):
    match path.split("/"):
        case ["state", name]:
            return result.state[name].values
        case [stage, "spikes", group]:
            return result[stage].spikes[group]["time"].values
        case [stage, kind, name]:
            return getattr(result[stage], kind)[name].values


@pytest.mark.parametrize("name", [name for name in CASES if "expect" in CASES[name]])
def test_known_answer(name, engine):
    case = CASES[name]
    result = netsim.run(case["spec"], engine=engine)
    for path, expected in case["expect"].items():
        found = values_at(result, path)
        if isinstance(expected, dict):
            found, expected = found[tuple(expected["at"])], expected["is"]
        assert found.shape == np.shape(expected), path
        np.testing.assert_allclose(found, expected, 0, case.get("within", 1e-9), err_msg=path)


@pytest.mark.parametrize("name", [name for name in CASES if "refused" in CASES[name]])
def test_refusal(name, engine):
    expected = CASES[name]["refused"]
    with pytest.raises(getattr(netsim, expected["error"])) as caught:
        netsim.run(CASES[name]["spec"], engine=engine)
    assert [word for word in expected["naming"] if word not in str(caught.value)] == []
