"""Steps inside a trial, sweeps, loops, recording and seeds."""

import numpy as np
import pytest

import netsim
from tests.language.helper import cell, parsed, run


def test_present_release_and_set_inside_a_trial(engine):
    stage = run(
        """
        dt: 1 ms
        parameters: {speed: 1}
        groups: {a: {size: 1, equations: ["dx/dt = speed / ms : 1", "u : 1"], initial: {u: -1}}}
        protocol:
          go:
            trial:
              - present: {a.x: 5, a.u: t / ms}
              - run: 2 ms
              - release: [a.x, a.u]
              - run: 1 ms
              - set: {speed: 10}
              - run: 2 ms
            record: {trace: [a.x, a.u]}
        """,
        engine,
    )["go"]
    assert stage.trace["a.x"].values.ravel().tolist() == [5, 5, 5, 6, 16]
    assert stage.trace["a.u"].values.ravel().tolist() == [0, 1, -1, -1, -1]


def test_a_field_with_a_time_axis_holds_its_last_frame(engine):
    spec = cell("u : 1", "7 ms", dt="1 ms")
    spec["data"] = {
        "d": {"values": {"u": [[1, 2, 3], [4, 5, 6]]}, "fields": {"u": {"frame_duration": "2 ms"}}}
    }
    spec["protocol"]["go"] |= {
        "data": "d",
        "present": {"a.u": "u"},
        "batch": 2,
        "record": {"trace": "a.u"},
    }
    found = run(spec, engine)["go"].trace["a.u"].values[..., 0]
    assert found.tolist() == [[1, 1, 2, 2, 3, 3, 3], [4, 4, 5, 5, 6, 6, 6]]


def test_every_step_gives_a_map(engine):
    spec = cell("x : 1", "5 ms", every_step="x = 3.5 * x * (1 - x)", initial={"x": 0.2}, dt="1 ms")
    x = 0.2
    for _ in range(5):
        x = 3.5 * x * (1 - x)
    assert run(spec, engine).state["a.x"].item() == pytest.approx(x, abs=1e-12)


def test_repeats_and_sweeps_label_their_axes(engine):
    result = run(
        """
        parameters: {length: 1 ms, twice: 2 * length}
        groups:
          a:
            size: 1
            equations: ["n : 1 (learned)", "y = n + twice / ms : 1"]
            events: {count: n += 100}
        protocol:
          loop:
            repeat: 2
            stages:
              train: {trial: [emit: count]}
              test: {sweep: {length: {from: 1 ms, to: 3 ms, step: 1 ms}}, record: {final: a.y}}
        """,
        engine,
    )
    y = result["test"].final["a.y"]
    assert y.dims == ("repeat", "length", "trial", "neuron")
    assert y["length"].attrs["units"] == "second"
    np.testing.assert_allclose(y["length"], [1e-3, 2e-3, 3e-3])
    np.testing.assert_allclose(y[..., 0, 0], [[102, 104, 106], [202, 204, 206]])


def test_recording_some_trials_and_neurons(engine):
    spec = cell("y = 10 * sample + i + t / ms / 10 : 1", "5 ms", size=4, dt="1 ms")
    record = {"trace": "a.y", "every": "2 ms", "every_trials": 3, "neurons": [3, 1]}
    spec["protocol"]["go"] |= {"trials": 8, "batch": 5, "record": record}
    y = run(spec, engine)["go"].trace["a.y"]
    assert (y["trial"].values.tolist(), y["neuron"].values.tolist()) == ([0, 3, 6], [3, 1])
    np.testing.assert_allclose(y, 10 * y["trial"] + 100 * y["time"] + y["neuron"])


def test_reductions_are_taken_per_sample(engine):
    spec = cell(
        "x = (i - 1) * (sample + 1) : 1\ny = sum(x) + 10*mean(x) + 100*max(x) + 1000*min(x) : 1",
        size=4,
    )
    spec["protocol"]["go"] |= {"trials": 2, "batch": 2, "record": {"final": "a.y"}}
    assert run(spec, engine)["go"].final["a.y"].values.tolist() == [[-793], [-1586]]


def test_settling_depends_neither_on_the_batch_nor_on_the_others(engine):
    spec = cell("dx/dt = (sample**3 - x) / (10*ms) : 1", dt="1 ms")
    settle = {"settle": {"within": 0.01, "max": "70 ms"}}
    results = []
    for batch in (1, 4):
        spec["protocol"]["go"] = {
            "trials": 4,
            "batch": batch,
            "trial": [settle],
            "record": {"trace": "a.x"},
        }
        results.append(run(spec, engine))
    traces = [it["go"].trace["a.x"].values[..., 0] for it in results]
    np.testing.assert_allclose(*traces, atol=1e-12)
    assert traces[0][1, -1] == pytest.approx(1 - 0.9**44)  # the first step within 0.01 of 1
    assert "without settling 1 times" in results[0].notes[0]


def test_temporaries_keep_the_value_they_were_given(engine):
    spec = cell(
        "x : 1\ny : 1", initial={"x": 1, "y": 2}, events={"swap": "old = x\nx = y\ny = old"}
    )
    spec["protocol"]["go"]["trial"] = [{"emit": "swap"}]
    state = run(spec, engine).state
    assert (state["a.x"].item(), state["a.y"].item()) == (2, 1)


RANDOM = """
data: {d: {values: {u: [1, 2, 3, 4, 5, 6]}}}
groups:
  a: {size: 20, equations: ["x : 1", "u : 1"], initial: {x: randn()}}
synapses:
  S: {from: a, to: a, connect: {p: 0.5}, equations: "w : 1", initial: {w: rand()}}
protocol:
  go: {data: d, present: {a.u: u}, shuffle: true, epochs: 2}
"""


def test_draws_depend_on_the_seed_and_the_name_alone():
    alone, crowded = parsed(RANDOM), parsed(RANDOM)
    crowded["groups"] = {"b": crowded["groups"]["a"]} | crowded["groups"]
    crowded["synapses"] = {"R": crowded["synapses"]["S"]} | crowded["synapses"]
    first, same, other = run(alone, seed=1), run(crowded, "brian2", seed=1), run(alone, seed=2)
    for name in ("a.x", "S.w"):
        assert first.state[name].equals(same.state[name])
        assert not first.state[name].equals(other.state[name])
    assert not same.state["R.w"].equals(same.state["S.w"])
    order = first["go"].order
    assert order.tolist() == same["go"].order.tolist() != other["go"].order.tolist()
    assert sorted(order[:6]) == sorted(order[6:]) == list(range(6))


def test_each_emit_draws_afresh(engine):
    spec = cell("x : 1\ny : 1", size=2000, events={"draw": "y = x\nx = randn()"})
    spec["protocol"]["go"]["trial"] = [{"emit": ["draw", "draw"]}]
    state = run(spec, engine).state
    np.testing.assert_allclose(np.cov(state["a.x"], state["a.y"]), np.eye(2), atol=0.1)


@pytest.mark.parametrize("line", ["b *= sample", "b = b + sample", "b /= 1 + rand()"])
def test_lines_that_a_batch_makes_ambiguous(line):
    spec = cell("b : 1 (learned)", events={"learn": line})
    spec["protocol"]["go"] = {"trials": 2, "trial": [{"emit": "learn"}]}
    netsim.load(spec)
    spec["protocol"]["go"]["batch"] = 2
    with pytest.raises(netsim.SpecError, match=r"batch.*\+="):
        netsim.load(spec)


def test_a_parameter_may_have_the_name_of_its_unit():
    spec = cell("y = amp / nA : 1", parameters={"amp": "1 nA", "volt": 3})
    sweep = {"amp": {"from": "1 nA", "to": "3 nA", "step": "1 nA"}}
    spec["protocol"]["go"] = {"sweep": sweep, "record": {"final": "a.y"}}
    np.testing.assert_allclose(run(spec)["go"].final["a.y"].values.ravel(), [1, 2, 3])


def test_held_subexpressions_have_their_value_before_any_step(engine):
    spec = cell("r = 3 + sample : 1 (constant over dt)\nv : 1", initial={"v": "r"})
    spec["protocol"]["go"] = {"trials": 2, "record": {"final": ["a.r", "a.v"]}}
    final = run(spec, engine)["go"].final
    assert (final["a.r"].values.tolist(), final["a.v"].values.tolist()) == ([[3], [4]], [[3], [3]])


def test_a_presented_value_that_follows_time_also_follows_set(engine):
    spec = cell("u : 1", dt="1 ms", parameters={"gain": 1})
    spec["protocol"]["go"] = {
        "present": {"a.u": "gain * sum(1 + t / ms)"},
        "trial": [{"run": "2 ms"}, {"set": {"gain": 10}}, {"run": "2 ms"}],
        "record": {"trace": "a.u"},
    }
    np.testing.assert_allclose(run(spec, engine)["go"].trace["a.u"].values.ravel(), [1, 2, 30, 40])


def test_presented_values_cannot_depend_on_their_order():
    spec = cell("u : 1\nv : 1")
    spec["protocol"]["go"]["present"] = {"a.v": "2 * u", "a.u": 1}
    with pytest.raises(netsim.SpecError, match=r"cannot depend on 'a\.u'"):
        netsim.load(spec)


def test_a_count_kept_by_way_of_another_variable_needs_a_flag():
    spec = cell("b : 1\nstep : 1", events={"learn": "step = b + 1\nb = step"})
    spec["protocol"]["go"] = {"trials": 2, "trial": [{"emit": "learn"}]}
    with pytest.raises(netsim.SpecError, match=r"'a\.b'.*\(learned\)"):
        netsim.load(spec)


def test_single_precision_has_a_winner_and_goes_on_counting(engine):
    equations = "y = (i + 0.3) * (1 + t / second) / 7 : 1\nwins : integer"
    counting = {
        "every_step": "wins += (y == max(y)) * (y - max(y) >= 0)",
        "initial": {"wins": 2**24},
    }
    spec = cell(equations, "5 ms", size=3, precision="single", **counting)
    assert (run(spec, engine).state["a.wins"] - 2**24).values.tolist() == [0, 0, 50]


@pytest.mark.parametrize("own", ["sum(b)", "around"])
def test_a_batch_line_cannot_read_its_own_target_through_a_sum(own):
    spec = f"""
        groups:
          G:
            size: 2
            equations: ["b : 1 (learned)", "around : 1"]
            events: {{learn: b = {own} * sample}}
        synapses: {{S: {{from: G, to: G, equations: "around_post = b_pre : 1 (summed)"}}}}
        protocol: {{go: {{trials: 4, batch: 4, trial: [emit: learn]}}}}"""
    with pytest.raises(netsim.SpecError, match="batch"):
        run(spec)
