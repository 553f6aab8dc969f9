"""Writes the kernels whose cost follows the spikes: resets, `on_pre` and `on_post`."""

import numpy as np

from netsim.engines.compiled.kernels.arithmetic import PER_ELEMENT, Position
from netsim.engines.compiled.kernels.kernel import Node
from netsim.engines.compiled.kernels.writer import Writer, indented
from netsim.model.memory import require_memory
from netsim.model.statements import new_value
from netsim.model.terms import At, opposite
from netsim.program import ops
from netsim.program.spiking import pooled


class SpikeWriter(Writer):
    def on_spike(self, op: ops.OnSpike) -> Node:
        body = self._each_spike(op.owner, "0", self._lines(op, Position("neuron")))
        return self.finish(body, self.layout.batch > 1)

    def deliver(self, op: ops.Deliver, divided: bool) -> Node:
        """Spikes wait in their group's ring, and each is looked up again for every delay.

        If `divided`, each thread serves only its own share of the receiving neurons.
        """
        wiring, argument = self.layout.wiring(op.owner), self.kernel.argument
        delay = self.layout.instance.delay(op.owner) if op.side == "pre" else 0
        shortest, longest = int(np.min(delay, initial=2**31 - 1)), int(np.max(delay, initial=0))
        shortest = min(shortest, longest)
        delays = longest - shortest + 1
        before = []
        if op.side == wiring.outer and delays == 1:
            starts = argument(wiring.starts)
            find = ["synapse = at"]
            if wiring.inner is not None:
                find.append(f"other = {argument(wiring.inner)}[at]")
            else:
                assert wiring.firsts is not None
                # Read ahead of the loop, which then vectorises.
                before = [f"offset = {argument(wiring.firsts - wiring.starts[:-1])}[neuron]"]
                find.append("other = at + offset")
        else:
            table, order, others = self._regrouped(op, delay - shortest, delays)
            starts = argument(table)
            find = [f"synapse = {argument(order)}[at]", f"other = {argument(others)}[at]"]
        neurons = {op.side: ("neuron", PER_ELEMENT), opposite(op.side): ("other", PER_ELEMENT)}
        first, count = argument(shortest), argument(delays)
        lines = self._lines(op, Position("synapse", neurons))
        if divided:
            self.kernel.add_own_rows(argument(wiring.sizes[opposite(op.side)]))
            lines = ["if low <= other < high:", *indented(lines)]
        each_synapse = [
            f"key = neuron * {count} + extra",
            *before,
            f"for at in range({starts}[key], {starts}[key + 1]):",
            *indented(find + lines),
        ]
        group = self.layout.sides[op.owner][op.side]
        body = self._each_spike(group, f"({first} + extra)", each_synapse)
        loop = [f"for extra in range({count} - 1, -1, -1):", *indented(body)]
        return self.finish(loop, self.layout.batch > 1)

    def _regrouped(
        self, op: ops.Deliver, extra: int | np.ndarray, delays: int
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Synapses by spiking neuron and then delay: where each run starts, and who is in it."""
        wiring = self.layout.wiring(op.owner)
        runs, pairs = wiring.sizes[op.side] * delays, wiring.pairs()
        place = self.layout.network.synapses[op.owner].place
        require_memory(16 * runs, "the table of delays", place, "Use a narrower range of delays.")
        keys = pairs[op.side].astype(np.int64) * delays + extra
        index = np.int32 if wiring.count < 2**31 else np.int64
        starts = np.zeros(runs + 1, index)
        np.cumsum(np.bincount(keys, minlength=runs), out=starts[1:])
        order: np.ndarray = np.argsort(keys, kind="stable").astype(index)
        return starts, order, pairs[opposite(op.side)][order]

    def _each_spike(self, group: str, age: str, body: list[str]) -> list[str]:
        ring = self.workspace.spikes[group]
        base, depth, room = map(self.kernel.argument, (ring, ring.shape[1], ring.shape[2]))
        entry = f"sample * {depth} + (context[c.STEP] - {age}) % {depth}"
        return [
            f"fired = shifted({base}, ({entry}) * {room})",
            "for spike in range(1, fired[0] + 1):",
            *indented(["neuron = np.int64(fired[spike])", *body]),
        ]

    def _lines(self, op: ops.Triggered, position: Position) -> list[str]:
        """One after another through memory, as a neuron may be on both sides of a synapse."""
        written = []
        for line in op.lines:
            index = (
                position.neurons[line.target.side][0]
                if isinstance(line.target, At)
                else position.element
            )
            if line in pooled(op):
                code = f"+= {self.maths.stored(line.value, position, line.slot)} / context[c.COUNT]"
            else:
                code = f"= {self.maths.stored(new_value(line), position, line.slot)}"
            written += [
                *self.maths.take(PER_ELEMENT),
                f"{self.maths.cell(line.slot, index)} {code}",
            ]
        return written
