"""The kinds of implausibility, and their known remedies."""

from dataclasses import dataclass
from typing import Literal, get_args

# An obstacle is something that no known mechanism does. A simplification has a known way round.
Severity = Literal["obstacle", "simplification"]
SEVERITIES = get_args(Severity)


@dataclass(frozen=True)
class Kind:
    title: str
    severity: Severity
    remedy: str
    needs_run: bool = False


KINDS = {
    "weight_transport": Kind(
        "Weight transport",
        "obstacle",
        "Give the way back its own synapses. They may be fixed and random (feedback alignment), or "
        "learn by the mirror image of the forward rule, with a decay that erases the difference.",
    ),
    "nonlocal_rule": Kind(
        "Non-local rule",
        "obstacle",
        "Let a neuron's activity carry the missing quantity, as error neurons do in predictive "
        "coding, so that the rule needs only the two neurons that the synapse joins.",
    ),
    "backward_pass": Kind(
        "Separate backward pass",
        "obstacle",
        "Let feedback change the neuron's activity, as in predictive coding or contrastive "
        "learning, or give it a compartment of its own, such as an apical dendrite.",
    ),
    "outgoing_normalisation": Kind(
        "Normalisation across outgoing synapses",
        "obstacle",
        "Use a decay at each synapse, with a threshold or gain in the sending neuron that holds "
        "its mean activity.",
    ),
    "incoming_normalisation": Kind(
        "Normalisation across incoming synapses",
        "simplification",
        "Oja's decay or a sliding threshold (BCM) does it locally. Real synaptic scaling is "
        "slow and approximate.",
    ),
    "one_to_one_wiring": Kind(
        "One-to-one error wiring",
        "simplification",
        "Hold the error in a dendrite of the neuron itself, or let the wiring between values and "
        "errors be dense and learned.",
    ),
    "global_competition": Kind(
        "Operation over a whole group",
        "simplification",
        "Inhibitory neurons that pool the group's activity approximate both a division by the "
        "sum and a winner that takes all.",
    ),
    "global_clock": Kind(
        "Global clock or phases",
        "simplification",
        "Let the weights change all the time, much more slowly than the activity; or let a "
        "rhythm or a neuromodulator gate them.",
    ),
    "reset": Kind(
        "Reset between samples",
        "simplification",
        "Leave the state alone (reset: false), and show each sample for long enough that the "
        "last one fades.",
    ),
    "batch_averaging": Kind(
        "Averaging over a batch",
        "simplification",
        "Learn from one sample at a time (batch: 1), at a lower rate, which averages over time.",
    ),
    "instantaneous_signalling": Kind(
        "Instantaneous signalling",
        "simplification",
        "Give the group a time constant, or the synapses a delay. The present values are then "
        "the steady state, if the loops stay stable.",
    ),
    "clamped_target": Kind(
        "Clamped target",
        "simplification",
        "Let the target be another sense or the next input, nudge the output weakly, or "
        "broadcast one reward to a three-factor rule.",
    ),
    "dales_law": Kind(
        "Dale's law is broken",
        "simplification",
        "Keep the weights of one sign, and send the rest through inhibitory neurons.",
        needs_run=True,
    ),
    "negative_rates": Kind(
        "Negative rates",
        "simplification",
        "Split each neuron into a rectified ON and OFF pair, or read the value as a departure "
        "from a spontaneous rate.",
        needs_run=True,
    ),
    "unbounded_weights": Kind(
        "Unbounded weights",
        "simplification",
        "Add bounds, a decay such as Oja's, or a sliding threshold. If the rule has an error "
        "that can vanish, train for longer and look again.",
        needs_run=True,
    ),
    "dense_activity": Kind(
        "Dense activity",
        "simplification",
        "A threshold, a sparse prior or lateral inhibition leaves few neurons active at once.",
        needs_run=True,
    ),
}


@dataclass(frozen=True)
class Finding:
    kind: str
    where: str
    """The name of a synapse set, a group or a stage."""
    why: str
    term: str = ""
    """The line of the spec that causes it."""

    @property
    def severity(self) -> Severity:
        return KINDS[self.kind].severity

    @property
    def remedy(self) -> str:
        return KINDS[self.kind].remedy
