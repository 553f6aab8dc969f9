"""What the protocol asks for: a clock, resets, batches and a teacher."""

from collections.abc import Iterator

from netsim.language.equations.tree import Name
from netsim.model.dependencies import emitted, presented
from netsim.model.stages import Run, Settle, Stage
from netsim.model.terms import TIME, Slot, is_per_sample
from netsim.plausibility.anatomy import Anatomy
from netsim.plausibility.findings import Finding


def protocol_findings(anatomy: Anatomy) -> Iterator[Finding]:
    """Only stages that learn are judged, as a test is the experimenter's business."""
    for stage in anatomy.learning_stages:
        if stage.batch > 1:
            why = (
                f"Each change is the mean over {stage.batch:,} samples that are worked on side by "
                "side. A brain meets them one at a time."
            )
            yield Finding("batch_averaging", stage.name, why, f"batch: {stage.batch}")
        yield from _clock(anatomy, stage)
        yield from _reset(anatomy, stage)
        yield from _targets(anatomy, stage)


def _clock(anatomy: Anatomy, stage: Stage) -> Iterator[Finding]:
    """One update for each sample is only continuous learning, written in steps."""
    driven = {channel.receiver for channel in anatomy.live} | anatomy.network.synapses.keys()
    on_events = [change for change in anatomy.all_changes if change.key[:1] == ("events",)]
    # Events that draw a stimulus are the world's, and those that only rescale are judged apart.
    neural = [line for line in on_events if line.owner in driven or line.slot in anatomy.plastic]
    active = {change.key[1] for change in neural if is_per_sample(change.value)}
    events = list(dict.fromkeys(event for event in emitted(stage) if event in active))
    gated = {change.key[1] for change in on_events if change.slot in anatomy.plastic}
    pauses = [step for step in stage.steps if isinstance(step, Run | Settle) and step.steps]
    learning = {isinstance(step, Run) and step.learn for step in pauses}
    if len(events) > 1:
        why = f"The whole network goes through {len(events)} phases in step, in a fixed order."
        yield Finding("global_clock", stage.name, why, f"emit: {', '.join(events)}")
    elif pauses and (waiting := [event for event in events if event in gated]):
        why = "Every synapse waits while the activity runs its course, and then learns on a signal."
        yield Finding("global_clock", stage.name, why, f"emit: {waiting[0]}")
    elif len(learning) > 1:
        why = "Learning is switched off and on within each trial, everywhere at once."
        yield Finding("global_clock", stage.name, why, "learn: false")


def _reset(anatomy: Anatomy, stage: Stage) -> Iterator[Finding]:
    if not (stage.reset and stage.trials > 1 and stage.duration):
        return
    wiped = sorted(
        str(slot)
        for slot, changes in anatomy.changes.items()
        if slot.per_sample
        and slot in anatomy.network.stored
        and slot in anatomy.used
        and slot not in presented(stage)
        and slot not in anatomy.network.definitions.step_constants
        and any(change.key[:1] != ("events",) for change in changes)
    )
    if wiped:
        names = ", ".join(wiped[:3]) + " and more" * (len(wiped) > 3)
        why = f"Something outside the network wipes {names} before each sample."
        yield Finding("reset", stage.name, why, "reset: true")


def _targets(anatomy: Anatomy, stage: Stage) -> Iterator[Finding]:
    given = presented(stage)
    active = [slot for slot in given if slot in anatomy.activity]
    for slot, value in given.items():
        fields = {field.name for field in value.find(Name)}
        inputs = [other for other in active if other.owner != slot.owner]
        if not (fields and inputs) or _is_reward(anatomy, stage, slot):
            continue
        term = f"present: {slot}: {', '.join(sorted(fields))}"
        if slot in anatomy.read_by_rules and slot not in active:
            why = "A teacher hands each neuron its right answer, at the moment of the input."
            yield Finding("clamped_target", slot.owner, why, term)
        elif slot in active and _is_answer(anatomy, stage, slot):
            why = "A teacher forces each neuron to its right answer while the network learns."
            yield Finding("clamped_target", slot.owner, why, term)


def _is_reward(anatomy: Anatomy, stage: Stage, slot: Slot) -> bool:
    """One number for a whole group, or a signal that unfolds in time, names no right answer."""
    value, network = presented(stage)[slot], anatomy.network
    fields = [network.datasets[str(stage.data)].fields[name.name] for name in value.find(Name)]
    is_single = all(field.width == 1 for field in fields)
    is_timed = TIME in value.nodes or any(field.frames for field in fields)
    indexed = len(value.nodes) > 1 and network.groups[slot.owner].size > 1
    return is_single and not indexed and (is_timed or network.groups[slot.owner].size > 1)


def _is_answer(anatomy: Anatomy, stage: Stage, slot: Slot) -> bool:
    """The network predicts it, and elsewhere must do without it."""
    predicted = any(channel.receiver == slot.owner for channel in anatomy.learning)
    rest = presented(stage).keys() - {slot}
    elsewhere = map(presented, anatomy.stages)
    tested = any(given.keys() & rest and slot not in given for given in elsewhere)
    sends_forward = any(channel.side == "post" for channel in anatomy.sent_by(slot.owner))
    first = all(channel.receiver != other.owner for other in rest for channel in anatomy.live)
    return predicted and (tested or first or not sends_forward)
