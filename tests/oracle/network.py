"""A spec's groups and synapse sets, as plain descriptions. The spec is taken to be valid."""

import re
from typing import NamedTuple

import numpy as np

from . import wiring
from .expressions import lines, quantity, statements

EQUATION = re.compile(r"(?:d(\w+)/dt|(\w+))\s*(?:=([^:]+))?:[^(]*(?:\((.*)\))?")
NEVER = -1e4  # `lastspike` before any spike, in seconds


class Variable(NamedTuple):
    kind: str  # differential, subexpression or stored
    expression: str | None = None
    flags: frozenset = frozenset()


class Part:
    """What a group and a synapse set have in common. Its elements are neurons or synapses."""

    def __init__(self, name, spec):
        assert not {"type", "each"} & set(spec), "the oracle reads only specs written out in full"
        self.name = name
        self.spec = spec
        self.initial = dict(spec.get("initial", {}))
        self.events = {event: statements(text) for event, text in spec.get("events", {}).items()}
        self.every_step = statements(spec.get("every_step"))
        self.variables = {}
        self.sums = {}
        self.sides = {}
        for line in lines(spec.get("equations")):
            self._declare(*EQUATION.fullmatch(line).groups())

    def _declare(self, differential, name, expression, flags):
        flags = frozenset(flag.strip() for flag in (flags or "").split(","))
        if flags & {"summed", "max"}:
            self.sums[name] = expression, "max" in flags
        elif differential:
            self.variables[differential] = Variable("differential", expression, flags)
        elif expression:
            self.variables[name] = Variable("subexpression", expression, flags)
        else:
            self.variables[name] = Variable("stored", None, flags)

    def has(self, name, flag):
        return name in self.variables and flag in self.variables[name].flags

    def flagged(self, flag):
        return [name for name in self.variables if self.has(name, flag)]

    def clock_driven(self):
        return [
            name
            for name, variable in self.variables.items()
            if variable.kind == "differential" and "event-driven" not in variable.flags
        ]


class Group(Part):
    def __init__(self, name, spec, network):
        super().__init__(name, spec)
        size = spec["size"]
        if isinstance(size, dict):
            data, field = size["like"].split(".")
            size = list(network.data[data][field].shape[1:]) or 1
        self.shape = tuple(int(axis) for axis in np.ravel(quantity(size, network.parameters)))
        self.size = int(np.prod(self.shape))
        coordinates = wiring.neuron_coordinates(self.shape)
        self.coordinates = {name: 1.0 * value for name, value in coordinates.items()}
        self.reset = statements(spec.get("reset"))
        self.greatest = set()  # those of the summed variables that are flagged (max)
        self.terms = {}  # a summed variable's name to its (synapses, side, expression) triples
        if "refractory" in spec:
            self.variables |= dict.fromkeys(["lastspike", "not_refractory"], Variable("stored"))
            self.initial |= {"lastspike": NEVER, "not_refractory": 1}


class Side(NamedTuple):
    group: Group
    neurons: np.ndarray  # one for each synapse


class Synapses(Part):
    def __init__(self, name, spec, network):
        super().__init__(name, spec)
        source, target = network.groups[spec["from"]], network.groups[spec["to"]]
        rule = spec.get("connect", "all")
        sources, targets = wiring.connect(rule, source.shape, target.shape, network.parameters)
        self.size = len(sources)
        self.sides = {"pre": Side(source, sources), "post": Side(target, targets)}
        self.coordinates = wiring.pair_coordinates(source.shape, target.shape, sources, targets)
        self.pathways = {side: statements(spec.get(f"on_{side}")) for side in self.sides}
        for summed, (expression, is_greatest) in self.sums.items():
            variable, side = summed.rsplit("_", 1)
            self.sides[side].group.terms.setdefault(variable, []).append((self, side, expression))
            if is_greatest:
                self.sides[side].group.greatest.add(variable)
        if self.flagged("event-driven"):
            self.variables["lastupdate"] = Variable("stored")
        self.rate_delay = 0
        if "delay" in spec and (self.sums or not self.pathways["pre"]):
            self.rate_delay = network.steps(spec["delay"])

    def from_matrix(self, matrix):
        return matrix[self.sides["post"].neurons, self.sides["pre"].neurons]

    def to_matrix(self, values):
        (source, sources), (target, targets) = self.sides.values()
        matrices = np.zeros((len(values), target.size, source.size))
        matrices[:, targets, sources] = values
        return matrices


class Network:
    def __init__(self, spec):
        self.spec = spec
        self.method = spec.get("method", "euler")
        self.parameters = self.parameters_with({})
        self.dt = self.parameters["dt"]
        self.data = {
            name: {
                field: quantity(values, self.parameters) for field, values in data["values"].items()
            }
            for name, data in spec.get("data", {}).items()
        }
        self.groups = {name: Group(name, group, self) for name, group in spec["groups"].items()}
        self.synapses = {
            name: Synapses(name, synapses, self)
            for name, synapses in sorted(spec.get("synapses", {}).items())
        }
        self.parts = self.groups | self.synapses
        self.longest_delay = max((part.rate_delay for part in self.synapses.values()), default=0)

    def parameters_with(self, settings):
        """All parameters and `dt`. Those that depend on a setting follow it."""
        values = {}
        for name, value in (self.spec.get("parameters", {}) | settings).items():
            values[name] = quantity(value, values)
        return values | {"dt": quantity(self.spec.get("dt", "0.1 ms"), values)}

    def steps(self, duration):
        return int(quantity(duration, self.parameters) / self.dt + 0.5)

    def find(self, path):
        """`GROUP.VARIABLE` as the key under which a state holds it."""
        part, name = path.split(".")
        return self.parts[part], name

    def changes(self, key):
        """Whether anything but `present` can change this variable of a group."""
        group, name = key
        own = [group.every_step, group.reset, *group.events.values()]
        targets = {line.target for handler in own for line in handler}
        for synapses in self.synapses.values():
            for line in synapses.pathways["pre"] + synapses.pathways["post"]:
                targets |= {
                    line.target.removesuffix(f"_{side}")
                    for side in synapses.sides
                    if synapses.sides[side].group is group
                }
        return name in targets or group.variables[name].kind == "differential"
