"""Everything that a simulation carries from one stage to the next."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from netsim.language.equations.tree import Expr, Num, Param
from netsim.model.definitions import rebind
from netsim.model.evaluator import Evaluator
from netsim.model.instance import Instance
from netsim.model.memory import require_memory
from netsim.model.parts import Variable
from netsim.model.terms import SAMPLE, TIME, UPDATES, Past, Slot
from netsim.program import counters
from netsim.program.lowering import delay_lines, start_slot


def spike_depths(instance: Instance) -> dict[str, int]:
    """For each spiking group, how many steps its spikes must be remembered."""
    network = instance.network
    depths = {name: 1 for name, group in network.groups.items() if group.spikes}
    for name, synapses in network.synapses.items():
        if synapses.lines("on_pre"):
            longest = int(np.max(instance.delay(name), initial=0))
            depths[synapses.source] = max(depths[synapses.source], longest + 1)
    return depths


def bytes_of_state(instance: Instance) -> tuple[float, float]:
    """The memory that all samples share, and that of each sample."""
    network, shared, each = instance.network, 0.0, 0.0
    for slot in network.stored:
        size = instance.length(slot) * network.dtype_of(slot).itemsize
        if slot.per_sample:
            each += size
        else:
            shared += size
    for line in delay_lines(network):
        each += (line.steps + 1) * instance.size(line.owner) * network.dtype_of(line).itemsize
    for group, depth in spike_depths(instance).items():
        each += 4 * depth * (instance.size(group) + 1)
    for name in network.synapses:
        if instance.wiring(name).inner is not None:
            shared += 4 * instance.size(name)
    return shared, each


def named(
    values: Mapping[Slot, np.ndarray],
    delay_lines: Mapping[Past, np.ndarray],
    spikes: Mapping[str, np.ndarray],
) -> dict[str, np.ndarray]:
    return {
        **{f"values/{slot}": array for slot, array in values.items()},
        **{
            f"past/{line.owner}.{line.name}/{line.steps}": ring
            for line, ring in delay_lines.items()
        },
        **{f"spikes/{group}": ring for group, ring in spikes.items()},
    }


class State:
    """One sample's worth. Every array has a first axis of length 1, for that sample."""

    def __init__(self, instance: Instance) -> None:
        self.instance, network = instance, instance.network
        require_memory(sum(bytes_of_state(instance)), "the network", network.loaded.places())
        self.values: dict[Slot, np.ndarray] = {s: instance.value(s)[None] for s in network.stored}
        self.at_start = {
            start_slot(slot): values.copy()
            for slot, values in self.values.items()
            if slot.per_sample
            and not isinstance(network.parts[slot.owner].initial.get(slot, Num(0.0)), Num | Param)
        }
        # A ring with an entry for each step; one more than the delay, to read after writing.
        self.delay_lines = {
            line: np.zeros((1, line.steps + 1, instance.size(line.owner)), network.dtype_of(line))
            for line in delay_lines(network)
        }
        # A ring too: for each step the number of spikes, and then who fired.
        self.spikes = {
            group: np.zeros((1, depth, instance.size(group) + 1), np.int32)
            for group, depth in spike_depths(instance).items()
        }
        self.counters = np.zeros(counters.SIZE, np.int64)

    def named_arrays(self) -> dict[str, np.ndarray]:
        """All of it, under the names that a checkpoint uses."""
        values = self.values | self.at_start
        return {"counters": self.counters} | named(values, self.delay_lines, self.spikes)

    def read(self, slot: Slot) -> np.ndarray:
        """A value for each neuron or synapse. Only a scalar's are a copy."""
        values = self.values[slot][0]
        return values.repeat(self.instance.size(slot.owner)) if slot.domain == "scalar" else values

    def write(self, slot: Slot, values: np.ndarray) -> None:
        """`values` are one for each neuron or synapse, or one for all."""
        if values.size:
            self.values[slot][0] = values[0] if slot.domain == "scalar" else values

    def observer(self, parameters: Mapping[str, float]) -> "Observer":
        return Observer(self, parameters)


class Observer:
    """Reads any variable, subexpressions and sums too. It is good until the state changes."""

    def __init__(self, state: State, parameters: Mapping[str, float]) -> None:
        self.state, self.parameters, self.network = state, parameters, state.instance.network
        self.evaluator = Evaluator(self.network, state.instance.wiring, self._operand)

    def read(self, variable: Variable) -> np.ndarray:
        """Flat, in the wiring's order. A stored variable is not copied."""
        value = rebind(self.network.definitions.values[variable.var], self.parameters)
        if isinstance(value, Slot):
            return self.state.read(value)
        return self.evaluator.values(variable.owner, value, self.network.dtype_of(value))

    def _operand(self, node: Expr) -> Any:
        count = self.state.counters
        if isinstance(node, Slot):
            return self.state.values[node][0]
        if isinstance(node, Past):
            return self.state.delay_lines[node][0, (count[counters.STEP] + 1) % (node.steps + 1)]
        clocks: dict[Expr, Any] = {
            TIME: count[counters.STEP] * self.network.dt.value,
            SAMPLE: count[counters.SAMPLE] + max(count[counters.COUNT] - 1, 0),
            UPDATES: count[counters.UPDATES],
        }
        return clocks[node]
