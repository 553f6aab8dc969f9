"""Checks the statements of handlers, resets and spike pathways."""

import re
from dataclasses import replace

from netsim.errors import Place, SpecError, suggest
from netsim.language.equations import brian
from netsim.language.equations.lines import Statement
from netsim.language.equations.syntax import NAME, check_variable_name
from netsim.language.equations.translator import Typed, require_unit, translate
from netsim.language.equations.tree import Expr, Num, Param, Random, call, rewrite
from netsim.model.definitions import Definitions, as_declared_type
from netsim.model.parts import Line, Lines, Variable
from netsim.model.storage import storage_for
from netsim.model.terms import (
    TIME,
    At,
    Clock,
    CommonRandom,
    Reduction,
    Side,
    Slot,
    Total,
    Var,
    bare_operands,
    is_per_sample,
    is_scalar,
)


def read_handler(definitions: Definitions, owner: str, *key: str) -> Lines:
    statements = definitions.declared.statements(owner, *key)
    return _Reader(definitions, owner, key, statements).read() if statements else ()


def catch_up(definitions: Definitions, owner: str) -> Lines:
    """The lines that bring a synapse set's event-driven variables up to the present."""
    own = definitions.declared.variables[owner]
    lazy = [item for item in own.values() if "event-driven" in item.flags]
    if not lazy:
        return ()
    place = lazy[0].equation.place
    news = {item.stored_slot: definitions.expand(owner, item.var) for item in lazy}
    lines = [*all_at_once(news), (own["lastupdate"].stored_slot, TIME)]
    return tuple(Line(slot, "=", value, place) for slot, value in lines)


def all_at_once(news: dict[Slot, Expr]) -> list[tuple[Slot, Expr]]:
    """Assignments, in order, that give each slot a value worked out from the old state."""
    first, last, waiting = [], [], dict(news)
    for slot, value in news.items():
        del waiting[slot]
        if any(slot in other.nodes for other in waiting.values()):
            spare = slot.beside("next", is_per_sample(value))
            first.append((spare, value))
            last.append((slot, spare))
        else:
            first.append((slot, value))
    return [*first, *last]


def is_uniform(expr: Expr) -> bool:
    """Whether all the neurons or synapses have the same value of it."""
    return all(
        is_scalar(node) or isinstance(node, Num | Param | Clock | CommonRandom)
        for node in bare_operands(expr)
    )


def for_variable(item: Variable, value: Expr, definitions: Definitions, place: Place) -> Expr:
    """A value made fit for a variable that may be (shared), an integer or a boolean."""
    if "shared" in item.flags:
        value = rewrite(value, lambda n: CommonRandom(n.stream) if isinstance(n, Random) else n)
        if not is_uniform(value):
            raise SpecError(
                place,
                f"'{item}' is (shared), but this value may differ from one element to the next",
                "Drop the flag, or use only parameters, shared values and reductions.",
            )
    return as_declared_type(value, item.type)


class _Reader:
    def __init__(
        self,
        definitions: Definitions,
        owner: str,
        key: tuple[str, ...],
        statements: list[Statement],
    ) -> None:
        self.definitions, self.declared = definitions, definitions.declared
        self.owner, self.key = owner, key
        self.statements = statements
        self.is_pathway = key[0] in ("on_pre", "on_post")
        self.follows_spikes = self.is_pathway or key[0] == "reset"
        own = self.declared.variables[owner]
        targets = {own[line.target].var for line in self.statements if line.target in own}
        # Event-driven variables must reach the present before they, or what drives them, change.
        driving = {
            Var(slot.owner, slot.name)
            for line in catch_up(definitions, owner)
            for slot in line.value.find(Slot)
        }
        self.catches_up = self.is_pathway or not targets.isdisjoint(driving)
        self.temporaries: dict[str, Typed] = {}
        self.lines: list[Line] = []

    def read(self) -> Lines:
        if self.catches_up:
            self.lines += catch_up(self.definitions, self.owner)
        last_read = {
            word: number
            for number, statement in enumerate(self.statements)
            for word in re.findall(NAME, statement.text)
            + ([statement.target] if statement.operator != "=" else [])
        }
        for number, statement in enumerate(self.statements):
            needed = {name for name in self.temporaries if last_read.get(name, -1) > number}
            found = self._value(statement, number)
            if target := self.declared.resolve(self.owner, statement.target):
                self._assign(statement, found, self.declared[target[0]], target[1], needed)
            else:
                self._define(statement, found, last_read.get(statement.target, -1) > number)
        return tuple(self.lines)

    def _value(self, statement: Statement, number: int) -> Typed:
        scope = self.definitions.scopes.of(self.owner, self.temporaries)
        stream = ".".join((self.owner, *self.key, str(number)))
        found = translate(statement.text, scope, statement.place, stream)
        delayed: list[Side] = [] if self.is_pathway else ["pre"]
        value = self.definitions.expand(self.owner, found.expr, delayed, caught_up=self.catches_up)
        if not self.follows_spikes:
            self._refuse_stale_sums(found.expr, value, statement.place)
        return Typed(value, found.dim)

    def _refuse_stale_sums(self, written: Expr, value: Expr, place: Place) -> None:
        assigned = {line.slot for line in self.lines[self._preamble :]}
        for total in (*value.find(Total), *value.find(Reduction)):
            for slot in total.find(Slot):
                if slot in assigned:
                    values = self.definitions.values
                    names = [str(var) for var in written.find(Var) if total in values[var].nodes]
                    raise SpecError(
                        place,
                        f"this reads {repr(names[0]) if names else 'a sum'}, which was summed "
                        f"before '{slot.name}' was changed above",
                        "Move the line to a second event, and emit that after this one.",
                    )

    @property
    def _preamble(self) -> int:
        return len(catch_up(self.definitions, self.owner)) if self.catches_up else 0

    def _define(self, statement: Statement, found: Typed, is_read_later: bool) -> None:
        name, place = statement.target, statement.place
        scope = self.definitions.scopes.of(self.owner)
        if name in self.definitions.scopes.parameters:
            way_out = "Use a stage's `set`, or make it a variable."
            raise SpecError(place, f"the parameter '{name}' cannot be assigned", way_out)
        if not is_read_later or (statement.operator != "=" and name not in self.temporaries):
            # Most likely a misspelt variable, and passing over it would be silently wrong.
            cause = f"'{name}' is not a variable, nor a temporary that is set and then read"
            raise SpecError(place, cause, suggest(name, scope.names))
        check_variable_name(name, place)
        if statement.operator != "=":
            before = self.temporaries[name]
            self._require_unit(statement, found, before.dim)
            found = Typed(call(statement.operator[0], before.expr, found.expr), before.dim)
        self.temporaries[name] = found

    def _assign(
        self,
        statement: Statement,
        found: Typed,
        item: Variable,
        side: Side | None,
        needed: set[str],
    ) -> None:
        self._require_assignable(item, side, statement.place)
        self._require_unit(statement, found, item.dim)
        slot = item.stored_slot
        target = At(slot, side) if side else slot
        line = Line(target, statement.operator, found.expr, statement.place)
        if item.type != "float" or "shared" in item.flags:
            whole = new_value(line) if item.type != "float" else line.value
            fitted = for_variable(item, whole, self.definitions, line.place)
            line = replace(
                line, operator="=" if item.type != "float" else line.operator, value=fitted
            )
        if "unless refractory" in item.flags and (side or self.key[0] == "every_step"):
            flag = self.declared.variables[item.owner]["not_refractory"].stored_slot
            awake = At(flag, side) if side else flag
            unchanged = {"=": target, "*=": Num(1.0), "/=": Num(1.0)}.get(line.operator, Num(0.0))
            line = replace(line, value=call("where", awake, line.value, unchanged))
        self._store_temporaries(slot, needed, statement.place)
        self.lines.append(line)

    def _store_temporaries(self, changing: Slot, needed: set[str], place: Place) -> None:
        """A temporary is just its expression, until something in it is about to change."""
        for name, found in self.temporaries.items():
            if name in needed and changing in found.expr.nodes:
                label = ".".join((*self.key, name, str(len(self.lines))))
                domain = "scalar" if is_uniform(found.expr) else self.declared.domain(self.owner)
                domain = self.declared.domain(self.owner) if self.follows_spikes else domain
                per_sample, storage = is_per_sample(found.expr), storage_for(found.expr)
                spare = Slot(self.owner, label, domain, per_sample, storage)
                self.lines.append(Line(spare, "=", found.expr, place))
                self.temporaries[name] = Typed(spare, found.dim)

    def _require_unit(self, statement: Statement, found: Typed, dim: brian.Dimension) -> None:
        scales = statement.operator in ("*=", "/=")
        what = f"the right-hand side of '{statement.target} {statement.operator}'"
        require_unit(found, brian.dimensionless() if scales else dim, what, statement.place)

    def _require_assignable(self, item: Variable, side: Side | None, place: Place) -> None:
        if side and not self.is_pathway:
            cause = f"a handler can only assign its own object's variables, and not '{item}'"
            way_out = "Sum into the group, and assign it in the group's own handler."
        elif item.role == "derived" or item.equation.kind == "subexpression":
            cause = f"'{item}' is worked out from other values, so it cannot be assigned"
            way_out = "Assign a stored variable."
        elif "constant" in item.flags or ("shared" in item.flags and self.follows_spikes):
            cause, way_out = f"the flags of '{item}' forbid assigning it here", "Drop the flag."
        else:
            return
        raise SpecError(place, cause, way_out)


def new_value(line: Line) -> Expr:
    """What the line's target holds after it."""
    return line.value if line.operator == "=" else call(line.operator[0], line.target, line.value)
