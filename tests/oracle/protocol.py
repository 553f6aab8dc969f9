"""The oracle's entry point, `simulate`: stages, batches, trials and steps."""

import collections
import itertools

import numpy as np

from . import dynamics, spikes
from .arithmetic import PLAIN
from .expressions import mentions, quantity
from .network import Network
from .records import Records, observe
from .state import Scope, State, is_learned, part_wide


def simulate(spec, arithmetic=PLAIN):
    """Arrays by path: `state/NAME.VAR`, or `STAGE/KIND/NAME.VAR` with repeat and sweep axes."""
    with np.errstate(all="ignore"):
        state = State(Network(spec), arithmetic)
        handler = spikes.SpikeHandler(state)
        arrays = {}
        for name, entry in spec["protocol"].items():
            if "repeat" in entry:
                arrays |= run_repeat(state, handler, entry)
            else:
                arrays |= run_stage(state, handler, name, entry, 0)
        for part in state.network.parts.values():
            for name in part.variables.keys() - {"lastupdate", "lastspike", "not_refractory"}:
                arrays[f"state/{part.name}.{name}"] = observe(state, f"{part.name}.{name}")[-1]
        return arrays


def run_repeat(state, handler, entry):
    rounds = collections.defaultdict(list)
    for repeat in range(entry["repeat"]):
        for name, stage in entry["stages"].items():
            rounds[name].append(run_stage(state, handler, name, stage, repeat))
    return {path: array for passes in rounds.values() for path, array in stacked(passes).items()}


def run_stage(state, handler, name, stage, repeat):
    settings = stage.get("set", {})
    if "sweep" in stage:
        [(parameter, values)] = stage["sweep"].items()
        if isinstance(values, dict):
            ends = [values["from"], values["to"], values["step"]]
            first, last, step = quantity(ends, state.parameters)
            values = np.arange(first, last + step / 2, step).tolist()
        swept = [settings | {parameter: value} for value in values]
        arrays = stacked([Pass(state, handler, stage, chosen).run(repeat) for chosen in swept])
    else:
        arrays = Pass(state, handler, stage, settings).run(repeat)
    return {f"{name}/{path}": array for path, array in arrays.items()}


def stacked(passes):
    """Adds an axis in front; for spikes, a column in front."""
    arrays = {}
    for path in passes[0]:
        each = [arrays_of_pass[path] for arrays_of_pass in passes]
        if "spikes" in path.split("/"):
            arrays[path] = np.vstack([np.insert(rows, 0, k, axis=1) for k, rows in enumerate(each)])
        else:
            arrays[path] = np.array(each)
    return arrays


class Pass:
    """Once through a stage, with one set of parameter values."""

    def __init__(self, state, handler, stage, settings):
        assert not stage.get("shuffle"), "the oracle draws nothing"
        self.state = state
        self.network = state.network
        self.handler = handler
        self.stage = stage
        self.settings = settings
        self.data = self.network.data[stage["data"]] if "data" in stage else {}
        self.records = Records(state, stage.get("record", {}))
        self.trial_settings = {}
        self.fields = {}
        self.step_in_trial = 0
        self.ever_presented = set()

    def run(self, repeat):
        state, stage = self.state, self.stage
        learns = stage.get("learn", True)
        for numbers, samples in self._batches(repeat):
            state.sample = np.array(numbers, float)[:, None]
            state.learning = learns
            self.fields = {
                name: field[samples].reshape(len(samples), -1) for name, field in self.data.items()
            }
            self._set({})
            if stage.get("reset", bool(self.data) or stage.get("trials", 1) > 1):
                state.reset()
            self._trial()
            state.presented = {}
            state.keep_last_sample()
            state.updates += learns
        self._set({})
        self._release(self.ever_presented)
        arrays = self.records.finish()
        state.parameters = self.network.parameters
        state.write({})
        return arrays

    def _batches(self, repeat):
        """Each batch's trial numbers and places in the data. Epochs count from the pass's start."""
        stage = self.stage
        epoch = len(next(iter(self.data.values()))) if self.data else stage.get("trials", 1)
        trials = stage.get("trials", stage.get("epochs", 1) * epoch)
        size = epoch if stage.get("batch") == "all" else stage.get("batch", 1)
        start = 0 if stage.get("restart", not stage.get("learn", True)) else repeat * trials
        for _, within in itertools.groupby(range(trials), lambda trial: trial // epoch):
            numbers = np.array(list(within))
            for first in range(0, len(numbers), size):
                batch = numbers[first : first + size]
                yield batch, (start + batch) % epoch

    def _trial(self):
        state = self.state
        actions = self._actions()
        answer_at = self._place_of_final(actions)
        self.step_in_trial = 0
        self._present(self.stage.get("present", {}))
        dynamics.refresh_constants_over_dt(state)
        for place, action in enumerate(actions):
            if place == answer_at:
                self.records.take("final")
            match action:
                case {"run": duration}:
                    self._run(duration, action.get("learn", True))
                case {"settle": settle}:
                    self._settle(settle)
                case {"emit": event}:
                    if not self.step_in_trial:
                        dynamics.refresh_constants_over_dt(state)
                    dynamics.emit(state, event)
                case {"present": present}:
                    self._present(present)
                case {"release": paths}:
                    self._release([self.network.find(path) for path in paths])
                case {"set": settings}:
                    self.trial_settings |= settings
                    self._set(self.trial_settings)
        if answer_at is None:
            self.records.take("final")

    def _actions(self):
        actions = []
        for action in self.stage.get("trial", []):
            events = action.get("emit")
            actions += [{"emit": name} for name in events] if isinstance(events, list) else [action]
        return actions

    def _place_of_final(self, actions):
        found = None
        for place, action in reversed(list(enumerate(actions))):
            if "run" in action or "settle" in action:
                break
            for part in self.network.parts.values():
                lines = part.events.get(action.get("emit"), [])
                if self.state.learning and any(part.has(line.target, "learned") for line in lines):
                    found = place
        return found

    def _set(self, settings):
        self.trial_settings = dict(settings)
        self.state.parameters = self.network.parameters_with(self.settings | settings)
        self.state.write({})

    def _present(self, present):
        for path, expression in present.items():
            key = self.network.find(path)
            self.state.presented[key] = expression
            self.ever_presented.add(key)
            self._show(key)

    def _show(self, key):
        state = self.state
        scope = Scope(state, key[0])
        scope.temporaries = self.fields
        value = part_wide(key[0], scope.evaluate(state.presented[key]))
        state.write({key: state.arithmetic.round(value)})

    def _release(self, keys):
        for key in keys:
            self.state.presented.pop(key, None)
            if not self.network.changes(key):
                self.state.write({key: self.state.initial[key]})

    def _run(self, duration, learn):
        learning = self.state.learning
        self.state.learning = learning and learn
        for _ in range(round(quantity(duration, self.state.parameters) / self.network.dt)):
            self._begin_step()
            self._finish_step()
        self.state.learning = learning

    def _settle(self, settle):
        state = self.state
        learning, state.learning = state.learning, False
        calm_steps = np.zeros((len(state.sample), 1))
        for _ in range(round(quantity(settle["max"], state.parameters) / self.network.dt)):
            self._begin_step()
            stopped = calm_steps > self.network.longest_delay
            calm_steps = np.where(stopped | self._is_calm(settle), calm_steps + 1, 0)
            self._finish_step(stopped=calm_steps > self.network.longest_delay)
        state.learning = learning

    def _is_calm(self, settle):
        state = self.state
        within = settle["within"]
        within = within if isinstance(within, dict) else {"default": within}
        over = quantity(settle.get("over", "10 ms"), state.parameters)
        calm = np.True_
        for part in self.network.parts.values():
            for name in part.clock_driven():
                given = within.get(f"{part.name}.{name}", within.get("default", 0))
                limit = quantity(given, state.parameters)
                speeds = np.abs(dynamics.slope(Scope(state, part), name))
                farthest = over * speeds.max(axis=1, keepdims=True, initial=0)
                state.arithmetic.note_comparison(farthest, limit)
                calm = calm & (farthest <= limit)
        return calm

    def _begin_step(self):
        state = self.state
        for key, expression in state.presented.items():
            if mentions(expression, "t"):
                self._show(key)
        dynamics.refresh_constants_over_dt(state)
        self.records.take("trace", self.step_in_trial)

    def _finish_step(self, stopped=None):
        state = self.state
        recorded = state.neuron_values()
        dynamics.every_step(state)
        spikes.end_refractory_periods(state)
        new = dynamics.advanced(state)
        if stopped is not None:
            moving = [key for key in new if not is_learned(key)]
            new = {key: np.where(stopped, state.values[key], new[key]) for key in moving}
        state.write(new)
        self.records.take_spikes(self.handler.handle())
        state.past = [*state.past, recorded][1:]
        state.step += 1
        state.write({})
        self.step_in_trial += 1
