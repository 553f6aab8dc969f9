"""Writes the kernels whose cost follows the spikes: resets, `on_pre` and `on_post`."""

import numpy as np

from netsim.engines.compiled.kernels.arithmetic import PER_ELEMENT, Position
from netsim.engines.compiled.kernels.kernel import Node
from netsim.engines.compiled.kernels.neighbours import each_synapse, position_from
from netsim.engines.compiled.kernels.writer import Writer, indented
from netsim.model.statements import new_value
from netsim.model.terms import At, opposite
from netsim.program import ops
from netsim.program.spikes import pooled


class SpikeWriter(Writer):
    def on_spike(self, op: ops.OnSpike) -> Node:
        body = self._each_spike(op.owner, "0", self._lines(op, Position("neuron")))
        return self.finish(body, self.layout.batch > 1)

    def deliver(self, op: ops.Deliver, divided: bool) -> Node:
        """Spikes wait in their group's ring, and each is looked up again for every delay.

        If `divided`, each thread serves only its own share of the receiving neurons.
        """
        argument, receivers = self.kernel.argument, self.layout.sides[op.owner][opposite(op.side)]
        delay = self.layout.instance.delay(op.owner) if op.side == "pre" else 0
        longest = int(np.max(delay, initial=0))
        shortest = int(np.min(delay, initial=longest))
        lines = self._lines(op, position_from(op.side))
        if divided:
            self.kernel.add_own_rows(argument(self.layout.size(receivers)))
            lines = ["if low <= other < high:", *indented(lines)]
        extras = None if shortest == longest else np.asarray(delay) - shortest
        synapses = each_synapse(self, op.owner, op.side, lines, extras)
        body = self._each_spike(op.group, f"({argument(shortest)} + extra)", synapses)
        loop = [f"for extra in range({argument(longest - shortest)}, -1, -1):", *indented(body)]
        return self.finish(loop, self.layout.batch > 1)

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
