"""The protocol in plain words."""

from collections.abc import Iterator

from netsim.explanation.document import Block, Bullets, Heading, Paragraph
from netsim.explanation.sections import counted, quantity
from netsim.language.equations.quantities import show_seconds
from netsim.language.spec.schema import StageSpec
from netsim.model import stages
from netsim.model.declarations import stage_specs
from netsim.model.dependencies import Flow
from netsim.model.network import Network
from netsim.model.stages import Stage, StagePlan


def protocol_section(flow: Flow) -> Iterator[Block]:
    network = flow.network
    yield Heading(2, "Protocol")
    for keys, spec in stage_specs(network.loaded):
        plan = network.plans[keys[-1]]
        yield Heading(3, keys[-1])
        sentences = (spec.about, *_repetition(network, plan), *_stage(flow, plan.variants[0]))
        yield Paragraph(" ".join(sentences))
        if steps := list(_steps(flow, plan.variants[0], spec)):
            yield Bullets(steps)


def _and(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def _repetition(network: Network, plan: StagePlan) -> Iterator[str]:
    if plan.repeats is not None:
        loop = [name for name, other in network.plans.items() if other.keys[1] == plan.keys[1]]
        others = [name for name in loop if name != plan.keys[-1]]
        turns = f", in turn with {_and(others)}" if others else ""
        yield f"It runs {counted(plan.repeats, 'time')}{turns}."
    if sweep := plan.sweep:
        dim = network.loaded.parameters[sweep.parameter].dim
        first, last = (quantity(sweep.values[n], dim) for n in (0, -1))
        values = counted(len(sweep.values), "value")
        yield f"It goes through {values} of {sweep.parameter}, from {first} to {last}."


def _settings(network: Network, values: stages.Values, before: stages.Values) -> str:
    known = network.loaded.parameters
    own = {name: parameter.value for name, parameter in known.items()}
    now, then = {**own, **values}, {**own, **before}
    changed = [name for name in known if now[name] != then[name]]
    return _and([f"{name} = {quantity(now[name], known[name].dim)}" for name in changed])


def _stage(flow: Flow, stage: Stage) -> Iterator[str]:
    words = [f"There {'is' if stage.trials == 1 else 'are'} {counted(stage.trials, 'trial')}"]
    if stage.data:
        source = f"{stage.data}.{stage.part}".rstrip(".")
        words[0] += f" on {'shuffled ' * stage.shuffle}samples of {source}"
    if stage.epoch and stage.trials > stage.epoch:
        words[0] += f" ({stage.trials / stage.epoch:,.6g} passes)"
    words += [f"{stage.batch:,} at a time"] if stage.batch > 1 else []
    yield ", ".join(words) + "."
    if flow.learns_in(stage) and stage.batch > 1:
        yield "Learning takes the mean over each batch."
    elif flow.plastic:
        yield "Learning is on." if flow.learns_in(stage) else "Nothing is learned."
    swept = flow.network.plans[stage.name].sweep
    fixed = {k: value for k, value in stage.parameters.items() if not swept or k != swept.parameter}
    if settings := _settings(flow.network, fixed, {}):
        yield f"It sets {settings}."
    if stage.steps:
        yield "Each trial:" if stage.trials > 1 else "The trial:"


def _steps(flow: Flow, stage: Stage, spec: StageSpec) -> Iterator[str]:
    network, parameters = flow.network, stage.parameters
    given = iter(filter(None, (spec.present, *(step.present for step in spec.trial))))
    if stage.reset and stage.trials > 1:
        yield "Reset everything that is not learned."
    for step in stage.steps:
        match step:
            case stages.Present(values) if values:
                clamps = [
                    f"{name} to {value:g}" if isinstance(value, float) else f"{name} to {value}"
                    for name, value in next(given).items()
                ]
                yield f"Clamp {_and(clamps)}."
            case stages.Release(slots):
                yield f"Let go of {_and([str(slot) for slot in slots])}."
            case stages.Set(values):
                yield f"Set {_settings(network, values, parameters) or 'nothing new'}."
                parameters = values
            case stages.Run(steps, learn):
                held = ", with learning off" * (stage.learn and not learn)
                yield f"Run for {show_seconds(steps * network.dt.value)}{held}."
            case stages.Settle(steps):
                limit = show_seconds(steps * network.dt.value)
                yield f"Wait until the activity settles, for at most {limit}."
            case stages.Emit(event):
                yield f"Signal the event {event}, which changes {_changed(flow, stage, event)}."


def _changed(flow: Flow, stage: Stage, event: str) -> str:
    stored = flow.network.stored
    lines = (line for part in flow.network.parts.values() for line in part.on(event))
    slots = [slot for slot in dict.fromkeys(line.slot for line in lines) if slot in stored]
    slots = [slot for slot in slots if stage.learn or stored[slot].role != "learned"]
    telling = [slot for slot in slots if slot in flow.effective] or slots
    more = [f"{len(slots) - len(telling[:8])} more"] * (len(slots) > len(telling[:8]))
    return _and([*map(str, telling[:8]), *more]) or "nothing"
