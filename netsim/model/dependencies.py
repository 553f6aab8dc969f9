"""What depends on what in a network, read from its written-out expressions and not from names."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from netsim.language.equations.tree import Expr, bottom_up, operands
from netsim.model.network import Network
from netsim.model.parts import PATHWAYS, Synapses
from netsim.model.stages import Emit, Present, Stage
from netsim.model.terms import At, Clock, Index, Past, Side, Slot, Total, Var, opposite


@dataclass(frozen=True)
class Change:
    """One way in which a stored variable gets a new value."""

    slot: Slot
    value: Expr
    owner: str
    key: tuple[str, ...]
    """Where its statement stands in the owner's spec; empty for an equation."""
    operator: str = "="


@dataclass(frozen=True)
class Channel:
    """A signal that crosses a synapse set, as a sum or with a spike."""

    synapses: str
    side: Side
    """Where it arrives."""
    sender: str
    receiver: str
    term: Expr
    total: Total | None
    """None for spikes."""

    @property
    def weights(self) -> list[Slot]:
        """The synapses' own variables in the term."""
        return [node for node in operands(self.term) if isinstance(node, Slot)]

    @property
    def sent(self) -> list[Expr]:
        """The sender's operands in the term."""
        return read_at(self.term, opposite(self.side))


def read_at(term: Expr, side: Side) -> list[Expr]:
    return [node.term for node in operands(term) if isinstance(node, At) and node.side == side]


def presented(stage: Stage) -> dict[Slot, Expr]:
    steps = (step for step in stage.steps if isinstance(step, Present))
    return {slot: value for step in steps for slot, value in step.values.items()}


def emitted(stage: Stage) -> list[str]:
    return [step.event for step in stage.steps if isinstance(step, Emit)]


class Flow:
    def __init__(self, network: Network) -> None:
        self.network = network
        self.stages = [plan.variants[0] for plan in network.plans.values()]
        self.changes: dict[Slot, list[Change]] = defaultdict(list)
        for change in self._all_changes():
            self.changes[change.slot].append(change)
        self._only_learned: dict[Expr, bool | None] = {}

    def _all_changes(self) -> Iterator[Change]:
        constants = self.network.definitions.step_constants
        for part in self.network.parts.values():
            for slot, slope in part.slopes.items():
                yield Change(slot, slope, part.name, ())
            for variable in part.variables.values():
                if variable.slot in constants:
                    yield Change(
                        variable.stored_slot, constants[variable.stored_slot], part.name, ()
                    )
            for handler in part.handlers:
                for line in handler.lines if handler.is_written else ():
                    yield Change(line.slot, line.value, part.name, handler.key, line.operator)

    @cached_property
    def plastic(self) -> Collection[Slot]:
        """What learning changes. A protocol with no reset needs no flag on a changing synapse."""
        passing = {"transient", "event-driven", "constant over dt"}
        found: dict[Slot, None] = {}
        for slot, variable in self.network.stored.items():
            is_lasting = slot.owner in self.network.synapses and not variable.flags & passing
            if variable.changes_itself and (variable.role == "learned" or is_lasting):
                found[slot] = None
        return found.keys()

    def learns_in(self, stage: Stage) -> bool:
        """Learning may be on in a stage that never sets off a rule."""
        keys = (change.key for slot in self.plastic for change in self.changes.get(slot, ()))
        events = emitted(stage)
        return stage.learn and any(
            key[1] in events if key[:1] == ("events",) else stage.duration for key in keys
        )

    @cached_property
    def sums(self) -> dict[Total, Var]:
        """Each sum over synapses, with the variable that it goes into."""
        definitions = self.network.definitions
        return {
            total: var
            for var in definitions.declared.sums
            for total in operands(definitions.values[var])
            if isinstance(total, Total)
        }

    @cached_property
    def channels(self) -> list[Channel]:
        found = []
        for total in self.sums:
            if self._carries_signal(total):
                synapses = self.network.synapses[total.synapses]
                found.append(_channel(synapses, total.side, total.term, total))
        for synapses in self.network.synapses.values():
            for fired, trigger in PATHWAYS.items():
                for line in synapses.lines(trigger):
                    if isinstance(line.target, At) and line.target.side != fired:
                        found.append(_channel(synapses, line.target.side, line.value, None))
        return found

    def _carries_signal(self, total: Total) -> bool:
        """A sum of the weights alone, as normalisation needs, tells the receiver of no activity."""
        sent = [
            node
            for node in read_at(total.term, opposite(total.side))
            if not isinstance(node, Index)
        ]
        own = [node for node in operands(total.term) if isinstance(node, Slot | Clock)]
        if any(node in self.plastic for node in own):
            sent = [node for node in sent if not self._is_only_learned(node)]
        return bool(sent) or any(
            isinstance(node, Clock) or (node.per_sample and node not in self.plastic)
            for node in own
        )

    def _is_only_learned(self, node: Expr) -> bool:
        def rule(node: Expr, below: list[bool | None]) -> bool | None:
            """None for what reads no state at all."""
            if isinstance(node, Slot | Past | Clock):
                return node in self.plastic
            answers = [answer for answer in below if answer is not None]
            return all(answers) if answers else None

        return bool(bottom_up(node, rule, self._only_learned))

    @cached_property
    def thresholds(self) -> list[Expr]:
        return [
            group.threshold for group in self.network.groups.values() if group.threshold is not None
        ]

    def is_plastic(self, channel: Channel) -> bool:
        reached = self.behind(channel.weights)
        slots = (node for node in reached if isinstance(node, Slot))
        return any(slot in self.plastic and slot.owner == channel.synapses for slot in slots)

    def tied_weights(self, channel: Channel) -> list[Slot]:
        """Those of its weights that also carry a signal the other way."""
        back = opposite(channel.side)
        return [slot for slot in channel.weights if (slot, back) in self._carrying]

    @cached_property
    def _carrying(self) -> set[tuple[Slot, Side]]:
        """Each weight, with the sides that it carries a signal to."""
        return {(slot, channel.side) for channel in self.channels for slot in channel.weights}

    def behind(self, roots: Iterable[Expr], barrier: Collection[Expr] = ()) -> set[Expr]:
        """All that the roots depend on, through state too, but not through learning.

        A node of the barrier is included, and what lies behind it is not.
        """
        found: set[Expr] = set()
        pending = list(roots)
        while pending:
            if (node := pending.pop()) in found:
                continue
            found.add(node)
            if node in barrier or node in self.plastic:
                continue
            pending += node.children
            if isinstance(node, Past):
                pending.append(self.network.definitions.values[Var(node.owner, node.name)])
            elif isinstance(node, Slot):
                pending += (change.value for change in self.changes.get(node, ()))
        return found

    @cached_property
    def effective(self) -> set[Expr]:
        """All that bears on some neuron's variables, unlike an optimiser's bookkeeping."""
        groups = self.network.groups
        values = [
            value for var, value in self.network.definitions.values.items() if var.owner in groups
        ]
        roots = [value for value in values if value not in self.plastic]
        return self.behind([*roots, *self.thresholds])


def _channel(synapses: Synapses, side: Side, term: Expr, total: Total | None) -> Channel:
    ends = synapses.group(opposite(side)), synapses.group(side)
    return Channel(synapses.name, side, *ends, term, total)
