"""Reads and checks the protocol."""

import itertools
import math
from collections.abc import Iterator, Mapping

import numpy as np

from netsim.data import Dataset
from netsim.errors import Place, SpecError, suggest
from netsim.language.equations.quantities import (
    Parameters,
    Quantity,
    read_count,
    read_duration,
    read_in_unit,
    read_quantity,
    whole_steps,
)
from netsim.language.equations.syntax import check_name
from netsim.language.spec.base import Keys
from netsim.language.spec.schema import Loop, Record, Span, StageSpec, listed
from netsim.model.declarations import stage_specs
from netsim.model.definitions import Definitions
from netsim.model.parts import Group, Part
from netsim.model.settings import Changes, Settings
from netsim.model.stages import Probe, Stage, StagePlan, Sweep, Visit
from netsim.model.statements import is_uniform
from netsim.model.trials import TrialReader

MAX_SWEEP = 10_000
MAX_VISITS = 1_000_000
_AXES = {"trial", "time", "neuron", "target", "source", "synapse", "spike", "repeat"}


class ProtocolReader:
    def __init__(
        self,
        definitions: Definitions,
        parts: Mapping[str, Part],
        datasets: Mapping[str, Dataset],
        dt: float,
    ) -> None:
        self.definitions, self.parts, self.datasets, self.dt = definitions, parts, datasets, dt
        self.loaded = definitions.declared.loaded
        self.places = self.loaded.places
        self.settings = Settings(definitions)

    def plans(self) -> dict[str, StagePlan]:
        plans: dict[str, StagePlan] = {}
        for keys, spec in stage_specs(self.loaded):
            check_name(keys[-1], self.places(*keys))
            if keys[-1] in plans:
                raise SpecError(self.places(*keys), "two stages have this name", "Rename one.")
            loop = self.loaded.spec.protocol[keys[1]]
            repeats = None
            if isinstance(loop, Loop):
                place = self.places(*keys[:2], "repeat")
                repeats = read_count(loop.repeat, self.loaded.parameters, place)
            plans[keys[-1]] = self._plan(keys, spec, repeats)
        if sum(len(plan.variants) * (plan.repeats or 1) for plan in plans.values()) > MAX_VISITS:
            cause = f"the protocol would go through over {MAX_VISITS:,} stages"
            raise SpecError(self.places("protocol"), cause, "Use more trials and fewer repeats.")
        return plans

    def _plan(self, keys: tuple[str, ...], spec: StageSpec, repeats: int | None) -> StagePlan:
        own = self.settings.amended({}, spec.set, self.places(*keys, "set"))
        if not spec.sweep:
            return StagePlan(keys, (self._stage(keys, spec, own),), None, repeats)
        if len(spec.sweep) > 1:
            way_out = "For a grid of several, use the command `netsim sweep`."
            raise SpecError(self.places(*keys, "sweep"), "a stage sweeps one parameter", way_out)
        [(name, given)] = spec.sweep.items()
        place = self.places(*keys, "sweep", name)
        if name in _AXES:
            raise SpecError(
                place, f"results already have an axis '{name}'", "Rename the parameter."
            )
        raws = self._spanned(given, own, place) if isinstance(given, Span) else given
        if not 0 < len(raws) <= MAX_SWEEP:
            raise SpecError(place, f"a sweep takes 1 to {MAX_SWEEP:,} values", "Check the list.")
        settings = [self.settings.amended(own, {name: raw}, place) for raw in raws]
        variants = tuple(self._stage(keys, spec, changes) for changes in settings)
        if len({_recorded_shape(stage) for stage in variants}) > 1:
            cause = "the sweep changes the length of what the stage records"
            raise SpecError(
                place, cause, "Record only `final` and `end`, over a fixed number of trials."
            )
        values = tuple(self.settings.values(changes)[name].value for changes in settings)
        return StagePlan(keys, variants, Sweep(name, values), repeats)

    def _spanned(self, span: Span, changes: Changes, place: Place) -> list[Quantity]:
        known = self.settings.values(changes)
        dim = read_quantity(span.stop, known, place).dim
        ends = (span.start, span.stop, span.step)
        start, stop, step = (read_in_unit(raw, dim, known, place) for raw in ends)
        count = math.floor(min((stop - start) / step + 1e-9, MAX_SWEEP)) + 1 if step else 0
        return [Quantity(start + n * step, dim) for n in range(max(count, 0))]

    def _stage(self, keys: tuple[str, ...], spec: StageSpec, changes: Changes) -> Stage:
        known, place = self.settings.values(changes), self.places(*keys)
        data, part, epoch = self._data(spec.data, self.places(*keys, "data"))
        trials = self._trials(keys, spec, epoch, known)
        batch = epoch or trials
        if spec.batch != "all":
            batch = min(batch, read_count(spec.batch, known, self.places(*keys, "batch")))
        reset = (data is not None or trials > 1) if spec.reset is None else spec.reset
        if min(batch, trials) > 1 and not reset:
            cause = "the samples of a batch run side by side, so each needs the reset"
            raise SpecError(
                self.places(*keys, "batch"), cause, "Use `batch: 1`, or allow the reset."
            )
        dataset = self.datasets[data] if data else None
        trial = TrialReader(self.definitions, self.parts, dataset, self.settings, self.dt)
        probes, spikes = self._records(keys, spec, known)
        return Stage(
            name=keys[-1],
            place=place,
            parameters=self.settings.differences(changes),
            data=data,
            part=part,
            epoch=epoch,
            trials=trials,
            batch=min(batch, trials),
            shuffle=spec.shuffle,
            learn=spec.learn,
            reset=reset,
            steps=tuple(trial.read(keys, spec, changes)),
            probes=probes,
            spikes=spikes,
            restart=not spec.learn if spec.restart is None else spec.restart,
        )

    def _data(self, given: str | None, place: Place) -> tuple[str | None, str, int | None]:
        if given is None:
            return None, "", None
        name, _, part = given.partition(".")
        if name not in self.datasets or part not in self.datasets[name].parts:
            known = (
                f"{key}.{piece}".rstrip(".")
                for key, dataset in self.datasets.items()
                for piece in dataset.parts
            )
            raise SpecError(place, f"there is no data set '{given}'", suggest(given, known))
        return name, part, self.datasets[name].parts[part]

    def _trials(
        self, keys: tuple[str, ...], spec: StageSpec, epoch: int | None, known: Parameters
    ) -> int:
        place = self.places(*keys, "epochs")
        if spec.trials is not None:
            if spec.epochs is not None:
                raise SpecError(place, "a stage takes `epochs` or `trials`", "Remove one.")
            return read_count(spec.trials, known, self.places(*keys, "trials"))
        if epoch is None and (spec.epochs is not None or spec.data is not None):
            cause = "there is no fixed number of samples to make an epoch of"
            raise SpecError(place, cause, "Give `trials`.")
        return (epoch or 1) * read_count(1 if spec.epochs is None else spec.epochs, known, place)

    def _records(
        self, keys: tuple[str, ...], spec: StageSpec, known: Parameters
    ) -> tuple[tuple[Probe, ...], tuple[str, ...]]:
        probes: dict[tuple[str, str], Probe] = {}
        spikes: dict[str, None] = {}
        for number, record in enumerate(listed(spec.record)):
            at: Keys = (
                (*keys, "record", number) if isinstance(spec.record, list) else (*keys, "record")
            )
            for probe in self._probes(record, at, known):
                if probes.setdefault((probe.kind, str(probe.variable)), probe) is not probe:
                    cause = f"'{probe.variable}' is recorded twice as `{probe.kind}`"
                    raise SpecError(self.places(*at, probe.kind), cause, "Keep one.")
            spiking = [
                name for name, part in self.parts.items() if isinstance(part, Group) and part.spikes
            ]
            for name in listed(record.spikes):
                if name not in spiking:
                    cause = f"there is no spiking group '{name}'"
                    raise SpecError(self.places(*at, "spikes"), cause, suggest(name, spiking))
                spikes[name] = None
        return tuple(probes.values()), tuple(spikes)

    def _probes(
        self, record: Record, at: tuple[str | int, ...], known: Parameters
    ) -> Iterator[Probe]:
        every, place = 1, self.places(*at, "every")
        if record.every is not None:
            if not record.trace:
                way_out = "Add one; or thin `final` with `every_trials`."
                self.loaded.refuse(place, "`every` needs a `trace`", way_out)
            every = whole_steps(
                read_duration(record.every, known, self.dt, place), self.dt, place, least=1
            )
        every_trials = read_count(record.every_trials, known, self.places(*at, "every_trials"))
        for kind in ("trace", "final", "end"):
            for name in listed(getattr(record, kind)):
                variable = self.definitions.declared.find(name, self.places(*at, kind))
                owner, elements = self.parts[variable.owner], None
                if isinstance(owner, Group) and kind != "end":
                    elements = _neurons(record, owner.size, known, self.places(*at, "neurons"))
                    if is_uniform(self.definitions.values[variable.var]):
                        elements = np.zeros(1, dtype=np.int64)
                yield Probe(kind, variable, every, every_trials, elements)


def _neurons(record: Record, size: int, known: Parameters, place: Place) -> np.ndarray | None:
    if record.neurons is None:
        return None
    if not isinstance(record.neurons, list):
        return np.arange(min(size, read_count(record.neurons, known, place)))
    distinct = 0 < len(set(record.neurons)) == len(record.neurons)
    if not (distinct and all(0 <= index < size for index in record.neurons)):
        raise SpecError(place, f"the group has neurons 0 to {size - 1}", "List each one once.")
    return np.array(record.neurons, dtype=np.int64)


def _recorded_shape(stage: Stage) -> tuple[int, ...]:
    shape = [stage.trials]
    for probe in stage.probes:
        shape += [probe.every_trials, -1 if probe.elements is None else len(probe.elements)]
        shape += [stage.duration, probe.every_steps] if probe.kind == "trace" else []
    return tuple(shape)


def running_order(plans: Mapping[str, StagePlan]) -> list[Visit]:
    order = []
    for _, together in itertools.groupby(plans.items(), key=lambda pair: pair[1].keys[1]):
        loop = dict(together)
        for repeat in range(next(iter(loop.values())).repeats or 1):
            for name, plan in loop.items():
                order += [Visit(name, repeat, variant) for variant in range(len(plan.variants))]
    return order
