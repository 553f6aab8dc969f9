import numpy as np
import pytest

import netsim
from reproductions.claims import Trial
from reproductions.networks import hebbian
from reproductions.networks.hebbian import cosine_with_top_eigenvector
from tests.networks.agreement import assert_engines_agree

TINY = {
    "hebb": {"rounds": 1},
    "oja": {"steps": 30},
    "bcm": {"steps": 30},
    "ocular_dominance": {"cells": 16, "length": 1, "side": 4, "steps": 20, "eps": 1},
    "supervised_hebb": {"rows": 2, "cells": 2, "steps": 3},
}
# Enough points to make a stretched cloud, far from the origin and from unit scale.
CLOUD = np.random.default_rng(0).normal([300, -100, 50], [10, 60, 20], (80, 3))


def run(name, data=None, **changes):
    return netsim.run(netsim.load(name, changes, data), progress=False)


@pytest.mark.parametrize("name", ["hebb", "oja", "bcm", "supervised_hebb"])
def test_claims(name, tmp_path):
    for claim in getattr(hebbian, name)(Trial(0, tmp_path)):
        assert claim.low <= float(claim.measured) <= claim.high, claim.text


def test_ocular_dominance_on_a_small_sheet(tmp_path):
    runs = [hebbian.ocular_dominance(Trial(seed, tmp_path), side=28) for seed in range(3)]
    for claims in zip(*runs, strict=True):
        holds, verdict = claims[0].verdict([float(claim.measured) for claim in claims])
        assert holds, (claims[0].text, verdict)


def test_hebb_follows_the_powers_of_q_and_c_on_data_of_any_scale():
    state = run("hebb", {"cloud": CLOUD}, rounds=30).state
    correlation, covariance = CLOUD.T @ CLOUD / len(CLOUD), np.cov(CLOUD.T, bias=True)
    for rule, matrix in (("averaged", correlation), ("covariance", covariance)):
        growth = np.linalg.matrix_power(np.eye(3) + 0.01 * matrix / np.trace(matrix), 600)
        np.testing.assert_allclose(state[f"{rule}.w"][0], growth @ [1, 1 / 8, 1 / 27], 1e-9)
    assert cosine_with_top_eigenvector(state["simple.w"], correlation) > 0.99


def test_oja_on_data_of_any_scale():
    weights = run("oja", {"cloud": CLOUD}, alpha=2).state["W.w"].values
    assert cosine_with_top_eigenvector(weights, np.cov(CLOUD.T)) > 0.999
    assert np.sum(weights**2) == pytest.approx(1 / 2, rel=0.01)


def test_bcm_threshold_is_the_number_of_patterns():
    result = run("bcm", {"patterns": 50 * np.eye(3) + 10})
    responses = np.sort(result["test"].final["cell.v"].values.ravel())
    np.testing.assert_allclose(responses, [0, 0, 3], atol=0.1)
    assert result.state["cell.theta"].item() == pytest.approx(3, rel=0.05)


def test_supervised_hebb_teaches_each_row_its_share_of_a_larger_file():
    patterns = np.random.default_rng(0).choice([-1.0, 1.0], (500, 30))
    measures = run("supervised_hebb", {"patterns": patterns}, rows=3)["recall"].measures
    np.testing.assert_array_equal(measures["stored"], [10, 20, 30])
    assert measures["largest_gap"] < 0.05


@pytest.mark.parametrize("name", TINY)
def test_engines_agree(name):
    # Patterns of +1 and -1 can tie at the threshold, where rounding would decide the answer.
    few = {"hebb": {"cloud": CLOUD[:5]}, "supervised_hebb": {"patterns": CLOUD / 100}}
    assert_engines_agree(name, few.get(name), **TINY[name])
