"""Learning from reward."""

from collections.abc import Iterator

import numpy as np

from reproductions.claims import Claim, Trial, reproduces

CUE, REWARD, STEPS = 20, 40, 50


def td_errors(trials: int, eps: float = 0.4) -> np.ndarray:
    """The book's rule on a table of predictions, one for each step from the cue on."""
    values, rewards = np.zeros(STEPS + 1), np.zeros(STEPS)
    rewards[REWARD : REWARD + 2] = 1
    errors = np.zeros((trials, STEPS))
    for error in errors:
        error[:] = rewards + np.diff(values)
        values[CUE:STEPS] += eps * error[CUE:]
    return errors


@reproduces("td_learning")
def td_learning(trial: Trial) -> Iterator[Claim]:
    result = trial.run("td_learning")
    measures = result["omitted"].measures
    before, after = (1000 * measures[f"peak_time_{when}"] for when in ("before", "after"))
    yield Claim("Time of the error's peak before learning, ms", "200: the reward", before, 199, 201)
    yield Claim("The same after learning", "95: the step before the cue", after, 94, 96)
    yield Claim("Height of that peak", "2: the whole reward", measures["peak_after"], 1.99, 2.01)
    text = "Error when the reward is left out"
    yield Claim(text, "-1 on each of its two steps", measures["dip"], -1.01, -0.99)
    errors = result["train"].trace["dopamine.delta"].values[..., 0]
    gap = np.abs(errors - td_errors(len(errors))).max()
    yield Claim("Largest gap to the rule in NumPy, over all trials", "under 1e-9", gap, high=1e-9)


@reproduces("actor_critic")
def actor_critic(trial: Trial) -> Iterator[Claim]:
    measures = trial.run("actor_critic")["test"].measures
    text = "Share of trials that take the best two turns, after learning"
    yield Claim(text, "at least 0.95 (chance 0.25)", measures["best_share"], low=0.95)
    gap = abs(measures["values"].values.flat[0] - measures["reward"])
    text = "Gap between the critic's value of the entrance and the mean reward"
    yield Claim(text, "under 0.5 of 5 pellets", gap, high=0.5)
    moved = trial.run("actor_critic", left_right=0, left_left=2, right_left=0, right_right=5)
    text = "Share of best trials with the food moved to the other side"
    yield Claim(text, "at least 0.95", moved["test"].measures["best_share"], low=0.95)
