"""Decides how much of a stage one call to the engine covers."""

import math
from dataclasses import dataclass

from netsim.engines import Executor
from netsim.language.equations.tree import Expr
from netsim.model.instance import Instance
from netsim.model.terms import Average, Slot, Total, Wrapper, is_per_sample
from netsim.program import ops
from netsim.program.ops import Block, Program, Repeat, each_op
from netsim.program.workspace import Capacity, buffer_shapes

CHUNK_SECONDS = 0.1
BUFFER_BYTES = 32_000_000
# Nearly all of a spike buffer is never touched, so it takes address space but no memory.
SPIKE_BUFFER_BYTES = 1_000_000_000
# What a step's spikes are assumed to cost, as a share of going through all synapses. That is a
# network in a seizure, so that Ctrl-C is answered in time there too.
ACTIVE_SHARE = 0.1
MIN_PRODUCT_BATCH = 8


@dataclass(frozen=True)
class Pace:
    capacity: Capacity
    whole_trials: bool
    """If false, a trial is so long that each call covers only some of its steps."""
    seconds_per_batch: float
    """A rough guess from the sizes alone, so that the cuts fall alike in every run."""


def choose_pace(program: Program, instance: Instance, engine: type[Executor]) -> Pace:
    stage = program.stage
    costs = [(_seconds(block, program, instance, engine), block) for block in program.trial]
    seconds = sum(cost * (block.steps if isinstance(block, Repeat) else 1) for cost, block in costs)
    whole = Capacity(1, max(stage.duration, 1))
    fullness = _fullness(program, instance, whole, SPIKE_BUFFER_BYTES)
    if stage.duration <= 1 or (seconds <= 2 * CHUNK_SECONDS and fullness <= 1):
        # Each trial's spikes touch a page of their own, and a page may be 2 MB.
        touched = _fullness(program, instance, whole, spike_bytes=4 * BUFFER_BYTES)
        batches = int(min(1 / max(touched, 1e-9), stage.trials, 2**20))
        return Pace(Capacity(max(batches, 1), whole.steps), True, seconds)
    per_step = max(cost for cost, block in costs if isinstance(block, Repeat))
    # With one sample the runner times its chunks, and only needs room to make them longer.
    room = 10 if stage.batch == 1 else 0.5
    steps = min(room * CHUNK_SECONDS / per_step, whole.steps / max(fullness, 1))
    return Pace(Capacity(1, max(int(steps), 1)), False, seconds)


def _fullness(program: Program, instance: Instance, capacity: Capacity, spike_bytes: int) -> float:
    """The buffers' size as a share of what they may take."""
    return sum(
        math.prod(shape)
        * dtype.itemsize
        / (spike_bytes if isinstance(key, tuple) and key[0] == "spikes" else BUFFER_BYTES)
        / (1 if isinstance(key, tuple) else max(key.every_trials / program.stage.batch, 1))
        for key, (shape, dtype) in buffer_shapes(program, instance, capacity).items()
    )


def _seconds(block: Block, program: Program, instance: Instance, engine: type[Executor]) -> float:
    loops: dict[object, float] = {}

    def add(key: object, owner: str, value: Expr, share: float = 1) -> None:
        samples = program.stage.batch if is_per_sample(value) else 1
        loops[key] = share * instance.size(owner) * samples * (1 + len(value.nodes) / 4)

    for op in each_op([block]):
        for value in op.values:
            owner = getattr(op, "owner")  # noqa: B009 (only ops with an owner have values)
            add((op, value), owner, value, ACTIVE_SHARE if isinstance(op, ops.Triggered) else 1)
            over: dict[Wrapper, str] = {total: total.synapses for total in value.find(Total)}
            over |= {mean: mean.owner for mean in value.find(Average)}
            for node, part in over.items():
                is_dense = part in instance.network.synapses and instance.wiring(part).inner is None
                is_product = is_dense and program.stage.batch >= MIN_PRODUCT_BATCH
                share = engine.share_of_batch_cost(node.term) if is_product else 1
                add(node, part, Slot("", "", "synapse", is_per_sample(node.term), "real"), share)
    return (len(loops) + 1) * engine.OVERHEAD + sum(loops.values()) * engine.PER_VALUE
