"""Reads the equations' left-hand sides: which variables exist, and the role of each."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from netsim.errors import Place, SpecError, suggest
from netsim.language.equations import brian
from netsim.language.equations.lines import Equation, Statement, split_equations, split_statements
from netsim.language.equations.syntax import NAME, check_name, check_variable_name
from netsim.language.spec.base import Keys
from netsim.language.spec.loader import LoadedSpec
from netsim.language.spec.schema import Body, GroupSpec, Loop, StageSpec, SynapsesSpec, listed
from netsim.model.parts import Role, Variable
from netsim.model.terms import SIDES, Domain, Greatest, Side, Slot, Storage, Total, Var

# The flags that gather a term over a neuron's synapses, and how.
REDUCERS = {"summed": Total, "max": Greatest}
_FLAGS_BY_KIND = {
    "differential": {"learned", "transient", "unless refractory", "event-driven", "clock-driven"},
    "subexpression": {*REDUCERS, "shared", "constant over dt"},
    "stored": {"learned", "transient", "constant", "shared"},
}
# Holds a random refractory period from one spike to the next.
DRAWN_PERIOD = "last_refractory"
_SYNAPSE_FLAGS = {*REDUCERS, "event-driven", "clock-driven"}
_EXCLUSIVE = (
    {"learned", "transient", "constant"},
    {"learned", "event-driven"},
    {"event-driven", "clock-driven"},
    {*REDUCERS, "shared"},
    {*REDUCERS, "constant over dt"},
)


@dataclass(frozen=True)
class SumLine:
    synapses: str
    side: Side
    equation: Equation

    @property
    def kind(self) -> type[Total]:
        return next(kind for flag, kind in REDUCERS.items() if flag in self.equation.flags)


class Declarations:
    def __init__(self, loaded: LoadedSpec, widened: Mapping[Var, Storage] | None = None) -> None:
        """`widened` has the variables that single precision could not carry."""
        self.widened = widened or {}
        self.loaded, self.spec, self.places = loaded, loaded.spec, loaded.places
        self.bodies: dict[str, Body] = {**self.spec.groups, **self.spec.synapses}
        self._check_names()
        self._units: dict[str, tuple[brian.Dimension, str]] = {}
        self.bookkeeping: set[Var] = set()
        """The variables that refractoriness and event-driven equations bring with them."""
        self.equations = {owner: self._read_equations(owner) for owner in self.bodies}
        self.sums: dict[Var, list[SumLine]] = defaultdict(list)
        for owner in sorted(self.spec.synapses):
            self._move_sums(owner)
        assigned = {
            found[0]
            for owner in self.bodies
            for key in self.blocks(owner)
            for statement in self.statements(owner, *key)
            if (found := self.resolve(owner, statement.target))
        }
        presented = {name for _, stage in stage_specs(loaded) for name in _presented_names(stage)}
        self.variables = {
            owner: {
                name: self._declare(owner, equation, assigned, presented)
                for name, equation in equations.items()
            }
            for owner, equations in self.equations.items()
        }

    def __getitem__(self, var: Var) -> Variable:
        return self.variables[var.owner][var.name]

    def domain(self, owner: str) -> Domain:
        return "neuron" if owner in self.spec.groups else "synapse"

    def keys(self, owner: str) -> Keys:
        return ("groups" if owner in self.spec.groups else "synapses", owner)

    def place(self, owner: str, *keys: str | int) -> Place:
        return self.places(*self.keys(owner), *keys)

    def unit_of(self, equation: Equation) -> tuple[brian.Dimension, str]:
        """The dimension and the type written after its colon."""
        if equation.unit not in self._units:
            self._units[equation.unit] = brian.declared_unit(equation.unit, equation.place)
        return self._units[equation.unit]

    def group_at(self, synapses: str, side: Side) -> str:
        body = self.spec.synapses[synapses]
        return body.source if side == "pre" else body.target

    def blocks(self, owner: str) -> list[tuple[str, ...]]:
        """The keys of everything in an object that holds statements."""
        own = ("reset",) if owner in self.spec.groups else ("on_pre", "on_post")
        events = [("events", event) for event in self.bodies[owner].events]
        return [*events, ("every_step",), *((key,) for key in own)]

    def statements(self, owner: str, *key: str) -> list[Statement]:
        code = getattr(self.bodies[owner], key[0])
        pieces = listed(code[key[1]] if len(key) > 1 else code)
        return [
            statement
            for number, piece in enumerate(pieces)
            if piece
            for statement in split_statements(piece, self.place(owner, *key, number))
        ]

    def resolve(self, owner: str, name: str) -> tuple[Var, Side | None] | None:
        """The variable that a name means inside an object, and for a neuron's its side."""
        if name in self.equations[owner]:
            return Var(owner, name), None
        if owner in self.spec.synapses:
            stem, _, ending = name.rpartition("_")
            side: Side = "pre" if ending == "pre" else "post"
            bare, group = stem if ending in SIDES else name, self.group_at(owner, side)
            if bare in self.equations[group]:
                return Var(group, bare), side
        return None

    def find(self, name: str, place: Place) -> Variable:
        """A variable by its NAME.VARIABLE."""
        owner, _, own = name.partition(".")
        if own not in self.variables.get(owner, {}):
            known = (str(item) for table in self.variables.values() for item in table.values())
            raise SpecError(place, f"there is no variable '{name}'", suggest(name, known))
        return self.variables[owner][own]

    def _check_names(self) -> None:
        for owner in self.bodies:
            check_name(owner, self.place(owner))
        for owner, body in self.spec.synapses.items():
            if owner in self.spec.groups:
                cause = f"'{owner}' names both a group and a synapse set"
                raise SpecError(self.places("synapses", owner), cause, "Rename one.")
            for key, group in (("from", body.source), ("to", body.target)):
                if group not in self.spec.groups:
                    cause = f"there is no group '{group}'"
                    raise SpecError(self.place(owner, key), cause, suggest(group, self.spec.groups))

    def _read_equations(self, owner: str) -> dict[str, Equation]:
        body, found = self.bodies[owner], dict[str, Equation]()
        for number, piece in enumerate(listed(body.equations)):
            for equation in split_equations(piece, self.place(owner, "equations", number)):
                self._check_equation(equation, body)
                if equation.name in found:
                    equation = _agreeing(found[equation.name], equation)
                    self._check_flags(equation)
                found[equation.name] = equation
        added = {}
        if isinstance(body, GroupSpec) and body.refractory is not None:
            added = {"lastspike": "second", "not_refractory": "boolean"}
            texts = [str(body.refractory)]
            if any(word in found for word in re.findall(NAME, texts[0])):
                texts += [equation.text for equation in found.values()]
            if re.search(r"\b(randn?|poisson) *\(", " ".join(texts)):
                added[DRAWN_PERIOD] = "second"
        if any("event-driven" in equation.flags for equation in found.values()):
            added = {"lastupdate": "second"}
        for name in added.keys() & found.keys():
            raise SpecError(found[name].place, f"netsim declares '{name}' here", "Remove the line.")
        if not added:
            return found
        self.bookkeeping |= {Var(owner, name) for name in added}
        flags = frozenset({"transient"})
        return found | {
            name: Equation(name, "stored", "", unit, flags, self.place(owner))
            for name, unit in added.items()
        }

    def _check_equation(self, equation: Equation, body: Body) -> None:
        name, flags, place = equation.name, equation.flags, equation.place
        if flags.isdisjoint(REDUCERS):
            check_variable_name(name, place)
        if name in self.loaded.parameters:
            raise SpecError(place, f"'{name}' is a parameter and a variable", "Rename one.")
        elsewhere = {"unless refractory"} if isinstance(body, SynapsesSpec) else _SYNAPSE_FLAGS
        allowed = _FLAGS_BY_KIND[equation.kind] - elsewhere
        for flag in sorted(flags - allowed):
            way_out = f"This kind of line takes: {', '.join(sorted(allowed))}."
            raise SpecError(place, f"'{name}' cannot be flagged ({flag}) here", way_out)
        self._check_flags(equation)
        if "unless refractory" in flags and getattr(body, "refractory", None) is None:
            raise SpecError(place, "the group has no `refractory`", "Add one, or drop the flag.")

    @staticmethod
    def _check_flags(equation: Equation) -> None:
        for exclusive in _EXCLUSIVE if len(equation.flags) > 1 else ():
            if len(both := sorted(equation.flags & exclusive)) > 1:
                cause = f"'{equation.name}' cannot be both ({both[0]}) and ({both[1]})"
                raise SpecError(equation.place, cause, "Keep one flag.")

    def _move_sums(self, owner: str) -> None:
        own = self.equations[owner]
        for name in [name for name, equation in own.items() if equation.flags & {*REDUCERS}]:
            equation = own.pop(name)
            stem, _, side = name.rpartition("_")
            if side not in ("pre", "post"):
                way_out = f"Write {name}_post or {name}_pre."
                raise SpecError(equation.place, "a sum must name its side", way_out)
            chosen: Side = "pre" if side == "pre" else "post"
            group = self.group_at(owner, chosen)
            target = self.equations[group].get(stem)
            if target is None or target.kind != "stored" or target.flags:
                raise SpecError(
                    equation.place,
                    f"the group '{group}' has no plain variable '{stem}' to sum into",
                    f"Declare `{stem} : {equation.unit}` there, with no equation and no flag.",
                )
            lines = self.sums[Var(group, stem)]
            lines.append(SumLine(owner, chosen, equation))
            if lines[0].kind is not lines[-1].kind:
                cause = f"'{group}.{stem}' gets both a (summed) and a (max) term"
                raise SpecError(equation.place, cause, "Give each its own variable.")

    def _declare(
        self, owner: str, equation: Equation, assigned: set[Var], presented: set[str]
    ) -> Variable:
        var, flags = Var(owner, equation.name), equation.flags
        dim, kind = self.unit_of(equation)
        if kind != "float" and equation.kind == "differential":
            raise SpecError(
                equation.place, f"a differential equation cannot be {kind}", "Use ': 1'."
            )
        is_step_constant = "constant over dt" in flags
        changes = equation.kind == "differential" or var in assigned or is_step_constant
        changes = changes or var in self.bookkeeping
        role: Role = "transient" if changes or str(var) in presented else "constant"
        if "learned" in flags:
            role = "learned"
        storage = self._storage(var, dim, kind)
        if var in self.sums or (equation.kind == "subexpression" and not is_step_constant):
            return Variable(owner, equation, dim, kind, "derived", storage, None, False)
        domain = "scalar" if "shared" in flags else self.domain(owner)
        slot = Slot(owner, var.name, domain, role == "transient", storage)
        return Variable(owner, equation, dim, kind, role, storage, slot, changes)

    def _storage(self, var: Var, dim: brian.Dimension, kind: str) -> Storage:
        if var in self.bookkeeping:
            return "flag" if kind == "boolean" else "double"
        if self.spec.precision != "single":
            return "real"
        # Single precision stops counting at 2**24, and a late time no longer tells steps apart.
        # In the other units, such as amp and farad, a product of a few values is out of its range.
        if kind == "integer" or brian.unit_name(dim) not in ("1", "volt", "hertz"):
            return "double"
        return self.widened.get(var, "real")


def _agreeing(before: Equation, equation: Equation) -> Equation:
    """Two types may both declare a variable, and one of them may give it its equation."""
    first, second = sorted((before, equation), key=lambda line: line.kind == "stored")
    same = (first.kind, first.text) == (second.kind, second.text)
    if first.unit != second.unit or not (same or second.kind == "stored"):
        raise SpecError(equation.place, f"'{equation.name}' is defined twice", "Keep one line.")
    return replace(first, flags=first.flags | second.flags)


def stage_specs(loaded: LoadedSpec) -> Iterator[tuple[tuple[str, ...], StageSpec]]:
    """Each stage with the keys that lead to it, those inside loops too."""
    for name, entry in loaded.spec.protocol.items():
        if isinstance(entry, Loop):
            for inner, stage in entry.stages.items():
                yield ("protocol", name, "stages", inner), stage
        else:
            yield ("protocol", name), entry


def _presented_names(stage: StageSpec) -> list[str]:
    return [*stage.present, *(name for step in stage.trial for name in step.present or {})]
