"""Puts the objects in a Brian2 network, in the order that netsim's step has."""

from collections.abc import Iterable, Iterator

import networkx as nx

from netsim.interop.brian2.draft import block
from netsim.interop.brian2.objects import Objects
from netsim.interop.brian2.survey import reads_sums, values_of
from netsim.model.declarations import SumLine
from netsim.model.parts import PATHWAYS
from netsim.model.terms import SIDES


def listing(name: str, items: Iterable[str], brackets: str = "[]") -> str:
    items = list(items)
    if len(line := f"{name}{brackets[0]}{', '.join(items)}{brackets[1]}") <= 100:
        return line
    return "\n".join([f"{name}{brackets[0]}", *(f"    {it}," for it in items), brackets[1]])


class Schedule:
    def __init__(self, objects: Objects) -> None:
        self.objects, self.draft, self.survey = objects, objects.draft, objects.survey
        self.network, self.parts = objects.network, objects.names.parts
        lazy = [it for it in self.network.synapses.values() if it.lines("catch_up")]
        self.catch_ups = {it.name: self.draft.names.fresh(f"{it.name}_catch_up") for it in lazy}
        self._always_fresh = [it.name for it in lazy if self.survey.reads_between_spikes(it)]

    @property
    def has_sums(self) -> bool:
        return bool(self.draft.sums or self._always_fresh)

    def lines(self) -> Iterator[str]:
        for name, own in self.catch_ups.items():
            yield f"{own} = catch_up({self.parts[name]})"
        for (owner, code), name in self.draft.handlers.items():
            yield f"{name} = handler({owner}, {code})"
        for name, lines in self.objects.every_step.items():
            if lines:
                order = ", order=-1" if name in self.network.synapses else ""
                yield f'{self.parts[name]}.run_regularly({block(lines)}, when="after_start"{order})'
        yield listing("net = Network", self.parts.values(), "()")
        yield from self._sums()
        yield from self._held()
        yield from self._spikes()
        if self.draft.delay_lines:
            yield listing("delay_lines = ", self.draft.delay_lines)

    def _sums(self) -> Iterator[str]:
        draft = self.draft
        draft.reads.add_nodes_from(draft.sums)
        ordered = [
            it for it in nx.lexicographical_topological_sort(draft.reads, str) if it in draft.sums
        ]
        if not self.has_sums:
            return
        yield "\n# No lag: each sum is taken after those that it reads, before anything uses it."
        first = [self.catch_ups[name] for name in self._always_fresh]
        yield listing("sums = ", [*first, *(draft.sums[it] for it in ordered)])
        yield "for order, item in enumerate(sums, start=-len(sums)):"
        yield '    item.when, item.order = "start", order'
        yield "net.add(sums)"
        if draft.delay_lines:
            delays = self.network.definitions.rate_delays
            late = (it for it in ordered if isinstance(it, SumLine) and delays[it.synapses])
            yield listing("delayed_sums = ", (draft.sums[it] for it in late))
        recoveries = [group.recovered for group in self.network.groups.values()]
        if any(self.objects.every_step.values()):
            yield from _refresh([*self.survey.slopes.values(), *recoveries], "before_groups")

    def _held(self) -> Iterator[str]:
        if not self.survey.held:
            return
        if self.survey.holds_by_hand:
            variables = (self.network.stored[slot].var for slot in self.survey.held)
            yield listing("held = ", (self.objects.held[var] for var in variables))
            yield 'net.add(NetworkOperation(hold, when="before_start"))'
        else:
            owners = dict.fromkeys(self.parts[slot.owner] for slot in self.survey.held)
            yield listing("held = ", (f"{owner}.subexpression_updater" for owner in owners))

    def _spikes(self) -> Iterator[str]:
        groups = [it for _, it in sorted(self.network.groups.items())]
        yield from _refresh([group.threshold for group in groups], "before_thresholds")
        pathways = [
            (f"{self.parts[name]}.{side}", values_of(synapses.lines(PATHWAYS[side])))
            for side in SIDES
            for name, synapses in sorted(self.network.synapses.items())
            if synapses.lines(PATHWAYS[side])
        ]
        resets = [
            (f'{self.parts[it.name]}.resetter["spike"]', values_of(it.lines("reset")))
            for it in groups
            if it.lines("reset")
        ]
        for slot, items in (("synapses", pathways), ("resets", resets)):
            needs_sums = any(reads_sums(values) for _, values in items)
            for number, (item, values) in enumerate(items):
                yield from _refresh(values, slot, 2 * number)
                if needs_sums or (slot == "synapses" and len(items) > 1):
                    yield f"{item}.order = {2 * number + 1}"


def _refresh(readers: list, slot: str, order: int = 0) -> Iterator[str]:
    if reads_sums(readers):
        yield f'net.add(NetworkOperation(update_sums, when="{slot}", order={order}))'
