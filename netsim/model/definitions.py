"""Writes out subexpressions and sums, so that each value is a function of the stored state."""

import graphlib
from collections.abc import Collection, Mapping
from typing import TypeVar

from netsim.errors import SpecError
from netsim.language.equations import brian
from netsim.language.equations import integrators as integration
from netsim.language.equations.lines import Equation
from netsim.language.equations.translator import require_unit, translate
from netsim.language.equations.tree import (
    ONE,
    Expr,
    Name,
    Num,
    Param,
    Random,
    add_all,
    call,
    rewrite,
    substitute,
)
from netsim.model.declarations import Declarations, SumLine
from netsim.model.parts import Variable
from netsim.model.scopes import Scopes
from netsim.model.terms import TIME, At, Clock, Past, Side, Slot, Total, Var, on_side, opposite

Key = TypeVar("Key")


class Definitions:
    def __init__(
        self, declared: Declarations, scopes: Scopes, rate_delays: Mapping[str, int | None]
    ) -> None:
        """`rate_delays` is in steps, and None where a set's delays differ between synapses."""
        self.declared, self.scopes, self.rate_delays = declared, scopes, rate_delays
        self.variables = {
            item.var: item for table in declared.variables.values() for item in table.values()
        }
        self.written = {
            var: self._translate(var.owner, item.equation, item.dim)
            for var, item in self.variables.items()
            if item.equation.kind != "stored"
        }
        self.within_synapses: dict[Var, Expr] = {}
        self.caught_up: dict[Var, Expr] = {}
        for owner in declared.spec.synapses:
            self._inline_synaptic(owner)
        self.values: dict[Var, Expr] = {
            v: item.slot for v, item in self.variables.items() if item.slot
        }
        self.values_at_start = dict(self.values)
        self.step_constants: dict[Slot, Expr] = {}
        self._write_out_groups()
        for var, expr in self.within_synapses.items():
            self.values[var] = self.expand(var.owner, expr, delayed=["pre"])

    def expand(
        self,
        owner: str,
        expr: Expr,
        delayed: Collection[Side] = (),
        at_start: bool = False,
        caught_up: bool = False,
    ) -> Expr:
        """`expr` in terms of slots, with the `delayed` sides read as they were a delay ago."""
        if not expr.has(Var):
            return expr
        values = self.values_at_start if at_start else self.values
        return substitute(self._localise(owner, expr, delayed, caught_up), values)

    def slope(self, item: Variable) -> Expr:
        return self.expand(item.owner, self.written[item.var], delayed=["pre"])

    def _translate(self, owner: str, equation: Equation, dim: brian.Dimension) -> Expr:
        differential = equation.kind == "differential"
        noise = self.scopes.noise(owner, equation.text) if differential else {}
        stream = f"{owner}.{equation.name}"
        found = translate(equation.text, self.scopes.of(owner, noise), equation.place, stream)
        if found.expr.has(Random) and "constant over dt" not in equation.flags:
            raise SpecError(
                equation.place,
                f"'{equation.name}' would draw a new random number each time it is read",
                "Draw it in a subexpression flagged (constant over dt), or use xi for noise.",
            )
        # Plain `xi` is a noise of its own in each equation; `xi_name` is shared by name.
        own_noise = {noise["xi"].expr: Name(f"{stream}.xi")} if "xi" in noise else {}
        what = f"d{equation.name}/dt" if differential else f"'{equation.name}'"
        wanted = dim / brian.seconds() if differential else dim
        return substitute(require_unit(found, wanted, what, equation.place), own_noise)

    def _localise(
        self, owner: str, expr: Expr, delayed: Collection[Side], caught_up: bool = False
    ) -> Expr:
        """Write out a synapse set's own subexpressions, and put its delay on what it reads."""
        if owner not in self.declared.spec.synapses:
            return expr
        expr = substitute(expr, self.caught_up if caught_up else self.within_synapses)
        steps = self.rate_delays[owner]
        if steps == 0 or not delayed:
            return expr

        def delay(node: Expr) -> Expr:
            if not (isinstance(node, At) and isinstance(node.term, Var) and node.side in delayed):
                return node
            if self.variables[node.term].role == "constant":
                return node
            if steps is None:
                raise SpecError(
                    self.declared.place(owner, "delay"),
                    f"'{node.term}' is read through a delay that differs between synapses",
                    "Only spikes can have such delays; use a synapse set for each delay.",
                )
            storage = self.variables[node.term].storage
            return on_side(Past(node.term.owner, node.term.name, steps, storage), node.side)

        return rewrite(expr, delay)

    def _inline_synaptic(self, owner: str) -> None:
        own = self.declared.variables[owner].values()
        derived = {item.var: self.written[item.var] for item in own if item.role == "derived"}
        order = self._ordered(derived) if derived else []
        for var in order:
            self.caught_up[var] = substitute(derived[var], self.caught_up)
        lazy = self._event_driven(owner)
        self.within_synapses |= lazy
        self.within_synapses |= {var: substitute(self.caught_up[var], lazy) for var in order}

    def _event_driven(self, owner: str) -> dict[Var, Expr]:
        """Each event-driven variable's present value, from the one stored at its last event."""
        own = self.declared.variables[owner]
        lazy = {item.var: item.slot for item in own.values() if "event-driven" in item.flags}
        slots = {var: slot for var, slot in lazy.items() if slot}
        if not slots:
            return {}
        slopes: dict[Expr, Expr] = {}
        for var, slot in slots.items():
            slopes[slot] = substitute(substitute(self.written[var], self.caught_up), slots)
            for other in slopes[slot].find(Var):
                self._require_still_between_spikes(var, self.variables[other])
        place = self.variables[next(iter(slots))].equation.place
        elapsed = TIME - own["lastupdate"].var
        solved = integration.step(slopes, "exact", TIME, elapsed, place)
        return {var: solved[slot] for var, slot in slots.items()}

    def _require_still_between_spikes(self, lazy: Var, read: Variable) -> None:
        """A synapse's own statements first bring it up to date, but nothing else does."""
        is_own = read.owner == lazy.owner
        if is_own and read.equation.kind == "stored":
            return
        if not self._is_constant(read):
            self.declared.loaded.refuse(
                self.variables[lazy].equation.place,
                f"'{lazy.name}' is event-driven but reads '{read}', which changes between spikes",
                "Flag both, or neither." if is_own else "Flag it (clock-driven) instead.",
            )

    def _is_constant(self, variable: Variable) -> bool:
        written = self.written.get(variable.var)
        if variable.role != "derived" or written is None:
            return variable.role == "constant"
        reads = (self.variables[var] for var in written.find(Var) if var is not variable.var)
        return not written.find(Clock) and all(map(self._is_constant, reads))

    def _term(self, var: Var, line: SumLine) -> Expr:
        dim, _ = self.declared.unit_of(line.equation)
        wanted = self.variables[var].dim
        if dim is not wanted:
            raise SpecError(
                line.equation.place,
                f"the sum has the unit {brian.unit_name(dim)}, "
                f"but '{var}' has {brian.unit_name(wanted)}",
                "Give them the same unit.",
            )
        term = self._translate(line.synapses, line.equation, dim)
        return self._localise(line.synapses, term, [opposite(line.side)])

    def _write_out_groups(self) -> None:
        now: dict[Var, Expr] = {}
        at_start: dict[Var, Expr] = {}
        for var, item in self.variables.items():
            if var in self.declared.sums:
                lines = self.declared.sums[var]
                totals = [
                    line.kind(self._term(var, line), line.synapses, line.side) for line in lines
                ]
                now[var] = _gathered(totals)
                at_start[var] = _gathered([t for t in totals if not self.rate_delays[t.synapses]])
            elif item.equation.kind == "subexpression" and var not in self.within_synapses:
                expr = self._localise(var.owner, self.written[var], ["pre"])
                now[var] = at_start[var] = as_declared_type(expr, item.type)
        starts_alike = not any(self.rate_delays.values())
        for var in self._ordered(now):
            value = substitute(now[var], self.values)
            if slot := self.variables[var].slot:
                self.step_constants[slot], starts_alike = value, False
            else:
                self.values[var] = value
            if not starts_alike:
                value = substitute(at_start[var], self.values_at_start)
            self.values_at_start[var] = value

    def _ordered(self, written: Mapping[Var, Expr]) -> list[Var]:
        """The keys, each after those that it reads."""
        sorter = graphlib.TopologicalSorter[Var]()
        for var in sorted(written, key=str):
            sorter.add(var, *(read for read in written[var].find(Var) if read in written))
        try:
            return list(sorter.static_order())
        except graphlib.CycleError as cycle:
            loop = cycle.args[1][:-1]
        path = " -> ".join(map(str, [*loop, loop[0]]))
        raise SpecError(
            self.variables[loop[0]].equation.place,
            f"these values form a loop with no time in it: {path}",
            "Give one of them a differential equation, or give a synapse set in the loop a delay.",
        )


def _gathered(totals: list[Total]) -> Expr:
    """What the terms of several sets come to. It is 0 for a neuron that none of them reaches."""
    if not totals or totals[0].reducer == "sum":
        return add_all(totals)
    greatest: Expr = totals[0]
    for total in totals[1:]:
        greatest = call("maximum", greatest, total)
    return call("where", add_all(Total(ONE, one.synapses, one.side) for one in totals), greatest, 0)


def as_declared_type(expr: Expr, declared: str) -> Expr:
    if declared == "integer":
        return call("int", expr)
    return call("!=", expr, 0) if declared == "boolean" else expr


def rebind(expr: Expr, values: Mapping[str, float]) -> Expr:
    """The same expression with other parameter values."""

    def change(node: Expr) -> Expr:
        if not isinstance(node, Param):
            return node
        if isinstance(node.origin, Expr):
            return node.origin.rebuilt(tuple(rebind(item, values) for item in node.origin.children))
        known = isinstance(node.origin, str) and node.origin in values
        return Param(node.origin, values[str(node.origin)]) if known else node

    return rewrite(expr, change, lambda node: node.has(Param)) if values else expr


def value_under(parameter: Param, values: Mapping[str, float]) -> float:
    found = rebind(parameter, values)
    assert isinstance(found, Num | Param)
    return found.value
