"""Sorts what a network computes into the neurons' activity, and what only learning reads."""

from collections.abc import Iterable
from functools import cached_property

from netsim.language.equations.tree import Expr, operands
from netsim.model.dependencies import Change, Channel, Flow, presented
from netsim.model.terms import At, Slot, Total


class Anatomy(Flow):
    @cached_property
    def activity(self) -> set[Expr]:
        """What bears on spikes, or on what neurons send forwards through learning synapses."""
        forward = [it for it in self.channels if it.side == "post"]
        learning = [it for it in forward if self.is_plastic(it)]
        sent = (node for it in learning or forward for node in it.sent)
        return self.behind([*sent, *self.thresholds])

    @cached_property
    def used(self) -> set[Expr]:
        """What bears on any change or any forward signal; the rest is there to be measured."""
        changes = (it.value for changes in self.changes.values() for it in changes)
        forward = (it.total or it.term for it in self.channels if it.side == "post")
        return self.behind([*changes, *forward, *self.thresholds])

    @cached_property
    def live(self) -> list[Channel]:
        return [it for it in self.channels if it.total is None or it.total in self.used]

    @cached_property
    def channel_of(self) -> dict[Expr, Channel]:
        return {it.total: it for it in self.channels if it.total}

    @cached_property
    def clamped(self) -> set[Slot]:
        return {slot for stage in self.stages for slot in presented(stage)}

    @cached_property
    def rules(self) -> dict[str, list[Change]]:
        """For each group or synapse set that learns, all the changes of what it learns."""
        found: dict[str, list[Change]] = {}
        for slot in self.plastic:
            found.setdefault(slot.owner, []).extend(self.changes.get(slot, ()))
        return found

    def reads(self, changes: Iterable[Change]) -> set[Expr]:
        """What a rule needs, down to the neurons' activity, which any of their synapses knows."""
        return self.behind((it.value for it in changes), self.activity)

    def plastic_inputs(self, nodes: Iterable[Expr]) -> list[Channel]:
        channels = (self.channel_of.get(it.term if isinstance(it, At) else it) for it in nodes)
        return [it for it in channels if it and self.is_plastic(it)]

    def local_to(self, roots: Iterable[Expr]) -> set[Expr]:
        """What the roots depend on within their own neuron or synapse, and the sums that arrive."""
        return self.behind(roots, self.sums)

    def quote_sum(self, total: Total) -> str:
        lines = self.network.definitions.declared.sums[self.sums[total]]
        own = next(it for it in lines if (it.synapses, it.side) == (total.synapses, total.side))
        return f"{own.equation.name} = {own.equation.text}"

    def quote_channel(self, channel: Channel) -> str:
        if channel.total:
            return self.quote_sum(channel.total)
        changes = (it for changes in self.changes.values() for it in changes)
        own = (it for it in changes if it.owner == channel.synapses)
        return self.quote(next(it for it in own if it.value is channel.term))

    def quote(self, change: Change) -> str:
        """The change as the spec has it."""
        if not change.key:
            equation = self.network.stored[change.slot].equation
            left = f"d{equation.name}/dt" if equation.kind == "differential" else equation.name
            return f"{left} = {equation.text}"
        declared = self.network.definitions.declared
        return "; ".join(
            f"{it.target} {it.operator} {it.text}"
            for it in declared.statements(change.owner, *change.key)
            if (found := declared.resolve(change.owner, it.target))
            and (found[0].owner, found[0].name) == (change.slot.owner, change.slot.name)
        )

    def quote_reader(self, changes: list[Change], node: Expr) -> str:
        return self.quote(next(it for it in changes if node in self.reads([it])))

    def quote_holder(self, group: str, node: Expr) -> str:
        """The group's equation or statement that most directly holds a node."""
        values, variables = self.network.definitions.values, self.network.groups[group].variables
        written = [it for it in variables.values() if it.equation.kind == "subexpression"]
        holders = [it for it in written if node in values[it.var].nodes]
        if holders:
            equation = min(holders, key=lambda it: len(values[it.var].nodes)).equation
            return f"{equation.name} = {equation.text}"
        changes = (it for changes in self.changes.values() for it in changes if it.owner == group)
        return next((self.quote(it) for it in changes if node in operands(it.value)), "")
