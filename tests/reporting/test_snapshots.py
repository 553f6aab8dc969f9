"""Snapshots agree with recordings of the same moments, and change nothing."""

import numpy as np
import pytest

import netsim
from netsim.results.films import read_film
from netsim.simulation.snapshots.recorder import Snapshots
from tests.reporting.example import fields

SETTLING = [{"settle": {"within": 1e-3, "max": "200 ms"}}, {"emit": "learn"}]


def run(spec, engine="compiled"):
    return netsim.run(spec, engine=engine, progress=False)


def frames(result, kind):
    film = read_film(result.extras, kind)
    return film.reel.moments, {track.name: values for track, values in film}


def test_learning_frames_are_the_weights_of_their_moments(engine):
    steps = [{"run": "3 ms"}, {"emit": "learn"}]
    result = run(fields(trial=steps, record={"final": "G.w"}), engine)
    moments, tracks = frames(result, "learning")
    before = result["train"].final["G.w"].values
    expected = [before[it.trials] for it in moments[:-1]] + [result.state["G.w"].values]
    assert [moments[0].trials, moments[-1].trials] == [0, 110] and len(moments) > 15
    np.testing.assert_allclose(tracks["G.w"].reshape(-1, 3, 16).mT, expected, rtol=1e-6)


@pytest.mark.parametrize("stage", [{}, {"batch": 1}, {"trial": SETTLING}])
def test_trial_frames_are_the_last_samples_trace(stage):
    result = run(fields(record={"trace": ["error.r", "cause.r"]}, **stage))
    moments, tracks = frames(result, "trial")
    steps = [round(it.time * 1000) for it in moments[:-1]]
    assert steps[0] == 0 and len(steps) > 30
    for name, trace in result["train"].trace.items():
        np.testing.assert_allclose(tracks[name][:-1], trace[-1, steps], rtol=1e-5, atol=1e-7)


@pytest.mark.parametrize(
    "term",
    [
        "w * r_post",
        "-2 * w * tanh(r_post) / (1 + r_pre**2)",
        "w * (r_post - r_pre)",
        "w**2 * r_post",
    ],
)
def test_sums_are_those_of_the_engine(term):
    spec = fields(trials=4, record={"trace": "cause.drive"})
    spec["synapses"]["G"]["equations"] = f"drive_pre = {term} : 1 (summed)"
    result = run(spec)
    moments, tracks = frames(result, "trial")
    expected = result["train"].trace["cause.drive"][
        -1, [round(it.time * 1000) for it in moments[:-1]]
    ]
    np.testing.assert_allclose(tracks["cause.drive"][:-1], expected, rtol=1e-5, atol=1e-7)


@pytest.mark.parametrize("stage", [{}, {"trial": SETTLING}, {"trials": 3, "batch": 1}])
def test_looking_changes_no_bit(stage, monkeypatch):
    spec = fields(record={"trace": "cause.r", "final": "error.r"}, **stage)
    watched = run(spec)
    for name in ("batches_ahead", "steps_ahead"):
        monkeypatch.setattr(Snapshots, name, lambda *_: 2**40)
    plain = run(spec)
    assert plain.state["G.w"].equals(watched.state["G.w"])
    assert plain["train"].trace["cause.r"].equals(watched["train"].trace["cause.r"])
    assert plain["train"].final["error.r"].equals(watched["train"].final["error.r"])


def growing(size=1, connect="all", **stage):
    grows = "dw/dt = 1 / second : 1 (learned)\ndrive_post = w * r_pre : 1 (summed)"
    return {
        "dt": "1 ms",
        "groups": {"a": {"size": size, "type": "leaky"}},
        "synapses": {"S": {"from": "a", "to": "a", "equations": grows, "connect": connect}},
        "protocol": {"go": {"trial": [{"run": "1 s"}], **stage}},
    }


def test_one_long_trial_is_seen_through_its_course():
    moments, tracks = frames(run(growing()), "learning")
    assert len(moments) == 21
    np.testing.assert_allclose(tracks["S.w"][:, 0], [it.trials + it.time for it in moments], 1e-6)


def test_repeats_share_the_points_of_their_stage():
    spec = growing(trials=5, trial=[{"run": "2 ms"}])
    spec["protocol"] = {"again": {"repeat": 80, "stages": spec["protocol"]}}
    moments, tracks = frames(run(spec), "learning")
    assert (len(moments), moments[-1].trials) == (21, 400)
    np.testing.assert_allclose(tracks["S.w"][:, 0], [it.trials / 500 for it in moments], 1e-6)


@pytest.mark.parametrize("batch", [1, 4, "all"])
def test_a_trial_that_takes_no_time_gives_twelve_late_samples(batch):
    result = run(fields(trial=[{"emit": "learn"}], batch=batch, record={"final": "error.u"}))
    moments, tracks = frames(result, "trial")
    numbers = [it.trials - 1 for it in moments]
    assert len(set(numbers)) == 12 and numbers[-1] == 109
    np.testing.assert_allclose(tracks["error.u"], result["train"].final["error.u"][numbers], 1e-6)


def test_a_large_network_keeps_little():
    result = run(growing(50_000, {"p": 1e-4}, trial=[{"run": "30 ms"}]))
    assert sum(it.nbytes for it in result.extras.values()) < 2_000_000
    assert np.nanmax(frames(result, "learning")[1]["S.w"]) == pytest.approx(0.03)
