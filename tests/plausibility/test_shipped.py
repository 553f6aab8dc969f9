"""The verdicts on every shipped network, and that spelling does not change them."""

import functools
from pathlib import Path

import pytest
from ruamel.yaml import YAML

import netsim
from netsim.catalogue import shipped
from netsim.language.spec.loader import load_spec
from netsim.model.network import build_network
from tests.plausibility.respelling import renamed, with_subexpressions

EXPECTED = YAML(typ="safe").load(Path(__file__).with_name("shipped.yaml"))
load = functools.cache(netsim.load)


def summary(audit):
    found = {}
    for name, verdict in audit.verdicts.items():
        if verdict.locality != "fixed":
            found.setdefault(verdict.locality, []).append(name)
    for finding in audit:
        found.setdefault(finding.kind, []).append(finding.where)
    return {key: sorted(names) for key, names in found.items()}


def test_every_shipped_network_has_expected_verdicts():
    assert sorted(EXPECTED) == sorted(shipped())


@pytest.mark.parametrize("name", shipped())
def test_verdicts(name):
    audit = netsim.audit(load(name))
    assert summary(audit) == EXPECTED[name]
    assert all(it.why and it.term and it.remedy for it in audit)


@pytest.mark.parametrize("respell", [renamed, with_subexpressions])
@pytest.mark.parametrize("name", shipped())
def test_verdicts_do_not_depend_on_spelling(name, respell):
    network = load(name)
    other = build_network(load_spec(respell(network), {}), {}, datasets=network.datasets)
    assert set(other.definitions.variables) != set(network.definitions.variables)
    assert summary(netsim.audit(other)) == EXPECTED[name]
    assert netsim.explain(other).circuit.arrows == netsim.explain(network).circuit.arrows


def test_the_ladder_loses_its_obstacles():
    ladder = ["backprop", "feedback_alignment", "predictive_classifier", "learned_feedback"]
    obstacles = [
        {it.kind for it in netsim.audit(load(name)) if it.severity == "obstacle"} for name in ladder
    ]
    assert obstacles == [
        {"weight_transport", "nonlocal_rule", "backward_pass"},
        {"backward_pass"},
        {"weight_transport"},
        set(),
    ]
