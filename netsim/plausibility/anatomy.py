"""Sorts what a network computes into the neurons' activity, and what only learning reads."""

from collections.abc import Iterable
from functools import cached_property

from netsim.language.equations.lines import Equation
from netsim.language.equations.tree import Expr, operands
from netsim.model.dependencies import Change, Channel, Flow, presented
from netsim.model.stages import Stage
from netsim.model.terms import At, Slot, Total


class Anatomy(Flow):
    @cached_property
    def all_changes(self) -> list[Change]:
        return [change for changes in self.changes.values() for change in changes]

    @cached_property
    def forward(self) -> list[Channel]:
        return [channel for channel in self.channels if channel.side == "post"]

    @cached_property
    def activity(self) -> set[Expr]:
        """What bears on spikes, or on what neurons send forwards through learning synapses."""
        learning = [channel for channel in self.forward if self.is_plastic(channel)]
        sent = (node for channel in learning or self.forward for node in channel.sent)
        return self.behind([*sent, *self.thresholds])

    @cached_property
    def used(self) -> set[Expr]:
        """What bears on any change or any forward signal; the rest is there to be measured."""
        changes = (change.value for change in self.all_changes)
        forward = (channel.total or channel.term for channel in self.forward)
        return self.behind([*changes, *forward, *self.thresholds])

    @cached_property
    def live(self) -> list[Channel]:
        used = {None, *self.used}
        return [channel for channel in self.channels if channel.total in used]

    @cached_property
    def learning(self) -> list[Channel]:
        """The live channels whose weights learn."""
        return [channel for channel in self.live if self.is_plastic(channel)]

    @cached_property
    def learning_stages(self) -> list[Stage]:
        return [stage for stage in self.stages if self.learns_in(stage)]

    def sent_by(self, group: str) -> list[Channel]:
        return [channel for channel in self.live if channel.sender == group]

    @cached_property
    def channel_of(self) -> dict[Expr, Channel]:
        return {channel.total: channel for channel in self.channels if channel.total}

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
        return self.behind((change.value for change in changes), self.activity)

    @cached_property
    def read_by_rules(self) -> set[Expr]:
        return self.reads(change for changes in self.rules.values() for change in changes)

    def plastic_inputs(self, nodes: Iterable[Expr]) -> list[Channel]:
        terms = (node.term if isinstance(node, At) else node for node in nodes)
        channels = map(self.channel_of.get, terms)
        return [channel for channel in channels if channel and self.is_plastic(channel)]

    def quote_sum(self, total: Total) -> str:
        lines = self.network.definitions.declared.sums[self.sums[total]]
        own = (line for line in lines if (line.synapses, line.side) == (total.synapses, total.side))
        return _quoted(next(own).equation)

    def quote_channel(self, channel: Channel) -> str:
        if channel.total:
            return self.quote_sum(channel.total)
        own = (change for change in self.all_changes if change.owner == channel.synapses)
        return self.quote(next(change for change in own if change.value is channel.term))

    def quote(self, change: Change) -> str:
        """The change as the spec has it."""
        if not change.key:
            return _quoted(self.network.stored[change.slot].equation)
        declared = self.network.definitions.declared
        return "; ".join(
            f"{statement.target} {statement.operator} {statement.text}"
            for statement in declared.statements(change.owner, *change.key)
            if (found := declared.resolve(change.owner, statement.target))
            and (found[0].owner, found[0].name) == (change.slot.owner, change.slot.name)
        )

    def quote_reader(self, changes: list[Change], node: Expr) -> str:
        return self.quote(next(change for change in changes if node in self.reads([change])))

    def quote_holder(self, group: str, node: Expr) -> str:
        """The group's equation or statement that most directly holds a node."""
        values, variables = self.network.definitions.values, self.network.groups[group].variables
        written = [item for item in variables.values() if item.equation.kind == "subexpression"]
        if holders := [item for item in written if node in values[item.var].nodes]:
            return _quoted(min(holders, key=lambda item: len(values[item.var].nodes)).equation)
        own = (change for change in self.all_changes if change.owner == group)
        return next((self.quote(change) for change in own if node in operands(change.value)), "")


def _quoted(equation: Equation) -> str:
    left = f"d{equation.name}/dt" if equation.kind == "differential" else equation.name
    return f"{left} = {equation.text}"
