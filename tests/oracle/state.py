"""The state of a network, and what every name means in it.

Every array has a row for each sample, or one row for all, and a column for each element.
"""

import copy

import numpy as np

from . import integrators
from .expressions import CONSTANTS, evaluate, quantity

ALL = slice(None)


class InitialValues(dict):
    """Each is worked out when first asked for, so that one may read another."""

    def __init__(self, state):
        self.state = state

    def __missing__(self, key):
        part, name = key
        given = part.initial.get(name, 0)
        if part.has(name, "constant over dt"):
            given = part.variables[name].expression
        self[key] = self.state.arithmetic.round(self.state.per_element(part, given))
        return self[key]


class State:
    def __init__(self, network, arithmetic):
        self.network = network
        self.arithmetic = arithmetic
        self.parameters = network.parameters
        self.step = 0  # a fraction within a Runge-Kutta step
        self.sample = np.zeros((1, 1))
        self.updates = 0.0
        self.learning = True
        self.presented = {}  # a clamped variable's key to its expression
        self.past = []  # all neurons' values at each earlier step, for delays of rates
        self.fired = []  # who spiked at each step so far
        self.derived = {}  # sums and subexpressions, until the next write
        self.values = InitialValues(self)
        self.initial = {
            (part, name): self.values[part, name]
            for part in network.parts.values()
            for name, variable in part.variables.items()
            if variable.kind != "subexpression" or "constant over dt" in variable.flags
        }
        self.values = dict(self.initial)
        self.reset()

    @property
    def t(self):
        return self.step * self.network.dt

    def per_element(self, part, given):
        if not isinstance(given, list):
            return part_wide(part, Scope(self, part).evaluate(given))
        values = quantity(given, self.parameters)
        return part_wide(part, part.from_matrix(values) if part.sides else values.ravel())

    def reset(self):
        self.write({key: value for key, value in self.initial.items() if not is_learned(key)})
        self.step = 0
        self.past = []
        self.fired = []
        self.past = [self.neuron_values()] * self.network.longest_delay
        self.derived = {}

    def neuron_values(self):
        groups = self.network.groups.values() if self.network.longest_delay else []
        return {
            (group, name): part_wide(group, Scope(self, group).read(name))
            for group in groups
            for name in group.variables
        }

    def keep_last_sample(self):
        def last(arrays):
            return {key: array[-1:] for key, array in arrays.items()}

        self.write(last(self.values))
        self.sample = self.sample[-1:]
        self.past = [last(moment) for moment in self.past]
        self.fired = [last(moment) for moment in self.fired]

    def write(self, changes):
        self.values = self.values | changes
        self.derived = {}

    def changed(self, changes, steps=0):
        """Another state, with these values and so many steps later."""
        other = copy.copy(self)
        other.write(changes)
        other.step += steps
        return other

    def is_fixed(self, key):
        return key in self.presented or (is_learned(key) and not self.learning)

    def summed(self, group, name):
        if (group, name) not in self.derived:
            arriving = [found for term in group.terms[name] for found in self._terms(*term)]
            gather = greatest_of if name in group.greatest else sum_of
            self.derived[group, name] = self.arithmetic.round(gather(arriving, group.size))
        return self.derived[group, name]

    def _terms(self, synapses, side, expression):
        """Each synapse's neuron, with its term for each sample; nothing before a delay is over."""
        if self.past or not synapses.rate_delay:
            scope = Scope(self, synapses, delayed="pre" if side == "post" else "post")
            yield synapses.sides[side][1], part_wide(synapses, scope.evaluate(expression))


def sum_of(arriving, size):
    total = np.zeros((1, size))
    for neurons, terms in arriving:
        total = total + np.array([np.bincount(neurons, row, size) for row in terms], float)
    return total


def greatest_of(arriving, size):
    greatest, is_reached = np.full((1, size), -np.inf), np.zeros(size, bool)
    for neurons, terms in arriving:
        own = np.full((len(terms), size), -np.inf)
        np.maximum.at(own.T, neurons, terms.T)
        greatest, is_reached[neurons] = np.maximum(greatest, own), True
    return np.where(is_reached, greatest, 0)


def is_learned(key):
    part, name = key
    return part.has(name, "learned")


def part_wide(part, value):
    return value + np.zeros((1, part.size))


class Scope:
    """Names as some elements of one part see them.

    The part's own variables come from `state`. Its inputs, which are its sums and the variables of
    other parts, come from `inputs`.
    """

    def __init__(self, state, part, elements=ALL, inputs=None, delayed="pre"):
        self.state = state
        self.part = part
        self.elements = elements
        self.inputs = inputs or state
        self.delayed = delayed
        self.arithmetic = state.arithmetic
        self.temporaries = {}

    def evaluate(self, expression):
        return evaluate(expression, self)

    def over_neurons(self, node):
        whole = self if self.elements is ALL else Scope(self.state, self.part, inputs=self.inputs)
        return part_wide(self.part, whole.evaluate(node))

    def neuron_variable(self, name):
        """The side and the bare name, if a synapse means a neuron's variable by this name."""
        for side, (group, _) in self.part.sides.items():
            bare = name.removesuffix(f"_{side}")
            if bare in group.variables and (bare != name or side == "post"):
                return side, bare
        return None

    def read(self, name):
        if name in self.temporaries:
            return self.temporaries[name]
        if name in self.part.variables:
            return self._own(name)
        if name in self.state.parameters:
            return self.arithmetic.round(self.state.parameters[name])
        if found := self.neuron_variable(name):
            return self._of_neurons(*found)
        if name in self.part.coordinates:
            value = self.part.coordinates[name]
            return value[None, self.elements] if np.ndim(value) else value
        if name in ("t", "sample", "updates"):
            return getattr(self.state, name)
        if name == "t_in_timesteps":
            return np.floor(self.state.step)
        return self.arithmetic.round(CONSTANTS[name])

    def _own(self, name):
        kind, expression, flags = self.part.variables[name]
        if kind == "subexpression" and "constant over dt" not in flags:
            return self._subexpression(name, expression)
        if not self.part.sides and name in self.part.terms:
            return self.inputs.summed(self.part, name)[:, self.elements]
        if "event-driven" in flags:
            return self.up_to_date()[name]
        return self.state.values[self.part, name][:, self.elements]

    def _subexpression(self, name, expression):
        if self.part.sides or self.elements is not ALL or self.inputs is not self.state:
            return self.evaluate(expression)
        if (self.part, name) not in self.state.derived:
            self.state.derived[self.part, name] = Scope(self.state, self.part).evaluate(expression)
        return self.state.derived[self.part, name]

    def _of_neurons(self, side, name):
        group, neurons = self.part.sides[side]
        if side == self.delayed and self.part.rate_delay and self.inputs.past:
            values = self.inputs.past[-self.part.rate_delay][group, name]
        else:
            values = part_wide(group, Scope(self.inputs, group).read(name))
        return values.take(neurons[self.elements], axis=1)

    def up_to_date(self):
        """The event-driven variables, solved from their last update until now."""
        names = self.part.flagged("event-driven")
        elapsed = self.state.t - self.state.values[self.part, "lastupdate"][:, self.elements]
        old = {name: self.state.values[self.part, name][:, self.elements] for name in names}
        if not elapsed.any():
            return old

        def slopes(values):
            scope = Scope(self.state, self.part, self.elements, self.inputs)
            scope.temporaries = values
            return {name: scope.evaluate(self.part.variables[name].expression) for name in names}

        return integrators.exact(slopes, old, elapsed, self.arithmetic.round)
