"""Keeps a few looks at the weights through learning, and at the neurons through one late trial.

The moments follow from the protocol alone, so they are the same however the chunks fall.
"""

import bisect
import copy
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Protocol

import numpy as np

from netsim.data import Dataset
from netsim.language.equations.brian import unit_name
from netsim.model.dependencies import Flow
from netsim.model.parts import Variable
from netsim.model.stages import Stage, Values, Visit
from netsim.model.statements import is_uniform
from netsim.model.terms import Total, is_fixed
from netsim.program import counters
from netsim.program.ops import Program
from netsim.program.state import State
from netsim.program.workspace import Workspace
from netsim.results import films
from netsim.simulation.snapshots.marks import (
    Mark,
    last_samples,
    parameters_at,
    through_learning,
    timed_blocks,
    trials_in,
    within_last_trial,
)
from netsim.simulation.snapshots.quick_sums import SPEED_UP, QuickSnapshot, is_quick
from netsim.simulation.snapshots.windows import Window, window_of

POINTS, MAX_POINTS = 20, 100  # for each stage that learns, and for all of them
TRIAL_POINTS = 40
LAST_TRIALS = 12
MAX_VARIABLES = 48
# The most cells in a frame: of one variable, and of all.
WEIGHT_CELLS, ACTIVITY_CELLS = (16_384, 131_072), (4096, 32_768)
# Values that NumPy may work out for the trial: so many, or this share of the run's own.
FREE_VALUES, SHARE_OF_RUN = 2e6, 2e-5
# Frames are thinned down to this share; after that the costliest variables are left out.
SMALLEST_SHARE = 0.2
_FAR = 2**62


class Position(Protocol):
    visit: int
    block: int
    steps: int


@dataclass
class _Reel:
    windows: dict[Variable, Window]
    moments: dict[Mark, films.Moment] = field(default_factory=dict)


class Snapshots:
    def __init__(
        self, state: State, visits: Sequence[Visit], programs: Mapping[Stage, Program]
    ) -> None:
        self._state, self._network = state, state.instance.network
        self._programs = [programs[self._network.plans[v.name].variants[v.variant]] for v in visits]
        self._visits: dict[str, list[int]] = defaultdict(list)
        for number, visit in enumerate(visits):
            self._visits[visit.name].append(number)
        flow = Flow(self._network)
        learning = [it.name for it in flow.stages if flow.learns_in(it)]
        self._reels: dict[films.Kind, _Reel] = {
            "learning": self._learning(flow, learning),
            **self._activity(learning),
        }
        self._marks = sorted(
            {it._replace(sample=0) for reel in self._reels.values() for it in reel.moments}
        )
        self.arrays: dict[str, np.ndarray] = {
            kind: np.full((len(it.moments), _width(it)), np.nan, np.float32)
            for kind, it in self._reels.items()
        }
        """All that a checkpoint must save."""
        if learning:
            self._fill("learning", 0, state, {})

    def batches_ahead(self, position: Position) -> int:
        """How many whole batches may run before the next look; 0 if that is within this one."""
        now, stop = self._next(position)
        if now.block > 1 or now.steps:
            return 0
        return stop.batch - now.batch if stop.visit == now.visit else _FAR

    def steps_ahead(self, position: Position) -> int:
        now, stop = self._next(position)
        return stop.steps - now.steps if stop[:3] == now[:3] else _FAR

    def take(self, position: Position, workspace: Workspace) -> None:
        """Call after each chunk."""
        now = self._now(position)
        if now not in self._marks:
            return
        for kind, reel in self._reels.items():
            for row, mark in enumerate(reel.moments):
                if mark[:4] == now[:4]:
                    parameters = parameters_at(self._programs[now.visit], now)
                    self._fill(kind, row, _view(workspace, mark.sample), parameters)

    def extras(self) -> dict[str, np.ndarray]:
        index = films.Index(
            reels={kind: _described(it) for kind, it in self._reels.items() if _width(it)},
            data={name: _outline(it) for name, it in self._network.datasets.items()},
        )
        text = np.frombuffer(index.model_dump_json().encode(), np.uint8)
        return {films.INDEX: text, **{films.PREFIX + it: self.arrays[it] for it in index.reels}}

    def _now(self, position: Position) -> Mark:
        batch = int(self._state.counters[counters.BATCH])
        return Mark(position.visit, batch, position.block, position.steps)

    def _next(self, position: Position) -> tuple[Mark, Mark]:
        now = self._now(position)
        number = bisect.bisect_right(self._marks, now)
        return now, self._marks[number] if number < len(self._marks) else Mark(-1, 0)

    def _fill(self, kind: films.Kind, row: int, state: State, parameters: Values) -> None:
        observer, windows = state.observer(parameters), self._reels[kind].windows
        wiring, value_of = state.instance.wiring, observer.snapshot.value_of
        observer.snapshot = QuickSnapshot(self._network, wiring, value_of)
        with np.errstate(all="ignore"):
            pieces = [window.fill(observer.read(item)) for item, window in windows.items()]
        self.arrays[kind][row] = np.concatenate([np.zeros(0), *pieces])

    def _reel(self, cells: tuple[int, int], items: list[Variable], marks: list[Mark]) -> _Reel:
        items, (each, together) = items[:MAX_VARIABLES], cells
        room = min(each, together // max(len(items), 1))
        owners = {it.owner for it in items}
        windows = {name: window_of(self._state.instance, name, room) for name in owners}
        moments = {mark: self._moment(mark) for mark in sorted(marks if items else ())}
        return _Reel({item: windows[item.owner] for item in items}, moments)

    def _moment(self, mark: Mark) -> films.Moment:
        program = self._programs[mark.visit]
        stage = program.stage
        earlier = [n for n in self._visits[stage.name] if n < mark.visit]
        trials = trials_in(stage, mark.batch) + mark.sample
        trials += sum(self._programs[number].stage.trials for number in earlier)
        steps = mark.steps + sum(n for block, n in timed_blocks(program) if block < mark.block)
        return films.Moment(stage=stage.name, trials=trials, time=steps * self._network.dt.value)

    def _learning(self, flow: Flow, names: list[str]) -> _Reel:
        stored = self._network.stored
        # An optimiser's moments would crowd out the weights; a lone sliding threshold does not.
        shown = [
            stored[slot]
            for slot in (flow.plastic if names else ())
            if slot in flow.effective or sum(it.owner == slot.owner for it in flow.plastic) == 1
        ] or [stored[slot] for slot in (flow.plastic if names else ())]
        shown.sort(key=lambda it: it.owner in self._network.groups)
        points = max(1, min(POINTS, MAX_POINTS // max(len(names), 1)))
        marks = [Mark(self._visits[name][0], 0) for name in names[:1]]
        marks += [
            mark
            for name in names
            for mark in through_learning(self._programs, self._visits[name], points)
        ]
        return self._reel(WEIGHT_CELLS, shown, marks)

    def _activity(self, learning: list[str]) -> dict[films.Kind, _Reel]:
        """One trial, and for the audit the ends of several, as one sample may be untypical."""

        def merit(number: int) -> tuple[bool, bool, int]:
            stage = self._programs[number].stage
            return stage.duration > 1, stage.name in learning, number

        visit = max((numbers[-1] for numbers in self._visits.values()), key=merit)
        program, values = self._programs[visit], self._network.definitions.values
        items = [
            item
            for name in self._network.groups
            for item in self._network.groups[name].variables.values()
            if not is_fixed(values[item.var])
            and item.var not in self._network.definitions.declared.bookkeeping
            and (self._network.groups[name].size == 1 or not self._is_uniform(item))
        ]
        points, ends = (TRIAL_POINTS if program.stage.duration > 1 else 0), LAST_TRIALS
        room = self._allowance() / (points + ends)
        items = self._affordable(items[:MAX_VARIABLES], room / SMALLEST_SHARE)
        share = min(room / max(self._cost(items), 1), 1)
        visits = self._visits[program.stage.name]
        last = list(islice(last_samples(self._programs, visits, ends), math.ceil(share * ends)))
        samples = self._reel(ACTIVITY_CELLS, items, last)
        if not points:
            return {"trial": samples}
        within = within_last_trial(program, visit, math.ceil(share * points))
        return {"trial": self._reel(ACTIVITY_CELLS, items, within), "samples": samples}

    def _affordable(self, items: list[Variable], room: float) -> list[Variable]:
        kept: list[Variable] = []
        for item in sorted(items, key=lambda it: self._cost([it])):
            kept += [item] if self._cost([*kept, item]) <= room else []
        return [it for it in items if it in kept]

    def _is_uniform(self, item: Variable) -> bool:
        return is_uniform(self._network.definitions.values[item.var], self._network.definitions)

    def _cost(self, items: list[Variable]) -> int:
        values, size = self._network.definitions.values, self._state.instance.size
        totals = {total for item in items for total in values[item.var].find(Total)}
        derived = sum(size(it.owner) for it in items if not it.slot)
        quick = {it for it in totals if is_quick(it, self._state.instance.wiring(it.synapses))}
        return derived + sum(size(it.synapses) // (SPEED_UP if it in quick else 1) for it in totals)

    def _allowance(self) -> float:
        steps = sum(it.stage.trials * max(it.stage.duration, 1) for it in self._programs)
        width = sum(map(self._state.instance.size, self._network.parts))
        return max(FREE_VALUES, SHARE_OF_RUN * steps * width)


def _width(reel: _Reel) -> int:
    return sum(math.prod(window.shape) for window in reel.windows.values())


def _view(workspace: Workspace, sample: int) -> State:
    """The state as one sample of the batch has it."""
    view, row = copy.copy(workspace.state), int(workspace.counters[counters.COUNT]) - 1 + sample
    view.values = {s: workspace.values[s][row if s.per_sample else 0 :] for s in view.values}
    view.delay_lines = {line: rows[row:] for line, rows in workspace.delay_lines.items()}
    view.counters = workspace.counters.copy()
    view.counters[counters.COUNT] = row + 1
    return view


def _described(reel: _Reel) -> films.Reel:
    tracks = [
        films.Track(
            name=str(item),
            units=unit_name(item.dim),
            shape=it.shape,
            axes=it.axes,
            remark=it.remark,
        )
        for item, it in reel.windows.items()
    ]
    return films.Reel(tracks=tracks, moments=list(reel.moments.values()))


def _outline(dataset: Dataset) -> films.DataOutline:
    fields = {
        name: films.FieldOutline(
            shape=it.shape,
            frames=it.frames,
            frame_duration=it.frame_duration,
            units=None if it.dim is None else unit_name(it.dim),
        )
        for name, it in dataset.fields.items()
    }
    return films.DataOutline(parts=dict(dataset.parts), fields=fields)
