"""Whatever a spec holds, nothing but a NetsimError comes out. NETSIM_FUZZ=20000 tries harder."""

import contextlib
import copy
import os

from hypothesis import given, settings
from hypothesis import strategies as st

import netsim
from netsim.explanation.sizes import describe
from netsim.language.equations.functions import ARITY
from netsim.model.instance import Instance
from tests.language.helper import cell, parsed

EXAMPLES = int(os.environ.get("NETSIM_FUZZ", 300))
TEXT = """\
title: Something of everything
dt: 1 ms
parameters: {tau: 10 ms, n: 2, eta: 0.1}
choices: {f: [tanh, exp]}
types: {leak: {parameters: {k: 1}, equations: "dx/dt = (k * drive - x) / tau : 1"}}
data:
  d: {values: {u: [[1, 2], [3, 4]], y: [0, 1]}, fields: {t1: {from: y, one_hot: true}}}
groups:
  a: {size: {like: d.u}, equations: "u : 1"}
  b$k:
    each: {k: [1, n]}
    size: [1, 2]
    type: {leak: {k: 2}}
    equations: ["drive : 1", "r = $f(x) / sum(x) : 1"]
    initial: {x: [0.5, 1]}
    method: exact
  s: {size: 2, equations: "dv/dt = 1 / ms : 1 (unless refractory)",
      threshold: v > 1, reset: v = 0, refractory: 2 ms}
  g: {size: 2, spikes: {neurons: [0], times: [1 ms]}}
synapses:
  W: {from: a, to: b1, delay: 1 ms, connect: {p: 0.9, where: i >= 0},
      type: [{weights: {pre: u_pre}}], initial: {w: rand()},
      events: {learn: w += eta * r_post}}
  P: {from: s, to: s, delay: i * ms, connect: {pairs: [[0, 1]]}, on_pre: v_post += 1}
  F: {from: b1, to: b2, connect: {field: 1, stride: 1}}
protocol:
  loop:
    repeat: 2
    stages:
      train:
        data: d
        present: {a.u: u}
        batch: 2
        set: {eta: 0.2}
        sweep: {tau: {from: 5 ms, to: 6 ms, step: 1 ms}}
        trial: [run: 2 ms, emit: learn, release: a.u, set: {eta: 0}]
        record: {trace: [b1.x], every: 1 ms, neurons: [0], final: [b1.r], spikes: [s]}
        measures: {m: "mean(b1.r, trial)"}
figures: {f1: {curve: trace(b1.x)}}
"""
WORDS = [
    *(
        "x",
        "tau",
        "n",
        "t",
        "dt",
        "i",
        "j",
        "N",
        "xi",
        "ms",
        "mV",
        "inf",
        "r_pre",
        "w",
        "sample",
        "drive",
    ),
    *(
        "0",
        "1",
        "-1",
        "0.5",
        "1e308",
        "1e-320",
        "9**9**9**9",
        "True",
        "__import__",
        "lambda",
        "$n",
        "$(1/0)",
    ),
]
expressions = st.recursive(
    st.sampled_from(WORDS),
    lambda inner: (
        st.builds(
            "({} {} {})".format,
            inner,
            st.sampled_from([*"+-*/%<", "**", "//", "==", "and", "or"]),
            inner,
        )
        | st.builds(
            "{}({})".format,
            st.sampled_from(sorted(ARITY)),
            st.lists(inner, max_size=3).map(", ".join),
        )
        | st.builds("-{}".format, inner)
    ),
    max_leaves=6,
)
scalars = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(-3, 5),
    st.sampled_from([10**30, 2**63]),
    st.floats(),
    st.text(max_size=12),
    expressions,
    st.sampled_from(["0 ms", "-1 ms", "1e30 s", "all", "a", "b1.x", "d.u", "W.w"]),
)
keys = st.sampled_from(
    ["each", "type", "like", "file", "p", "run", "settle", "extends", "x", "stages"]
)
values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=2),
    max_leaves=4,
)


def paths_in(entry, path=()):
    if isinstance(entry, dict | list):
        for key in entry if isinstance(entry, dict) else range(len(entry)):
            yield (*path, key)
            yield from paths_in(entry[key], (*path, key))


SPEC = parsed(TEXT)


def check(source):
    with contextlib.suppress(netsim.NetsimError):
        describe(Instance(netsim.load(source), 0))


def test_the_spec_that_is_mutated_is_valid(engine):
    assert netsim.run(SPEC, engine=engine)["train"].measures["m"].shape == (2, 2, 1)


@settings(max_examples=EXAMPLES)
@given(st.sampled_from(list(paths_in(SPEC))), values, st.none() | keys | st.text(max_size=4))
def test_any_entry_replaced(path, value, key):
    parent = spec = copy.deepcopy(SPEC)
    for step in path[:-1]:
        parent = parent[step]
    parent[key if key is not None and isinstance(parent, dict) else path[-1]] = value
    check(spec)


@settings(max_examples=EXAMPLES // 3)
@given(
    st.integers(0, len(TEXT)),
    st.integers(0, 5),
    st.binary(max_size=4) | st.sampled_from([b"&a ", b"*a", b"!!", b"? ", b"<<: ", b"%", b"---\n"]),
)
def test_any_bytes_changed(tmp_path_factory, start, length, inserted):
    path = tmp_path_factory.getbasetemp() / "fuzzed.yaml"
    path.write_bytes(TEXT.encode()[:start] + inserted + TEXT.encode()[start + length :])
    check(path)


@settings(max_examples=EXAMPLES)
@given(
    expressions | st.text(max_size=20),
    st.sampled_from(["1", "volt", "second**-1", "integer"]) | st.text("1vmV/*() -.29", max_size=9),
    st.sampled_from([None, "exact", "rk2", "heun", "exponential_euler"]),
    st.sampled_from(["dx/dt = ({}) / ms : {}", "y = {} : {}\nx : 1"]),
)
def test_any_expression(text, unit, method, form):
    check(cell(form.format(text, unit), method=method, parameters={"tau": "1 ms", "n": 2}))
