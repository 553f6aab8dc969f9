"""Reads and checks the steps of a trial."""

import re
from collections.abc import Iterator, Mapping

from netsim.data import Dataset
from netsim.errors import Place, SpecError, suggest
from netsim.language.equations import brian
from netsim.language.equations.integrators import noise_terms
from netsim.language.equations.quantities import (
    Parameters,
    read_amount,
    read_duration,
    read_in_unit,
    whole_steps,
)
from netsim.language.equations.syntax import NAME
from netsim.language.equations.translator import Typed, require_unit
from netsim.language.equations.tree import Expr, Name, Num, Random, substitute
from netsim.language.spec.base import Amount, Keys
from netsim.language.spec.schema import Settle, StageSpec, listed
from netsim.model import stages
from netsim.model.definitions import Definitions
from netsim.model.parts import Group, Part, Variable
from netsim.model.settings import Changes, Settings
from netsim.model.statements import for_variable
from netsim.model.terms import Slot, Var


class TrialReader:
    def __init__(
        self,
        definitions: Definitions,
        parts: Mapping[str, Part],
        dataset: Dataset | None,
        settings: Settings,
        dt: float,
    ) -> None:
        self.definitions, self.parts, self.dataset = definitions, parts, dataset
        self.settings, self.dt = settings, dt
        self.declared, self.places = definitions.declared, definitions.declared.places
        self.clamped: dict[str, Slot] = {}

    def read(self, keys: Keys, spec: StageSpec, changes: Changes) -> Iterator[stages.Step]:
        if spec.present:
            yield self._present(spec.present, (*keys, "present"))
        for number, step in enumerate(spec.trial):
            at, known = (*keys, "trial", number), self.settings.values(changes)
            if step.run is not None:
                yield stages.Run(self._steps(step.run, known, self.places(*at, "run")), step.learn)
            elif step.settle is not None:
                yield self._settle(step.settle, known, (*at, "settle"))
            elif step.present is not None:
                yield self._present(step.present, (*at, "present"))
            elif step.release is not None:
                yield self._release(listed(step.release), self.places(*at, "release"))
            elif step.set is not None:
                changes = self.settings.amended(changes, step.set, self.places(*at, "set"))
                yield stages.Set(self.settings.differences(changes))
            for event in listed(step.emit):
                yield self._emit(event, self.places(*at, "emit"))

    def _steps(self, raw: Amount, known: Parameters, place: Place) -> int:
        return whole_steps(read_duration(raw, known, self.dt, place), self.dt, place)

    def _emit(self, event: str, place: Place) -> stages.Emit:
        handled = {name for part in self.parts.values() for name in part.events}
        if event not in handled:
            raise SpecError(place, f"nothing handles the event '{event}'", suggest(event, handled))
        return stages.Emit(event)

    def _release(self, names: list[str], place: Place) -> stages.Release:
        for name in names:
            if name not in self.clamped:
                cause = f"'{name}' is not being presented"
                raise SpecError(place, cause, suggest(name, self.clamped))
        return stages.Release(tuple(self.clamped.pop(name) for name in dict.fromkeys(names)))

    def _present(self, given: Mapping[str, Amount], at: Keys) -> stages.Present:
        values = {}
        for name, raw in given.items():
            place = self.places(*at, name)
            item = self.declared.find(name, place)
            owner = self.parts[item.owner]
            storable = item.equation.kind != "subexpression" and item.role == "transient"
            if not (isinstance(owner, Group) and item.slot and storable):
                raise SpecError(
                    place,
                    f"'{name}' cannot be presented",
                    "Present a group's stored variable that is neither learned nor summed.",
                )
            self.clamped[name] = item.slot
            values[item.slot] = self._presented_value(item, owner, raw, place)
        return stages.Present(values)

    def _presented_value(self, item: Variable, group: Group, raw: Amount, place: Place) -> Expr:
        fields = self.dataset.fields if self.dataset else {}
        names = {
            name: Typed(Name(name), field.dim or brian.dimensionless())
            for name, field in fields.items()
        }
        scope = self.definitions.scopes.of(group.name, names)
        if raw in fields:
            # A field of plain numbers is in the variable's SI unit, and may have any name.
            found = Typed(Name(str(raw)), fields[str(raw)].dim or item.dim)
        elif (
            isinstance(raw, str)
            and re.fullmatch(NAME, raw)
            and (raw not in scope.names or raw == item.var.name)
        ):
            way_out = suggest(raw, fields) if self.dataset else "Give the stage its `data`."
            raise SpecError(place, f"there is no field '{raw}'", way_out)
        else:
            found = read_amount(raw, scope, place, f"present {item}")
        value = self.definitions.expand(
            group.name, require_unit(found, item.dim, f"'{item}'", place)
        )
        if moving := [slot for slot in value.find(Slot) if slot.per_sample]:
            raise SpecError(
                place,
                f"a presented value cannot depend on '{moving[0]}', which changes in a trial",
                "Make it a subexpression, or assign it in an event.",
            )
        single = {}
        for name in value.find(Name):
            field = fields[name.name]
            if field.width not in (1, group.size):
                raise SpecError(
                    place,
                    f"the field '{name.name}' has {field.width} values a sample, "
                    f"but '{group.name}' has {group.size} neurons",
                    f"Size the group after the field, with {{like: DATA.{name.name}}}.",
                )
            if field.frame_duration is not None:
                whole_steps(field.frame_duration, self.dt, place, least=1)
            if field.width == 1:
                single[name] = Num(2.0)
        if "shared" in item.flags and value.find(Name):
            for_variable(item, substitute(value, single), self.definitions, place)
            return value
        return for_variable(item, value, self.definitions, place)

    def _settle(self, spec: Settle, known: Parameters, at: Keys) -> stages.Settle:
        self._require_deterministic(self.places(*at))
        place = self.places(*at, "within")
        over = read_duration(spec.over, known, self.dt, self.places(*at, "over"))
        if over <= 0:
            raise SpecError(self.places(*at, "over"), "`over` must be positive", "Try 10 ms.")
        by_name = spec.within if isinstance(spec.within, dict) else {}
        moving = [
            self.declared[Var(slot.owner, slot.name)]
            for part in self.parts.values()
            for slot in part.slopes
            if slot.per_sample and slot not in self.clamped.values()
        ]
        for name in by_name.keys() - {"default"} - {item.var.name for item in moving}:
            if self.declared.find(name, place).equation.kind != "differential":
                cause = f"'{name}' has no differential equation, so it takes no tolerance"
                self.declared.loaded.refuse(place, cause, "Name the variables that it follows.")
        speeds = {}
        for item in moving:
            choices = (by_name.get(key) for key in (str(item), item.var.name, "default"))
            raw = next(
                (choice for choice in choices if choice is not None),
                None if by_name else spec.within,
            )
            if (
                raw is None
                or isinstance(raw, dict)
                or (not item.dim.is_dimensionless and not isinstance(raw, str))
            ):
                raise SpecError(
                    place,
                    f"'{item}' needs a tolerance with its unit, {brian.unit_name(item.dim)}",
                    f"Write within: {{{item}: ..., default: ...}}.",
                )
            assert item.slot
            speeds[item.slot] = read_in_unit(raw, item.dim, known, place) / over
        return stages.Settle(self._steps(spec.max, known, self.places(*at, "max")), speeds)

    def _require_deterministic(self, place: Place) -> None:
        random = {
            slot.owner
            for slot, value in self.definitions.step_constants.items()
            if value.has(Random)
        }
        for part in self.parts.values():
            slopes: dict[Expr, Expr] = {
                slot: slope for slot, slope in part.slopes.items() if slot.per_sample
            }
            reasons = {
                "has noise": noise_terms(slopes) or part.name in random,
                "spikes": isinstance(part, Group) and part.spikes,
                "has `every_step`": any(line.slot.per_sample for line in part.lines("every_step")),
            }
            for reason, applies in reasons.items():
                if applies:
                    cause = f"the network cannot settle, because '{part.name}' {reason}"
                    raise SpecError(place, cause, "Use `run`.")
