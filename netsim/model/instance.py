"""A network's connections, delays and initial values, as one seed draws them."""

import contextlib
from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np

from netsim.errors import Place, SpecError
from netsim.language.equations.random import stream_key
from netsim.language.equations.tree import ZERO, Expr, Random
from netsim.model.evaluator import Evaluator
from netsim.model.memory import aligned_zeros, require_memory
from netsim.model.network import Network
from netsim.model.parts import Initial, Synapses
from netsim.model.terms import SIDES, CommonRandom, Side, Slot
from netsim.model.wiring import STRAY_ADVICE, Wiring, wire

MAX_DELAY_STEPS = 1_000_000


class Instance:
    """Each thing is drawn when first asked for, so that it may depend on any of the others."""

    def __init__(self, network: Network, seed: int) -> None:
        self.network, self.seed = network, seed
        self.initial: dict[Slot, np.ndarray] = {}
        self._wirings: dict[str, Wiring] = {}
        self._all_to_all: dict[Hashable, Wiring] = {}
        """Sets of one size share a wiring, and so all that is worked out from it."""
        self._delays: dict[str, int | np.ndarray] = {}
        self._generators: dict[str, np.random.Generator] = {}
        self._underway: list[str] = []
        self._evaluator = Evaluator(network, self.wiring, self._operand, self._draw)

    def size(self, owner: str) -> int:
        groups = self.network.groups
        return groups[owner].size if owner in groups else self.wiring(owner).count

    def length(self, slot: Slot) -> int:
        return 1 if slot.domain == "scalar" else self.size(slot.owner)

    def wiring(self, name: str) -> Wiring:
        if name not in self._wirings:
            self._wirings[name] = self._new_wiring(self.network.synapses[name])
        return self._wirings[name]

    def _new_wiring(self, synapses: Synapses) -> Wiring:
        name, rule, groups = synapses.name, synapses.rule, self.network.groups
        sizes = {side: groups[synapses.group(side)].size for side in SIDES}
        # Spikes travel from one source to many targets; sums gather for one target.
        outer: Side = "pre" if synapses.lines("on_pre") else "post"
        layout = (*sizes.values(), outer)
        if rule.is_all_to_all and layout in self._all_to_all:
            return self._all_to_all[layout]
        modules, generator = (
            groups[synapses.source].shape[0],
            self._generator(f"{name} connections"),
        )
        with self._drawing(f"the connections of {name}", rule.place):
            wiring = wire(rule, sizes, outer, modules, generator, self._evaluator.for_pairs)
        if rule.is_all_to_all:
            self._all_to_all[layout] = wiring
        return wiring

    def value(self, slot: Slot) -> np.ndarray:
        if slot not in self.initial:
            place = self.network.definitions.declared.place(slot.owner, "initial", slot.name)
            given = self.network.parts[slot.owner].initial.get(slot, ZERO)
            dtype = self.network.dtype_of(slot)
            require_memory(self.length(slot) * dtype.itemsize, f"'{slot}'", place)
            if "shared" not in self.network.stored[slot].flags:
                self._require_synapses(slot.owner, given, f"'{slot}'", place)
            with self._drawing(str(slot), place):
                fill = self._scalar if slot.domain == "scalar" else self._per_element
                self.initial[slot] = fill(slot.owner, given, dtype)
            if np.isnan(self.initial[slot].max(initial=0)):
                cause = f"'{slot}' would start as not-a-number"
                raise SpecError(place, cause, "Look for 0/0, or the root or log of a negative.")
        return self.initial[slot]

    def delay(self, name: str) -> int | np.ndarray:
        """The delay of spikes in steps: one for the set, or one for each synapse."""
        given = self.network.synapses[name].delay
        if name not in self._delays:
            place = self.network.definitions.declared.place(name, "delay")
            steps = given
            if not isinstance(given, int):
                self._require_synapses(name, given, f"the delay of '{name}'", place)
                steps = self._per_element(name, given, float) / self.network.dt.value + 0.5
            if not np.all((np.asarray(steps) >= 0) & (np.asarray(steps) <= MAX_DELAY_STEPS)):
                cause = f"a delay must last from 0 to {MAX_DELAY_STEPS:,} steps"
                raise SpecError(place, cause, "Check its unit, or bound it with clip().")
            self._delays[name] = given if isinstance(given, int) else np.asarray(steps, np.int32)
        return self._delays[name]

    def _require_synapses(self, owner: str, given: Initial, what: str, place: Place) -> None:
        is_matrix = isinstance(given, np.ndarray) and given.ndim == 2
        if is_matrix and (cause := self.wiring(owner).stray_values(np.asarray(given), what)):
            self.network.loaded.refuse(place, cause, STRAY_ADVICE)

    def _scalar(self, owner: str, given: Initial, dtype: Any) -> np.ndarray:
        found = aligned_zeros((1,), dtype)
        found[:] = self._evaluator.scalar(given) if isinstance(given, Expr) else given.max()
        return found

    def _per_element(self, owner: str, given: Initial, dtype: Any) -> np.ndarray:
        if isinstance(given, Expr) and given is not ZERO:
            return self._evaluator.values(owner, given, dtype)
        found = aligned_zeros((self.size(owner),), dtype)
        if isinstance(given, Expr):
            return found
        if owner in self.network.groups:
            found[:] = given
        elif given.ndim == 1:
            pairs = self.network.synapses[owner].rule.pairs
            assert pairs is not None
            found[:] = self.wiring(owner).from_listed(pairs, given)
        elif (wiring := self.wiring(owner)).is_full:
            wiring.as_matrix(found)[:] = given
        else:
            found[:] = wiring.from_matrix(given)
        return found

    def _operand(self, node: Expr) -> Any:
        """All the clocks start at 0."""
        return self.value(node) if isinstance(node, Slot) else 0.0

    def _generator(self, stream: str) -> np.random.Generator:
        return np.random.default_rng(int(stream_key(self.seed, stream)))

    def _draw(self, node: Random, size: int) -> Any:
        if isinstance(node, CommonRandom):
            return 1 - self._generator(node.stream).random()
        if node.stream not in self._generators:
            self._generators[node.stream] = self._generator(node.stream)
        # Never 0, whose logarithm randn() would take; and never 1, for int(N * rand()).
        return np.maximum(self._generators[node.stream].random(size), 2.0**-54)

    @contextlib.contextmanager
    def _drawing(self, what: str, place: Place) -> Iterator[None]:
        if what in self._underway:
            loop = " -> ".join([*self._underway[self._underway.index(what) :], what])
            raise SpecError(place, f"these depend on each other: {loop}", "Break the loop.")
        self._underway.append(what)
        yield
        self._underway.pop()
