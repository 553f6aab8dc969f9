"""What would have no effect is refused, or named in the notes."""

import pytest

import netsim
from netsim.catalogue import shipped
from netsim.cli import main
from netsim.language.spec.document import read_mapping
from netsim.language.spec.loader import load_spec
from netsim.language.spec.reuse import merged
from netsim.model.network import build_network
from netsim.model.unused import unused_notes
from tests.language.helper import parsed, run

BASE = """
parameters: {eta: 0.1, spare: 1}
data: {d: {values: {u: [1, 2]}}}
groups: {a: {size: 1, type: input}, b: {size: 1, type: leaky}}
synapses: {W: {from: a, to: b, type: [weights, hebb], initial: {w: 1}}}
protocol: {go: {data: d, present: {a.r: u}, trial: [run: 5 ms, emit: learn]}}
"""


def amended(change):
    return merged(read_mapping(parsed(BASE)), read_mapping(parsed(change))).plain()


def stage(keys):
    return f"protocol: {{go: {{{keys}}}}}"


@pytest.mark.parametrize(
    "change, words",
    [
        (stage("trial: [run: 5 ms]"), "W: the event 'learn' never acts"),
        (stage("learn: false"), "no stage that learns emits it"),
        (stage("trial: [emit: learn]"), "b: its dynamics never act"),
        (stage("present: {a.r: 1}"), "go: its data is never presented"),
        ("data: {more: {values: {u: [1]}}}", "more: this data is never presented"),
        (stage("data: null, present: null, shuffle: true"), "`shuffle`"),
        (stage("restart: true"), "`restart`"),
        (stage("learn: false, trial: [{run: 1 ms, learn: true}]"), "`learn: true`"),
        (stage("record: {end: [W.w], every_trials: 2}"), "`every_trials`"),
        (stage("record: {final: [W.w], neurons: 1}"), "`neurons`"),
        (stage("trial: [emit: learn], record: {trace: [b.r]}"), "`trace` records nothing"),
        (stage("sweep: {spare: [1, 2]}"), "Setting 'spare'"),
        (stage("set: {eta: 1}, sweep: {eta: [1, 2]}"), "`set` has no effect"),
        ("groups: {s: {size: 1, spikes: {neurons: [0, 0], times: [1 ms, 5 ms]}}}", "1 of 2 spikes"),
        ("synapses: {V: {from: a, to: b, delay: 1 ms, equations: 'k : 1'}}", "V: `delay`"),
        (
            "synapses: {W: {equations: 'dw/dt = 1/second : 1'}}\n"
            + stage("trial: [{run: 1 ms, learn: false}, emit: learn]"),
            "the rule for 'w' never acts",
        ),
    ],
)
def test_notes(change, words):
    assert any(words in note for note in netsim.load(amended(change)).notes)


def test_setting_what_nothing_reads():
    assert netsim.load(parsed(BASE), {"eta": 1}).notes == []
    own_rate = amended("synapses: {W: {type: [weights, {hebb: {eta: 1}}]}}")
    assert netsim.load(own_rate, {"eta": 1}).notes == [
        "Setting 'eta' has no effect, as nothing reads it."
    ]


REFUSED = [
    ("synapses: {W: {connect: {stride: 2}}}", "`stride` needs"),
    (stage("record: {final: [b.r], every: 1 ms}"), "`every` needs"),
    (stage("trial: [settle: {within: {b.drive: 1e-9, default: 1}, max: 9 ms}]"), "b.drive"),
]


@pytest.mark.parametrize("change, words", REFUSED)
def test_refusals_spare_a_run_saved_under_revision_1(change, words):
    saved = amended(change) | {"made_with": {"engine": "compiled"}}
    for source in (amended(change), saved | {"revision": 2}):
        with pytest.raises(netsim.SpecError, match=words):
            build_network(load_spec(source, {}), {})
    assert build_network(load_spec(saved, {}), {}).plans.keys() == {"go"}


def test_notes_reach_the_result_and_the_check(tmp_path, capsys):
    spec = amended(stage("trial: [run: 5 ms]"))
    netsim.to_yaml(spec, tmp_path / "idle.yaml")
    main(["check", str(tmp_path / "idle.yaml")])
    [note] = run(spec).notes
    assert "'learn' never acts" in note
    assert note in capsys.readouterr().out


def test_testing_a_trained_network_leaves_its_rule_out_without_a_note():
    applied = netsim.apply(run(BASE), progress=False)
    assert not any("never" in note for note in applied.notes)


def test_a_sweeps_ends_follow_the_stages_set():
    spec = amended(stage("set: {spare: 3}, sweep: {eta: {from: 1, to: spare}}"))
    assert netsim.load(spec).plans["go"].sweep.values == (1, 2, 3)


def test_two_entries_that_come_to_one_name_both_count():
    spec = amended("groups: {c1: {size: 2}, c$spare: {equations: 'x : 1'}}")
    group = netsim.load(spec).groups["c1"]
    assert (group.size, list(group.variables)) == (2, ["x"])


@pytest.mark.parametrize("name", shipped())
def test_no_shipped_network_has_anything_idle(name):
    assert unused_notes(build_network(load_spec(name, {}), {})) == []
