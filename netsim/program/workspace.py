"""The arrays that an engine works on during one stage."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from netsim.language.equations.tree import Param
from netsim.model.definitions import value_under
from netsim.model.instance import Instance
from netsim.model.memory import aligned_zeros, require_memory
from netsim.model.stages import Probe, Values
from netsim.model.terms import Past, Slot
from netsim.program import counters, ops
from netsim.program.counters import multiples_below
from netsim.program.lowering import peak_slot
from netsim.program.ops import Program, each_op
from netsim.program.state import State, bytes_of_state, named


@dataclass(frozen=True)
class Capacity:
    """The most that one call to an engine covers, which is what the buffers must hold."""

    batches: int
    steps: int


def probe_width(probe: Probe, instance: Instance) -> int:
    return instance.size(probe.variable.owner) if probe.elements is None else len(probe.elements)


def buffer_shapes(
    program: Program, instance: Instance, capacity: Capacity
) -> dict[Probe | tuple[str, str], tuple[tuple[int, ...], np.dtype]]:
    """For probes, fields and recorded spikes: (samples, steps or frames, values)."""
    stage, network = program.stage, instance.network
    samples = capacity.batches * stage.batch
    shapes: dict[Probe | tuple[str, str], tuple[tuple[int, ...], np.dtype]] = {}
    for op in each_op(program.trial):
        if isinstance(op, ops.Record):
            probe = op.probe
            times = (
                multiples_below(capacity.steps, probe.every_steps) if probe.kind == "trace" else 1
            )
            shape = (
                multiples_below(samples, probe.every_trials),
                times,
                probe_width(probe, instance),
            )
            shapes[probe] = shape, network.dtype_of(network.definitions.values[probe.variable.var])
        elif isinstance(op, ops.Load):
            field = network.datasets[str(stage.data)].fields[op.field]
            _, widest = shapes.get(("field", op.field), ((), network.dtype))
            widest = np.promote_types(widest, network.dtype_of(op.target))
            shapes["field", op.field] = (samples, field.frames or 1, field.width), widest
        elif isinstance(op, ops.Fire) and op.recorded:
            # Room for every neuron to fire in every step, so that no spike is ever dropped. Row 0
            # counts the [step, neuron] rows after it; pages that stay empty cost no memory.
            rows = 1 + capacity.steps * instance.size(op.owner)
            shapes["spikes", op.owner] = (samples, rows, 2), np.dtype(np.int64)
    return shapes


class Workspace:
    """Per-sample arrays have a row for each sample of a batch; the others have one row."""

    def __init__(self, program: Program, state: State, capacity: Capacity) -> None:
        self.state, self.instance, self.stage = state, state.instance, program.stage
        self.network, self.batch, self.capacity = self.instance.network, self.stage.batch, capacity
        shared, each = bytes_of_state(self.instance)
        require_memory(shared + each * self.batch, f"a batch of {self.batch}", self.stage.place)
        self.counters = state.counters
        self.values = {
            slot: self._widened(array) if slot.per_sample else array
            for slot, array in state.values.items()
        }
        self.values |= state.at_start
        self.delay_lines = {line: self._widened(ring) for line, ring in state.delay_lines.items()}
        self.spikes = {group: self._widened(ring) for group, ring in state.spikes.items()}
        shapes = buffer_shapes(program, self.instance, capacity)
        self.buffers = {key: np.zeros(*layout) for key, layout in shapes.items()}
        self.settling = np.zeros((self.batch, counters.SETTLING), np.int64)
        self.fault = np.zeros(8, np.int64)
        self.program = program
        self.parameters: Values = {}
        """Values that have taken the place of those that the program was made with."""
        self._parameter_cells: dict[Param, np.ndarray] = {}
        self.written = {
            slot for block in program.blocks for slot in block.writes if isinstance(slot, Slot)
        }
        for peak in self.written.intersection(map(peak_slot, state.values)):
            self.array(peak, self.instance.length(peak))
        checks = (op for op in each_op(program.blocks) if isinstance(op, ops.Check))
        self.limits = {op.value: op.limit for op in checks if isinstance(op.value, Slot)}
        self.checked = {slot: number for number, slot in enumerate(self.limits, start=1)}

    def array(self, slot: Slot, size: int) -> np.ndarray:
        """A slot's array; scratch slots get theirs on first use."""
        if slot not in self.values:
            shape = (self.batch if slot.per_sample else 1, size)
            dtype = self.network.dtype_of(slot)
            require_memory(shape[0] * shape[1] * dtype.itemsize, "this stage", self.stage.place)
            self.values[slot] = aligned_zeros(shape, dtype)
        return self.values[slot]

    def parameter_cell(self, parameter: Param) -> np.ndarray:
        """Where an engine reads a parameter, or a number worked out from some."""
        if parameter not in self._parameter_cells:
            self._parameter_cells[parameter] = np.array([value_under(parameter, self.parameters)])
        return self._parameter_cells[parameter]

    def set_parameters(self, values: Values) -> None:
        self.parameters = values
        for parameter, cell in self._parameter_cells.items():
            cell[0] = value_under(parameter, values)

    def live(self, source: Slot | Past) -> np.ndarray:
        """The rows of a slot or a delay line for the samples that this batch has."""
        rows = self.values[source] if isinstance(source, Slot) else self.delay_lines[source]
        return rows[: self.counters[counters.COUNT]]

    def _widened(self, single: np.ndarray) -> np.ndarray:
        if self.batch == 1:
            return single
        return aligned_zeros((self.batch, *single.shape[1:]), single.dtype)

    def per_sample_arrays(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each array of the state that samples differ in, with its counterpart here."""
        for slot, array in self.state.values.items():
            if slot.per_sample:
                yield array, self.values[slot]
        for line, ring in self.state.delay_lines.items():
            yield ring, self.delay_lines[line]
        for group, ring in self.state.spikes.items():
            yield ring, self.spikes[group]

    def named_arrays(self) -> dict[str, np.ndarray]:
        """What a trial that is under way holds besides the state."""
        own = {slot: self.values[slot] for slot in self.state.values if slot.per_sample}
        rows = named(own, self.delay_lines, self.spikes) if self.batch > 1 else {}
        return {"settling": self.settling} | {
            f"batch/{name}": array for name, array in rows.items()
        }

    def enter(self, key: np.uint64) -> None:
        """Begin the stage. A batch needs the reset, so its rows need nothing from the state."""
        stage, count = self.stage, self.counters
        count[counters.BATCH :] = 0
        count[counters.KEY] = key.astype(np.int64)
        count[counters.BATCH_SIZE] = stage.batch
        count[counters.EPOCH] = stage.epoch or stage.trials
        count[counters.TRIALS] = stage.trials
        count[counters.COUNT] = 1

    def leave(self) -> None:
        """The last sample's state remains."""
        if self.batch > 1:
            for single, rows in self.per_sample_arrays():
                single[0] = rows[self.counters[counters.COUNT] - 1]
