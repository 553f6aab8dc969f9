"""Checks for the faults that would leave no trace in any variable.

A comparison turns not-a-number into a plain "no", and `rand() < rate * dt` is merely always true
once the rate is too high. A network that can have neither fault gets no guard.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

from netsim.language.equations.functions import COMPARISONS
from netsim.language.equations.linear import linear_form
from netsim.language.equations.tree import (
    ONE,
    ZERO,
    Call,
    Expr,
    Num,
    Param,
    Random,
    add_all,
    bottom_up,
    call,
    operands,
)
from netsim.model.network import Network
from netsim.model.parts import Line
from netsim.model.terms import (
    At,
    Past,
    Precomputed,
    Reduction,
    Slot,
    Total,
    Var,
    Wrapper,
    is_per_sample,
)
from netsim.program import ops
from netsim.program.ops import Op, assign

# 1000 Hz at a step of 1 ms is certainty, however it rounds.
CERTAINTY = 1 + 1e-6
_HAS_A_DOMAIN = ("log", "log10", "log1p", "sqrt", "arcsin", "arccos")
_STEEP = ("exp", "expm1", "exprel", "sinh", "cosh")
_HIDES_NAN = (*COMPARISONS, "not", "and", "or", "sign")


def is_guard(slot: Slot) -> bool:
    return slot.name.startswith("guard ")


def is_chance(slot: Slot) -> bool:
    """Whether it holds each neuron's chance of firing in this step."""
    return slot.name.startswith("chance ")


class Guards:
    def __init__(self, network: Network) -> None:
        self.network = network
        self._count = 0
        self._risks: dict[Expr, bool] = {}
        self._hidden_values: dict[Expr, Expr] = {}

    def around(self, body: ops.Ops) -> ops.Ops:
        """The same operations, and checks that none of them hides a not-a-number."""
        return tuple(guarded for op in body for guarded in self._guarded(op))

    def chances(self, group: str, condition: Expr, may_change: bool) -> list[Op]:
        """Checks that the draws in a threshold stand for probabilities of at most 1."""
        checks: list[Op] = []
        for chance in self._chances_in(condition):
            if may_change or not (isinstance(chance, Num | Param) and chance.value <= CERTAINTY):
                slot = self._new_slot("chance", group, is_per_sample(chance))
                checks.append(assign(slot, call("maximum", chance, 0)))
                checks.append(ops.Check(group, slot, CERTAINTY))
        return checks

    def _new_slot(self, kind: str, owner: str, per_sample: bool) -> Slot:
        self._count += 1
        domain = self.network.definitions.declared.domain(owner)
        return Slot(owner, f"{kind} {self._count}", domain, per_sample, "real")

    def _guarded(self, op: Op) -> list[Op]:
        if isinstance(op, ops.Together):
            body = self.around(op.body)
            checks = [inner for inner in body if isinstance(inner, ops.Check)]
            others = tuple(inner for inner in body if not isinstance(inner, ops.Check))
            return [replace(op, body=others), *checks]
        if isinstance(op, ops.Block):
            return [replace(op, body=self.around(op.body))]
        if isinstance(op, ops.Triggered):
            return self._guarded_statements(op)
        if not isinstance(op, ops.Assign | ops.Record | ops.Remember):
            return [op]
        hidden = self._hidden(op.value)
        if isinstance(op, ops.Assign) and self._is_only_presented(op.target):
            hidden += self._if_nan(op.value)
        if hidden is ZERO:
            return [op]
        slot = self._new_slot("guard", op.owner, is_per_sample(hidden))
        return [assign(slot, hidden), ops.Check(op.owner, slot, 0.0), op]

    def _is_only_presented(self, slot: Slot) -> bool:
        item = self.network.stored.get(slot)
        return not (
            item is None or item.changes_itself or slot in self.network.definitions.step_constants
        )

    def _guarded_statements(self, op: ops.Triggered) -> list[Op]:
        hidden = [self._hidden(line.value) for line in op.lines]
        if all(value is ZERO for value in hidden):
            return [op]
        synapses = self.network.synapses.get(op.owner)
        slot = self._new_slot("guard", synapses.target if synapses else op.owner, True)
        target = At(slot, "post") if synapses else slot
        lines = []
        for line, value in zip(op.lines, hidden, strict=True):
            if value is not ZERO:
                lines.append(Line(target, "+=", value, line.place))
            lines.append(line)
        guarded = replace(op, lines=tuple(lines))
        return [assign(slot, ZERO), guarded, ops.Check(slot.owner, slot, 0.0)]

    def _hidden(self, value: Expr) -> Expr:
        """Not-a-number where the value rests on one without showing it, and elsewhere 0."""
        return bottom_up(value, self._hidden_by, self._hidden_values)

    def _hidden_by(self, node: Expr, below: list[Expr]) -> Expr:
        if not isinstance(node, Call):
            hides = isinstance(node, Wrapper) and below[0] is not ZERO
            return _gathered(node, below[0]) if hides else ZERO
        if node.function in ("maximum", "minimum"):
            return add_all(below) + self._if_nan(node.arguments[1])
        if node.function == "where":
            condition = node.arguments[0]
            return below[0] + self._if_nan(condition) + _chosen(condition, below[1], below[2])
        if node.function not in _HIDES_NAN:
            return ZERO if below.count(ZERO) == len(below) else add_all(dict.fromkeys(below))
        own = [
            inner + self._if_nan(argument)
            for inner, argument in zip(below, node.arguments, strict=True)
        ]
        if node.function not in ("and", "or"):
            return add_all(own)
        # In `x > 0 and log(x) > 1`, a side counts only if the other leaves the answer open.
        left, right = (
            side if node.function == "and" else call("not", side) for side in node.arguments
        )
        on_both = ZERO if own[0] is ZERO else _chosen(_is_number(own[0]), ZERO, own[1])
        return _chosen(right, own[0], ZERO) + _chosen(left, own[1], ZERO) + on_both

    def _if_nan(self, value: Expr) -> Expr:
        return call("where", _is_number(value), 0, value) if self._may_be_nan(value) else ZERO

    def _may_be_nan(self, value: Expr) -> bool:
        """Whether it can be while the variables that it reads are sound."""
        return bottom_up(value, self._is_risky, self._risks)

    def _is_risky(self, node: Expr, below: list[bool]) -> bool:
        definitions = self.network.definitions
        match node:
            case Slot() if node in definitions.step_constants:
                return self._may_be_nan(definitions.step_constants[node])
            case Past(owner, name, _):
                self._risks[node] = False  # Its variable may read this very delay line.
                return self._may_be_nan(definitions.values[Var(owner, name)])
            case Num(number) | Param(_, number):
                return number != number
            case Call(function, _) if function in _HIDES_NAN:
                return False
            case Call() if _leaves_domain(node):
                return True
        return any(below)

    def _chances_in(self, condition: Expr) -> Iterator[Expr]:
        match condition:
            case Call("and", (left, right)):
                for drawn, needed in ((left, right), (right, left)):
                    for chance in self._chances_in(drawn):
                        yield call("where", needed, chance, 0)
            case Call("or", sides):
                for side in sides:
                    yield from self._chances_in(side)
            case Call("<" | "<=", (low, high)) | Call(">" | ">=", (high, low)):
                yield from self._chance_of_negative(low - high)

    def _chance_of_negative(self, difference: Expr) -> Iterator[Expr]:
        """Unbounded, for a difference that is linear in one draw and depends on the step."""
        constants = self.network.definitions.step_constants
        for draw in operands(difference):
            source = constants.get(draw) if isinstance(draw, Slot) else draw
            form = linear_form(difference, [draw]) if isinstance(source, Random) else None
            if form and self._reads_step(difference):
                crossing = -form.get(ONE, ZERO) / form[draw]
                yield call("where", call(">", form[draw], 0), crossing, ONE - crossing)

    def _reads_step(self, value: Expr) -> bool:
        constants = self.network.definitions.step_constants
        behind = [node.origin for node in value.find(Param) if isinstance(node.origin, Expr)]
        behind += [constants[slot] for slot in value.find(Slot) if slot in constants]
        return self.network.dt in value.nodes or any(map(self._reads_step, behind))


def _leaves_domain(node: Call) -> bool:
    """Whether some finite arguments make it not-a-number, or the logarithm of 0."""
    if all(isinstance(operand, Num | Param | Random) for operand in operands(node)):
        return False  # randn() takes the logarithm of a draw, which is never 0.
    match node.function, node.arguments:
        case "/" | "//" | "%", (_, Num(divisor) | Param(_, divisor)):
            return divisor == 0
        case "/", (Num(numerator) | Param(_, numerator), _):
            return numerator == 0
        case "**", (_, Num(exponent) | Param(_, exponent)):
            return not float(exponent).is_integer()
        case "-", sides:
            return all(_may_overflow(side) or _is_infinite_at_times(side) for side in sides)
        case "*", factors:
            return any(map(_is_infinite_at_times, factors))
    return node.function in (*_HAS_A_DOMAIN, "/", "//", "%", "**")


def _may_overflow(value: Expr) -> bool:
    return any(isinstance(node, Call) and node.function in _STEEP for node in value.arithmetic)


def _is_infinite_at_times(value: Expr) -> bool:
    """Infinity, or a quotient by something that may be 0, unlike the divisor of a sigmoid."""
    match value:
        case Num(number) | Param(_, number):
            return math.isinf(number)
        case Call("/", (_, divisor)):
            return not (isinstance(divisor, Num | Param) or _may_overflow(divisor))
    return False


def _is_number(value: Expr) -> Expr:
    return call(">=", call("abs", value), 0)


def _chosen(condition: Expr, yes: Expr, no: Expr) -> Expr:
    return yes if yes is no else call("where", condition, yes, no)


def _gathered(node: Expr, hidden: Expr) -> Expr:
    """What is hidden inside a sum or the like, as its readers see it."""
    if isinstance(node, Reduction):
        return Reduction(hidden, node.owner, "sum")
    if isinstance(node, Total):
        return Total(hidden, node.synapses, node.side)
    return hidden if isinstance(node, Precomputed) else node.rebuilt((hidden,))
