"""Finds the variables that single precision could not carry, from the equations alone.

Single precision drops a change of less than 6e-8 of the value. A variable is safe from that if it
leaks quickly, so that it forgets old rounding; or if each update is a fair share of its size.
Whatever cannot be shown to be safe is stored in double.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from netsim.language.equations.tree import ZERO, Call, Expr, Num, Param, bottom_up, substitute
from netsim.model.definitions import Definitions, rebind
from netsim.model.parts import Lines, Part
from netsim.model.stages import Present, Stage, Values
from netsim.model.statements import new_value
from netsim.model.storage import storage_for
from netsim.model.terms import SAMPLE, UPDATES, At, Clock, Slot, Storage, Total, Var

# The share of a variable that must leak away in a step. It then stops within 1.5e-5 of its goal.
QUICK_LEAK = 1 / 256
# The share of a variable that one update must amount to, with all else at a size of 1.
FAIR_CHANGE = 1e-4
# Starting values beyond these sizes mark a variable whose products or differences need doubles.
SMALLEST_START, LARGEST_START = 1e-8, 1e6
# What a count of samples or updates may reach, in a rate that decays with it.
LARGE_COUNT = 1e4


@dataclass(frozen=True)
class Update:
    slot: Slot
    new_value: Expr
    is_continuous: bool
    """It happens in every step."""


def wider_storage(
    definitions: Definitions,
    parts: Mapping[str, Part],
    stages: Iterable[Stage],
    settings: Iterable[Values],
) -> dict[Var, Storage]:
    """`settings` are all the sets of parameter values under which the network runs."""
    sizes = _Sizes(parts, definitions)
    updates = [update for part in parts.values() for update in _updates(part, definitions)]
    updates += [
        Update(slot, value, is_continuous=False)
        for slot, value in definitions.step_constants.items()
    ]
    by_slot: dict[Slot, list[Update]] = defaultdict(list)
    for update in updates:
        by_slot[update.slot].append(update)

    found: dict[Expr, Storage] = {}
    for values in settings:
        for slot, own in by_slot.items():
            rebound = [
                Update(slot, rebind(one.new_value, values), one.is_continuous) for one in own
            ]
            if _gathers_small_changes(rebound, sizes):
                found[slot] = "slow"
    for step in (step for stage in stages for step in stage.steps if isinstance(step, Present)):
        found |= {s: "slow" for s, value in step.values.items() if storage_for(value) != "real"}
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
            yield Update(slot, slot + slope * dt, is_continuous=True)
    for handler in part.handlers:
        yield from _net_updates(handler.lines, is_continuous=handler.trigger == "every_step")


def _net_updates(handler: Lines, is_continuous: bool) -> Iterator[Update]:
    """Each line in terms of the values before the handler, but for its own target's."""
    latest: dict[Expr, Expr] = {}
    for line in handler:
        others = {target: value for target, value in latest.items() if target is not line.target}
        latest[line.target] = substitute(new_value(line), others)
        yield Update(line.slot, latest[line.target], is_continuous)


def _gathers_small_changes(updates: list[Update], sizes: "_Sizes") -> bool:
    slot = updates[0].slot
    gathering = [update for update in updates if slot in update.new_value.nodes]
    leaky = [update for update in gathering if _leak(update) >= QUICK_LEAK]
    forgets = any(update.is_continuous for update in leaky)
    for update in gathering:
        change = _change(update.new_value, slot)
        if update in leaky or change is None or change is ZERO:
            continue
        # A neuron's integral, or a count, may grow until any change is small.
        may_grow = (update.is_continuous and slot.per_sample) or isinstance(change, Num | Param)
        if (may_grow and not forgets) or 0 < sizes.of(change) < FAIR_CHANGE * sizes.of(slot):
            return True
    return False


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
    """Rough sizes. A variable that starts at 0, or that trials change, counts as 1."""

    def __init__(self, parts: Mapping[str, Part], definitions: Definitions) -> None:
        self.initial = {
            slot: start for part in parts.values() for slot, start in part.initial.items()
        }
        self.bookkeeping = definitions.declared.bookkeeping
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

    @np.errstate(all="ignore")
    def of(self, expr: Expr) -> float:
        return bottom_up(expr, lambda node, given: np.float64(self._size(node, given)))

    def _size(self, node: Expr, given: list[float]) -> float:
        match node:
            case Num(value) | Param(value=value):
                return abs(value)
            case Slot():
                return max(self._start(node), float(node.per_sample)) or 1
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
