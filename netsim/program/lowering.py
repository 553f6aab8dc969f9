"""Turns a stage into a program."""

import math
from dataclasses import replace

from netsim.equations.tree import ZERO, Expr, Num, Param, call
from netsim.model import stages
from netsim.model.network import Network
from netsim.model.parts import Handler
from netsim.model.stages import Stage
from netsim.model.terms import Kept, Past, Slot, Var
from netsim.program import ops
from netsim.program.advancing import advance
from netsim.program.context import Context
from netsim.program.ops import Block, Op, Program, Repeat, Together, When, assign
from netsim.program.presenting import Presentation
from netsim.program.spiking import recover, spike

CHECK_EVERY = 32
# No quantity in SI units comes near this, and single precision still holds it.
BLOW_UP = 1e30


def start_slot(slot: Slot) -> Slot:
    """Holds a transient variable's initial values, for the reset."""
    return Slot(slot.owner, f"{slot.name} at start", False, slot.storage)


def delay_lines(network: Network) -> list[Past]:
    parts = network.parts.values()
    handlers = [it for part in parts for it in (*part.events.values(), part.every_step)]
    exprs = [
        *network.definitions.values.values(),
        *network.definitions.held.values(),
        *(slope for part in parts for slope in part.slopes.values()),
        *(line.value for handler in handlers for line in handler),
    ]
    return list(dict.fromkeys(line for expr in exprs for line in expr.find(Past)))


def limit_of(network: Network, slot: Slot) -> float:
    """The size at which a variable has blown up. A handler may use `inf` as a marker."""
    part = network.parts[slot.owner]
    if slot in part.slopes:
        return BLOW_UP
    handlers = (*part.events.values(), part.every_step, getattr(part, "reset", ()))
    given = [line.value for lines in handlers for line in lines if line.slot is slot]
    markers = (Num(math.inf), Num(-math.inf))
    return (
        math.inf
        if any(it is marker for it in (*given, part.initial.get(slot)) for marker in markers)
        else BLOW_UP
    )


def lower(network: Network, stage: Stage, first: bool) -> Program:
    """`first` says that nothing ran before, so the delay lines are still empty."""
    return _Lowering(network, stage).program(first)


class _Lowering:
    def __init__(self, network: Network, stage: Stage) -> None:
        self.network, self.stage = network, stage
        self.context = Context(network, stage.batch > 1, stage.learn, stage.parameters)
        self.lines = delay_lines(network)
        self.blocks: list[Block] = []
        self.pending: list[Op] = []
        self.presented: dict[Slot, Presentation] = {}
        self.elapsed = 0

    def program(self, first: bool) -> Program:
        start = Block(tuple(self._prime() if first else ()))
        self.pending = [ops.Begin(self.stage.reset), *(self._reset() if self.stage.reset else ())]
        runs = [
            n for n, it in enumerate(self.stage.steps) if isinstance(it, stages.Run | stages.Settle)
        ]
        answered = False
        for number, step in enumerate(self.stage.steps):
            self.context = replace(self.context, occasion=number, clamped=frozenset(self.presented))
            if not answered and number > max(runs, default=-1) and self._learns(step):
                self.pending += self._answer()
                answered = True
            self._add(step)
        self.pending += [] if answered else self._answer()
        self._close([*self._checks(in_step=False), ops.Finish(self.stage.learn)])
        return Program(self.stage, start, tuple(self.blocks), Block(tuple(self._wind_up())))

    def _close(self, last: list[Op]) -> None:
        if self.pending or last:
            self.blocks.append(Block((*self.pending, *last)))
        self.pending = []

    def _add(self, step: stages.Step) -> None:
        context = self.context
        match step:
            case stages.Set(parameters):
                self.context = replace(context, parameters=parameters)
            case stages.Present(values):
                for slot, value in values.items():
                    self.presented[slot] = Presentation(slot, value, self.stage, self.elapsed)
                    self.pending += self.presented[slot].ops(context)
            case stages.Release(slots):
                self.presented = {s: it for s, it in self.presented.items() if s not in slots}
                self.pending += self._let_go(list(slots))
            case stages.Emit(event):
                self.pending += self._hold() if not self.elapsed else []
                self.pending.append(self._emit(context, self._handlers(event)))
            case stages.Run(steps, learn) if steps:
                self._close([])
                self.blocks.append(
                    self._run(replace(context, learn=context.learn and learn), steps)
                )
                self.elapsed += steps
            case stages.Settle() if step.steps:
                self._close([ops.Stir()])
                self.blocks.append(self._settle(replace(context, learn=False), step))
                self.pending.append(ops.CountMoving())
                self.elapsed += step.steps

    def _handlers(self, event: str) -> list[Handler]:
        return [part.events.get(event, ()) for part in self.network.parts.values()]

    def _learns(self, step: stages.Step) -> bool:
        handlers = self._handlers(step.event) if isinstance(step, stages.Emit) else []
        slots = (line.slot for handler in handlers for line in handler)
        return self.context.learn and any(map(self.context.is_learned, slots))

    @staticmethod
    def _emit(context: Context, handlers: list[Handler]) -> Together:
        # Synapses come first, so they see the groups unchanged; groups see synapses only as sums.
        return Together(tuple(op for handler in handlers for op in context.assignments(handler)))

    def _initial(self, slot: Slot) -> Expr:
        given = self.network.parts[slot.owner].initial.get(slot, ZERO)
        return given if isinstance(given, Num | Param) else start_slot(slot)

    def _reset(self) -> list[Op]:
        transient = [slot for slot in self.network.stored if slot.per_sample]
        return [*(assign(slot, self._initial(slot)) for slot in transient), *self._prime()]

    def _prime(self) -> list[Op]:
        return self._remember(self.context, throughout=True)

    def _remember(self, context: Context, throughout: bool) -> list[Op]:
        definitions = self.network.definitions
        values = definitions.values_at_start if throughout else definitions.values
        return [
            ops.Remember(it.owner, context.bound(values[Var(it.owner, it.name)]), it, throughout)
            for it in self.lines
        ]

    def _let_go(self, slots: list[Slot]) -> list[Op]:
        idle = [slot for slot in slots if not self.network.stored[slot].changes_itself]
        return [assign(slot, self._initial(slot)) for slot in dict.fromkeys(idle)]

    def _wind_up(self) -> list[Op]:
        presented = [
            s for it in self.stage.steps if isinstance(it, stages.Present) for s in it.values
        ]
        context = replace(self.context, clamped=(), parameters=self.stage.parameters)
        catching_up = [synapses.catch_up for synapses in self.network.synapses.values()]
        return [self._emit(context, catching_up), *self._let_go(presented)]

    def _hold(self) -> list[Op]:
        """Fill the (constant over dt) subexpressions, each after those that it reads."""
        # Within one step they always draw the same random numbers.
        context = replace(self.context, occasion=-1)
        return [
            assign(slot, context.bound(it)) for slot, it in self.network.definitions.held.items()
        ]

    def _answer(self) -> list[Op]:
        return [*([] if self.elapsed else self._hold()), *self._records("final")]

    def _records(self, kind: str) -> list[Op]:
        by_pace: dict[tuple[int, int], list[Op]] = {}
        for probe in self.stage.probes:
            if probe.kind == kind:
                value = self.context.bound(self.network.definitions.values[probe.variable.var])
                pace = (probe.every_steps if kind == "trace" else 1, probe.every_trials)
                by_pace.setdefault(pace, []).append(ops.Record(probe.variable.owner, value, probe))
        always = by_pace.pop((1, 1), [])
        return [*always, *(When(tuple(records), *pace) for pace, records in by_pace.items())]

    def _checks(self, in_step: bool) -> list[Op]:
        """Weights are many and outlive a reset, so the runner looks at them, and less often."""
        return [
            ops.Check(slot.owner, slot, limit_of(self.network, slot))
            for slot, item in self.network.stored.items()
            if item.changes_itself
            and slot.storage == "real"
            and not item.flags & {"constant over dt"}
            and (slot.per_sample or slot.owner in self.network.groups)
            and (
                not in_step
                or (
                    slot.owner in self.network.groups
                    and slot in self.network.groups[slot.owner].slopes
                )
            )
        ]

    def _opening(self, context: Context) -> list[Op]:
        """What a step does before anything moves."""
        renewals = [op for it in self.presented.values() for op in it.renewal(context)]
        observe = [*self._records("trace"), *self._remember(context, throughout=False)]
        return [*renewals, *self._hold(), *observe]

    def _stepping(self, context: Context, steps: int, body: list[Op]) -> tuple[Op, ...]:
        checks = [op for op in self._checks(in_step=True) if context.may_change(op.values[0])]  # type: ignore[arg-type]
        return (*([When(tuple(checks), CHECK_EVERY, 1)] if steps > CHECK_EVERY else []), *body)

    def _run(self, context: Context, steps: int) -> Repeat:
        body = [
            *self._opening(context),
            self._emit(context, [part.every_step for part in self.network.parts.values()]),
            *recover(context),
            *advance(context, settling=False),
            *spike(context, self.stage.spikes),
        ]
        return Repeat(self._stepping(context, steps, body), steps)

    def _settle(self, context: Context, step: stages.Settle) -> Repeat:
        watches = []
        for slot, speed in step.speeds.items():
            slope = context.bound(self.network.parts[slot.owner].slopes[slot])
            tolerance = Param(("settle", slot), speed)
            # A synapse's slope is stored first, so that the watch needs no loop over rows.
            speed_now = Kept(slope, slot.owner) if slot.owner in self.network.synapses else slope
            watches.append(ops.Watch(slot.owner, call(">", call("abs", speed_now), tolerance)))
        patience = max((line.steps for line in self.lines), default=0)
        opening = self._opening(context)
        body = [*opening, *watches, ops.Decide(patience), *advance(context, settling=True)]
        return Repeat(self._stepping(context, step.steps, body), step.steps, idle=tuple(opening))
