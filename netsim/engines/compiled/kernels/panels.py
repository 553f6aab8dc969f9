"""A batch's sums over held weights, which are rearranged once for all the steps of a run.

BLAS rearranges them at every call, and for a batch of tens that takes a third of its time. A panel
holds the weights from all of a module's senders to one vector's worth of its receivers.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from netsim.engines.compiled.kernels import context as share
from netsim.engines.compiled.kernels.intrinsics import shifted
from netsim.engines.compiled.kernels.kernel import Kernel, Node, template
from netsim.engines.compiled.kernels.lanes import LANE_BYTES
from netsim.model.memory import aligned_zeros

# Samples whose sums stay in registers together. The second fills in what the first leaves.
MANY, FEW = 6, 4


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

    def multiply(
        self, target: np.ndarray, signal: np.ndarray, packed: np.ndarray, threads: int
    ) -> Node:
        kernel, width = Kernel(), self.width
        spare = aligned_zeros((threads, width), self.dtype)
        given = {"target": target, "signal": signal, "packed": packed, "spare": spare}
        sizes = {"modules": self.modules, "senders": self.senders, "receivers": self.receivers}
        for name, value in (given | sizes | {"per_module": self.per_module}).items():
            kernel.argument(value, name)  # type: ignore[arg-type]
        kernel.add(
            "size, stop = modules * receivers, context[share.STOP]",
            "low = share.row_at(context[share.LOW], size)",
            "high = share.row_at(context[share.HIGH], size)",
            f"spare = shifted(spare, context[share.THREAD] * {width})",
        )
        with (
            kernel.nested("for module in range(modules):"),
            kernel.nested("for number in range(per_module):"),
        ):
            kernel.add(
                f"column = module * receivers + number * {width}",
                "start = max(column, low)",
                f"end = min(column + {width}, (module + 1) * receivers, high)",
                f"panel = shifted(packed, (module * per_module + number) * senders * {width})",
                "sample = context[share.FIRST] if end > start else stop",
            )
            with kernel.nested(f"while stop - sample > {FEW} and stop - sample != {2 * FEW}:"):
                self._tile(kernel, MANY)
            with kernel.nested("while sample < stop:"):
                self._tile(kernel, FEW)
        return kernel.bind()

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
        with kernel.nested(f"if end - start == {self.width}:"):
            kernel.add(
                *(
                    f"store_lanes(shifted(target, own{n} * size + column), total{n})"
                    for n in range(samples)
                )
            )
        with kernel.nested("else:"):
            for n in range(samples):
                kernel.add(f"store_lanes(spare, total{n})", "for index in range(start, end):")
                kernel.add(f"    target[own{n} * size + index] = spare[index - column]")
        kernel.add(f"sample += {samples}")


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
    for panel in range(
        share.row_at(context[share.LOW], count), share.row_at(context[share.HIGH], count)
    ):
        first = panel % per_module * width
        origin = shifted(weights, panel // per_module * senders * receivers + first * receiver_gap)
        for sender in range(senders):
            row = shifted(packed, (panel * senders + sender) * width)
            for lane in range(min(width, receivers - first)):
                row[lane] = origin[sender * sender_gap + lane * receiver_gap]
