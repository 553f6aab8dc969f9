"""Refractoriness, thresholds, pathways and resets. Synapses act strictly one after another."""

import ast
import collections

import numpy as np

from .expressions import parse, quantity, timestep
from .state import Scope, is_learned, part_wide


def end_refractory_periods(state):
    dt = state.network.dt
    for group in state.network.groups.values():
        if "refractory" not in group.spec:
            continue
        value = state.per_element(group, group.spec["refractory"])
        if isinstance(parse(group.spec["refractory"]), ast.Compare | ast.BoolOp):
            free = np.logical_or(state.values[group, "not_refractory"], value == 0)
        else:
            free = timestep(state.t - state.values[group, "lastspike"], dt) >= timestep(value, dt)
        state.write({(group, "not_refractory"): 1.0 * free})


def who_fires(state, group):
    if "spikes" in group.spec:
        given = group.spec["spikes"]
        steps = timestep(quantity(given["times"], state.parameters), state.network.dt)
        fired = np.isin(np.arange(group.size), np.array(given["neurons"])[steps == state.step])
    else:
        fired = state.per_element(group, group.spec["threshold"]) != 0
    if "refractory" in group.spec:
        fired = fired & (state.values[group, "not_refractory"] != 0)
    return np.broadcast_to(fired, (len(state.sample), group.size))


class SpikeHandler:
    def __init__(self, state):
        self.state = state
        network = state.network
        self.groups = [
            group for group in network.groups.values() if {"threshold", "spikes"} & set(group.spec)
        ]
        self.delays = {
            synapses: np.floor(
                state.per_element(synapses, synapses.spec.get("delay", 0))[0] / network.dt + 0.5
            ).astype(int)
            for synapses in network.synapses.values()
            if synapses.pathways["pre"]
        }
        self.deferred = collections.Counter()  # what a batch's spikes add to learned variables

    def handle(self):
        """Finishes a step, and returns who fired in each group."""
        state = self.state
        fired = {group: who_fires(state, group) for group in self.groups}
        state.fired = [*state.fired, fired]
        for group, spiked in fired.items():
            if "refractory" in group.spec:
                for name, value in ("lastspike", state.t), ("not_refractory", 0.0):
                    state.write({(group, name): np.where(spiked, value, state.values[group, name])})
        for synapses, delays in self.delays.items():
            for delay in np.unique(delays[delays < len(state.fired)])[::-1]:
                self._deliver(synapses, "pre", state.fired[-1 - delay], delays == delay)
        for synapses in state.network.synapses.values():
            if synapses.pathways["post"]:
                self._deliver(synapses, "post", fired, True)
        for group, spiked in fired.items():
            if spiked.any():
                self._run(Scope(state, group), group.reset, spiked)
        for key, change in self.deferred.items():
            state.write({key: state.arithmetic.round(state.values[key] + change)})
        self.deferred.clear()
        return fired

    def _deliver(self, synapses, side, fired, due):
        group, neurons = synapses.sides[side]
        reached = fired[group][:, neurons] & due
        # Synapses are listed by source and then target, so a stable sort settles both orders.
        listed = np.flatnonzero(reached.any(axis=0))
        for synapse in listed[np.argsort(neurons[listed], kind="stable")]:
            scope = Scope(self.state, synapses, [synapse], delayed=None)
            samples = reached[:, [synapse]]
            if synapses.flagged("event-driven"):
                for name, value in (scope.up_to_date() | {"lastupdate": self.state.t}).items():
                    self._store((synapses, name), [synapse], value, samples)
            self._run(scope, synapses.pathways[side], samples)

    def _run(self, scope, statements, chosen):
        state = self.state
        for statement in statements:
            value = scope.evaluate(statement.expression)
            part, name, elements = scope.part, statement.target, scope.elements
            if found := scope.neuron_variable(name):
                side, name = found
                part, elements = part.sides[side].group, part.sides[side].neurons[elements]
            if name not in part.variables:
                scope.temporaries[name] = statement.applied(scope.temporaries.get(name), value)
                continue
            key = part, name
            if state.is_fixed(key):
                continue
            if is_learned(key) and len(state.sample) > 1:
                change = part_wide(part, 0.0)
                change[:, elements] = np.where(chosen, statement.applied(0, value), 0).mean(axis=0)
                self.deferred[key] += change
                continue
            open_to_change = chosen
            if part is not scope.part and part.has(name, "unless refractory"):
                open_to_change = chosen & (state.values[part, "not_refractory"][:, elements] != 0)
            new = state.arithmetic.round(statement.applied(state.values[key][:, elements], value))
            self._store(key, elements, new, open_to_change)

    def _store(self, key, elements, value, chosen):
        rows = 1 if is_learned(key) else len(self.state.sample)
        values = self.state.values[key] + np.zeros((rows, 1))
        values[:, elements] = np.where(chosen, value, values[:, elements])
        self.state.write({key: values})
