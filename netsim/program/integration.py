"""Advances every differential equation by one step, all from the same old state."""

from netsim.errors import SpecError
from netsim.language.equations import integrators as integration
from netsim.language.equations.integrators import RUNGE_KUTTA, noise_terms
from netsim.language.equations.tree import Expr, Name, add_all, call, operands, substitute
from netsim.model.parts import Part
from netsim.model.statements import all_at_once
from netsim.model.storage import storage_for
from netsim.model.terms import MOVING, TIME, Clock, Slot, Var, is_per_sample
from netsim.program.context import Context
from netsim.program.ops import Op, Together, assign

Slopes = dict[Slot, Expr]


def advance(context: Context, settling: bool) -> list[Op]:
    network, shared_method = context.network, context.network.loaded.spec.method
    joint: Slopes = {}
    news: Slopes = {}
    for part in network.parts.values():
        slopes = {
            # An object's own method would take a stored value for an input, and hold it.
            slot: context.bound(slope, store_ties=not part.method)
            for slot, slope in part.slopes.items()
            if context.may_change(slot)
        }
        if not slopes:
            continue
        method, noisy = part.method or shared_method, bool(noise_terms(dict(slopes.items())))
        if noisy and not part.method and method in ("rk2", "rk4"):
            cause = f"'{part.name}' has noise, which {method} cannot integrate"
            raise SpecError(part.place, cause, "Give it `method: euler` or `method: heun`.")
        may_join = method == "euler" or not part.method
        if may_join and method == shared_method and method in RUNGE_KUTTA and not noisy:
            joint |= _gated(context, part, slopes)
        else:
            news |= _by_itself(context, part, slopes, method)
    ops = _runge_kutta(context, joint, news) if joint else []
    if settling:
        news = {slot: call("where", MOVING, new, slot) for slot, new in news.items()}
    updates = [
        assign(slot, value)
        for part in network.parts.values()
        for slot, value in all_at_once({slot: news[slot] for slot in part.slopes if slot in news})
    ]
    return [*ops, Together(tuple(updates))]


def _pauses(context: Context, slot: Slot) -> bool:
    return "unless refractory" in context.network.stored[slot].flags


def _awake(part: Part) -> Slot:
    return part.variables["not_refractory"].stored_slot


def _gated(context: Context, part: Part, slopes: Slopes) -> Slopes:
    return {
        slot: call("where", _awake(part), slope, 0) if _pauses(context, slot) else slope
        for slot, slope in slopes.items()
    }


def _runge_kutta(context: Context, slopes: Slopes, news: Slopes) -> list[Op]:
    """Adds the new values to `news`, and returns the stages that must be worked out first."""
    dt, tableau = context.network.dt, RUNGE_KUTTA[context.network.loaded.spec.method]
    ops: list[Op] = []
    taken: list[Slopes] = []
    for number, stage in enumerate(tableau):
        look_ahead: dict[Expr, Expr] = {}
        if taken:
            look_ahead = {slot: slot + k * (dt * stage.ahead) for slot, k in taken[-1].items()}
            look_ahead[TIME] = TIME + dt * stage.ahead
        found = {
            slot: context.for_target(slot, substitute(slope, look_ahead))
            for slot, slope in slopes.items()
        }
        if number < len(tableau) - 1:
            stores = {
                slot: slot.beside(f"slope {number}", is_per_sample(slope), storage_for(slope))
                for slot, slope in found.items()
            }
            ops.append(
                Together(tuple(assign(stores[slot], slope) for slot, slope in found.items()))
            )
            found = dict(stores)
        taken.append(found)
    for slot in slopes:
        stages = zip(taken, tableau, strict=True)
        news[slot] = slot + add_all(found[slot] * stage.weight for found, stage in stages) * dt
    return ops


def _by_itself(context: Context, part: Part, slopes: Slopes, method: str) -> Slopes:
    """An object's own method, with its inputs held for the step."""

    definitions = context.network.definitions
    own = (definitions.written[Var(slot.owner, slot.name)] for slot in slopes)
    is_timed = any(TIME in substitute(slope, definitions.caught_up).nodes for slope in own)
    # A `t` within a neuron's subexpression is part of a synapse's input, and is held with it.
    time = TIME if is_timed or part.name in context.network.groups else Clock("held")

    def step(given: Slopes) -> dict[Expr, Expr]:
        place = definitions.declared.place(part.name, "method")
        dt = context.network.dt
        return integration.step(dict(given.items()), method, time, dt, place, context.for_target)

    pausing = [slot for slot in slopes if _pauses(context, slot)]
    news = step(slopes)
    if pausing:
        # The other variables see a refractory one stand still, which matters only if they read it.
        others = {slot: slope for slot, slope in slopes.items() if slot not in pausing}
        coupled = any(slot in operands(slope) for slope in others.values() for slot in pausing)
        resting: dict[Expr, Expr] = step(others) if coupled else {s: news[s] for s in others}
        for slot, new in news.items():
            if (paused := resting.get(slot, slot)) is not new:
                news[slot] = call("where", _awake(part), new, paused)
    assert not any(new.has(Name) for new in news.values())
    return {slot: _pooled(context, slot, news[slot]) for slot in slopes}


def _pooled(context: Context, slot: Slot, new: Expr) -> Expr:
    """What the samples of a batch share takes the mean of their changes."""
    if context.for_target(slot, new) is new:
        return new
    return slot + context.for_target(slot, new - slot)
