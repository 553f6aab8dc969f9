"""Writes a function for each stage, and the lines that call them in order."""

import itertools
from collections.abc import Iterator

from netsim.interop.brian2.inputs import Inputs
from netsim.interop.brian2.schedule import Schedule, listing
from netsim.interop.brian2.trials import Trial, indented, settings
from netsim.model import stages
from netsim.model.declarations import stage_specs
from netsim.model.protocol import running_order
from netsim.model.stages import Probe, Stage, StagePlan
from netsim.model.terms import Slot


class Protocol:
    def __init__(self, schedule: Schedule) -> None:
        self.schedule, self.draft, self.network = schedule, schedule.draft, schedule.network
        self.names, self.inputs = self.draft.names, Inputs(schedule.objects)
        specs = {keys[-1]: spec for keys, spec in stage_specs(self.network.loaded)}
        speeds: dict[Slot, str] = {}
        # Writing the trials adds variables, counters among them, which the loops then have to set.
        self.trials = {
            stage: Trial(schedule, self.inputs, speeds, stage, specs[stage.name])
            for stage in self.network.stages()
        }
        self.counts_updates = any(name == "updates" for _, name in self.draft.counters)
        self.functions: list[str] = []
        self.calls = list(self._calls())

    def _calls(self) -> Iterator[str]:
        for _, together in itertools.groupby(self.network.plans.values(), lambda it: it.keys[1]):
            plans = list(together)
            lines = [line for plan in plans for line in self._plan(plan)]
            loop = f"for repeat in range({plans[0].repeats}):"
            yield from [loop, *indented(lines)] if plans[0].repeats else lines

    def _plan(self, plan: StagePlan) -> Iterator[str]:
        keys = {key for stage in plan.variants for key in stage.parameters}

        def given(values: stages.Values) -> str:
            return settings(self.network, self.names.parameters, values, keys)

        defined: dict[str, str] = {}
        for body, alike in itertools.groupby(plan.variants, self._body):
            if body not in defined:
                own = self.names.stages[plan.keys[-1]]
                defined[body] = self.names.fresh(own) if defined else own
                self.functions.append(
                    f"def {defined[body]}({'repeat=0' * ('[repeat]' in body)}):\n{body}"
                )
            call = f"{defined[body]}({'repeat' if plan.repeats and '[repeat]' in body else ''})"
            if len(variants := list(alike)) > 1:
                values = (f"dict({given(stage.parameters)})" for stage in variants)
                yield listing("for parameters in ", values) + ":"
                yield from indented(["change(**parameters)", call])
            else:
                yield from [f"change({given(variants[0].parameters)})", call] if keys else [call]
        if keys:
            yield f"change({given({})})"

    def _body(self, stage: Stage) -> str:
        trial = self.trials[stage]
        counts = self.counts_updates and stage.learn
        lines, tick = self._one_sample(stage, trial), ["batches_learned += 1"] * counts
        if (together := trial.learns_together) or (counts and stage.batch > 1):
            size = f"{stage.trials}, size={stage.batch}, epoch={stage.epoch or stage.trials}"
            lines += ["samples[sample] = snapshot(transient)"] * together
            batch = ["samples = {}"] * together + ["for sample in batch:", *indented(lines)]
            lines = [f"for batch in batches({size}):", *indented(batch + trial.together + tick)]
        elif stage.trials > 1 or any("sample" in line for line in lines):
            lines = [f"for sample in range({stage.trials}):", *indented(lines + tick)]
        else:
            lines += tick
        lines += [f"{name}.run()" for name in self.schedule.catch_ups.values()]
        shown = (s for it in stage.steps if isinstance(it, stages.Present) for s in it.values)
        lines += [*trial.let_go(tuple(shown)), *self._counters("updates") * counts]
        lines += trial.records("end")
        return "\n".join(indented(["global batches_learned"] * counts + lines))

    def _one_sample(self, stage: Stage, trial: Trial) -> list[str]:
        monitors = [
            line
            for probe in stage.probes
            if probe.kind == "trace"
            for line in trial.recording("trace", probe, *self._thinning(stage, probe))
        ]
        for group in stage.spikes:
            key, number = f'"{stage.name}/spikes/{group}"', "sample" if stage.trials > 1 else 0
            monitors.append(f"count_spikes({key}, {self.names.parts[group]}, {number})")
        lines = [
            *["reset()"] * stage.reset,
            *self._counters("sample"),
            *self._counters("updates"),
            *["fill_delay_lines()"] * (stage.reset and bool(self.draft.delay_lines)),
            *monitors,
            *trial.alone,
            *["collect()"] * bool(monitors),
        ]
        return trial.with_row(lines)

    def _counters(self, counter: str) -> list[str]:
        value = "sample" if counter == "sample" else "batches_learned"
        return [
            f"{self.names.parts[owner]}.{own} = {value}"
            for (owner, name), own in self.draft.counters.items()
            if name == counter
        ]

    def _thinning(self, stage: Stage, probe: Probe) -> list[str]:
        """A monitor's own clock ticks at multiples of its period, wherever the trial starts."""
        if (every := probe.every_steps) == 1:
            return []
        starts, now = set[float](), 0.0
        for visit in running_order(self.network.plans):
            other = self.network.plans[visit.name].variants[visit.variant]
            settles = any(isinstance(step, stages.Settle) for step in other.steps)
            length = float("nan") if settles or self.trials[other].together else other.duration
            if other is stage and not stage.reset:
                starts |= {now, now + length} if stage.trials > 1 else {now}
            now = length if other.reset else now + other.trials * length
        is_aligned = all(start % every == 0 for start in starts)
        return [f"every={self.draft.steps(every)}" if is_aligned else f"thin={every}"]
