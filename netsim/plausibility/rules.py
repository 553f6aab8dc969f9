"""What each learning rule needs to know, and whether a synapse could know it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from netsim.language.equations.tree import Expr, operands
from netsim.model.dependencies import Change, Channel, read_at
from netsim.model.terms import At, Slot, Total, is_per_sample
from netsim.plausibility.anatomy import Anatomy
from netsim.plausibility.findings import Finding

Locality = Literal["fixed", "local", "two-factor", "three-factor", "non-local"]
MEANINGS: dict[Locality, str] = {
    "fixed": "Nothing here learns.",
    "local": "It learns from what the neuron or synapse itself holds or receives.",
    "two-factor": "Normalisation aside, the rule reads only the synapse and its two neurons.",
    "three-factor": "The rule also reads a teaching signal or modulator that reaches the neuron.",
    "non-local": "The rule reads something that a synapse cannot know.",
}


@dataclass(frozen=True)
class Verdict:
    """On the learning of one synapse set or group."""

    locality: Locality
    term: str = ""


def rule_findings(anatomy: Anatomy) -> Iterator[Finding]:
    for owner, changes in anatomy.rules.items():
        reads = anatomy.reads(changes)
        for total in (total for total in anatomy.sums if total in reads):
            if found := _judge(anatomy, owner, changes, total):
                yield found


def _judge(anatomy: Anatomy, owner: str, changes: list[Change], total: Total) -> Finding | None:
    channel, var = anatomy.channel_of.get(total), anatomy.sums[total]
    weighted = any(node in anatomy.plastic for node in operands(total.term))
    silent = total not in anatomy.activity
    term = f"{anatomy.quote_reader(changes, total)}, with {anatomy.quote_sum(total)}"
    if channel and silent and channel.side == "pre" and anatomy.tied_weights(channel):
        why = (
            f"The rule needs {var}, which is worked out from the weights of other synapses (of "
            f"{total.synapses}) and their targets, and is no part of any neuron's activity."
        )
        return Finding("nonlocal_rule", owner, why, term)
    pools_inputs = channel and silent and total.synapses == owner and _pools(anatomy, channel)
    if owner not in anatomy.network.synapses or not (pools_inputs or (weighted and not channel)):
        return None
    gathered = "maximum" if total.reducer == "max" else "total"
    if total.side == "post":
        why = f"Each synapse needs {var}, an exact {gathered} over all those onto the same neuron."
        return Finding("incoming_normalisation", owner, why, term)
    why = (
        f"Each synapse needs {var}, a {gathered} over all those from the same neuron, though they "
        "lie on different cells."
    )
    return Finding("outgoing_normalisation", owner, why, term)


def _pools(anatomy: Anatomy, channel: Channel) -> bool:
    """Whether it adds up, unweighted, the very signals that the set's weights carry."""
    alongside = (other for other in anatomy.channels if other.synapses == channel.synapses)
    weighted = (other for other in alongside if other.weights)
    return not channel.weights and any(set(channel.sent) <= set(other.sent) for other in weighted)


def backward_passes(anatomy: Anatomy) -> Iterator[Finding]:
    """A hidden neuron is told its own error, by feedback that leaves its activity untouched."""
    forward = [channel for channel in anatomy.learning if channel.side == "post"]
    hidden = {channel.sender for channel in forward} & {channel.receiver for channel in forward}
    for channel in anatomy.live:
        total, group = channel.total, channel.receiver
        if not (total and group in hidden and channel.weights and channel.sender != group):
            continue
        # A neuron's own drive may be silent too, when it is compared with a sampled state.
        is_drive = channel in forward and not _depends_on_output(anatomy, channel.term, group)
        learners = [name for name, body in anatomy.network.synapses.items() if body.target == group]
        others = (name for name in learners if name != channel.synapses)
        reads = (anatomy.reads(anatomy.rules.get(name, ())) for name in others)
        needed = total in anatomy.read_by_rules and any(total in read for read in reads)
        if needed and total not in anatomy.activity and not is_drive:
            why = (
                f"{channel.synapses} brings each neuron its own error, {anatomy.sums[total]}, "
                "which steers learning and must never change what the neuron sends on."
            )
            yield Finding("backward_pass", group, why, anatomy.quote_sum(total))


def _depends_on_output(anatomy: Anatomy, term: Expr, group: str) -> bool:
    reached = anatomy.behind([term])
    return any(channel.total in reached for channel in anatomy.sent_by(group))


def verdicts(anatomy: Anatomy, findings: list[Finding]) -> dict[str, Verdict]:
    found = {}
    for name in (*anatomy.network.synapses, *anatomy.network.groups):
        changes = anatomy.rules.get(name, [])
        driven = [change for change in changes if is_per_sample(change.value)] or changes
        term = "; ".join(dict.fromkeys(map(anatomy.quote, driven)))
        locality: Locality = "local" if changes else "fixed"
        if any(finding.where == name and finding.kind == "nonlocal_rule" for finding in findings):
            locality = "non-local"
        elif changes and name in anatomy.network.synapses:
            locality = "three-factor" if _has_third_factor(anatomy, name) else "two-factor"
        found[name] = Verdict(locality, term)
    return found


def _has_third_factor(anatomy: Anatomy, name: str) -> bool:
    """Whether the rule reads, at the target, a signal from elsewhere that is not its activity."""
    values = [change.value for change in anatomy.all_changes]
    barrier = {node for node in operands(*values) if isinstance(node, At)}
    read = anatomy.behind((change.value for change in anatomy.rules[name]), barrier)
    at_ends = [node for node in read if isinstance(node, At)]
    at_target = [node for end in at_ends for node in read_at(end, "post")]
    reached = anatomy.behind(at_target, anatomy.activity | anatomy.sums.keys())
    own = {var for total, var in anatomy.sums.items() if total.synapses == name}
    signals = [node for node in reached if node in anatomy.sums or _is_state(anatomy, node)]
    for node in (node for node in signals if node not in anatomy.activity):
        if isinstance(node, Total):
            channel = anatomy.channel_of.get(node)
            if channel and channel.sender != channel.receiver and anatomy.sums[node] not in own:
                return True
        elif isinstance(node, Slot):
            # Alone, a clamped value is the neuron's activity, as in supervised Hebbian learning.
            senders = {change.owner for change in anatomy.changes.get(node, ())}
            senders -= {node.owner, name}
            if senders or (node in anatomy.clamped and len(signals) > 1):
                return True
    return False


def _is_state(anatomy: Anatomy, node: Expr) -> bool:
    return isinstance(node, Slot) and node.per_sample and node.owner in anatomy.network.groups
