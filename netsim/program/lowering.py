"""Turns a stage into a program."""

from collections.abc import Iterable
from dataclasses import replace

from netsim.language.equations.tree import ZERO, Expr, Num, Param, call, walk
from netsim.model import stages
from netsim.model.network import Network
from netsim.model.parts import Lines
from netsim.model.stages import Stage
from netsim.model.terms import TIME, Past, Precomputed, Slot, Var
from netsim.program import ops
from netsim.program.context import Context
from netsim.program.guards import Guards
from netsim.program.integration import advance
from netsim.program.limits import limits
from netsim.program.ops import Block, Op, Program, Repeat, Together, When, assign
from netsim.program.presentation import Presentation
from netsim.program.spikes import recover, spike

CHECK_EVERY = 32
# In shorter trials little can run away, and keeping the peaks would take a share of the time.
PEAK_STEPS = 10


def start_slot(slot: Slot) -> Slot:
    """Holds a transient variable's initial values, for the reset."""
    return slot.beside("at start", per_sample=False)


def peak_slot(slot: Slot) -> Slot:
    """Holds the largest size that a variable has had at the end of a trial."""
    return slot.beside("peak")


def delay_lines(network: Network) -> list[Past]:
    parts = network.parts.values()
    exprs = [
        *network.definitions.values.values(),
        *network.definitions.step_constants.values(),
        *(slope for part in parts for slope in part.slopes.values()),
        *(line.value for part in parts for line in part.lines()),
    ]
    reached = walk(exprs, lambda node: node.has(Past))
    return [node for node in reached if isinstance(node, Past)]


def lower(network: Network, stage: Stage, first: bool, is_interactive: bool = False) -> Program:
    """`first` says that nothing ran before, so the delay lines are still empty.

    In an interactive stage, the user may set any variable between two steps.
    """
    if is_interactive:
        return _Lowering(network, stage, is_interactive).program(first)
    if (stage, first) not in network.memo:
        network.memo[stage, first] = _Lowering(network, stage, is_interactive).program(first)
    return network.memo[stage, first]


class _Lowering:
    def __init__(self, network: Network, stage: Stage, is_interactive: bool) -> None:
        self.network, self.stage, self.is_interactive = network, stage, is_interactive
        self.limits, self.guards = limits(network), Guards(network)
        self.integrated = [slot for group in network.groups.values() for slot in group.slopes]
        self.context = Context(network, stage.batch > 1, stage.learn, stage.parameters)
        self.delay_lines = delay_lines(network)
        self.blocks: list[Block] = []
        self.pending: list[Op] = []
        self.presented: dict[Slot, Presentation] = {}
        self.elapsed = 0

    def program(self, first: bool) -> Program:
        start = Block(tuple(self._fill_delay_lines() if first else ()))
        self.pending = self._reset() if self.stage.reset else [ops.Begin(False, ())]
        steps = self.stage.steps
        timed = (n for n, step in enumerate(steps) if isinstance(step, stages.Run | stages.Settle))
        last_timed = max(timed, default=-1)
        has_recorded = False
        for number, step in enumerate(steps):
            self.context = replace(self.context, occasion=number, clamped=frozenset(self.presented))
            # A trial's final values are those from before it is learned from.
            if not has_recorded and number > last_timed and self._learns(step):
                self._record_finals()
                has_recorded = True
            self._add(step)
        if not has_recorded:
            self._record_finals()
        if self.context.parameters != self.stage.parameters:
            self.pending.append(self._catch_up(self.context))
        self._end_block([*self._peak_updates(), *self._last_checks(), ops.Finish(self.stage.learn)])
        return Program(self.stage, start, tuple(self.blocks), Block(tuple(self._stage_ending())))

    def _end_block(self, last: list[Op]) -> None:
        if self.pending or last:
            self.blocks.append(Block((*self.guards.around(tuple(self.pending)), *last)))
        self.pending = []

    def _add(self, step: stages.Step) -> None:
        context = self.context
        match step:
            case stages.Set(parameters):
                if self.elapsed:
                    self.pending.append(self._catch_up(context))
                self.context = replace(context, parameters=parameters)
            case stages.Present(values):
                for slot, value in values.items():
                    self.presented[slot] = Presentation(slot, value, self.stage, self.elapsed)
                    self.pending += self.presented[slot].ops(context)
            case stages.Release(slots):
                for slot in slots:
                    self.presented.pop(slot, None)
                self.pending += self._release(list(slots))
            case stages.Emit(event):
                if not self.elapsed:
                    self.pending += self._step_constants()
                self.pending.append(self._emit(context, self._handlers(event)))
            case stages.Run(steps, learn) if steps:
                self._end_block([])
                self.blocks.append(
                    self._run(replace(context, learn=context.learn and learn), steps)
                )
                self.elapsed += steps
            case stages.Settle() if step.steps:
                self._end_block([ops.Stir()])
                self.blocks.append(self._settle(replace(context, learn=False), step))
                self.pending.append(ops.CountMoving())
                self.elapsed += step.steps

    def _handlers(self, event: str) -> list[Lines]:
        return [part.on(event) for part in self.network.parts.values()]

    def _learns(self, step: stages.Step) -> bool:
        handlers = self._handlers(step.event) if isinstance(step, stages.Emit) else []
        slots = (line.slot for handler in handlers for line in handler)
        return self.context.learn and any(map(self.context.is_learned, slots))

    @staticmethod
    def _emit(context: Context, handlers: list[Lines]) -> Together:
        # Synapses come first, so they see the groups unchanged; groups see synapses only as sums.
        return Together(tuple(op for handler in handlers for op in context.assignments(handler)))

    def _initial(self, slot: Slot) -> Expr:
        given = self.network.parts[slot.owner].initial.get(slot, ZERO)
        return given if isinstance(given, Num | Param) else start_slot(slot)

    def _reset(self) -> list[Op]:
        transient = [slot for slot in self.network.stored if slot.per_sample]
        spiking = tuple(name for name, group in self.network.groups.items() if group.spikes)
        restoring = [assign(slot, self._initial(slot)) for slot in transient]
        return [ops.Begin(True, spiking), *restoring, *self._fill_delay_lines()]

    def _fill_delay_lines(self) -> list[Op]:
        return self._remember(self.context, throughout=True)

    def _remember(self, context: Context, throughout: bool) -> list[Op]:
        definitions = self.network.definitions
        values = definitions.values_at_start if throughout else definitions.values
        entries: list[Op] = []
        for line in self.delay_lines:
            value = context.bound(values[Var(line.owner, line.name)])
            entries.append(ops.Remember(line.owner, value, line, throughout))
        return entries

    def _release(self, slots: list[Slot]) -> list[Op]:
        idle = [slot for slot in slots if not self.network.stored[slot].changes_itself]
        return [assign(slot, self._initial(slot)) for slot in dict.fromkeys(idle)]

    def _stage_ending(self) -> list[Op]:
        presenting = (step for step in self.stage.steps if isinstance(step, stages.Present))
        presented = [slot for step in presenting for slot in step.values]
        context = replace(self.context, clamped=(), parameters=self.stage.parameters)
        return [self._catch_up(context), *self._release(presented)]

    def _catch_up(self, context: Context) -> Op:
        """Event-driven variables must reach the present while the same parameters still hold."""
        return self._emit(
            context, [part.lines("catch_up") for part in self.network.synapses.values()]
        )

    def _step_constants(self) -> list[Op]:
        """Fill the (constant over dt) subexpressions, each after those that it reads."""
        # Within one step they always draw the same random numbers.
        context = replace(self.context, occasion=-1)
        constants = self.network.definitions.step_constants
        return [assign(slot, context.bound(value)) for slot, value in constants.items()]

    def _record_finals(self) -> None:
        if not self.elapsed:
            self.pending += self._step_constants()
        self.pending += self._records("final")

    def _records(self, kind: str) -> list[Op]:
        by_pace: dict[tuple[int, int], list[Op]] = {}
        for probe in self.stage.probes:
            if probe.kind == kind:
                value = self.context.bound(self.network.definitions.values[probe.variable.var])
                pace = (probe.every_steps if kind == "trace" else 1, probe.every_trials)
                by_pace.setdefault(pace, []).append(ops.Record(probe.variable.owner, value, probe))
        always = by_pace.pop((1, 1), [])
        return [*always, *(When(tuple(records), *pace) for pace, records in by_pace.items())]

    def _checks(self, slots: Iterable[Slot]) -> list[Op]:
        return [ops.Check(slot.owner, slot, self.limits[slot]) for slot in slots]

    def _last_checks(self) -> list[Op]:
        """Weights are many and outlive a reset, so the runner looks at them, and less often."""
        groups = self.network.groups
        return self._checks(slot for slot in self.limits if slot.per_sample or slot.owner in groups)

    def _peak_updates(self) -> list[Op]:
        """A reset would wipe out a runaway before anyone saw it."""
        stage = self.stage
        if not (stage.reset and stage.trials > stage.batch and stage.duration >= PEAK_STEPS):
            return []
        kept: list[Op] = []
        for slot in self.integrated:
            if slot.per_sample:
                peak = peak_slot(slot)
                kept.append(assign(peak, call("maximum", peak, call("abs", slot))))
        return kept

    def _opening(self, context: Context) -> list[Op]:
        """What a step does before anything moves."""
        renewals = [op for shown in self.presented.values() for op in shown.renewal(context)]
        observe = [*self._records("trace"), *self._remember(context, throughout=False)]
        return [*renewals, *self._step_constants(), *observe]

    def _guarded_step(self, context: Context, steps: int, body: list[Op]) -> tuple[Op, ...]:
        checks = self._checks(filter(context.may_change, self.integrated))
        regular = [When(tuple(checks), CHECK_EVERY, 1)] if steps > CHECK_EVERY else []
        return (*regular, *self.guards.around(tuple(body)))

    def _chance_checks(self, context: Context, steps: int, step: list[Op]) -> list[Op]:
        """Before the thresholds are tested."""
        changing = {TIME, *(target for op in step for target in op.writes)}
        checks: list[Op] = []
        for name, group in sorted(self.network.groups.items()):
            if group.threshold is None:
                continue
            threshold = context.bound(group.threshold)
            found = self.guards.chances(name, threshold, self.is_interactive)
            is_steady = all(changing.isdisjoint(op.reads) for op in found)
            if found and is_steady and not self.is_interactive:
                # This is due in the first of the steps.
                found = [When(tuple(found), self.elapsed or steps, 1)]
            checks += found
        return checks

    def _run(self, context: Context, steps: int) -> Repeat:
        moving = [
            *self._opening(context),
            self._emit(context, [part.lines("every_step") for part in self.network.parts.values()]),
            *recover(context),
            *advance(context, settling=False),
        ]
        spiking = spike(context, self.stage.spikes)
        body = [*moving, *self._chance_checks(context, steps, moving + spiking), *spiking]
        return Repeat(self._guarded_step(context, steps, body), steps)

    def _settle(self, context: Context, step: stages.Settle) -> Repeat:
        watches = []
        for slot, speed in step.speeds.items():
            slope = context.bound(self.network.parts[slot.owner].slopes[slot])
            tolerance = Param(("settle", slot), speed)
            # A synapse's slope is stored first, so that the watch needs no loop over rows.
            speed_now = Precomputed(slope, slot.owner) if slot.domain == "synapse" else slope
            watches.append(ops.Watch(slot.owner, call(">", call("abs", speed_now), tolerance)))
        patience = max((line.steps for line in self.delay_lines), default=0)
        opening = self._opening(context)
        body = [*opening, *watches, ops.Decide(patience), *advance(context, settling=True)]
        return Repeat(
            self._guarded_step(context, step.steps, body), step.steps, idle=tuple(opening)
        )
