"""A run that goes bad says where, when and why."""

import math
import re

import numpy as np
import pytest

import netsim
from netsim.cli import main
from netsim.model.dependencies import Flow
from netsim.simulation.progress import Forecast
from netsim.simulation.runner import Runner
from netsim.simulation.trouble.influence import feeds_itself
from tests.language.helper import cell, parsed, run


def failure(spec, engine="compiled", **options):
    with pytest.raises(netsim.DivergedError) as caught:
        run(spec, engine, **options)
    return str(caught.value)


def stage(spec, **keys):
    spec["protocol"]["go"] |= keys
    return spec


def runaways(result):
    return [note for note in result.notes if "ran away" in note]


class TestTheFirstBadExpression:
    @pytest.mark.parametrize("method", ["euler", "rk4"])
    def test_is_followed_through_a_sum(self, engine, method):
        spec = """
            dt: 1 ms
            groups:
              a: {size: 1, equations: ["x : 1", "q = log(x) : 1"]}
              b: {size: 1, type: leaky}
            synapses: {W: {from: a, to: b, type: {weights: {pre: q_pre}}, initial: {w: 1}}}
            protocol: {go: {trial: [run: 500 ms]}}"""
        message = failure(parsed(spec) | {"method": method}, engine)
        assert re.search(r"'a\.q' blew up at t = 0 s.* log\(0\).* reaches 'b\.", message)
        assert "dt" not in message and "learning" not in message

    @pytest.mark.parametrize(
        ("text", "words"),
        [
            ("log(36.5 - x + 9 * (1 - i))", r"t = 37 ms.* neuron 1, it works out log\(-0\.5\)"),
            ("sqrt(36.5 - x)", r"t = 37 ms.* root of a negative"),
            ("int(x < 36.5) / int(x < 36.5 + 0 * i + z)", r"t = 37 ms.* 0 / 0"),
            ("exp(1000 * int(x > 36.5))", r"t = 37 ms.* exp\(1000\), which overflows"),
        ],
    )
    @pytest.mark.parametrize("reader", ["dy/dt = q / ms : 1", "dy/dt = int(q - q > 1) / ms : 1"])
    def test_has_its_step_and_operation(self, text, words, reader):
        equations = f"dx/dt = 1 / ms : 1\nz : 1\nq = {text} : 1\n{reader}"
        spec = cell(equations, "200 ms", size=2, dt="1 ms")
        assert re.search(rf"'a\.q' blew up at {words}", failure(spec))

    @pytest.mark.parametrize("batch", [1, 8])
    def test_has_its_trial_and_line_in_a_learning_rule(self, engine, batch, tmp_path):
        path = tmp_path / "spec.yaml"
        path.write_text(f"""groups: {{a: {{size: 3, equations: "r : 1"}}}}
synapses:
  S:
    from: a
    to: a
    equations: "w : 1 (learned)"
    events:
      learn: |
        w += 0.1 * rand()
        w += 1 / (sample - 21)
protocol: {{go: {{trials: 200, batch: {batch}, trial: [emit: learn]}}}}""")
        message = failure(path, engine)
        assert re.search(r"spec.yaml:10: .*'S\.w' blew up .* trial 21 .* 1 / 0", message)
        assert "learning rate" not in message

    @pytest.mark.parametrize("line", ["x_post += log(w)", "x_post += int(sqrt(w - 1) > 0)"])
    def test_is_found_at_a_delayed_spike(self, engine, line):
        spec = f"""
            dt: 1 ms
            groups:
              a: {{size: 2, spikes: {{neurons: [0, 1], times: [3 ms, 40 ms]}}}}
              b: {{size: 1, equations: "x : 1"}}
            synapses:
              S: {{from: a, to: b, equations: "w : 1", initial: {{w: 1 - i}},
                  delay: 5 ms, on_pre: {line}}}
            protocol: {{go: {{trial: [run: 100 ms]}}}}"""
        assert re.search(r"t = 45 ms.* 'S' from 1 to 0", failure(spec, engine))

    def test_is_found_in_a_threshold_and_in_a_recording(self, engine):
        spec = cell("dx/dt = -1 / ms : 1\nq = sqrt(x) : 1", "9 ms", dt="1 ms", initial={"x": 2.5})
        assert "NaN" in run(spec, engine).notes[0]
        recorded = stage(spec | {"protocol": {"go": {}}}, trial=[{"run": "9 ms"}])
        stage(recorded, record={"trace": ["a.q"]})
        assert "'a.q' blew up at t = 3 ms" in failure(recorded, engine)
        spec["groups"]["a"]["threshold"] = "q > 7"
        assert "'a.q' blew up at t = 2 ms" in failure(spec, engine)

    def test_is_found_before_a_delay(self, engine):
        spec = """
            dt: 1 ms
            groups:
              a: {size: 1, equations: ["dx/dt = -1/ms : 1", "q = sqrt(x) : 1"], initial: {x: 4.5}}
              b: {size: 1, type: leaky}
            synapses: {W: {from: a, to: b, type: {weights: {pre: q_pre}}, delay: 20 ms}}
            protocol: {go: {trial: [run: 500 ms]}}"""
        assert re.search(r"'a\.q' blew up at t = 5 ms.* sqrt\(-0\.5\)", failure(spec, engine))

    def test_is_found_in_what_is_presented(self, engine):
        spec = cell("u : 1\ndx/dt = (u - x) / ms : 1", data={"d": {"values": {"u": [1, 2, 3, 0]}}})
        stage(spec, data="d", batch=2, present={"a.u": "log(u)"})
        assert re.search(r"'a\.u' blew up .* trial 3 .* log\(0\)", failure(spec, engine))

    def test_a_step_that_overshoots_zero_is_blamed(self):
        equations = "dx/dt = -x / (0.4*ms) : 1\ndy/dt = sqrt(x) / ms : 1"
        assert "smaller dt" in failure(cell(equations, "6 ms", dt="1 ms", initial={"x": 1}))

    def test_ojas_rule_with_the_wrong_sign(self):
        network = netsim.load("oja", {"alpha": -1})
        with pytest.raises(netsim.DivergedError) as caught:
            netsim.run(network, progress=False)
        runner = Runner(network, 0, "compiled", netsim.simulation.runs.tuning(1))
        w, trial = runner.state.values[next(iter(runner.runaways.slots))][0].copy(), 0
        order = caught.value.result["train"].order
        for trial, u in enumerate(runner.samples["cloud"].take("", "u", order, float)):  # noqa: B007
            w += (w @ u * u + (w @ u) ** 2 * w) / 1000
            if np.abs(w).max() > 1e30:
                break
        assert np.abs(w).max() > 1e30 and trial == len(order) - 1
        assert re.search(rf"'W\.w' .* trial {trial} .* learning rate", str(caught.value))
        assert "dt" not in caught.value.way_out

    @pytest.mark.parametrize(
        ("equations", "is_the_step"),
        [
            ("dx/dt = -3 * x / ms : 1", True),
            ("dx/dt = -3 * x**3 / ms : 1", True),
            ("dx/dt = y / ms : 1\ndy/dt = -x / ms : 1", True),
            ("dx/dt = x / ms : 1", False),
            ("dx/dt = x**2 / ms : 1", False),
            ("dx/dt = exp(x) / ms : 1", False),
        ],
    )
    def test_the_step_is_blamed_only_if_it_is_unstable(self, equations, is_the_step):
        message = failure(cell(equations, "1 s", dt="1 ms", initial={"x": 1}))
        assert ("smaller dt" in message) == is_the_step
        assert "learning" not in message

    def test_steady_growth_has_its_step(self, engine):
        spec = cell("dx/dt = x / ms : 1", "1 s", dt="1 ms", initial={"x": 1})
        assert f"at t = {math.ceil(math.log2(1e30))} ms" in failure(spec, engine)

    def test_is_found_in_a_simulation(self, engine):
        spec = cell("u : 1\nq = log(u) : 1\ndx/dt = q / ms : 1", dt="1 ms")
        simulation = netsim.Simulation(spec, engine=engine)
        with pytest.raises(netsim.DivergedError, match=r"'a\.q' blew up at t = 6 ms.*log\(-1\)"):
            for u in (3, 2, -1):
                simulation["a.u"] = u
                simulation.step(3)
            simulation["a.x"]


class TestWhatIsNoFault:
    @pytest.mark.parametrize("line", ["x_post = inf", "x_post = where(i < 1, -inf, 0)"])
    def test_infinity_may_be_assigned_at_a_spike(self, engine, line):
        spec = f"""
            groups:
              a: {{size: 1, spikes: {{neurons: [0], times: [0 ms]}}}}
              b: {{size: 1, equations: "x : 1"}}
            synapses: {{S: {{from: a, to: b, on_pre: "{line}"}}}}
            protocol: {{go: {{trial: [run: 1 ms]}}}}"""
        assert np.isinf(run(spec, engine).state["b.x"]).all()

    @pytest.mark.parametrize(
        "text",
        ["where(x > 0, int(log(x) > 1), 0)", "int(x > 0 and log(x) > 1)", "int(log(-x) > 9)"],
    )
    def test_a_branch_that_does_not_count(self, engine, text):
        result = run(cell(f"x : 1\ndy/dt = {text} / ms : 1", size=2, initial={"x": "-i"}), engine)
        assert not result.notes and not result.state["a.y"].any()


class TestRunaways:
    UNSTABLE = cell("dx/dt = -x / (0.3*ms) : 1", "59 ms", dt="1 ms", initial={"x": 1})

    def test_an_unstable_step(self, engine):
        (note,) = run(self.UNSTABLE, engine).notes
        assert re.match(r"'a\.x' ran away .* smaller dt", note)

    def test_true_growth(self):
        (note,) = run(cell("dx/dt = x / (10*ms) : 1", "100 ms", initial={"x": 0.001})).notes
        assert "'a.x' ran away" in note and "dt" not in note

    def test_learning(self):
        spec = cell("w : 1 (learned)", initial={"w": 1}, events={"learn": "w += 0.01 * w"})
        (note,) = run(stage(spec, trials=1000, trial=[{"emit": "learn"}])).notes
        assert re.match(r"'a\.w' ran away .* 2\.1e\+04.* learning rate", note)

    @pytest.mark.parametrize(
        ("lines", "runs_away"),
        [
            ("x *= 1.3", True),
            ("x = minimum(1.3 * x, 1e5)", False),
            ("x += 1000 * int(x > 0)", False),
            ("x += 0.1 * (1e9 - x)", False),
        ],
    )
    def test_statements(self, lines, runs_away):
        spec = cell("x : 1", "60 ms", dt="1 ms", initial={"x": 1}, every_step=lines)
        assert bool(runaways(run(spec))) == runs_away

    def test_one_trial_among_many(self, engine):
        spec = cell("dx/dt = x * (2 * int(sample == 2) - 0.1) / ms : 1", "40 ms", dt="1 ms")
        spec["groups"]["a"]["initial"] = {"x": 1}
        assert runaways(run(stage(spec, trials=5), engine))

    @pytest.mark.parametrize(
        "equations",
        [
            "dx/dt = 1e15 / ms : 1",
            "dx/dt = 1 / ms : 1\ndy/dt = x / ms : 1\ndz/dt = y**3 / ms : 1",
            "dx/dt = (1e14 - x) / (10*ms) : 1",
            "dx/dt = (1e9 * t / ms - x) / (10*ms) : 1",
            "dx/dt = x * (1 - x) / (9*ms) : 1",
        ],
    )
    @pytest.mark.parametrize("trials", [1, 20])
    def test_large_values_are_not_one(self, equations, trials):
        spec = cell(equations, f"{100 // trials} ms", initial={"x": 1e-6})
        assert not run(stage(spec, trials=trials, reset=False)).notes

    def test_is_printed_before_the_figures_are_drawn(self, tmp_path, capsys, monkeypatch):
        seen = []
        monkeypatch.setattr(
            "netsim.api.illustrate", lambda *_: seen.append(capsys.readouterr().out)
        )
        (tmp_path / "spec.yaml").write_text(repr(self.UNSTABLE))
        assert main(["run", str(tmp_path / "spec.yaml"), "--out", str(tmp_path / "run")]) == 0
        assert "Note: 'a.x' ran away" in seen[0]
        assert "ran away" not in capsys.readouterr().out

    def test_is_shown_in_a_notebook(self):
        assert "ran away" in run(self.UNSTABLE)._repr_html_()
        assert "ran away" in netsim.explore(self.UNSTABLE).text.value


@pytest.mark.parametrize("stop", [3, 8, 14])
def test_notes_and_errors_outlast_a_resume(tmp_path, monkeypatch, stop):
    spec = cell("w : 1 (learned)\nv : 1", initial={"w": 1}, events={"learn": "w += 0.01 * w"})
    spec["groups"]["a"]["events"]["end"] = "v = 1 / (sample - 70)"
    spec["protocol"] = {
        "go": {"trials": 1000, "trial": [{"emit": "learn"}]},
        "after": {"trials": 100, "trial": [{"emit": "end"}]},
    }
    with pytest.raises(netsim.DivergedError) as unbroken:
        run(spec)
    advance, calls = Runner.advance, iter(range(10**6))

    def interrupted(runner):
        if next(calls) == 2 * stop:
            raise KeyboardInterrupt
        advance(runner)

    monkeypatch.setattr(Runner, "advance", interrupted)
    monkeypatch.setattr("netsim.simulation.checkpoints.keeper.SHORTEST_PAUSE", 0)
    monkeypatch.setattr("netsim.simulation.checkpoints.keeper.PAUSE_SHARE", 0)
    monkeypatch.setattr("netsim.simulation.checkpoints.keeper.COST_SHARE", math.inf)
    with pytest.raises(KeyboardInterrupt):
        run(spec, out=tmp_path / "run", figures=False)
    with pytest.raises(netsim.DivergedError, match="trial 70 ") as resumed:
        netsim.resume(tmp_path / "run", progress=False)
    assert runaways(resumed.value.result)
    assert resumed.value.result.notes == unbroken.value.result.notes


class TestARateThatTheStepCannotCarry:
    @pytest.mark.parametrize(
        ("group", "present", "when"),
        [
            ({"type": "poisson", "initial": {"rate": "2000 Hz"}}, {}, "0 s"),
            ({"type": "poisson"}, {"G.rate": "(1 + sample) * 400 * Hz"}, "0 s, in trial 2"),
            (
                {"equations": "f = t * 95 * Hz / ms : Hz", "threshold": "dt * f > rand()"},
                {},
                "11 ms",
            ),
            ({"equations": "v : 1", "threshold": "v < 1 and rand() / dt < 2 * kHz"}, {}, "0 s"),
        ],
    )
    def test_is_refused(self, engine, group, present, when):
        go = {"trials": 3, "present": present, "trial": [{"run": "20 ms"}]}
        spec = {"dt": "1 ms", "groups": {"G": {"size": 2} | group}, "protocol": {"go": go}}
        assert re.search(rf"'G' should fire .* t = {when}.* dt = 1 ms", failure(spec, engine))

    @pytest.mark.parametrize(
        "threshold", ["rand() < f * dt", "rand() < 1 - exp(-99 * f * dt)", "rand() < f / Hz"]
    )
    def test_certainty_is_allowed(self, threshold):
        spec = cell("f : Hz", "9 ms", dt="1 ms", precision="single", initial={"f": "1 kHz"})
        spec["groups"]["a"]["threshold"] = threshold
        spikes = run(stage(spec, record={"spikes": ["a"]}))["go"].spikes["a"]
        assert spikes.sizes["spike"] == 9

    def test_is_refused_in_a_simulation(self):
        simulation = netsim.Simulation(cell("", dt="1 ms", type="poisson"))
        simulation.step(3)
        simulation["a.rate"] = 1500
        with pytest.raises(netsim.NetsimError, match="1500 Hz at t = 3 ms"):
            simulation.step()


def test_the_time_left_does_not_go_by_a_slow_start():
    forecast = Forecast(0)
    forecast.add(2, 1e-5)
    assert forecast.seconds_left is None
    for chunk in range(1, 31):
        forecast.add(0.1, chunk / 600)
    assert forecast.seconds_left == pytest.approx(57)


@pytest.mark.parametrize(
    "statement, is_on_loop",
    [
        ("x += 1", False),
        ("x = x + y", False),
        ("x *= 2", True),
        ("x = 2 * x", True),
        ("x += x", True),
        ("x += y; y += x", True),
        ("y += x; x += 1", False),
    ],
)
def test_a_variable_feeds_itself_unless_it_is_only_added_to(statement, is_on_loop):
    equations = "x : 1 (learned)\ny : 1 (learned)"
    group = {"size": 1, "equations": equations, "events": {"learn": statement.split("; ")}}
    network = netsim.load(
        {"groups": {"G": group}, "protocol": {"go": {"trial": [{"emit": "learn"}]}}}
    )
    assert feeds_itself(Flow(network), network.groups["G"].variables["x"].slot) == is_on_loop


@pytest.mark.parametrize(
    ("equation", "start"),
    [
        ("dv/dt = (-60*mV - v) / (0.498*ms) : volt", "-70 mV"),
        ("dv/dt = (v + 1*pA) / (50*ms) : amp", "0 pA"),
    ],
)
def test_a_runaway_is_judged_in_its_own_unit(equation, start):
    [note] = runaways(run(cell(equation, "1 s", initial={"v": start}, dt="1 ms")))
    assert "'a.v'" in note


def test_a_runaway_in_earlier_trials_only():
    spec = cell("dx/dt = (1 - 2 * (sample == 3)) * x / (50*ms) : 1", "1 s", initial={"x": 1})
    [note] = runaways(run(stage(spec, trials=4)))
    assert "in some trial" in note


def test_a_blow_up_names_its_repeat_and_swept_value():
    spec = cell("dx/dt = 1 / (updates * k - 6) / ms : 1", parameters={"k": 1})
    inner = spec["protocol"]["go"] | {"sweep": {"k": [1, 2]}}
    spec["protocol"] = {"loop": {"repeat": 3, "stages": {"go": inner}}}
    assert "with k = 2, in repeat 1" in failure(spec)
