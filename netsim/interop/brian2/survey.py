"""Looks over a network for what its script needs, and for what Brian2 cannot do."""

import itertools
from collections.abc import Iterable, Iterator

import numpy as np

from netsim.interop.brian2.draft import Draft, cannot
from netsim.language.equations.linear import linear_form
from netsim.language.equations.tree import ONE, Expr, Name, Num, Param, Random, operands
from netsim.model import stages
from netsim.model.parts import Line, Lines, Part, Synapses
from netsim.model.terms import TIME, At, CommonRandom, Past, Reduction, Slot, Total


def reads_sums(exprs: Iterable[Expr | None]) -> bool:
    nodes = (node for expr in exprs if expr is not None for node in expr.nodes)
    return any(isinstance(it, Total | Reduction) and it.term is not ONE for it in nodes)


def values_of(lines: Iterable[Line]) -> list[Expr]:
    return [line.value for line in lines]


def clocked_lines(part: Part) -> Lines:
    """The statements that run during a `run`."""
    return part.lines("every_step", "on_pre", "on_post", "reset")


class Survey:
    def __init__(self, draft: Draft) -> None:
        self.draft, self.network = draft, draft.network
        parts, self.held = self.network.parts.values(), self.network.definitions.held
        self.event_lines = [it for part in parts for it in part.lines("events")]
        clocked = [line for part in parts for line in clocked_lines(part)]
        self.slopes = {slot: slope for part in parts for slot, slope in part.slopes.items()}
        self.moving = {*self.slopes, *(line.slot for line in clocked)}
        """What a `run` changes."""
        self.learned = {s for s, item in self.network.stored.items() if item.role == "learned"}
        self.paused = self.moving & set(self._held_in_some_run())
        given = [(it.slot, it.value) for it in (*clocked, *self.event_lines)]
        given += [*self.held.items(), *self._presented()]
        self.shared = {slot for slot, value in given if value.find(CommonRandom)}
        """Only a draw needs Brian2's (shared), which limits what a statement may read."""
        groups = self.network.groups.values()
        tests = [it for group in groups for it in (group.threshold, group.recovered) if it]
        self.exprs = [*(value for _, value in given), *self.slopes.values(), *tests]
        self.exprs += self.network.definitions.values.values()
        self.holds_by_hand = any(
            isinstance(node, Total | Reduction | Past | At)
            for value in self.held.values()
            for node in value.nodes
        )
        """Brian2 would work out (constant over dt) subexpressions from the last step's sums."""
        for part in parts:
            self._check_method(part)
            self._check_statements(part)

    @property
    def is_random(self) -> bool:
        noisy = any(slope.find(Name) for slope in self.slopes.values())
        return noisy or any(expr.find(Random) for expr in self.exprs)

    @property
    def needs_the_time(self) -> bool:
        return any(TIME in expr.nodes or expr.find(Past) for expr in self.exprs)

    def reads_between_spikes(self, synapses: Synapses) -> bool:
        """Whether anything but a spike looks at the set's event-driven variables."""
        probes = (it for stage in self.network.stages() for it in stage.probes if it.kind != "end")
        exprs = [self.network.definitions.values[probe.variable.var] for probe in probes]
        exprs += values_of((*self.event_lines, *synapses.lines("every_step")))
        last = synapses.variables["lastupdate"].slot
        return any(last in expr.nodes for expr in (*exprs, *self.held.values()))

    def _presented(self) -> Iterator[tuple[Slot, Expr]]:
        for stage in self.network.stages():
            for step in stage.steps:
                yield from step.values.items() if isinstance(step, stages.Present) else ()

    def _held_in_some_run(self) -> Iterator[Slot]:
        yield from (slot for slot, _ in self._presented())
        for stage in self.network.stages():
            for step in stage.steps:
                is_paused = isinstance(step, stages.Run) and not (step.learn and stage.learn)
                yield from self.learned if is_paused or isinstance(step, stages.Settle) else ()

    def _check_method(self, part: Part) -> None:
        method = (part.method or self.network.loaded.spec.method).replace("linear", "exact")
        inputs = [it for slope in part.slopes.values() for it in operands(slope)]
        read = {
            node for it in inputs if isinstance(it, Total | Reduction | At) for node in it.nodes
        }
        if method in ("rk2", "rk4") and not part.method and read & {TIME, *self.slopes}:
            what = f"{method} over the whole graph: it holds the inputs of '{part.name}' for a step"
            raise cannot(part.place, what, "Use euler, or give this object a `method` of its own.")
        if method in ("exact", "exponential_euler") and part.slopes:
            self._check_rates(part, method)

    def _check_rates(self, part: Part, method: str) -> None:
        """Brian2's formulas divide by each rate, and by the differences between coupled ones."""
        way_out, states = "Use euler or rk4.", list[Expr](part.slopes)
        if self.paused & part.slopes.keys():
            raise cannot(part.place, f"'{method}' for a variable that some run holds", way_out)
        forms = [
            linear_form(slope, states if method == "exact" else [slot]) or {}
            for slot, slope in part.slopes.items()
        ]
        rates = [form.get(state) for state, form in zip(states, forms, strict=True)]
        for rate in (it for it in rates if it and not it.find(Past)):
            if not self.draft.at_start(part.name, rate).all():
                raise cannot(part.place, f"'{method}' with a rate of 0: it divides by it", way_out)
        entries = [[form.get(state, Num(0.0)) for state in states] for form in forms]
        if not all(isinstance(it, Num | Param) for row in entries for it in row):
            return
        matrix = np.array([[it.value for it in row] for row in entries])  # type: ignore[attr-defined]
        equal = np.isclose(matrix.diagonal()[:, None], matrix.diagonal(), 1e-6, 0) & (matrix != 0)
        if any(rates[row] is not rates[column] for row, column in np.argwhere(equal)):
            raise cannot(part.place, "'exact' for coupled equations with equal rates", way_out)
        if np.iscomplex(np.linalg.eigvals(matrix)).any():
            raise cannot(part.place, "'exact' for equations that oscillate", way_out)

    def _check_statements(self, part: Part) -> None:
        for lines in (*map(part.on, part.events), part.lines("every_step")):
            for before, line in itertools.pairwise(lines):
                if line.slot in self.shared and before.slot not in self.shared:
                    what = "a (shared) draw below a line for each neuron or synapse"
                    raise cannot(line.place, what, "Move it to the top.")
        if isinstance(part, Synapses) and part.lines("catch_up"):
            last = part.variables["lastupdate"].slot
            sums = [self.network.definitions.values[var] for var in self.draft.declared.sums]
            if any(last in expr.nodes for expr in (*sums, *part.slopes.values())):
                what = "a sum or a derivative that reads an (event-driven) variable"
                raise cannot(part.place, what, "Make that variable (clock-driven).")
