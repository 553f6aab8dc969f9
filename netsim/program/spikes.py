"""The end of a step: thresholds, `on_pre`, `on_post` and resets, in Brian2's order."""

from collections.abc import Collection
from dataclasses import replace

from netsim.language.equations.tree import ZERO, call
from netsim.model.parts import PATHWAYS, Line, Lines
from netsim.model.terms import At, Average, Side, Slot
from netsim.program.context import Context, ambiguous_in_batch
from netsim.program.ops import Deliver, Fire, Inject, OnSpike, Op, Together, Triggered, assign


def recover(context: Context) -> list[Op]:
    """Ends refractory periods; this comes just before the equations advance."""
    return [
        assign(group.variables["not_refractory"].stored_slot, context.bound(group.recovered))
        for group in context.network.groups.values()
        if group.recovered is not None
    ]


def spike(context: Context, recorded: Collection[str]) -> list[Op]:
    network = context.network
    groups = [group for _, group in sorted(network.groups.items()) if group.spikes]
    tests: list[Op] = []
    ops: list[Op] = []
    for group in groups:
        flag = Slot(group.name, "is spiking", "neuron", True, "flag")
        ops.append(Fire(group.name, flag, group.name in recorded))
        if group.threshold is None:
            tests.append(Inject(flag))
        elif group.recovered is None:
            tests.append(assign(flag, context.bound(group.threshold)))
        else:
            awake = group.variables["not_refractory"].stored_slot
            tests.append(assign(flag, call("and", context.bound(group.threshold), awake)))
            ops.append(
                OnSpike(group.name, tuple(context.live_lines(group.lines("spike"))), group.name)
            )
    after: list[Op] = []
    for side, trigger in PATHWAYS.items():
        for name, synapses in sorted(network.synapses.items()):
            if lines := _triggered_lines(context, synapses.lines(trigger), after, side):
                ops.append(Deliver(name, lines, synapses.group(side), side))
    for group in groups:
        if lines := _triggered_lines(context, group.lines("reset"), after):
            ops.append(OnSpike(group.name, lines, group.name))
    return [Together(tuple(tests)), *ops, *dict.fromkeys(after)]


def pooled(op: Triggered) -> list[Line]:
    """In a batch, these `+=` lines add the mean over the samples to a variable that all share."""
    return [line for line in op.lines if line.value is _waiting(line.slot)]


def _waiting(slot: Slot) -> Slot:
    return slot.beside("change", per_sample=True)


def _triggered_lines(
    context: Context, handler: Lines, after: list[Op], side: Side | None = None
) -> Lines:
    """In a batch, each sample's changes to a learned variable wait, and `after` adds their mean."""
    lines = []
    for line in context.live_lines(handler):
        if context.batched and context.is_learned(slot := line.slot):
            if line.operator not in ("+=", "-="):
                raise ambiguous_in_batch(line)
            waiting = _waiting(slot)
            if side and not isinstance(line.target, At):
                # Following the same spikes again spares a pass over all the synapses.
                adding = Line(slot, "+=", waiting, line.place), Line(waiting, "=", ZERO, line.place)
                group = context.network.sides[slot.owner][side]
                after.append(Deliver(slot.owner, adding, group, side))
            else:
                after += [assign(slot, slot + Average(waiting, slot.owner)), assign(waiting, ZERO)]
            target = At(waiting, line.target.side) if isinstance(line.target, At) else waiting
            line = replace(line, target=target)
        lines.append(line)
    return tuple(lines)
