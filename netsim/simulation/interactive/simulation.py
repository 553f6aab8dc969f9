"""`netsim.Simulation`: a network that Python steps, reads and sets."""

import functools
import math
import numbers
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from netsim.engines import Executor, engine_named
from netsim.errors import Place, SpecError, suggest
from netsim.language.equations.quantities import read_duration, whole_steps
from netsim.language.equations.random import stream_key
from netsim.language.spec.base import Amount
from netsim.language.spec.document import read_mapping
from netsim.language.spec.loader import Source, load_spec
from netsim.language.spec.schema import StageSpec
from netsim.model.instance import Instance
from netsim.model.network import Network, require_flags
from netsim.model.parts import Variable
from netsim.model.settings import Changes, Settings
from netsim.model.stages import Values
from netsim.program import counters
from netsim.program.state import State
from netsim.results import Result, Variables
from netsim.simulation import runs
from netsim.simulation.checkpoints.folder import Folder
from netsim.simulation.interactive.actions import (
    ACT,
    CATCH_UP,
    ENDLESS,
    PRIME,
    Action,
    executor_for,
)
from netsim.simulation.interactive.assignments import stored_form
from netsim.simulation.labels import final_state, labelled
from netsim.simulation.origin import Origin
from netsim.simulation.trained import adaptations
from netsim.simulation.trained import source as trained
from netsim.simulation.trouble.health import Health

MAX_KEPT_EXECUTORS = 32
# After so many steps, a look through all the variables costs little in comparison.
THOROUGH_STEPS = 100
_RUN, _RESET = Action("run"), Action("reset")
# Asking for the abstract class is slow, so the usual one comes first.
_WHOLE = int | numbers.Integral


class Spikes(NamedTuple):
    neuron: np.ndarray
    time: np.ndarray


class Simulation:
    """One sample of a network, driven from Python. The spec's protocol is not used.

    `sim["cells.v"]` reads a variable as a NumPy array in SI units, and assigning to it sets one.

    >>> cells = {"size": 2, "equations": "dv/dt = (1 - v) / (10*ms) : 1"}
    >>> sim = Simulation({"dt": "1 ms", "groups": {"cells": cells}, "protocol": {"go": {}}})
    >>> sim["cells.v"] = [0, 1]
    >>> sim.step()
    >>> sim["cells.v"]
    array([0.1, 1. ])
    """

    def __init__(
        self,
        network: Network | Source,
        seed: int | None = None,
        engine: str = "compiled",
        threads: int = 1,
        learn: bool = True,
        origin: Origin | None = None,
    ) -> None:
        if not isinstance(network, Network):
            network = runs.loaded(network, {}, {})
        self.network = network
        self.seed, self.learn = runs.chosen_seed(network, seed), learn
        # Multiplying matrices together beforehand pays only over many steps.
        self._engine, self._tuning = engine_named(engine), runs.tuning(threads, without=("fold",))
        self._state = State(Instance(network, origin.seed if origin else self.seed))
        if origin and origin.hand_over:
            origin.hand_over(self._state)
        self._variables = {str(item): item for item in network.variables()}
        self._settings, self._health = Settings(network.definitions), Health(self._state)
        self._changes: Changes = {}
        self._parameters: Values = {}
        self._executors: dict[tuple[Any, ...], Executor] = {}
        self._prepared: Executor | None = None
        self._prepared_key: tuple[Any, ...] = ()
        self._spikes: dict[str, list[np.ndarray]] = {}
        self._events = 0
        self._steps_in = functools.lru_cache(64)(self._read_steps)
        self._begin()

    @classmethod
    def trained(
        cls,
        run: Result | Folder,
        set: Mapping[str, Any] | None = None,
        learn: bool = False,
        **options: Any,
    ) -> Self:
        """Start from what a run learned. Its data is not needed."""
        with trained.opened(run) as source:
            loaded = load_spec(source.root, set or {})
            groups = source.with_own_sizes(loaded, list(loaded.spec.data))
            # A variable that a stage presents is one that a reset restores.
            stage = StageSpec(present=dict.fromkeys(adaptations.presented_names(loaded), 0.0))
            protocol = {next(iter(adaptations.stages_of(loaded))): stage}
            bare = adaptations.changed(
                loaded, data={}, groups=groups, protocol=protocol, figures={}
            )
            network = source.network(bare, {})
            return cls(network, learn=learn, origin=source.origin(network), **options)

    def _begin(self) -> None:
        count, executor = self._state.counters, self._executor(_RUN)
        # The noise of the protocol's first stage, so that stepping can retrace it.
        first_stage = next(iter(self.network.plans))
        executor.workspace.enter(stream_key(self.seed, "noise", first_stage, 0, 0))
        count[counters.EPOCH] = count[counters.TRIALS] = ENDLESS
        executor.run_block(PRIME)
        self._last = executor
        self._watch()
        self._prepared = None

    def _watch(self) -> None:
        stored, groups = self.network.stored, self.network.groups
        watched = {
            slot for slot, item in stored.items() if item.changes_itself or slot.owner in groups
        }
        self._health.watch(self._last.workspace, watched)

    def _carry_out(self, executor: Executor, block: int, steps: int = 1) -> None:
        self._last = executor
        self._health.note(executor, block, steps)
        executor.run_block(block, steps)

    def _require_health(self, executor: Executor, thorough: bool = False) -> None:
        if not self._health.is_sound(executor.workspace, thorough):
            self._prepared, key = None, self._state.counters[counters.KEY]
            error = self._health.error(executor.workspace)
            self._state.counters[counters.KEY] = key
            raise error

    @property
    def learn(self) -> bool:
        """While it is false, the learned variables hold."""
        return self._learn

    @learn.setter
    def learn(self, learn: bool) -> None:
        if not learn:
            require_flags(self.network)
        self._learn = bool(learn)

    @property
    def t(self) -> float:
        """Seconds since the start, or since the last reset."""
        return int(self._state.counters[counters.STEP]) * self.network.dt.value

    def run(self, duration: Any) -> None:
        """Advance by a time such as "10 ms"; a plain number is in seconds."""
        self.step(self._steps_in(duration if isinstance(duration, str) else _plain(duration)))

    def _read_steps(self, duration: Amount) -> int:
        place, dt = Place("run"), self.network.dt.value
        if isinstance(duration, str):
            duration = read_duration(duration, self._settings.values(self._changes), dt, place)
        return whole_steps(duration, dt, place)

    def step(self, steps: int = 1) -> None:
        """Advance by so many steps of dt."""
        if not isinstance(steps, _WHOLE) or steps < 0:
            cause = f"{steps!r} is not a number of steps"
            raise SpecError(Place("step"), cause, "Give a whole number, or a time to run().")
        executor = self._executor(_RUN)
        workspace, self._spikes = executor.workspace, {}
        most = workspace.capacity.steps
        for done in range(0, steps, most):
            self._carry_out(executor, ACT, min(most, steps - done))
            for group in workspace.stage.spikes:
                log = workspace.buffers["spikes", group][0]
                self._spikes.setdefault(group, []).append(log[1 : 1 + log[0, 0]].copy())
                log[0, 0] = 0
            self._require_health(executor, steps >= THOROUGH_STEPS)

    def emit(self, event: str) -> None:
        """Run the handlers of an event, in no time."""
        handled = {name for part in self.network.parts.values() for name in part.events}
        if event not in handled:
            cause = f"nothing handles the event '{event}'"
            raise SpecError(Place("emit"), cause, suggest(str(event), handled))
        count = self._state.counters
        executor = self._executor(Action("emit", event, not count[counters.TRIAL_STEP]))
        # Two events in one step must not draw the same random numbers.
        key, self._events = count[counters.KEY], self._events + 1
        count[counters.KEY] ^= self._events
        try:
            self._carry_out(executor, ACT)
        finally:
            count[counters.KEY] = key
        self._require_health(executor)

    def reset(self) -> None:
        """Start a new trial: `t` and all that is transient go back, and what was learned stays."""
        require_flags(self.network)
        executor, count = self._executor(_RESET), self._state.counters
        count[counters.BATCH] += 1
        count[counters.UPDATES] += self.learn
        self._carry_out(executor, ACT)
        count[counters.CHUNK_SAMPLE] = count[counters.SAMPLE]  # The spike buffers hold one trial.
        self._spikes = {}

    def spikes(self, group: str) -> Spikes:
        """Who fired during the last `run` or `step`, and when."""
        if group not in self._state.spikes:
            cause = f"there is no spiking group '{group}'"
            raise SpecError(None, cause, suggest(str(group), self._state.spikes))
        rows = np.concatenate(self._spikes.get(group) or [np.zeros((0, 2), np.int64)])
        return Spikes(rows[:, 1], rows[:, 0] * self.network.dt.value)

    @property
    def parameters(self) -> dict[str, float]:
        """Their present values, in SI units."""
        written = self.network.loaded.parameters
        return {name: written[name].value for name in written} | dict(self._parameters)

    def set(self, **parameters: Any) -> None:
        """Change parameters, as in `set(tau="20 ms")`. Those that depend on them follow."""
        given = {name: _plain(value) for name, value in parameters.items()}
        changes = self._settings.amended(self._changes, given, Place("set"))
        for variable in self.network.too_narrow_for([self._settings.differences(changes)]):
            cause = f"with these values, '{variable}' would change too slowly for single precision"
            raise SpecError(Place("set"), cause, "Load the network with them, or in double.")
        self._catch_up()
        # A replay could not tell the old values from the new, so the way back starts here.
        self._require_health(self._last, thorough=True)
        self._watch()
        self._changes, self._parameters = changes, self._settings.differences(changes)
        self._steps_in.cache_clear()

    @property
    def state(self) -> Variables:
        """A labelled copy of every variable, like a result's `state`."""
        self._catch_up()
        self._require_health(self._last, thorough=True)
        arrays = final_state(self._state.instance, self._state.observer(self._parameters)).stored
        return Variables({name: array.copy() for name, array in arrays.items()})

    def __getitem__(self, name: str) -> np.ndarray:
        item = self._find(name)
        if item.slot:
            values = self._state.read(item.slot).copy()
        else:
            values = self._state.observer(self._parameters).read(item).copy()
        if len(values) and math.isnan(values.item(values.argmax())):
            self._require_health(self._last, thorough=True)
        if item.owner in self.network.groups:
            return values
        if (wiring := self._state.instance.wiring(item.owner)).is_full:
            return wiring.as_matrix(values)
        return Variables({name: labelled(self._state.instance, item, values)})[name].values

    def __setitem__(self, name: str, value: Any) -> None:
        if (item := self._find(name)).slot is None or "constant over dt" in item.flags:
            cause = f"'{name}' is worked out from other values, so it cannot be set"
            raise SpecError(None, cause, "Set what it depends on.")
        target = self._state.values[item.slot][0]
        given = stored_form(self._state.instance, item, value)
        if item.owner in self.network.groups:
            self._state.write(item.slot, given)
            set_again = functools.partial(np.copyto, target, target.copy())
            self._health.note(self._last, None, 0, set_again)
        else:
            # Weights are too many to keep for a replay, so the way back starts after them.
            self._require_health(self._last, thorough=True)
            self._state.write(item.slot, given)
            self._watch()
        if self._prepared and self._prepared.is_prepared_from(item.slot):
            self._prepared = None

    def _find(self, name: str) -> Variable:
        if (item := self._variables.get(name)) is None:
            cause = f"there is no variable '{name}'"
            raise SpecError(None, cause, suggest(str(name), self._variables))
        if item.owner in self.network.synapses:
            self._catch_up()
        return item

    def _catch_up(self) -> None:
        """Event-driven variables stand still between spikes."""
        if any(synapses.lines("catch_up") for synapses in self.network.synapses.values()):
            self._carry_out(self._executor(_RUN), CATCH_UP)

    def _executor(self, action: Action) -> Executor:
        key = (action, self._learn, *self._parameters.items())
        if self._prepared and key == self._prepared_key:
            return self._prepared
        executor = self._executors.pop(key, None) or self._reused(key)
        executor = executor or executor_for(
            action, self._state, self._learn, self._parameters, self._engine, self._tuning
        )
        self._executors[key] = executor
        if len(self._executors) > MAX_KEPT_EXECUTORS:
            del self._executors[next(iter(self._executors))]
        executor.prepare()
        self._prepared, self._prepared_key = executor, key
        return executor

    def _reused(self, key: tuple[Any, ...]) -> Executor | None:
        """One for the same action whose program also serves for the present parameters."""
        for other, executor in self._executors.items():
            if other[:2] == key[:2] and executor.set_parameters(self.parameters):
                return self._executors.pop(other)
        return None

    def __repr__(self) -> str:
        return f"<Simulation of {self.network.name} at t = {self.t:g} s>"


def _plain(value: Any) -> Amount:
    """NumPy's numbers and Brian2's quantities, as a spec would hold them."""
    return value if type(value) is float else read_mapping(value).scalar("this")
