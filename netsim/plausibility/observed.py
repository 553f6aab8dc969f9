"""What only a finished run can show: the signs of weights and rates, growth, and sparseness."""

from collections.abc import Iterator

import numpy as np

from netsim.language.equations.tree import (
    ONE,
    Call,
    Expr,
    Name,
    Num,
    Param,
    evaluate,
    operands,
    substitute,
)
from netsim.model.dependencies import Change, Channel
from netsim.model.terms import Past, Slot, Total, Var, opposite
from netsim.plausibility.anatomy import Anatomy
from netsim.plausibility.findings import Finding
from netsim.program.passes.factors import bold_products, off_side
from netsim.results import Result
from netsim.results.films import Kind, read_film

# A value below this share of the largest has no sign to speak of.
NEGLIGIBLE = 1e-3
# Treves and Rolls's activity ratio: 1 if all neurons are equally active, 0.64 for a Gaussian.
DENSE, FEWEST_NEURONS = 0.5, 16
# Steady growth from nothing doubles over the second half; a random walk gains a factor of 1.41.
GROWTH = 1.6


def run_findings(anatomy: Anatomy, result: Result) -> Iterator[Finding]:
    yield from _dales_law(anatomy, result)
    yield from _rates(anatomy, result)
    yield from _growth(anatomy, result)


def _strengths(channel: Channel) -> list[Slot]:
    """The weights that scale the signal, unlike the centre of a tuning curve."""
    return [part.own for part in bold_products(channel.term) if isinstance(part.own, Slot)]


def _dales_law(anatomy: Anatomy, result: Result) -> Iterator[Finding]:
    for channel in anatomy.live:
        for slot in (slot for slot in _strengths(channel) if str(slot) in result.state):
            weights = result.state.stored[str(slot)]
            values, axis = weights.values, "source" if channel.side == "post" else "target"
            least = NEGLIGIBLE * max(values.max(initial=0), -values.min(initial=0))
            count = anatomy.network.groups[channel.sender].size
            if "synapse" in weights.dims:
                senders = weights[axis].values
                signs = [
                    np.bincount(senders[signed], minlength=count) > 0
                    for signed in (values > least, values < -least)
                ]
            else:
                across = 1 - weights.dims.index(axis)
                signs = [values.max(across) > least, values.min(across) < -least]
            if mixed := int(np.sum(signs[0] & signs[1])):
                why = (
                    f"{mixed:,} of the {count:,} neurons of {channel.sender} excite some targets "
                    "and inhibit others. A real neuron does one or the other."
                )
                yield Finding("dales_law", channel.synapses, why, anatomy.quote_channel(channel))


def _sent(anatomy: Anatomy, channel: Channel, seen: dict[Var, np.ndarray]) -> np.ndarray | None:
    """What the sender puts on the channel, as (moment, neuron), if the run kept enough."""
    values = anatomy.network.definitions.values
    parts = [part.side(opposite(channel.side)) for part in bold_products(channel.term)]
    if len(parts := [part for part in parts if part is not ONE]) != 1:
        return None
    signal = off_side(parts[0])
    present = {past: values[Var(past.owner, past.name)] for past in signal.find(Past)}
    signal = substitute(signal, present)
    own = {str(var): samples for var, samples in seen.items() if var.owner == channel.sender}
    signal = substitute(signal, {values[var]: Name(str(var)) for var in seen if str(var) in own})
    if not all(isinstance(node, Name | Num | Param) for node in operands(signal)):
        return None
    found = np.atleast_2d(evaluate(signal, lambda node: own[node.name]))  # type: ignore[attr-defined]
    return found[np.isfinite(found).all(1)]


def _seen(anatomy: Anatomy, result: Result, kind: Kind) -> dict[Var, np.ndarray]:
    known = {str(var): var for var in anatomy.network.definitions.values}
    film = read_film(result.extras, kind)
    return {known[track.name]: frames for track, frames in film if track.name in known}


def _rates(anatomy: Anatomy, result: Result) -> Iterator[Finding]:
    through = _seen(anatomy, result, "trial")
    ends = _seen(anatomy, result, "samples") or through
    both = {var: np.vstack([samples, ends.get(var, samples)]) for var, samples in through.items()}
    learning = {channel.receiver for channel in anatomy.learning}
    coding = learning - {slot.owner for slot in anatomy.clamped}
    for channel in anatomy.live:
        group = anatomy.network.groups[channel.sender]
        rates = None if group.spikes or not channel.total else _sent(anatomy, channel, both)
        if rates is None or not rates.any():
            continue
        least, term = NEGLIGIBLE * np.abs(rates).max(), anatomy.quote_channel(channel)
        # A signal of one sign may owe a minus to an inhibitory synapse.
        if rates.min() < -least and rates.max() > least:
            why = (
                f"What it sends through {channel.synapses} went as low as {rates.min():.3g} late "
                "in the run. A firing rate cannot be negative."
            )
            yield Finding("negative_rates", group.name, why, term)
        is_code = channel.side == "post" and anatomy.is_plastic(channel) and group.name in coding
        ratio = _activity_ratio(_sent(anatomy, channel, ends))
        if is_code and group.size >= FEWEST_NEURONS and ratio > DENSE:
            why = (
                f"Its activity ratio is {ratio:.2f}, where 1 means that all neurons are equally "
                "active. In the cortex few neurons are strongly active at once."
            )
            yield Finding("dense_activity", group.name, why, term)


def _activity_ratio(rates: np.ndarray | None) -> float:
    if rates is None or not rates.any():
        return 0.0
    sizes = np.abs(rates[rates.any(axis=1)], dtype=float)
    return float(np.mean(sizes.mean(1) ** 2 / (sizes**2).mean(1)))


def _growth(anatomy: Anatomy, result: Result) -> Iterator[Finding]:
    film = read_film(result.extras, "learning")
    weights = {str(slot): slot for channel in anatomy.live for slot in _strengths(channel)}
    for track, frames in film:
        if not (slot := weights.get(track.name)) or _is_bounded(anatomy, slot):
            continue
        for stage in anatomy.learning_stages:
            length = stage.duration * anatomy.network.dt.value or 1.0
            rows = [n for n, moment in enumerate(film.reel.moments) if moment.stage == stage.name]
            rows = [n for n in rows if np.isfinite(frames[n]).any()]
            done = [film.reel.moments[n].trials + film.reel.moments[n].time / length for n in rows]
            sizes = np.sqrt(np.nanmean(frames[rows].astype(float) ** 2, axis=1))
            if len(rows) >= 4 and (factor := _unchecked_growth(np.array(done), sizes)):
                why = (
                    f"The weights grew {factor:.3g}-fold over the second half of {stage.name}, and "
                    "were not slowing down. The rule has no bound and no decay."
                )
                term = anatomy.quote(anatomy.changes[slot][0])
                yield Finding("unbounded_weights", slot.owner, why, term)


def _unchecked_growth(done: np.ndarray, sizes: np.ndarray) -> float | None:
    half, later, end = np.interp(np.array([0.5, 0.75, 1]) * done[-1], done, sizes)
    is_unchecked = half > 0 and end > GROWTH * half and end - later > 0.8 * (later - half)
    return float(end / half) if is_unchecked else None


def _is_bounded(anatomy: Anatomy, slot: Slot) -> bool:
    """Whether something in the rule works against growth, however slowly."""
    return any(_clips(change) or _shrinks(change) for change in anatomy.changes.get(slot, ()))


def _clips(change: Change) -> bool:
    limits = {"minimum", "maximum"}
    is_limit = isinstance(change.value, Call) and change.value.function in limits
    functions = {call.function for call in change.value.find(Call)}
    return change.operator == "=" and is_limit and limits <= functions


def _shrinks(change: Change) -> bool:
    """Rescaling by a total of the weights, or a term that takes away a share of each."""

    def typical(scalar: Expr) -> float:
        return float(evaluate(scalar, lambda _: 1.0))

    if change.operator in ("*=", "/="):
        rescales = any(change.slot in total.nodes for total in change.value.find(Total))
        return rescales or (typical(change.value) < 1) == (change.operator == "*=")
    sign = -1 if change.operator == "-=" else 1
    parts = bold_products(change.value)
    return any(part.own is change.slot and sign * typical(part.scalar) < 0 for part in parts)
