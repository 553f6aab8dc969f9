"""Takes snapshots of the weights through learning, and of the neurons through one late trial.

Their stops follow from the protocol alone, so they are the same however the chunks fall.
"""

import bisect
import copy
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from netsim.model.dependencies import Flow
from netsim.model.parts import Group, Variable
from netsim.model.stages import Values
from netsim.model.statements import is_uniform
from netsim.model.terms import Total, is_fixed
from netsim.program import counters
from netsim.program.ops import Program
from netsim.program.state import State
from netsim.program.workspace import Workspace
from netsim.simulation.position import Position
from netsim.simulation.snapshots.quick_sums import SPEED_UP, QuickEvaluator, is_quick
from netsim.simulation.snapshots.stops import (
    Series,
    Stop,
    last_samples,
    parameters_at,
    through_learning,
    within_last_trial,
)
from netsim.simulation.snapshots.windows import window_of

if TYPE_CHECKING:
    from netsim.results.films import Kind

POINTS, MAX_POINTS = 20, 100  # for each stage that learns, and for all of them
TRIAL_POINTS = 40
LAST_TRIALS = 12
MAX_VARIABLES = 48
# The most cells in a snapshot: of one variable, and of all.
WEIGHT_CELLS, ACTIVITY_CELLS = (16_384, 131_072), (4096, 32_768)
# Values that NumPy may work out for the trial: so many, or this share of the run's own.
FREE_VALUES, SHARE_OF_RUN = 2e6, 2e-5
# Snapshots are thinned down to this share; after that the costliest variables are left out.
SMALLEST_SHARE = 0.2
_FAR = 2**62


class Snapshots:
    def __init__(self, state: State, programs: Sequence[Program]) -> None:
        """`programs` has one for each visit."""
        self._state, self._network, self._programs = state, state.instance.network, programs
        self._visits: dict[str, list[int]] = defaultdict(list)
        for number, program in enumerate(programs):
            self._visits[program.stage.name].append(number)
        flow = Flow(self._network)
        learning = [stage.name for stage in flow.stages if flow.learns_in(stage)]
        self._series: dict[Kind, Series] = {"learning": self._learning(flow, learning)}
        self._series |= self._activity(learning)
        self.arrays: dict[str, np.ndarray] = {}
        """All that a checkpoint must save."""
        self._rows_at: dict[Stop, list[tuple[Kind, int]]] = defaultdict(list)
        for kind, series in self._series.items():
            self.arrays[kind] = np.full((len(series.stops), series.width), np.nan, np.float32)
            for row, stop in enumerate(series.stops):
                self._rows_at[stop._replace(sample=0)].append((kind, row))
        self._stops = sorted(self._rows_at)
        if learning:
            self._fill("learning", 0, state, {})

    def forgo(self) -> None:
        """For a run that will have no report."""
        self._series, self._rows_at, self._stops = {}, {}, []

    def batches_ahead(self, position: Position) -> int:
        """How many whole batches may run before the next stop; 0 if that is within this one."""
        if position.is_in_trial:
            return 0
        now, stop = self._next(position)
        return stop.batch - now.batch if stop.visit == now.visit else _FAR

    def steps_ahead(self, position: Position) -> int:
        now, stop = self._next(position)
        return stop.steps - now.steps if stop[:3] == now[:3] else _FAR

    def take(self, position: Position, workspace: Workspace) -> None:
        """Call after each chunk."""
        now = self._now(position)
        for kind, row in self._rows_at.get(now, ()):
            view = _view(workspace, self._series[kind].stops[row].sample)
            self._fill(kind, row, view, parameters_at(self._programs[now.visit], now.block))

    def extras(self) -> dict[str, np.ndarray]:
        """As a result stores them."""
        from netsim.simulation.snapshots.index import stored

        shown = {kind: series for kind, series in self._series.items() if series.width}
        return stored(self._network, self._programs, shown, self.arrays)

    def _now(self, position: Position) -> Stop:
        batch = int(self._state.counters[counters.BATCH])
        return Stop(position.visit, batch, position.block, position.steps)

    def _next(self, position: Position) -> tuple[Stop, Stop]:
        now = self._now(position)
        number = bisect.bisect_right(self._stops, now)
        return now, self._stops[number] if number < len(self._stops) else Stop(-1, 0)

    def _fill(self, kind: "Kind", row: int, state: State, parameters: Values) -> None:
        observer, windows = state.observer(parameters), self._series[kind].windows
        wiring, value_of = state.instance.wiring, observer.evaluator.value_of
        observer.evaluator = QuickEvaluator(self._network, wiring, value_of)
        with np.errstate(all="ignore"):
            pieces = [window.fill(observer.read(item)) for item, window in windows.items()]
        self.arrays[kind][row] = np.concatenate([np.zeros(0), *pieces])

    def _new_series(
        self, cells: tuple[int, int], items: list[Variable], stops: list[Stop]
    ) -> Series:
        items, (each, together) = items[:MAX_VARIABLES], cells
        room = min(each, together // max(len(items), 1))
        owners = {item.owner for item in items}
        windows = {name: window_of(self._state.instance, name, room) for name in owners}
        distinct = sorted(set(stops)) if items else []
        return Series({item: windows[item.owner] for item in items}, distinct)

    def _learning(self, flow: Flow, names: list[str]) -> Series:
        plastic = flow.plastic if names else []
        counts = Counter(slot.owner for slot in plastic)
        # An optimiser's moments would crowd out the weights; a lone sliding threshold does not.
        slots = [slot for slot in plastic if counts[slot.owner] == 1 or slot in flow.effective]
        shown = [self._network.stored[slot] for slot in slots or plastic]
        shown.sort(key=lambda item: item.owner in self._network.groups)
        points = max(1, min(POINTS, MAX_POINTS // max(len(names), 1)))
        stops = [Stop(self._visits[name][0], 0) for name in names[:1]]
        for name in names:
            stops += through_learning(self._programs, self._visits[name], points)
        return self._new_series(WEIGHT_CELLS, shown, stops)

    def _activity(self, learning: list[str]) -> dict["Kind", Series]:
        """One trial, and for the audit the ends of several, as one sample may be untypical."""

        def merit(number: int) -> tuple[bool, bool, int]:
            stage = self._programs[number].stage
            return stage.duration > 1, stage.name in learning, number

        visit = max((numbers[-1] for numbers in self._visits.values()), key=merit)
        program = self._programs[visit]
        points, ends = (TRIAL_POINTS if program.stage.duration > 1 else 0), LAST_TRIALS
        room = self._allowance() / (points + ends)
        groups = self._network.groups.values()
        active = (item for group in groups for item in self._active_variables(group))
        items = self._affordable(list(islice(active, MAX_VARIABLES)), room / SMALLEST_SHARE)
        share = min(room / max(self._cost(items), 1), 1)
        visits = self._visits[program.stage.name]
        last = list(islice(last_samples(self._programs, visits, ends), math.ceil(share * ends)))
        samples = self._new_series(ACTIVITY_CELLS, items, last)
        if not points:
            return {"trial": samples}
        within = within_last_trial(program, visit, math.ceil(share * points))
        return {"trial": self._new_series(ACTIVITY_CELLS, items, within), "samples": samples}

    def _active_variables(self, group: Group) -> Iterator[Variable]:
        definitions = self._network.definitions
        for item in group.variables.values():
            value = definitions.values[item.var]
            is_dull = is_fixed(value) or (group.size > 1 and is_uniform(value))
            if not (is_dull or item.var in definitions.declared.bookkeeping):
                yield item

    def _affordable(self, items: list[Variable], room: float) -> list[Variable]:
        if self._cost(items) <= room:
            return items
        kept: list[Variable] = []
        for item in sorted(items, key=lambda item: self._cost([item])):
            if self._cost([*kept, item]) <= room:
                kept.append(item)
        return [item for item in items if item in kept]

    def _cost(self, items: list[Variable]) -> int:
        values, instance = self._network.definitions.values, self._state.instance
        cost = sum(instance.size(item.owner) for item in items if not item.slot)
        for total in {total for item in items for total in values[item.var].find(Total)}:
            speed_up = SPEED_UP if is_quick(total, instance.wiring(total.synapses)) else 1
            cost += instance.size(total.synapses) // speed_up
        return cost

    def _allowance(self) -> float:
        stages = (program.stage for program in self._programs)
        steps = sum(stage.trials * max(stage.duration, 1) for stage in stages)
        width = sum(map(self._state.instance.size, self._network.parts))
        return max(FREE_VALUES, SHARE_OF_RUN * steps * width)


def _view(workspace: Workspace, sample: int) -> State:
    """The state as one sample of the batch has it."""
    view, row = copy.copy(workspace.state), int(workspace.counters[counters.COUNT]) - 1 + sample
    view.values = {s: workspace.values[s][row if s.per_sample else 0 :] for s in view.values}
    view.delay_lines = {line: rows[row:] for line, rows in workspace.delay_lines.items()}
    view.counters = workspace.counters.copy()
    view.counters[counters.COUNT] = row + 1
    return view
