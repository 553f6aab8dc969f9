"""Writes a function for each stage, and the lines that call them in order."""

import itertools
from collections.abc import Iterator

import numpy as np

from netsim.interop.brian2.objects import Objects, called
from netsim.interop.brian2.programs import Programs
from netsim.interop.brian2.trials import Trial, indented, settings
from netsim.language.equations.random import stream_key
from netsim.model.protocol import running_order
from netsim.model.stages import Stage, StagePlan, Values


def protocol_text(objects: Objects, programs: Programs) -> str:
    network, seed = objects.network, objects.instance.seed
    writer = _Writer(objects, programs)
    calls = list(writer.opening())
    for _, together in itertools.groupby(network.plans.values(), lambda plan: plan.keys[1]):
        plans = list(together)
        lines = [line for plan in plans for line in writer.calls(plan)]
        if plans[0].repeats:
            lines = [f"for repeat in range({plans[0].repeats}):", *indented(lines)]
        calls += lines
    state = Trial(objects, writer.first).lines(programs.sections[None, "values"])
    text = "\n\n\n".join([*writer.functions, "\n".join([*calls, "", *state, "save()"])])
    if "draw(" in text:
        visits = running_order(network.plans)
        keys = [stream_key(seed, "noise", one.name, one.repeat, one.variant) for one in visits]
        objects.arrays.add("noise_keys", np.array(keys))
    return text


class _Writer:
    def __init__(self, objects: Objects, programs: Programs) -> None:
        self.objects, self.sections = objects, programs.sections
        self.first = next(objects.network.stages())
        self.functions: list[str] = []

    def opening(self) -> Iterator[str]:
        """What happens once, before the first stage."""
        lines = list(Trial(self.objects, self.first).lines(self.sections[self.first, "start"]))
        if lines and self.first.parameters:
            usual = self._settings({}, set(self.first.parameters))
            yield f"change({settings(self.objects, self.first.parameters)})"
            lines.append(f"change({usual})")
        yield from lines

    def calls(self, plan: StagePlan) -> Iterator[str]:
        """Swept values with the same program share one function."""
        names = self.objects.names
        changed = {name for stage in plan.variants for name in stage.parameters}
        defined: dict[str, str] = {}
        for body, alike in itertools.groupby(plan.variants, self._body):
            is_ordered = "[repeat]" in body
            if body not in defined:
                own = names.stages[plan.keys[-1]]
                defined[body] = names.fresh(own) if defined else own
                self.functions.append(f"def {defined[body]}({'repeat=0' * is_ordered}):\n{body}")
            call = f"{defined[body]}({'repeat' if plan.repeats and is_ordered else ''})"
            values = [self._settings(stage.parameters, changed) for stage in alike]
            if len(values) > 1:
                yield called("for parameters in ", (f"dict({one})" for one in values), "[]") + ":"
                yield from indented(["change(**parameters)", call])
            else:
                yield from [f"change({values[0]})", call] if changed else [call]
        if changed:
            yield f"change({self._settings({}, changed)})"

    def _settings(self, values: Values, names: set[str]) -> str:
        """Gives these parameters their `values`, or else the spec's own."""
        own = self.objects.network.loaded.parameters
        chosen = {name: values.get(name, own[name].value) for name in own if name in names}
        return settings(self.objects, chosen)

    def _body(self, stage: Stage) -> str:
        trial = Trial(self.objects, stage)
        lines = trial.loop(self.sections[stage, "trial"])
        lines += trial.lines(self.sections[stage, "end"])
        return "\n".join(indented(lines))
