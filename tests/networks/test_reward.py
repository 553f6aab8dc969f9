import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax

import netsim
from reproductions.networks.reward import REWARD, td_errors
from tests.networks.agreement import assert_engines_agree


def run(name, seed=0, **changes):
    return netsim.run(netsim.load(name, changes), seed, progress=False)


def test_the_td_error_moves_to_the_cue_and_dips_without_reward():
    result = run("td_learning")
    assert result.notes == []
    assert_allclose(result["train"].trace["dopamine.delta"][..., 0], td_errors(100), atol=1e-12)
    measures = {name: float(value) for name, value in result["omitted"].measures.items()}
    expected = {"peak_time_before": 0.2, "peak_time_after": 0.095, "peak_after": 2, "dip": -1}
    assert measures == pytest.approx(expected, rel=1e-3)
    omitted = result["omitted"].trace["dopamine.delta"].values.ravel()
    assert np.flatnonzero(omitted < -0.5).tolist() == [REWARD, REWARD + 1]


@pytest.mark.parametrize("best", ["left_right", "right_left"])
def test_the_actor_finds_the_food_wherever_it_is(best):
    result = run("actor_critic", **{"left_right": 2, "right_left": 2, best: 5})
    assert result.notes == []
    assert result["test"].measures["best_share"] > 0.95


def test_turns_are_drawn_from_the_softmax_policy():
    result = run("actor_critic", trials=10, left_left=1, left_right=2, right_left=3, right_right=4)
    turns = softmax(result.state["policy.w"].values, axis=0)
    expected = (turns[:, :1] * turns[:, 1:3].T).ravel()
    food = result["test"].trace["critic.r"].sum("time").values.ravel().astype(int)
    assert_allclose(np.bincount(food)[1:] / len(food), expected, atol=0.05)


def test_the_actor_learns_nothing_without_a_prediction_error():
    assert not run("actor_critic", left_right=0, right_left=0).state["policy.w"].any()


def test_engines_agree_on_td_learning():
    assert_engines_agree("td_learning", trials=3)


def test_engines_agree_on_actor_critic():
    assert_engines_agree("actor_critic", trials=10, tests=3)
