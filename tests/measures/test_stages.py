"""A measure or figure sees its own stage's state and parameters."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from ruamel.yaml import YAML

import netsim
from netsim.simulation.stage_states import states_to_keep

CELL = """
parameters: {gain: 1, double: 2 * gain, other: 0}
data: {steps: {values: {x: [1.0, 2, 5]}}}
groups:
  G:
    size: 1
    equations: ["w : 1 (learned)", "r = gain * w : 1", "u : 1", "out = w * u : 1"]
    initial: {w: 1}
    events: {learn: w += 1}
protocol:"""
TRAIN = "\n  train: {trials: 9, trial: [emit: learn]}"
SHOWN = "data: steps, present: {G.u: x}"


def load(text):
    return netsim.load(YAML(typ="safe").load(text))


def run(text, **options):
    return netsim.run(load(text), progress=False, **options)


def shown(result, name):
    (array,) = result.figure_data[name].arrays.values()
    return array


def test_before_training(engine, tmp_path):
    text = """
  before: {learn: false, measures: {weight: mean(G.w), last: mean(state(G.w))}}
  train:
    trials: 9
    trial: [emit: learn]
    measures: {gained: mean(G.w) - before.weight, again: mean(G.w - state(before.G.w))}
figures:
  early: {bars: G.w, stage: before}
  named: {bars: before.G.w}
  late: {bars: G.w}"""
    run(CELL + text, engine=engine, out=tmp_path / "run", figures=False)
    result = netsim.open_result(tmp_path / "run")
    assert result["before"].measures["weight"] == 1
    assert result["before"].measures["last"] == 10
    assert result["train"].measures["gained"] == result["train"].measures["again"] == 9
    assert [shown(result, name).item() for name in ("early", "named", "late")] == [1, 1, 10]
    assert not result["before"].end


def test_with_its_parameters():
    text = """
  go: {sweep: {gain: [1, 2, 3]}, measures: {rate: mean(G.r), follows: double, weight: mean(G.w)}}
  high: {set: {gain: 5}, measures: {rate: mean(G.r), follows: double}}"""
    result = run(CELL + text)
    assert_array_equal(result["go"].measures["rate"], [1, 2, 3])
    assert_array_equal(result["go"].measures["follows"], [2, 4, 6])
    assert result["go"].measures["weight"].dims == ()
    assert [result["high"].measures[name] for name in ("rate", "follows")] == [5, 10]


def test_in_each_repeat():
    text = """
  loop:
    repeat: 3
    stages:
      train: {trial: [emit: learn], measures: {weight: mean(G.w)}}
      test: {learn: false}
figures:
  learned: {bars: G.w}
  history: {curve: G.w, x: repeat}
  change: {curve: G.w - train.weight}"""
    result = run(CELL + text)
    assert_array_equal(result["train"].measures["weight"], [2, 3, 4])
    assert_array_equal(shown(result, "learned"), [4])
    assert_array_equal(shown(result, "history"), [[2], [3], [4]])
    assert_array_equal(shown(result, "change"), [[0], [0], [0]])


@pytest.mark.parametrize("batch", [1, 2, 3])
def test_with_the_last_input_still_present(engine, batch):
    text = f"\n  go: {{{SHOWN}, batch: {batch}, measures: {{out: sum(G.out)}}}}"
    assert run(CELL + text, engine=engine)["go"].measures["out"] == 5


@pytest.mark.parametrize("expression", ["mean(G.out - G.u)", "max(abs(final(G.out)) / G.u)"])
def test_a_last_value_cannot_pass_for_every_trials(expression):
    text = f"\n  go: {{{SHOWN}, record: {{final: [G.out]}}, measures: {{error: '%s'}}}}"
    with pytest.raises(netsim.SpecError, match=r"not recorded.*state\(go\.G\.u\)"):
        load(CELL + text % expression)
    assert run(CELL + text % "max(G.out) - mean(G.u)")["go"].measures["error"] == 0


@pytest.mark.parametrize(
    "protocol, kept",
    [
        ("a: {trial: [emit: learn], measures: {m: G.w}}\n  b: {trial: [run: 1 ms]}", []),
        ("a: {measures: {m: G.w}}\n  b: {learn: false, trial: [emit: learn]}", []),
        ("a: {sweep: {other: [1, 2]}, measures: {m: G.r}}", []),
        ("l: {repeat: 9, stages: {a: {trial: [emit: learn]}}}\nfigures: {f: {bars: G.w}}", []),
        ("a: {sweep: {gain: [1, 2]}, measures: {m: G.w}}" + TRAIN, [(None, None)]),
    ],
)
def test_only_what_the_final_state_may_lack_is_kept(protocol, kept):
    states = states_to_keep(load(f"{CELL}\n  {protocol}"))
    assert [(state.repeats, state.variants) for state in states] == kept


LEARNERS = """
dt: 1 ms
parameters: {gain: 1, other: 0}
groups:
  G:
    size: 2
    equations: |
      dv/dt = gain / (2*ms) : 1
      da/dt = 1 / second : 1 (learned)
      b : 1 (learned)
      c : 1 (learned)
      d : 1 (learned)
      r = gain * b : 1
      clock = t / ms : 1
    threshold: v > 0.9
    reset: |
      v = 0
      c += 1
    every_step: d += 1
    events: {learn: b += 1 + i}
synapses:
  S: {from: G, to: G, connect: one_to_one, equations: "w : 1 (learned)", on_pre: w += 1}
"""
NAMES = ["G.v", "G.a", "G.b", "G.c", "G.d", "G.r", "G.clock", "S.w"]
STEPS = [{"emit": "learn"}, {"run": "3 ms"}, {"run": "3 ms", "learn": False}]
STAGES = st.fixed_dictionaries(
    {"learn": st.booleans(), "trial": st.sampled_from(STEPS).map(lambda step: [step])},
    optional={
        "set": st.just({"gain": 2}),
        "sweep": st.sampled_from([{"gain": [1, 3]}, {"other": [1, 2]}]),
    },
)


@settings(max_examples=10)
@given(STAGES, STAGES, STAGES)
def test_an_unrecorded_variable_is_what_a_recording_of_the_end_gives(first, second, third):
    def measured(record):
        more = {"measures": {name[2:] + "_": name for name in NAMES}, "record": record}
        loop = {"repeat": 2, "stages": {"one": first | more, "two": second | more}}
        closing = {"learn": False, "trial": [{"emit": "learn"}]}
        protocol = {"loop": loop, "three": third | more, "closing": closing}
        return netsim.run(YAML(typ="safe").load(LEARNERS) | {"protocol": protocol}, progress=False)

    unrecorded, recorded = measured({}), measured({"end": NAMES})
    for stage in ("one", "two", "three"):
        assert len(recorded[stage].measures) == len(NAMES)
        for name, expected in recorded[stage].measures.items():
            assert (unrecorded[stage].measures[name] == expected).all(), (stage, name)


def test_an_applied_protocol_sees_its_stages():
    trained = run(CELL + TRAIN)
    measures = {"weight": "mean(G.w)"}
    more = {"learn": True, "trial": [{"emit": "learn"}], "measures": measures}
    protocol = {"first": {"measures": measures}, "more": more}
    result = netsim.apply(trained, protocol=protocol, progress=False)
    assert [result[stage].measures["weight"] for stage in protocol] == [10, 11]


def test_trials_of_different_samples_are_not_paired(tmp_path):
    stage = f"{{{SHOWN}, record: {{final: [G.out]}}, shuffle: %s, measures: {{%s}}}}"
    measures = """
      wrong: mixed.G.out - data.x, through: mixed.twice - G.out, right: plain.G.out - data.x,
      means: 'mean(mixed.G.out, trial) - G.out', both: 'stack(which, mixed.G.out, G.out)',
      best: 'argmax(G.out, trial)'"""
    text = f"""
  mixed: {stage % ("true", "twice: 2 * abs(G.out)")}
  plain: {stage % ("false", "")}
  last: {stage % ("false", measures)}"""
    result = run(CELL + text, out=tmp_path / "run", figures=False)
    assert list(result["last"].measures) == ["right", "means", "both", "best"]
    assert_array_equal(result["last"].measures["right"], [[0], [0], [0]])
    missing = [note for note in result.notes if "is missing" in note]
    assert len(missing) == 2
    assert all("'steps' as 'mixed' shuffled it" in note for note in missing)
    assert not result["last"].measures["right"]["trial"].attrs
    assert result["last"].measures["best"].attrs == {"units": "1"}


def test_a_value_in_single_precision_equals_what_it_was_set_to():
    result = run("""
        precision: single
        groups: {G: {size: 1, equations: "w : 1", initial: {w: 0.01}}}
        protocol:
          go: {measures: {tests: "[all(G.w >= 0.01), all(G.w > 0.0099999), 2**24 + 1 > 2**24]"}}""")
    assert result["go"].measures["tests"].values.tolist() == [True] * 3


SPIKES = """
dt: 1 ms
parameters: {length: 10 ms}
groups: {G: {size: 1, spikes: {neurons: [0, 0, 0], times: [5 ms, 15 ms, 45 ms]}}}
protocol:
  go:
    record: {spikes: [G]}
    trial: [run: length]
    """


def test_intervals_go_on_across_trials_without_a_reset():
    result = run(SPIKES + "trials: 5\n    reset: false\n    measures: {cv: isi_cv(G)}")
    assert_allclose(result["go"].measures["cv"], 0.5)


def test_rates_are_over_each_swept_trials_own_length():
    text = """reset: true
    sweep: {length: [10 ms, 50 ms, 10 ms]}
    measures: {rate: mean(rates(G)), binned: "mean(rates(G, 20 ms), trial, neuron)"}
figures: {spikes: {raster: G}}"""
    result = run(SPIKES + text)
    assert_allclose(result["go"].measures["rate"], [100, 60, 100])
    short = [100, np.nan, np.nan]
    assert_allclose(result["go"].measures["binned"], [short, [100, 0, 100], short])
    assert_allclose(shown(result, "spikes"), [0.005])
    assert shown(result, "spikes").attrs["stop"] == 0.01


def test_the_note_on_a_missing_measure_names_no_folder(tmp_path):
    (tmp_path / "cell.yaml").write_text(CELL + "\n  go: {measures: {bad: G.w + 1 mV}}")
    note = netsim.run(tmp_path / "cell.yaml", progress=False).notes[-1]
    assert "is missing. cell.yaml:11: " in note
