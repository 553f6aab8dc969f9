"""A batch's sums over held weights, which are rearranged once for all the steps of a run.

BLAS rearranges them at every call, and for a batch of tens that takes a third of its time. A panel
holds the weights from all of a module's senders to one vector's worth of its receivers.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from netsim.engines.compiled.kernels import context as share
from netsim.engines.compiled.kernels.kernel import Kernel, Node, template
from netsim.engines.compiled.native.primitives import (
    add_multiple,
    gather_lanes,
    invoke,
    lane_count,
    load_lanes,
    shifted,
    store_lanes,
    trailing_zeros,
)
from netsim.engines.compiled.native.processor import LANE_BYTES
from netsim.model.memory import aligned_zeros

# Samples whose sums stay in registers together. The second fills in what the first leaves.
MANY, FEW = 6, 4
# Weights up to this size stay in cache while the samples go by. Beyond it, so many samples do.
CACHED_BYTES, CACHED_SAMPLES = 200_000, 96
# Skipping takes four panels of 64 senders, which fit the nearest cache, through so many samples.
SKIPPING_SAMPLES = 32
# With more than this share of the senders active, the full product is quicker.
MAX_ACTIVE_SHARE = 0.6
# Values between two threads' scratch, as a processor fetches the lines after those that it writes.
APART = 1024


@dataclass(frozen=True)
class Panels:
    modules: int
    senders: int
    receivers: int
    """Both of one module."""
    dtype: np.dtype

    @property
    def width(self) -> int:
        return LANE_BYTES // self.dtype.itemsize

    @property
    def per_module(self) -> int:
        return -(-self.receivers // self.width)

    @property
    def size(self) -> int:
        return self.modules * self.per_module * self.senders * self.width

    def pack(self, packed: np.ndarray, weights: np.ndarray, by_sender: bool) -> Node:
        """`by_sender` says that the weights have a row for each sender."""
        gaps = (self.receivers, 1) if by_sender else (1, self.senders)
        sizes = (self.senders, self.receivers, self.width, self.per_module, self.modules)
        return _pack(packed, weights, *sizes, *gaps)

    def multiply(self, target: np.ndarray, signal: np.ndarray, packed: np.ndarray) -> Node:
        kernel = Kernel()
        given: dict[str, np.ndarray | int] = {"target": target, "signal": signal, "packed": packed}
        sizes = {"modules": self.modules, "senders": self.senders, "receivers": self.receivers}
        is_small = self.size * self.dtype.itemsize <= CACHED_BYTES
        sizes |= {"per_module": self.per_module, "together": MANY if is_small else CACHED_SAMPLES}
        for name, value in (given | sizes).items():
            kernel.argument(value, name)
        kernel.add(
            "size, stop, last = modules * receivers, context[share.FIRST], context[share.STOP]",
        )
        kernel.add_own_rows("size")
        with kernel.nested("while stop < last:"):
            kernel.add(
                "first = stop",
                f"stop = last if last - first <= together + {2 * FEW - MANY} else first + together",
            )
            with (
                kernel.nested("for module in range(modules):"),
                kernel.nested("for number in range(per_module):"),
            ):
                self._panel(kernel)
        return kernel.bind()

    def multiply_active(
        self, target: np.ndarray, signal: np.ndarray, packed: np.ndarray, threads: int
    ) -> Node:
        """The same sums, leaving out each sample's silent senders if there are enough of them."""
        full = self.multiply(target, signal, packed)
        room = SKIPPING_SAMPLES * max(self.senders // 64 + 1, 4 * self.width) + APART
        spare = (
            aligned_zeros((threads, room), dtype) for dtype in (self.dtype, np.dtype(np.int64))
        )
        sizes = (self.modules, self.senders, self.receivers, self.per_module)
        limits = (SKIPPING_SAMPLES, MAX_ACTIVE_SHARE)
        return _multiply_active(full, target, signal, packed, *spare, room, *sizes, *limits)

    def _panel(self, kernel: Kernel) -> None:
        width = self.width
        kernel.add(
            f"column = module * receivers + number * {width}",
            "start = max(column, low)",
            f"end = min(column + {width}, (module + 1) * receivers, high)",
            f"panel = shifted(packed, (module * per_module + number) * senders * {width})",
            "sample = first if end > start else stop",
        )
        with kernel.nested(f"while stop - sample > {FEW} and stop - sample != {2 * FEW}:"):
            self._tile(kernel, MANY)
        with kernel.nested("while sample < stop:"):
            self._tile(kernel, FEW)

    def _tile(self, kernel: Kernel, samples: int) -> None:
        """Past the batch's end, the last sample is simply done again."""
        for n in range(samples):
            kernel.add(
                f"own{n}, total{n} = min(sample + {n}, stop - 1), zero_lanes(panel)",
                f"sent{n} = shifted(signal, (own{n} * modules + module) * senders)",
            )
        with kernel.nested("for sender in range(senders):"):
            kernel.add(f"weights = load_lanes(shifted(panel, sender * {self.width}))")
            kernel.add(
                *(
                    f"total{n} = add_multiple(total{n}, sent{n}[sender], weights)"
                    for n in range(samples)
                )
            )
        places = [f"shifted(target, own{n} * size + column), total{n}" for n in range(samples)]
        with kernel.nested(f"if end - start == {self.width}:"):
            kernel.add(*(f"store_lanes({place})" for place in places))
        with kernel.nested("else:"):
            kernel.add(
                *(f"store_some_lanes({place}, start - column, end - column)" for place in places)
            )
        kernel.add(f"sample += {samples}")


@template
def _multiply_active(
    context: Any,
    full: int,
    target: Any,
    signal: Any,
    packed: Any,
    totals: Any,
    masks: Any,
    room: int,
    modules: int,
    senders: int,
    receivers: int,
    per_module: int,
    together: int,
    max_share: float,
) -> None:
    first, stop, size, heard = context[share.FIRST], context[share.STOP], modules * receivers, 0
    for index in range(first * modules * senders, stop * modules * senders):
        heard += signal[index] != 0
    if heard > max_share * (stop - first) * modules * senders:
        invoke(full, context)
        return
    low, high = share.own_rows(context, size)
    width, stretches = lane_count(packed), (senders + 63) // 64
    totals = shifted(totals, context[share.THREAD] * room)
    masks = shifted(masks, context[share.THREAD] * room)
    for part in range(-((first - stop) // together) * modules):
        group, module = first + part // modules * together, part % modules
        samples, origin = min(together, stop - group), module * receivers
        start, end = max(low - origin, 0), min(high - origin, receivers)
        if end <= start:
            continue
        signals = shifted(signal, (group * modules + module) * senders)
        # A bit for each active sender.
        for sample in range(samples):
            for stretch in range(stretches):
                sent, mask = shifted(signals, sample * modules * senders + 64 * stretch), 0
                for index in range(min(64, senders - 64 * stretch)):
                    mask |= int(sent[index] != 0) << index
                masks[stretch * samples + sample] = mask
        for column in range(start // width * width, end, 4 * width):
            panel, gap = column // width, senders * width
            for index in range(samples * 4 * width):
                totals[index] = 0
            for stretch in range(stretches):
                p0 = shifted(packed, (module * per_module + panel) * gap + 64 * stretch * width)
                # Past the module's end, its last panel is simply done again.
                p1 = shifted(p0, gap * min(1, per_module - 1 - panel))
                p2 = shifted(p0, gap * min(2, per_module - 1 - panel))
                p3 = shifted(p0, gap * min(3, per_module - 1 - panel))
                for sample in range(samples):
                    sent = shifted(signals, sample * modules * senders + 64 * stretch)
                    own, mask = (
                        shifted(totals, sample * 4 * width),
                        masks[stretch * samples + sample],
                    )
                    t0, t1 = load_lanes(own), load_lanes(shifted(own, width))
                    t2, t3 = (
                        load_lanes(shifted(own, 2 * width)),
                        load_lanes(shifted(own, 3 * width)),
                    )
                    while mask:
                        index = trailing_zeros(mask)
                        mask &= mask - 1
                        t0 = add_multiple(t0, sent[index], load_lanes(shifted(p0, index * width)))
                        t1 = add_multiple(t1, sent[index], load_lanes(shifted(p1, index * width)))
                        t2 = add_multiple(t2, sent[index], load_lanes(shifted(p2, index * width)))
                        t3 = add_multiple(t3, sent[index], load_lanes(shifted(p3, index * width)))
                    store_lanes(own, t0)
                    store_lanes(shifted(own, width), t1)
                    store_lanes(shifted(own, 2 * width), t2)
                    store_lanes(shifted(own, 3 * width), t3)
            for sample in range(samples):
                own = shifted(totals, sample * 4 * width - column)
                row = shifted(target, (group + sample) * size + origin)
                for index in range(max(column, start), min(column + 4 * width, end)):
                    row[index] = own[index]


@template
def _pack(
    context: Any,
    packed: Any,
    weights: Any,
    senders: int,
    receivers: int,
    width: int,
    per_module: int,
    modules: int,
    sender_gap: int,
    receiver_gap: int,
) -> None:
    count = modules * per_module
    low, high = share.own_rows(context, count)
    for panel in range(low, high):
        first = panel % per_module * width
        origin = shifted(weights, panel // per_module * senders * receivers + first * receiver_gap)
        for sender in range(senders):
            row = shifted(packed, (panel * senders + sender) * width)
            given = shifted(origin, sender * sender_gap)
            # Whole vectors, as single stores would each wait for another core to give up the line.
            if receivers - first < width:
                for lane in range(receivers - first):
                    row[lane] = given[lane * receiver_gap]
            elif receiver_gap == 1:
                store_lanes(row, load_lanes(given))
            else:
                store_lanes(row, gather_lanes(given, receiver_gap))
