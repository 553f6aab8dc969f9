"""Goes through the step in which a run went bad with NumPy, and finds the operation at fault."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from netsim.language.equations.functions import NUMPY
from netsim.language.equations.tree import Call, Expr
from netsim.model.parts import Line
from netsim.model.statements import new_value
from netsim.model.terms import At, Past, Reduction, Slot, Total, Var
from netsim.program import counters, ops
from netsim.simulation.trouble.moment import Moment, unwrapped
from netsim.simulation.trouble.symptoms import Limits


@dataclass(frozen=True)
class Source:
    """A node whose value is not finite although its arguments are, or are meant not to be."""

    owner: str
    node: Expr
    element: int
    arguments: tuple[float, ...] = ()
    setter: Slot | None = None
    """The variable whose new value was being worked out, if it is the user's."""


@dataclass(frozen=True)
class Finding:
    """The first value that may not stand."""

    slot: Slot
    value: float
    sample: int
    source: Source | None
    """None if the value is finite, and only too large."""
    is_recording: bool = False


def named(variable: Var | Past) -> Slot:
    """Stands in a finding for a value that has no slot."""
    return Slot(variable.owner, variable.name, "neuron", True, "real")


class _Found(Exception):
    def __init__(self, finding: Finding) -> None:
        self.finding = finding


class Walkthrough:
    def __init__(self, moment: Moment, limits: Limits, spikes: Mapping[str, np.ndarray]) -> None:
        """`moment` is from before the step, and the rings of `spikes` are from after it."""
        self.moment, self.limits, self.spikes = moment, limits, spikes
        self.network = moment.network
        self._largest = float(np.finfo(self.network.dtype).max)
        self._sources: dict[Expr, Source] = {}

    def first_fault(self, body: ops.Ops) -> Finding | None:
        try:
            with np.errstate(all="ignore"):
                self._run_all(body)
        except _Found as found:
            return found.finding
        return None

    def source_of(self, owner: str, node: Expr, element: int) -> Source:
        """Follows a value that is not finite back to where it arose."""
        while True:
            if isinstance(node, Call):
                values = [float(self.moment.evaluate(owner, a)[element]) for a in node.arguments]
                if (inner := self._bad_argument(node, values)) is None:
                    return Source(owner, node, element, tuple(values))
                node = inner
            elif isinstance(node, At):
                pairs = self.moment.instance.wiring(owner).pairs(element, element + 1)
                owner, element = self.network.sides[owner][node.side], int(pairs[node.side][0])
                node = node.term
            elif isinstance(node, Total | Reduction):
                over = node.synapses if isinstance(node, Total) else node.owner
                terms = self.moment.evaluate(over, node.term)
                if isinstance(node, Total):
                    neurons = self.moment.instance.wiring(over).all_pairs[node.side]
                    terms[neurons != element] = 0
                worst = int(np.abs(terms).argmax())
                if self._is_finite(terms[worst]):
                    return Source(owner, node, element)
                owner, node, element = over, node.term, worst
            else:
                return self._sources.get(node) or Source(owner, node, element)

    def _is_finite(self, value: float) -> bool:
        return abs(value) <= self._largest

    def _bad_argument(self, node: Call, values: list[float]) -> Expr | None:
        if node.function == "where":
            return node.arguments[1 if values[0] else 2]
        for argument, value in zip(node.arguments, values, strict=True):
            if np.isnan(value):
                return argument
        for argument, value in zip(node.arguments, values, strict=True):
            if not self._is_finite(value) and not self._is_marker(argument):
                return argument
        return None

    def _is_marker(self, node: Expr) -> bool:
        """An infinity that was given is no fault, but what is done with it may be."""
        bare = node.term if isinstance(node, At) else node
        return not (bare.children or bare in self._sources or isinstance(bare, Past))

    def _run_all(self, body: ops.Ops) -> None:
        moment = self.moment
        for op in body:
            match op:
                case ops.When() if not counters.is_due(
                    moment.counters, op.every_steps, op.every_trials
                ):
                    pass
                case ops.Together():
                    self._run_together(op.body)
                case ops.Block():
                    self._run_all(op.body)
                case ops.Begin():
                    counters.begin_batch(moment.counters, op.reset)
                    moment.thaw()
                case ops.Load():
                    self._load(op)
                case ops.Assign():
                    values = self._worked_out(op.target, op.target.owner, unwrapped(op.value))
                    self._store(op.target, values)
                case ops.Remember():
                    self._remember(op)
                case ops.Record():
                    self._record(op)
                case ops.Triggered():
                    for line in op.lines:
                        self._carry_out(op.owner, line, self._reached(op))

    def _run_together(self, body: ops.Ops) -> None:
        """Each sum that a later line must not see change is frozen as it stands."""
        written: set[Expr] = set()
        for op in body:
            for value in op.values:
                for node in unwrapped(value).nodes:
                    if isinstance(node, Total | Reduction) and not written.isdisjoint(node.nodes):
                        self._freeze(node)
            written.update(op.writes)
        self._run_all(body)
        self.moment.thaw()

    def _freeze(self, node: Total | Reduction) -> None:
        sides = self.network.sides
        owner = sides[node.synapses][node.side] if isinstance(node, Total) else node.owner
        self.moment.freeze(node, self._worked_out(node, owner, node))

    def _load(self, op: ops.Load) -> None:
        moment = self.moment
        buffer = moment.workspace.buffers["field", op.field]
        frame = counters.frame_number(
            moment.counters, op.first_step, op.frame_steps, buffer.shape[1]
        )
        row = min(moment.sample - moment.counters[counters.CHUNK_SAMPLE], len(buffer) - 1)
        moment[op.target] = np.broadcast_to(buffer[row, frame], moment[op.target].shape)

    def _worked_out(self, target: Expr, owner: str, value: Expr) -> np.ndarray:
        """Notes the source of any value that is not finite, for those who read it later."""
        values = self.moment.evaluate(owner, value)
        sizes = np.abs(values)
        if self._is_finite(sizes.max(initial=0)):
            self._sources.pop(target, None)
        else:
            self._sources[target] = self.source_of(owner, value, int(sizes.argmax()))
        return values

    def _store(self, slot: Slot, values: np.ndarray) -> None:
        source = self._sources.get(slot)
        if source and source.setter is None and slot in self.network.stored:
            source = self._sources[slot] = replace(source, setter=slot)
        self.moment[slot] = values
        worst = np.abs(values).max(initial=0)
        if slot in self.limits and not worst <= self.limits[slot]:
            raise _Found(Finding(slot, float(worst), self.moment.sample, source))

    def _remember(self, op: ops.Remember) -> None:
        value = unwrapped(op.value)
        if op.throughout:
            self.moment[op.line] = self._worked_out(op.line, op.owner, value)
        if op.line in self.limits:
            sizes = np.abs(self.moment.evaluate(op.owner, value))
            if not self._is_finite(sizes.max()):
                source = self.source_of(op.owner, value, int(sizes.argmax()))
                raise _Found(Finding(named(op.line), np.nan, self.moment.sample, source))

    def _record(self, op: ops.Record) -> None:
        value, probe = unwrapped(op.value), op.probe
        elements = np.flatnonzero(np.isnan(self.moment.evaluate(op.owner, value)))
        if probe.elements is not None:
            elements = np.intersect1d(elements, probe.elements)
        if len(elements) and self.moment.sample % probe.every_trials == 0:
            source = self.source_of(op.owner, value, int(elements[0]))
            recorded = named(probe.variable.var)
            raise _Found(Finding(recorded, np.nan, self.moment.sample, source, is_recording=True))

    def _reached(self, op: ops.Triggered) -> np.ndarray:
        """The neurons or synapses that this step's spikes concern."""
        instance, step = self.moment.instance, self.moment.counters[counters.STEP]
        group = self.network.sides[op.owner][op.side] if isinstance(op, ops.Deliver) else op.owner
        ring = self.spikes[group][self.moment.row]
        fired = np.zeros((len(ring), instance.size(group)), bool)
        for entry, spikes in enumerate(ring):
            fired[entry, spikes[1 : 1 + spikes[0]]] = True
        if not isinstance(op, ops.Deliver):
            return np.flatnonzero(fired[step % len(ring)])
        delay = instance.delay(op.owner) if op.side == "pre" else 0
        neurons = instance.wiring(op.owner).all_pairs[op.side]
        return np.flatnonzero(fired[(step - delay) % len(ring), neurons])

    def _carry_out(self, owner: str, line: Line, reached: np.ndarray) -> None:
        places = reached
        if isinstance(line.target, At):
            places = self.moment.instance.wiring(owner).all_pairs[line.target.side][reached]
        whole = unwrapped(new_value(line))
        alone = self.moment.evaluate(owner, whole)[reached]
        if not self._is_finite(np.abs(alone).max(initial=0)):
            worst = int(reached[np.abs(alone).argmax()])
            self._sources[line.slot] = self.source_of(owner, whole, worst)
        values = self.moment[line.slot].astype(float)
        if line.operator == "=":
            values[places] = alone
        else:
            changes = self.moment.evaluate(owner, unwrapped(line.value))[reached]
            NUMPY[line.operator[0]].at(values, places, changes)  # type: ignore[attr-defined]
        self._store(line.slot, values)
