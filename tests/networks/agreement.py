"""Holds two ways of running one network against each other."""

import numpy as np

import netsim


def arrays_of(result):
    found = {f"state/{name}": array for name, array in result.state.stored.items()}
    for name, stage in result.stages.items():
        for kind in ("trace", "final", "end"):
            found |= {f"{name}/{kind}/{key}": it for key, it in getattr(stage, kind).stored.items()}
        for group, spikes in stage.spikes.items():
            found |= {f"{name}/spikes/{group}/{key}": it for key, it in spikes.items()}
    return found


def assert_same_results(one, other, within=1e-9):
    expected = arrays_of(other)
    assert arrays_of(one).keys() == expected.keys()
    for path, array in arrays_of(one).items():
        np.testing.assert_allclose(array, expected[path], within, within, err_msg=path)


def assert_engines_agree(source, data=None, **changes):
    network = netsim.load(source, {"precision": "double", **changes}, data)
    assert_same_results(*(netsim.run(network, engine=it) for it in ("compiled", "brian2")))
