"""Finds what a spec gives that would have no effect on its run."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from netsim.language.equations.quantities import show_seconds
from netsim.language.equations.syntax import NAME
from netsim.language.equations.tree import Expr, Name, walk
from netsim.language.spec.schema import StageSpec, listed
from netsim.model.declarations import stage_specs
from netsim.model.parts import Lines, Part
from netsim.model.protocol import running_order
from netsim.model.settings import texts_in
from netsim.model.stages import Emit, Present, Run, Stage
from netsim.model.terms import Past, Total, bare_operands

if TYPE_CHECKING:
    from netsim.model.network import Network


def unused_notes(network: "Network") -> list[str]:
    """Each of these may be meant, as in a spec that `Simulation` drives or another one extends."""
    notes = [*_unread_parameters(network), *_idle_delays(network)]
    # A trained network that is only tested leaves out its rules on purpose.
    if not network.loaded.is_saved or any(stage.learn for stage in network.stages()):
        notes += [*_idle_events(network), *_idle_derivatives(network)]
    notes += [*_unseen_data(network), *_late_spikes(network)]
    for keys, spec in stage_specs(network.loaded):
        notes += [f"{keys[-1]}: {note}" for note in _idle_keys(network, keys[-1], spec)]
    return notes


def _only_learns(part: Part, handler: Lines) -> bool:
    assigned = (part.variables.get(line.slot.name) for line in handler)
    return all(item.role == "learned" for item in assigned if item)


def _idle_events(network: "Network") -> Iterator[str]:
    emitted = {
        (step.event, stage.learn)
        for stage in network.stages()
        for step in stage.steps
        if isinstance(step, Emit)
    }
    idle: dict[str, list[str]] = {}
    for part in network.parts.values():
        for event in part.events:
            handler = part.on(event)
            acts_in_a_test = (event, False) in emitted and not _only_learns(part, handler)
            if handler and (event, True) not in emitted and not acts_in_a_test:
                idle.setdefault(event, []).append(part.name)
    for event, owners in idle.items():
        stages = "no stage that learns" if (event, False) in emitted else "no stage"
        yield f"{', '.join(owners)}: the event '{event}' never acts, as {stages} emits it."


def _idle_derivatives(network: "Network") -> Iterator[str]:
    passes = any(stage.duration for stage in network.stages())
    learns = any(
        isinstance(step, Run) and step.steps and step.learn and stage.learn
        for stage in network.stages()
        for step in stage.steps
    )
    for part in network.parts.values():
        timed = (handler for handler in part.handlers if handler.needs_time)
        slots = [*part.slopes, *(line.slot for handler in timed for line in handler.lines)]
        for slot in dict.fromkeys(slot for slot in slots if slot in network.stored):
            if not passes:
                yield f"{part.name}: its dynamics never act, as no stage has a `run`."
                break
            if not learns and network.stored[slot].role == "learned":
                yield f"{part.name}: the rule for '{slot.name}' never acts, as no `run` learns."


def _idle_delays(network: "Network") -> Iterator[str]:
    definitions = network.definitions
    delayed = {
        name: synapses
        for name, synapses in network.synapses.items()
        if not synapses.lines("on_pre") and (not isinstance(synapses.delay, int) or synapses.delay)
    }
    if not delayed:
        return
    defined: dict[str, list[Expr]] = defaultdict(list)
    for var, value in definitions.values.items():
        defined[var.owner].append(value)
    for slot, value in definitions.step_constants.items():
        defined[slot.owner].append(value)
    for node in walk(definitions.values.values()):
        if isinstance(node, Total):
            defined[node.synapses].append(node.term)
    for name, synapses in delayed.items():
        read = [
            *defined[name],
            *synapses.slopes.values(),
            *(line.value for line in synapses.lines()),
        ]
        if not any(isinstance(node, Past) for value in read for node in bare_operands(value)):
            yield f"{name}: `delay` has no effect, as the set carries no spikes or changing values."


def _presents_data(stage: Stage) -> bool:
    steps = (step for step in stage.steps if isinstance(step, Present))
    return any(value.find(Name) for step in steps for value in step.values.values())


def _unseen_data(network: "Network") -> Iterator[str]:
    spec = network.loaded.spec
    stages = [plan.variants[0] for plan in network.plans.values()]
    for stage in stages:
        if stage.data and not _presents_data(stage):
            yield f"{stage.name}: its data is never presented, as no `present` reads a field."
    if unseen := [name for name in spec.data if all(stage.data != name for stage in stages)]:
        specs = (stage for _, stage in stage_specs(network.loaded))
        measures = [measure.model_dump() for stage in specs for measure in stage.measures.values()]
        read = _words([measures, spec.model_dump(include={"figures"}, warnings=False)])
        for name in unseen:
            if name not in read:
                yield f"{name}: this data is never presented, as no stage has `data: {name}`."


def _late_spikes(network: "Network") -> Iterator[str]:
    given = {name: group.given_spikes for name, group in network.groups.items()}
    for name, spikes in given.items():
        if spikes is None:
            continue
        reached = _latest_step(network)
        if late := int((spikes[:, 0] >= reached).sum()):
            end = show_seconds(reached * network.dt.value)
            yield f"{name}: {late:,} of {len(spikes):,} spikes never come, as `t` ends at {end}."


def _latest_step(network: "Network") -> int:
    latest = now = 0
    for visit in running_order(network.plans):
        stage = network.plans[visit.name].variants[visit.variant]
        now = stage.duration if stage.reset else now + stage.trials * stage.duration
        latest = max(latest, now)
    return latest


def _idle_keys(network: "Network", name: str, spec: StageSpec) -> Iterator[str]:
    plan = network.plans[name]
    if spec.shuffle and spec.data is None:
        yield "`shuffle` has no effect, as the stage has no `data`."
    can_restart = plan.repeats and plan.variants[0].epoch
    if spec.restart is not None and not (can_restart or network.loaded.spec.made_with):
        yield "`restart` has no effect, as it needs a `repeat` and data with an end."
    if not spec.learn and any(
        step.learn and "learn" in step.model_fields_set for step in spec.trial
    ):
        yield "`learn: true` in a step has no effect, as the stage has `learn: false`."
    for parameter in spec.set.keys() & spec.sweep.keys():
        if parameter not in _words(spec.model_dump(include={"sweep"})):
            yield f"`set` has no effect on '{parameter}', as the stage sweeps it."
    for record in listed(spec.record):
        thinned = [*listed(record.trace), *listed(record.final)]
        if record.trace and not any(stage.duration for stage in plan.variants):
            yield "`trace` records nothing, as the trial has no `run`."
        if record.every_trials != 1 and not thinned:
            yield "`every_trials` has no effect, as it thins only `trace` and `final`."
        owners = {variable.partition(".")[0] for variable in thinned}
        if record.neurons is not None and not owners & network.groups.keys():
            yield "`neurons` has no effect, as it thins only a group's `trace` and `final`."


def _unread_parameters(network: "Network") -> Iterator[str]:
    """Going by words misses a parameter that shares its name with something, but accuses none."""
    loaded = network.loaded
    changed = set(loaded.changed)
    for _, stage in stage_specs(loaded):
        changed |= {*stage.set, *stage.sweep}
        changed |= {name for step in stage.trial for name in step.set or {}}
    if not changed:
        return
    sections = {"dt", "data", "groups", "synapses", "protocol", "figures"}
    read = _words(_without_prose(loaded.spec.model_dump(include=sections, warnings=False)))
    read |= loaded.shaping
    for name, raw in reversed(loaded.spec.parameters.items()):
        read |= _words(raw) if name in read else set()
    for name in sorted(changed - read):
        yield f"Setting '{name}' has no effect, as nothing reads it."


def _without_prose(entry: object) -> object:
    if not isinstance(entry, Mapping):
        return entry
    return {
        key: _without_prose(value)
        for key, value in entry.items()
        if not (key in ("about", "title") and isinstance(value, str))
    }


def _words(entry: object) -> set[str]:
    return {word for text in texts_in(entry) for word in re.findall(NAME, text)}
