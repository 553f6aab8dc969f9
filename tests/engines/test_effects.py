"""Each operation reads and writes only what it declares, as its kernel really runs."""

import numpy as np
import pytest

import netsim
from netsim.engines import Tuning
from netsim.engines.compiled.assembly import Assembler
from netsim.engines.compiled.kernels import context
from netsim.engines.compiled.schedule.loops import Loop, Matrices
from netsim.engines.compiled.schedule.pipeline import schedule, simplify
from netsim.engines.compiled.team import Team, call
from netsim.model.instance import Instance
from netsim.model.terms import MOVING, SAMPLE, TIME, UPDATES
from netsim.program import counters, effects, ops
from netsim.program.lowering import lower
from netsim.program.passes.layout import Layout
from netsim.program.state import State
from netsim.program.workspace import Capacity, Workspace
from tests.engines.random_networks import random_network
from tests.language.helper import parsed

SPIKING = """
    dt: 1 ms
    data: {d: {values: {u: [[1, 2, 3], [2, 3, 1], [3, 1, 2], [1, 1, 1]]}}}
    groups:
      given: {size: 3, spikes: {neurons: [0, 1, 2], times: [0 ms, 1 ms, 2 ms]}}
      cells:
        size: 3
        equations: ["dv/dt = (u + late + randn0) / (2*ms) : 1", "u : 1", "late : 1",
                    "randn0 = randn() : 1 (constant over dt)"]
        threshold: v > 1
        reset: v = 0
        refractory: (1 + rand()) * ms
    synapses:
      S: {from: given, to: cells, equations: "w : 1 (learned)", on_pre: v_post += w; w += 0.1,
          on_post: w -= 0.01, delay: 1 ms, initial: {w: 0.2}}
      D: {from: cells, to: cells, equations: "late_post = v_pre / 9 : 1 (summed)", delay: 2 ms}
    protocol:
      train: {data: d, present: {cells.u: u}, batch: 2, trial: [run: 40 ms],
              record: {spikes: [cells], trace: [cells.v], final: [cells.v]}}"""
SETTLING = """
    groups: {G: {size: 3, equations: "dx/dt = (sample - x) / ms : 1"}}
    protocol: {train: {trials: 4, batch: 2, trial: [settle: {within: 0.1, max: 4 ms}]}}"""


def everything(workspace, own):
    """Each array or counter, by the effect that stands for it."""
    return {
        **workspace.values,
        **workspace.delay_lines,
        **{effects.Spikes(group): ring for group, ring in workspace.spikes.items()},
        **{effects.Buffer(key): buffer for key, buffer in workspace.buffers.items()},
        MOVING: workspace.settling,
        effects.FAULT: workspace.fault,
        TIME: own[counters.STEP :][:1],
        effects.TRIAL_STEP: own[counters.TRIAL_STEP :][:1],
        UPDATES: own[counters.UPDATES :][:1],
        effects.BATCHES_DONE: own[counters.BATCH :][:1],
        SAMPLE: own[counters.SAMPLE : counters.COUNT + 1],
        effects.UNSETTLED: own[counters.UNSETTLED :][:1],
    }


def kernels_of(body):
    for op in body:
        if isinstance(op, ops.Block) and not isinstance(op, Loop | Matrices):
            yield from kernels_of(op.inner)
        else:
            yield op


def outcome(node, own, arrays, start, disturbed=()):
    for effect, array in arrays.items():
        array[...] = start[effect]
        if effect in disturbed:
            # Rings of spikes hold counts and indices, which must stay within bounds.
            array[...] = 0 if isinstance(effect, effects.Spikes) else array + 1
    call(node, own)
    return {effect: array.copy() for effect, array in arrays.items()}


@pytest.mark.parametrize("spec", [SPIKING, SETTLING, *range(6)], ids=range(8))
def test_an_operation_touches_only_what_it_declares(spec):
    network = netsim.load(parsed(spec) if isinstance(spec, str) else random_network(spec))
    stage, instance = network.plans["train"].variants[0], Instance(network, 0)
    plain, layout = lower(network, stage, first=True), Layout(instance, stage.batch)
    tuning = Tuning(1, without=("tile", "skip"))
    program = schedule(simplify(plain, layout, tuning), layout, tuning, whole_trials=True)
    workspace = Workspace(plain, State(instance), Capacity(1, max(stage.duration, 4)))
    workspace.enter(np.uint64(1))
    assembler = Assembler(program, workspace, layout, Team(1))
    kernels = list(kernels_of((*program.prepare, *program.trial)))
    nodes = [assembler.joined(assembler.nodes(op)) for op in kernels]
    own = np.zeros(context.SIZE, np.int64)
    own[: counters.SIZE], own[context.HIGH] = workspace.counters, context.WHOLE
    own[context.STOP] = own[counters.COUNT] = stage.batch
    arrays = everything(workspace, own)
    for key, buffer in workspace.buffers.items():
        buffer += isinstance(key, tuple) and key[0] == "field"

    for step in range(3):
        for op, node in zip(kernels, nodes, strict=True):
            if step and isinstance(op, ops.Begin | ops.Finish):
                continue
            own[counters.STEP] = own[counters.TRIAL_STEP] = step
            before = {effect: array.copy() for effect, array in arrays.items()}
            unread = arrays.keys() - op.reads - set(op.writes) - {SAMPLE}
            disturbed = outcome(node, own, arrays, before, unread)
            after = outcome(node, own, arrays, before)
            for effect in arrays:
                expected = disturbed if effect in op.writes else before
                np.testing.assert_array_equal(after[effect], expected[effect], f"{effect} in {op}")
