"""The optimiser finds the same plan however a term is spelled, and says why one is slow."""

import pytest

import netsim
from netsim.engines import Tuning
from netsim.engines.compiled.plan import describe_plan
from netsim.engines.compiled.schedule.loops import MatrixSum
from netsim.engines.compiled.schedule.pipeline import schedule
from netsim.engines.compiled.schedule.shares import BySamples
from netsim.model.instance import Instance
from netsim.simulation.runner import Runner


def plan(feedforward, extra="", connect="all"):
    equations = ["w : 1 (learned)", "prediction_post = w * v_pre : 1 (summed)", extra]
    tied = {
        "equations": [*equations, f"drive_pre = {feedforward} : 1 (summed)"],
        "connect": connect,
    }
    network = netsim.load({"extends": "sparse_coding", "synapses": {"G": tied}})
    return describe_plan(Instance(network, 0), Tuning(2))


@pytest.mark.parametrize(
    ("term", "extra"),
    [
        ("w * err_post", ""),
        ("err * w", ""),
        ("(u_post - prediction_post) * w", ""),
        ("w * u_post - prediction_post * w", ""),
        ("-(half * prediction_post - half * u_post) / 0.5", "half = w / 2 : 1"),
    ],
)
def test_spelling_does_not_matter(term, extra):
    steps = [line.strip() for line in plan(term, extra).splitlines() if "each step" in line]
    assert steps == ["each step: a folded sum into v1, from the active neurons only, on 2 threads"]


@pytest.mark.parametrize(
    "term",
    ["w * sin(err_post - v_pre)", "cos(2 * (v_pre + 1 - err_post)) * w", "-w * sin(v_pre - err)"],
)
def test_a_difference_of_phases_becomes_matrix_products(term):
    steps = [line for line in plan(term).splitlines() if "each step" in line]
    assert steps
    assert all("a sum into" in line and "pass" not in line for line in steps)


def test_a_triangle_of_synapses_is_padded_for_a_batch():
    assert "copied into a full matrix" in plan("w * err_post", connect={"where": "i <= j"})


def test_it_says_why_a_projection_is_slow():
    assert "slow" not in plan("w * err_post")
    assert "slow, because the term does not split" in plan("tanh(w * err_post)")
    assert "slow, because arctan is worked out for one" in plan("arctan(w * err_post)")
    assert "slow, because scattered" in plan("w * err_post", connect={"p": 0.01})


def settling_of(name):
    executor = Runner(netsim.load(name), 0, "compiled", Tuning(2)).executor()
    program = schedule(executor.simplified, executor.layout, executor.tuning, whole_trials=True)
    [settling] = [block for block in program.trial if isinstance(block, BySamples)]
    return settling


def test_samples_settle_one_by_one_through_a_matrix_that_is_folded_for_each_batch():
    settling = settling_of("sparse_coding")
    assert (settling.threads, settling.tile) == (2, 1)


def test_a_matrix_that_is_folded_for_each_batch_is_packed_for_its_steps():
    [steps] = settling_of("olshausen_field").body
    [product] = [op for op in steps.body if isinstance(op, MatrixSum)]
    assert product.packed
