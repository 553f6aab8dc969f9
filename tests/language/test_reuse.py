"""Types, `extends`, `each`, choices, the JSON Schema, and specs as people save them."""

import json
from pathlib import Path

import jsonschema
import pytest

import netsim
from netsim.catalogue import shipped
from netsim.language.spec.document import read_file
from netsim.language.spec.json_schema import json_schema
from tests.language.helper import run

BASE = """\
title: Base
parameters: {gain: 2}
types:
  scaled:
    parameters: {factor: 10, x: x}
    equations: |
      x : 1
      x_scaled = factor * x : 1
    initial: {x: 1}
groups:
  a: {size: 1, type: {scaled: {factor: gain + 1, x: v}}}
  b: {size: 1, type: scaled}
protocol:
  go: {}
"""


def test_a_type_takes_expressions_and_names():
    state = run(BASE).state
    assert (state["a.v_scaled"].item(), state["b.x_scaled"].item()) == (3, 10)


def test_extends_and_imports_are_found_beside_the_spec(tmp_path):
    (tmp_path / "base.yaml").write_text(BASE)
    (tmp_path / "more.yaml").write_text("types: {five: {equations: 'y = 5 : 1'}}")
    (tmp_path / "child.yaml").write_text(
        "extends: base.yaml\nimports: more.yaml\nparameters: {gain: 6}\n"
        "groups: {b: null, c: {size: 1, type: five}}"
    )
    state = netsim.run(tmp_path / "child.yaml").state
    assert {name: it.item() for name, it in state.items()} == {"a.v": 1, "a.v_scaled": 7, "c.y": 5}


def test_depth_and_choices_are_parameters(tmp_path):
    (tmp_path / "deep.yaml").write_text(
        """
        parameters: {depth: 2}
        choices: {f: [abs, exp]}
        groups:
          l$k: {each: {k: [0, depth]}, size: 1 + $k, equations: "r : 1"}
          l0: {initial: {r: -1}}
        synapses:
          S$k:
            each: {k: [1, depth]}
            from: l$(k - 1)
            to: l$k
            equations: "r_post = $f(r_pre) : 1 (summed)"
        protocol: {go: {record: {final: l$depth.r}}}
        """
    )
    deep = netsim.load(tmp_path / "deep.yaml", {"depth": 4})
    assert list(deep.graph.edges(keys=True))[-1] == ("l3", "l4", "S4")
    assert netsim.run(deep)["go"].final["l4.r"].values.tolist() == [[24] * 5]
    other = netsim.load(tmp_path / "deep.yaml", {"depth": 1, "f": "exp"})
    assert netsim.run(other).state["l1.r"][0] == pytest.approx(0.36787944)


@pytest.mark.parametrize(
    "saved",
    [
        BASE.replace("\n", "\r\n").encode(),
        BASE.encode("utf-8-sig"),
        BASE.encode("utf-16"),
        ("\n\n" + BASE.replace("\n", "  \n\n")).encode(),
    ],
    ids=["Windows line ends", "byte-order mark", "UTF-16", "empty lines"],
)
def test_specs_as_people_save_them(saved, tmp_path):
    (tmp_path / "spec.yaml").write_bytes(saved)
    assert netsim.run(tmp_path / "spec.yaml").state["a.v_scaled"].item() == 3


def keys_of(schema):
    sections = {"top": schema, **schema["$defs"]}
    return {name: set(section.get("properties", ())) for name, section in sections.items()}


def test_the_schema_accepts_the_shipped_networks_and_not_a_misspelt_key():
    published = json.loads((Path(__file__).parents[2] / "docs/spec.schema.json").read_text())
    assert keys_of(published) == keys_of(json_schema()), "netsim schema > docs/spec.schema.json"
    validator = jsonschema.Draft202012Validator(published)
    for path in shipped().values():
        validator.validate(read_file(path).plain())
    assert not validator.is_valid({"groups": {"a": {"size": 1, "intial": {}}}})


def test_a_negative_counter_is_one_number():
    spec = "groups: {a: {size: 1, equations: 'y = $(1 - 2)**2 : 1'}}\nprotocol: {go: {}}"
    assert run(spec).state["a.y"].item() == 1
