"""Random networks give one result on both engines, and with any pass of the optimiser on or off.

NETSIM_RANDOM_NETWORKS=500 tries more of them.
"""

import os

import pytest

import netsim
from netsim.engines import Tuning
from netsim.engines.compiled.kernels import loops as loop_kernels
from netsim.engines.compiled.schedule import loops, panels, shares
from netsim.engines.compiled.schedule.pipeline import PASSES, schedule, simplify
from netsim.model.instance import Instance
from netsim.program.lowering import lower
from netsim.program.passes import layout, silence
from netsim.simulation import pace
from netsim.simulation.runner import Runner
from netsim.simulation.runs import complete
from tests.engines.random_networks import random_network
from tests.networks.agreement import assert_same_results

COUNT = int(os.environ.get("NETSIM_RANDOM_NETWORKS", 18))


@pytest.fixture
def eager(monkeypatch):
    """Makes the optimiser treat these small networks as it would large ones."""
    monkeypatch.setattr(shares, "MIN_THREADED_WORK", 1)
    monkeypatch.setattr(shares, "ROW_TILE_BYTES", 64)
    monkeypatch.setattr(loops, "MIN_BLAS_WORK", 1)
    monkeypatch.setattr(loops, "MIN_SKIPPING_WIDTH", 1)
    monkeypatch.setattr(panels, "MIN_PACKED_ONCE", 1)
    monkeypatch.setattr(silence, "MIN_SKIPPED", 1)
    monkeypatch.setattr(silence, "MIN_TRANSPOSED_STEPS", 1)
    monkeypatch.setattr(loop_kernels, "MIN_UNROLLED", 1)


def compiled(network, threads=3, without=()):
    return complete(Runner(network, 0, "compiled", Tuning(threads, without)), progress=False)


@pytest.mark.parametrize("seed", range(COUNT))
def test_engines_and_passes_agree(seed, eager):
    network = netsim.load(random_network(seed))
    reference = netsim.run(network, engine="brian2", progress=False)
    assert_same_results(compiled(network), reference)


def optimised(network, without):
    stage = network.plans["train"].variants[0]
    sizes, tuning = layout.Layout(Instance(network, 0), stage.batch), Tuning(3, without)
    plain = simplify(lower(network, stage, first=True), sizes, tuning)
    return schedule(plain, sizes, tuning, whole_trials=True), list(sizes.transposed)


@pytest.mark.parametrize("name", PASSES)
def test_each_pass_changes_the_program_but_not_the_result(name, eager):
    networks = (netsim.load(random_network(seed)) for seed in range(10 * COUNT))
    changed = (it for it in networks if optimised(it, ()) != optimised(it, (name,)))
    for _ in range(COUNT // 9):
        network = next(changed)
        assert_same_results(compiled(network, without=(name,)), compiled(network))


@pytest.mark.parametrize("seed", range(COUNT // 3))
def test_kernels_for_narrow_groups_agree(seed, eager, monkeypatch):
    spec = random_network(seed, widths=(1, 2, 3, 4))
    spec["protocol"]["train"]["batch"] = 7
    monkeypatch.setattr(layout, "MIN_CROWD", 2)
    network = netsim.load(spec)
    assert_same_results(compiled(network), netsim.run(network, engine="brian2", progress=False))


@pytest.mark.parametrize("seed", range(COUNT // 6))
def test_the_plain_program_gives_the_same(seed):
    network = netsim.load(random_network(seed))
    assert_same_results(compiled(network, without=PASSES), compiled(network))


@pytest.mark.parametrize("seed", range(COUNT // 2))
def test_cutting_trials_into_chunks_changes_nothing(seed, eager, monkeypatch):
    network = netsim.load(random_network(seed))
    whole = compiled(network)
    monkeypatch.setattr(pace, "CHUNK_SECONDS", 3e-6)
    assert_same_results(compiled(network), whole, within=1e-12)


@pytest.mark.parametrize("seed", range(COUNT // 6))
def test_single_precision_is_close_to_double(seed, eager):
    spec = random_network(seed)
    spec["protocol"]["train"]["trial"][0] = {"run": "40 ms"}
    single = compiled(netsim.load(spec, {"precision": "single"}))
    assert single.state["a.x"].dtype == "float32"
    assert_same_results(single, compiled(netsim.load(spec)), within=1e-4)
