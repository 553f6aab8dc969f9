"""What the circuit asks of its wiring, whether or not it learns."""

from collections.abc import Iterator

import numpy as np

from netsim.language.equations.tree import Call, Expr, operands
from netsim.model.dependencies import Channel
from netsim.model.evaluator import Evaluator
from netsim.model.network import Network
from netsim.model.terms import At, Index, Reduction, Slot, Total, is_per_sample
from netsim.plausibility.anatomy import Anatomy
from netsim.plausibility.findings import Finding

# A condition on the pairs is tried on so many neurons of each side.
TRIED_NEURONS = 64


def weight_transport(anatomy: Anatomy) -> Iterator[Finding]:
    forward = {link.synapses for link in anatomy.live if link.side == "post"}
    for link in anatomy.live:
        if link.side == "pre" and link.synapses in forward and (tied := anatomy.tied_weights(link)):
            why = (
                f"The weights {tied[0]} carry signals both from {link.receiver} to {link.sender} "
                "and back. A synapse transmits one way, and cannot copy the strength of another."
            )
            yield Finding("weight_transport", link.synapses, why, anatomy.quote_channel(link))


def one_to_one_wiring(anatomy: Anatomy) -> Iterator[Finding]:
    network = anatomy.network
    private = [link for link in anatomy.live if is_one_to_one(network, link.synapses)]
    routes = {(link.sender, link.receiver) for link in private if link.sender != link.receiver}
    paired = set()
    for link in private:
        if (link.receiver, link.sender) in routes and _compares(anatomy, link):
            paired.add(link.receiver)
            why = (
                f"Each neuron of {link.sender} has exactly one partner in {link.receiver}, wired "
                "both ways, that holds its error. No such pairing is known in the cortex."
            )
            yield Finding("one_to_one_wiring", link.synapses, why, anatomy.quote_channel(link))
    for name, group in network.groups.items():
        if name not in paired and group.size > 1 and (error := _own_error(anatomy, name)):
            why = (
                "Each neuron sends both its value and that value's error, so it stands for two "
                "cells that are wired one to one."
            )
            yield Finding("one_to_one_wiring", name, why, anatomy.quote_channel(error))


def _compares(anatomy: Anatomy, link: Channel) -> bool:
    """Whether the receiver sets the link against a learned prediction, and answers with that."""
    answers = (back for back in anatomy.sent_by(link.receiver) if back.receiver == link.sender)
    for answer in answers:
        inputs = anatomy.behind(answer.sent, anatomy.sums)  # Within the neuron, and what arrives.
        predictions = anatomy.plastic_inputs(inputs)
        # Value units get learned input too, but it is an error sent back, which they integrate.
        relayed = link.total in answer.sent or any(guess.side == "post" for guess in predictions)
        if link.total in inputs and predictions and relayed:
            return True
    return False


def _own_error(anatomy: Anatomy, group: str) -> Channel | None:
    """A channel that sends the group's state less its prediction, when another sends the state."""
    outgoing = anatomy.sent_by(group)
    for error in outgoing:
        predictions = {channel.total for channel in anatomy.plastic_inputs(error.sent)}
        predictions &= anatomy.activity
        states = {node for node in error.sent if isinstance(node, Slot) and node in anatomy.changes}
        states -= set(anatomy.plastic)
        for value in outgoing:
            if predictions and states & set(value.sent) and not predictions & set(value.sent):
                return error
    return None


def is_one_to_one(network: Network, name: str) -> bool:
    synapses = network.synapses[name]
    rule, size = synapses.rule, network.groups[synapses.source].size
    if size == 1 or size != network.groups[synapses.target].size:
        return False
    if rule.pairs is not None:
        distinct = {len(np.unique(column)) for column in rule.pairs.T}
        return len(rule.pairs) == size and distinct == {size}
    condition = rule.condition
    if condition is None or any(isinstance(node, Slot | Total) for node in condition.nodes):
        return False
    return _has_one_partner_each(network, condition, size)


def _has_one_partner_each(network: Network, condition: Expr, size: int) -> bool:
    if not all(isinstance(node.term, Index) for node in condition.find(At)):
        return False
    few = np.unique(np.linspace(0, size - 1, max(min(TRIED_NEURONS, 10**6 // size), 1), dtype=int))
    sources, targets = np.repeat(few, size), np.tile(np.arange(size), len(few))
    snapshot = Evaluator(network, NotImplemented, lambda _: 0.0, lambda _, count: np.ones(count))
    joined = snapshot.for_pairs(condition, {"pre": sources, "post": targets}).reshape(-1, size) != 0
    return bool((joined.sum(1) == 1).all() and joined.sum(0).max() == 1)


def instantaneous_signalling(anatomy: Anatomy) -> Iterator[Finding]:
    for onward in anatomy.live:
        for arriving in filter(None, map(anatomy.channel_of.get, onward.sent)):
            is_copy = not arriving.weights and not arriving.term.find(Total)
            is_delayed = anatomy.network.synapses[arriving.synapses].delay
            if arriving.total and not is_copy and not is_delayed:
                why = (
                    f"What arrives through {arriving.synapses} leaves through {onward.synapses} in "
                    "the same instant, with no time constant and no delay."
                )
                term = anatomy.quote_holder(onward.sender, arriving.total)
                term = term or anatomy.quote_channel(onward)
                yield Finding("instantaneous_signalling", onward.sender, why, term)


def global_competition(anatomy: Anatomy) -> Iterator[Finding]:
    """A plain sum or mean is what one pooling neuron gets, so only its exact use counts."""
    divisors = {
        part.term if isinstance(part, At) else part
        for node in anatomy.used
        if isinstance(node, Call) and node.function == "/"
        for part in operands(node.arguments[1])
    }
    reductions = [node for node in anatomy.used if isinstance(node, Reduction)]
    quoted = {node: anatomy.quote_holder(node.owner, node) for node in reductions}
    reductions.sort(key=lambda node: (node.owner, node not in divisors, quoted[node]))
    for reduction in reductions:
        normalises = reduction in divisors and is_per_sample(reduction)
        is_pooling = reduction.function in ("sum", "mean") and not normalises
        if not is_pooling and anatomy.network.groups[reduction.owner].size > 1:
            why = (
                f"Each neuron knows the exact {reduction.function} over the whole group at once, "
                "with no synapse to tell it."
            )
            yield Finding("global_competition", reduction.owner, why, quoted[reduction])
