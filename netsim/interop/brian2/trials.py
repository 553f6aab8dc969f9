"""Writes the statements of one trial."""

import itertools
from collections.abc import Iterator, Mapping

from netsim.interop.brian2.draft import cannot, quantity
from netsim.interop.brian2.inputs import Inputs
from netsim.interop.brian2.schedule import Schedule, listing
from netsim.language.equations import brian
from netsim.language.spec.base import Amount
from netsim.language.spec.schema import StageSpec, listed
from netsim.model import stages
from netsim.model.network import Network
from netsim.model.parts import Variable
from netsim.model.stages import Probe, Stage, Values
from netsim.model.terms import Slot
from netsim.program.lowering import delay_lines

# A checked step with what the user wrote for it; None stands for the moment of `final`.
Pair = tuple[stages.Step | None, object]


def indented(lines: list[str]) -> list[str]:
    return [f"    {piece}" for line in lines or ["pass"] for piece in line.split("\n")]


def settings(network: Network, names: Mapping[str, str], values: Values, keys: set[str]) -> str:
    """Keyword arguments that give these parameters their `values`, or else the spec's own."""
    chosen = [(name, it) for name, it in network.loaded.parameters.items() if name in keys]
    return ", ".join(f"{names[n]}={quantity(values.get(n, it.value), it.dim)}" for n, it in chosen)


class Trial:
    """`alone` is what each sample does by itself, `together` the rest, from a batch's learning."""

    def __init__(
        self,
        schedule: Schedule,
        inputs: Inputs,
        speeds: dict[Slot, str],
        stage: Stage,
        spec: StageSpec,
    ) -> None:
        self.schedule, self.inputs, self.speeds, self.stage = schedule, inputs, speeds, stage
        self.objects, self.draft, self.survey = schedule.objects, schedule.draft, schedule.survey
        self.network, self.names = schedule.network, schedule.draft.names
        self.alone: list[str] = []
        self.together: list[str] = []
        self.parameters, self.elapsed = stage.parameters, 0
        self.clamped: dict[Slot, bool] = {}
        self._write(_written_steps(spec))

    def _write(self, written: list[object]) -> None:
        steps = self.stage.steps
        runs = [n for n, it in enumerate(steps) if isinstance(it, stages.Run | stages.Settle)]
        learning = (
            n for n, it in enumerate(steps) if n > max(runs, default=-1) and self._learns(it)
        )
        answer = next(learning, len(steps))
        pairs: list[Pair] = list(zip(steps, written, strict=True))
        pairs.insert(answer, (None, None))
        in_batch = self.stage.batch > 1
        pieces = itertools.groupby(pairs, lambda pair: in_batch and self._learns(pair[0]))
        for number, (learns, piece) in enumerate(pieces):
            if learns:
                self.together += [line for step, _ in piece for line in self._lesson(step)]
            elif number:
                self._later_piece(list(piece))
            else:
                self.alone, after = self._for_each_sample(list(piece))
                self.together += after
        self.together += self._step(stages.Set(self.stage.parameters), None)
        self.learns_together = in_batch and any(map(self._learns, steps))
        if not self.learns_together:
            self.together = []

    def _for_each_sample(self, pairs: list[Pair]) -> tuple[list[str], list[str]]:
        """The steps, leaving the parameters as they found them; and then how they changed those."""
        before = self.parameters
        lines = [line for step, raw in pairs for line in self._step(step, raw)]
        after = self.parameters
        lines += self._step(stages.Set(before), None)
        lines += ["renewed.clear()"] * any(self.clamped.values())
        return lines, list(self._step(stages.Set(after), None))

    def _later_piece(self, pairs: list[Pair]) -> None:
        lines, after = self._for_each_sample(pairs)
        if any(isinstance(step, stages.Run | stages.Settle) for step, _ in pairs):
            self._require_timeless(is_timed=any("keep_presenting" in line for line in lines))
        if lines:
            self.together += ["for sample in each(samples):", *indented(self.with_row(lines))]
        self.together += after

    def _require_timeless(self, is_timed: bool = False) -> None:
        """The samples take turns, which the clock, spikes in flight and monitors would notice."""
        spikes = any(group.spikes for group in self.network.groups.values())
        if is_timed or spikes or self._needs_every_step():
            what = "a batch with t, delays, spikes or traces that learns before its runs are over"
            raise cannot(self.stage.place, what, "Use `batch: 1`, or learn after the run.")

    def _run_together(self, step: stages.Run) -> str:
        self._require_timeless()
        clocked = (
            line.slot for part in self.network.parts.values() for line in part.lines("every_step")
        )
        if self.survey.learned.intersection(clocked) or "rk" in self.network.loaded.spec.method:
            what = "a batch that learns in `every_step`, or under rk2 or rk4"
            raise cannot(self.stage.place, what, "Use `batch: 1`, or learn on an event.")
        self.elapsed += step.steps
        arguments = [self.draft.steps(step.steps), "samples", *self._switches(learn=True)]
        return f"run_together({', '.join(arguments)})"

    def with_row(self, lines: list[str]) -> list[str]:
        shows_data = any("[row]" in line for line in lines)
        return [f"row = {self.inputs.order(self.stage)}[sample]", *lines] if shows_data else lines

    def _needs_every_step(self) -> bool:
        is_traced = any(probe.kind == "trace" for probe in self.stage.probes)
        return is_traced or self.survey.needs_the_time or any(self.clamped.values())

    def _learns(self, step: stages.Step | None) -> bool:
        if isinstance(step, stages.Emit):
            handlers = (part.on(step.event) for part in self.network.parts.values())
            changed = {line.slot for lines in handlers for line in lines}
        else:
            changed = self.survey.moving if isinstance(step, stages.Run) and step.learn else set()
        return self.stage.learn and bool(changed & self.survey.learned)

    def _step(self, step: stages.Step | None, raw: object) -> Iterator[str]:
        match step:
            case None:
                yield from self.records("final")
            case stages.Set(values):
                old, self.parameters = self.parameters, values
                if keys := {key for key in {*old, *values} if old.get(key) != values.get(key)}:
                    yield f"change({settings(self.network, self.names.parameters, values, keys)})"
            case stages.Present(values):
                assert isinstance(raw, dict)
                yield from (f'renewed.pop("{it}", None)' for it in values if self.clamped.get(it))
                yield from self.inputs.present(self.stage, step, raw)
                self.clamped |= {
                    s: self.inputs.is_timed(self.stage, it) for s, it in values.items()
                }
            case stages.Release(slots):
                yield from (f'renewed.pop("{it}", None)' for it in slots if self.clamped.pop(it))
                yield from self.let_go(slots)
            case stages.Emit(event):
                yield from ["hold()"] if self.survey.held and not self.elapsed else []
                if handlers := [it for it in self._handlers(event) if it]:
                    yield f"emit({', '.join(handlers)})"
            case stages.Run(steps, learn) if steps:
                duration = self.names.parameters.get(str(raw)) or self.draft.steps(steps)
                yield f"run({', '.join([duration, *self._switches(learn)])})"
                self.elapsed += steps
            case stages.Settle() if step.steps:
                yield from self._settle(step)
                self.elapsed += step.steps

    def let_go(self, slots: tuple[Slot, ...]) -> list[str]:
        items = (self.network.stored[slot] for slot in dict.fromkeys(slots))
        return [f"release({self.names.of(it.var)})" for it in items if not it.changes_itself]

    def _switches(self, learn: bool) -> list[str]:
        held = {*self.clamped, *(() if learn and self.stage.learn else self.survey.learned)}
        return sorted({f"{name}=0" for slot, name in self.draft.switches.items() if slot in held})

    def _is_live(self, item: Variable | None) -> bool:
        return not item or (
            item.slot not in self.clamped and (self.stage.learn or item.role != "learned")
        )

    def _handlers(self, event: str) -> Iterator[str]:
        for name, part in self.network.parts.items():
            code = self.objects.statements(name, "events", event) if event in part.events else []
            if any(item and self._is_live(item) for _, item in code):
                yield self.draft.handler(
                    name, event, [it for it, item in code if self._is_live(item)]
                )

    def _lesson(self, step: stages.Step | None) -> Iterator[str]:
        """A step that changes learned variables, in a batch."""
        if isinstance(step, stages.Run):
            yield self._run_together(step)
            return
        assert isinstance(step, stages.Emit)
        fresh = ["hold()"] if self.survey.held and not self.elapsed else []
        if fresh := fresh + (["update_sums()"] if self.schedule.has_sums else []):
            yield from ["for _ in each(samples):", *indented(fresh)]
        for name in (name for name, it in self.network.parts.items() if step.event in it.events):
            for text, item in self.objects.statements(name, "events", step.event, stored=True):
                if not self._is_live(item):
                    continue
                line = self.draft.handler(name, step.event, [text])
                if item and item.role == "learned":
                    yield f"average({line}, {self.names.of(item.var)}, samples)"
                else:
                    yield from ["for _ in each(samples):", f"    {line}.run()"]

    def _settle(self, step: stages.Settle) -> Iterator[str]:
        limits = []
        for slot, top in step.speeds.items():
            item = self.network.stored[slot]
            speed = f"{self.names.parts[slot.owner]}.{self._speed(item)}"
            limits.append(f"({self.names.of(item.var)}, {speed}, {top:.15g})")
        arguments = [self.draft.steps(step.steps), f"[{', '.join(limits)}]"]
        if patience := max((line.steps for line in delay_lines(self.network)), default=0):
            arguments.append(f"patience={patience}")
        if self._needs_every_step():
            arguments.append("stop_early=False")
        yield listing("settle", [*arguments, *self._switches(learn=False)], "()")

    def _speed(self, item: Variable) -> str:
        """A variable for how far this one would move in a second."""
        assert item.slot
        own = self.names.variables[item.var]
        if item.slot not in self.speeds:
            name = self.draft.add_variable(item.owner, f"{own}_speed", item.equation.unit)
            slope = self.objects.rewriter(item).text(
                item.equation.text, dim=item.dim / brian.seconds()
            )
            line = f"{name} = ({slope}) * second"
            self.speeds[item.slot] = name
            self.draft.speed_handlers.append(self.draft.handler(item.owner, name, [line]))
        return self.speeds[item.slot]

    def records(self, kind: str) -> list[str]:
        probes = [probe for probe in self.stage.probes if probe.kind == kind]
        lines = ["update_sums()"] if probes and self.schedule.has_sums else []
        return lines + [it for probe in probes for it in self.recording("record", probe)]

    def recording(self, function: str, probe: Probe, *more: str) -> list[str]:
        key = f'"{self.stage.name}/{probe.kind}/{probe.variable}"'
        neurons = [] if probe.elements is None else [str(probe.elements.tolist())]
        line = f"{function}({', '.join([key, self.names.of(probe.variable.var), *neurons, *more])})"
        is_thinned = probe.every_trials > 1 and probe.kind != "end"
        return [f"if sample % {probe.every_trials} == 0:", f"    {line}"] if is_thinned else [line]


def _written_steps(spec: StageSpec) -> list[object]:
    """What the user wrote for each of the stage's checked steps."""
    found: list[Amount | object] = [spec.present] if spec.present else []
    for step in spec.trial:
        found += listed(step.emit) if step.emit is not None else [step.present or step.run or {}]
    return found
