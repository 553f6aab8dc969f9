"""What all generated kernels share: their arguments and the loop over samples."""

import functools
from collections.abc import Iterable
from typing import NamedTuple

from netsim.engines.compiled.kernels.arithmetic import PER_SAMPLE, TOP, Arithmetic
from netsim.engines.compiled.kernels.kernel import Kernel, Node
from netsim.program.passes.layout import Layout
from netsim.program.workspace import Workspace


class Reducer(NamedTuple):
    start: str
    step: str
    """The function that takes in one more term."""

    def over(self, terms: Iterable[str]) -> str:
        return functools.reduce(lambda total, term: f"{self.step}({total}, {term})", terms)


REDUCERS = {
    "sum": Reducer("0", "accumulate"),
    "max": Reducer("-np.inf", "maths.greater"),
    "min": Reducer("np.inf", "maths.lesser"),
}


def indented(lines: list[str]) -> list[str]:
    return ["    " + line for line in lines or ["pass"]]


class Writer:
    def __init__(self, workspace: Workspace, layout: Layout) -> None:
        self.workspace, self.layout, self.kernel = workspace, layout, Kernel()
        self.maths = Arithmetic(self.kernel, workspace, layout)

    def finish(self, body: list[str], batched: bool) -> Node:
        body = [*self.maths.take(PER_SAMPLE), *body]
        samples = "for sample in range(context[share.FIRST], context[share.STOP]):"
        self.kernel.add(*self.maths.take(TOP))
        self.kernel.add(*([samples, *indented(body)] if batched else ["sample = 0", *body]))
        return self.kernel.bind()
