"""Finds the variables that single precision could not carry, from the equations alone.

Single precision drops a change of less than 6e-8 of the value. A variable is safe from that if it
leaks quickly, so that it forgets old rounding; or if it has few updates, each a fair share of its
size. Whatever cannot be shown to be safe is stored in double.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from netsim.language.equations import brian
from netsim.language.equations.linear import linear_form
from netsim.language.equations.tree import ZERO, Call, Expr, Num, Param, bottom_up, substitute
from netsim.model.definitions import Definitions, rebind
from netsim.model.parts import Handler, Part, Trigger
from netsim.model.stages import Present, StagePlan, Values
from netsim.model.statements import new_value
from netsim.model.storage import storage_for
from netsim.model.terms import (
    SAMPLE,
    UPDATES,
    At,
    Clock,
    Slot,
    Storage,
    Total,
    Var,
    Wrapper,
    bare_operands,
)

# The share of a variable that must leak away in a step. It then stops within 1.5e-5 of its goal.
QUICK_LEAK = 1 / 256
# The share of a variable that one update must amount to, with all else at a size of 1.
FAIR_CHANGE = 1e-4
# So many updates by events, or so many steps between resets, lose little even if all are dropped.
FEW_UPDATES, FEW_STEPS = 20_000, 2000
# The size of a potential whose start says nothing, in volts.
USUAL_POTENTIAL = 0.01
# Starting values beyond these sizes mark a variable whose products or differences need doubles.
SMALLEST_START, LARGEST_START = 1e-8, 1e6
# What a count of samples or updates may reach, in a rate that decays with it.
LARGE_COUNT = 1e4


@dataclass(frozen=True)
class Update:
    slot: Slot
    new_value: Expr
    trigger: Trigger
    """A differential equation counts as `every_step`."""

    @property
    def is_continuous(self) -> bool:
        return self.trigger == "every_step"


def wider_storage(
    definitions: Definitions,
    parts: Mapping[str, Part],
    plans: Collection[StagePlan],
    settings: Iterable[Values],
) -> dict[Var, Storage]:
    """`settings` are all the sets of parameter values under which the network runs."""
    steps = (step for plan in plans for step in plan.variants[0].steps)
    presented = [
        pair for step in steps if isinstance(step, Present) for pair in step.values.items()
    ]
    updates = [update for part in parts.values() for update in _updates(part, definitions)]
    judge = _Judge(updates, _Sizes(parts, definitions, dict(presented)), plans)
    sizes = judge.sizes
    found: dict[Expr, Storage] = {}
    for values in settings:
        found |= dict.fromkeys(judge.unsafe_slots(values), "slow")
    found |= {slot: "slow" for slot, value in presented if storage_for(value) != "real"}
    updates += [Update(slot, value, "events") for slot, value in definitions.step_constants.items()]
    found |= dict.fromkeys(sizes.extreme_slots(), "double")
    _pass_on(updates, found)
    return {
        Var(slot.owner, slot.name): storage
        for slot, storage in found.items()
        if isinstance(slot, Slot) and slot.storage not in (storage, "double", "flag")
    }


def _updates(part: Part, definitions: Definitions) -> Iterator[Update]:
    dt = definitions.scopes.clocks["dt"].expr
    for variable in part.variables.values():
        if variable.equation.kind == "differential":
            slot = variable.stored_slot
            slope = definitions.expand(part.name, definitions.written[variable.var], caught_up=True)
            yield Update(slot, slot + slope * dt, "every_step")
    for handler in part.handlers:
        yield from _net_updates(handler)


def _net_updates(handler: Handler) -> Iterator[Update]:
    """Each line in terms of the values before the handler, but for its own target's."""
    latest: dict[Expr, Expr] = {}
    for line in handler.lines:
        others = {target: value for target, value in latest.items() if target is not line.target}
        latest[line.target] = substitute(new_value(line), others)
        yield Update(line.slot, latest[line.target], handler.trigger)


class _Judge:
    def __init__(
        self, updates: list[Update], sizes: "_Sizes", plans: Collection[StagePlan]
    ) -> None:
        self.sizes = sizes
        self._judged: set[tuple[Update, ...]] = set()
        self.own_updates: dict[Slot, list[Update]] = defaultdict(list)
        """Those that start from the variable's old value."""
        for update in updates:
            if update.slot in bare_operands(update.new_value):
                self.own_updates[update.slot].append(update)
        passes = [(stage, plan.repeats or 1) for plan in plans for stage in plan.variants]
        learning = (stage.batches * repeats for stage, repeats in passes if stage.learn)
        self.has_few_updates = sum(learning) <= FEW_UPDATES
        unbroken = sum(stage.duration * stage.trials * n for stage, n in passes if not stage.reset)
        has_few_steps = unbroken + max(stage.duration for stage, _ in passes) <= FEW_STEPS
        # Feedback may cancel a leak, which tells only over many steps.
        self.fed_back = set() if has_few_steps else _on_loops(updates)

    def unsafe_slots(self, values: Values) -> Iterator[Slot]:
        for slot, updates in self.own_updates.items():
            rebound = [replace(one, new_value=rebind(one.new_value, values)) for one in updates]
            if tuple(rebound) not in self._judged and not self._is_safe(slot, rebound):
                yield slot
            self._judged.add(tuple(rebound))

    def _is_safe(self, slot: Slot, updates: list[Update]) -> bool:
        leaky = [update for update in updates if _leak(update) >= QUICK_LEAK]
        if any(update.is_continuous for update in leaky):
            return slot not in self.fed_back
        changes = {one: _change(one.new_value, slot) for one in updates if one not in leaky}
        changes = {update: change for update, change in changes.items() if change is not ZERO}
        if not changes:
            return True
        is_rare = self.has_few_updates and all(update.trigger == "events" for update in changes)
        shares = [self.sizes.of(one) / self.sizes.of(slot) for one in changes.values() if one]
        # A count or a total grows until any change is small.
        is_blind = not any(one and slot in one.nodes for one in changes.values())
        is_total = is_blind and len(updates) == 1 and min(shares, default=0) >= 0.5
        is_count = any(isinstance(change, Num | Param) for change in changes.values())
        is_fair = not any(0 < share < FAIR_CHANGE for share in shares)
        return is_rare and is_fair and not (is_total or is_count)


def _on_loops(updates: list[Update]) -> set[Slot]:
    """The variables that may come back to themselves other than by a plain leak, and a few more."""
    reads: dict[Slot, set[Slot]] = defaultdict(set)
    for update in (update for update in updates if update.is_continuous):
        slot, change = update.slot, update.new_value
        form = linear_form(change, [slot])
        is_plain = form is not None and isinstance(form.get(slot), Num | Param)
        is_plain = is_plain and not any(slot in node.nodes for node in change.find(Wrapper))
        reads[slot] |= set(change.find(Slot)) - ({slot} if is_plain else set())
    # What reads none of the others, or is read by none, is on no loop.
    left, before = set(reads), None
    while left != before:
        read = set().union(*(reads[slot] for slot in left))
        left, before = {slot for slot in left & read if not left.isdisjoint(reads[slot])}, left
    return left


def _change(new: Expr, slot: Slot) -> Expr | None:
    """What an update adds to the slot, bounds aside. None if it replaces the value outright."""
    changes: dict[Expr, Expr | None] = {}
    for node in new.arithmetic:
        is_slot = node is slot or (isinstance(node, At) and node.term is slot)
        changes[node] = ZERO if is_slot else _change_by(node, slot, changes)
    return changes[new]


def _change_by(node: Expr, slot: Slot, changes: Mapping[Expr, Expr | None]) -> Expr | None:
    """The same for one call, given the changes of its arguments."""
    match node:
        case Call("+" | "-" as sign, (left, right)):
            if (inner := changes[left]) is not None:
                return inner + right
            inner = changes[right] if sign == "+" else None
            return None if inner is None else inner + left
        case Call("*" | "/" as scaling, (scaled, factor)):
            if scaling == "*" and slot in factor.nodes:
                scaled, factor = factor, scaled
            inner = changes[scaled]
            return None if inner is None else inner + slot * _from_one(factor)
        case Call("maximum" | "minimum" | "where", arguments):
            found = [change for change in map(changes.get, arguments) if change is not None]
            return max(found, key=lambda change: change is not ZERO, default=None)
    return None


def _from_one(factor: Expr) -> Expr:
    """About how far a factor lies from 1."""
    match factor:
        case Call("+" | "-", (Num(1), small)) | Call("+", (small, Num(1))) | Call("exp", (small,)):
            return small
        case Call("double", (inner,)):
            return _from_one(inner)
    return factor - 1


def _leak(update: Update) -> float:
    """The share of the variable that the update takes away, as far as numbers alone fix that."""
    gains: dict[Expr, float] = {}
    in_sums = {node for total in update.new_value.find(Total) for node in total.term.arithmetic}
    for node in update.new_value.nodes:
        given = [gains[child] for child in node.children]
        match node:
            case Call("+" | "-" | "neg" as sign, _):
                gain = sum(given[:-1]) + (given[-1] if sign == "+" else -given[-1])
            case Call("*", (Num(factor) | Param(value=factor), _)):
                gain = given[1] * factor
            case Call("*", (_, Num(factor) | Param(value=factor))):
                gain = given[0] * factor
            case Call("/", (_, Num(divisor) | Param(value=divisor))) if divisor:
                gain = given[0] / divisor
            case Call("*", (Slot(), _)) if node in in_sums:  # Weights count as 1.
                gain = given[1]
            case Call("maximum" | "minimum" | "where", _):
                gain = min(filter(None, given), key=abs, default=0)
            case At() | Total():
                gain = given[0]
            case _:
                gain = float(node is update.slot)
        gains[node] = gain
    match update.new_value:
        case Call("+" | "-", (kept, change)) if kept is update.slot:
            return abs(gains[change])
    return abs(1 - gains[update.new_value]) if gains[update.new_value] else 0


class _Sizes:
    """Rough sizes. A variable that nothing is known about counts as 1."""

    def __init__(
        self, parts: Mapping[str, Part], definitions: Definitions, presented: Mapping[Slot, Expr]
    ) -> None:
        self.initial = {
            slot: start for part in parts.values() for slot, start in part.initial.items()
        }
        self.variables, self.presented = definitions.variables, presented
        self._starts: dict[Slot, float] = {}

    def extreme_slots(self) -> list[Slot]:
        starts = {slot: self._start(slot) for slot in self.initial}
        return [
            slot
            for slot, size in starts.items()
            if 0 < size < SMALLEST_START or LARGEST_START < size < math.inf
        ]

    def _start(self, slot: Slot) -> float:
        if slot not in self._starts:
            self._starts[slot] = 0  # A loop of initial values is refused elsewhere.
            given = self.initial.get(slot, ZERO)
            if isinstance(given, np.ndarray):
                self._starts[slot] = np.abs(given).max(initial=0, where=np.isfinite(given))
            else:
                self._starts[slot] = self.of(given)
        return self._starts[slot]

    def _usual(self, slot: Slot) -> float:
        if slot in self.presented:
            return self.of(self.presented[slot]) or 1
        variable, given = self.variables.get(Var(slot.owner, slot.name)), self.initial.get(slot)
        is_constant = variable and variable.role == "constant" and slot.domain == "neuron"
        if is_constant and isinstance(given, np.ndarray) and given.any():
            # It may be each neuron's own rate.
            return np.abs(given[given != 0]).min()
        if variable and brian.unit_name(variable.dim) == "volt":
            return min(self._start(slot) or 1, USUAL_POTENTIAL)
        return self._start(slot) or 1

    @np.errstate(all="ignore")
    def of(self, expr: Expr) -> float:
        return bottom_up(expr, lambda node, given: np.float64(self._size(node, given)))

    def _size(self, node: Expr, given: Sequence[float]) -> float:
        match node:
            case Num(value) | Param(value=value):
                return abs(value)
            case Slot():
                return self._usual(node)
            case Clock():
                return LARGE_COUNT if node in (SAMPLE, UPDATES) else 1
            case Call("*", _):
                return given[0] * given[1]
            case Call("/", _):
                return given[0] / given[1]
            case Call("**", (_, Num(power) | Param(value=power))):
                return given[0] ** power
            case Call("sqrt", _):
                return given[0] ** 0.5
            case Call("+" | "-" | "maximum" | "neg" | "abs" | "double", _):
                return max(given)
            case Call("where", _):
                return max(given[1:])
            case Call("minimum", _):
                return min(given) or max(given)
            case Call("sin" | "tanh" | "arctan" | "expm1" | "log1p", _):
                return min(given[0], 1)
        return given[0] if given and not isinstance(node, Call) else 1


def _pass_on(updates: list[Update], found: dict[Expr, Storage]) -> None:
    """A variable that is given a time, a count or another fine value must hold it whole."""
    counts: dict[Expr, Storage] = {SAMPLE: "slow", UPDATES: "slow"}
    spreads = True
    while spreads:
        spreads = False
        for update in updates:
            needed = storage_for(update.new_value, found | counts)
            sources = update.new_value.find(Slot)
            is_copy = all(slot in found or slot.storage != "real" for slot in sources)
            if needed == "double" or (needed == "slow" and is_copy and update.slot not in found):
                spreads |= found.get(update.slot) != needed
                found[update.slot] = needed
