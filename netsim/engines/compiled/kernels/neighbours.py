"""Writes the loop over one neuron's synapses, on either side of a set and in any layout."""

import numpy as np

from netsim.engines.compiled.kernels.arithmetic import PER_ELEMENT, Position
from netsim.engines.compiled.kernels.writer import Writer, indented
from netsim.model.memory import require_memory
from netsim.model.terms import Side, opposite


def position_from(side: Side) -> Position:
    """The names that `each_synapse` sets."""
    neurons = {side: ("neuron", PER_ELEMENT), opposite(side): ("other", PER_ELEMENT)}
    return Position("synapse", neurons)


def each_synapse(
    writer: Writer, name: str, side: Side, body: list[str], delays: np.ndarray | None = None
) -> list[str]:
    """Those of `neuron`, in order of `other`. With `delays`, only those whose delay is `extra`."""
    wiring, argument = writer.layout.wiring(name), writer.kernel.argument
    if delays is None and side == wiring.outer:
        starts = argument(wiring.starts)
        head = [f"for synapse in range({starts}[neuron], {starts}[neuron + 1]):"]
        if wiring.inner is not None:
            return [*head, *indented([f"other = {argument(wiring.inner)}[synapse]", *body])]
        assert wiring.firsts is not None
        offset = f"offset = {argument(wiring.firsts - wiring.starts[:-1])}[neuron]"
        return [offset, *head, *indented(["other = synapse + offset", *body])]
    if delays is None and wiring.is_full:
        rows, width = argument(wiring.sizes[wiring.outer]), argument(wiring.sizes[side])
        body = [f"synapse = other * {width} + neuron", *body]
        return [f"for other in range({rows}):", *indented(body)]
    kinds = 1 if delays is None else int(delays.max()) + 1
    starts, order, others = map(argument, _regrouped(writer, name, side, delays, kinds))
    return [
        "key = neuron" if delays is None else f"key = neuron * {argument(kinds)} + extra",
        f"for at in range({starts}[key], {starts}[key + 1]):",
        *indented([f"synapse, other = {order}[at], {others}[at]", *body]),
    ]


def _regrouped(
    writer: Writer, name: str, side: Side, delays: np.ndarray | None, kinds: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Synapses by neuron and then delay: where each run starts, and who is in it."""
    wiring, place = writer.layout.wiring(name), writer.layout.network.synapses[name].place
    runs, pairs = wiring.sizes[side] * kinds, wiring.pairs()
    require_memory(16 * runs, "the table of delays", place, "Use a narrower range of delays.")
    keys = pairs[side].astype(np.int64) * kinds + (0 if delays is None else delays)
    index = np.int32 if wiring.count < 2**31 else np.int64
    starts = np.zeros(runs + 1, index)
    np.cumsum(np.bincount(keys, minlength=runs), out=starts[1:])
    order: np.ndarray = np.argsort(keys, kind="stable").astype(index)
    return starts, order, pairs[opposite(side)][order]
