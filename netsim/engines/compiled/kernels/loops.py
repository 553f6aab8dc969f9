"""Writes the kernels that pass over all of a group's neurons or a set's synapses."""

from collections.abc import Callable, Collection, Mapping

import numpy as np

from netsim.engines.compiled.kernels.arithmetic import (
    PER_ELEMENT,
    PER_ROW,
    PER_SAMPLE,
    TOP,
    Arithmetic,
    Position,
)
from netsim.engines.compiled.kernels.context import ROWS_AT_ONCE
from netsim.engines.compiled.kernels.kernel import Kernel, Node
from netsim.engines.compiled.layout import Layout
from netsim.engines.compiled.passes.fusing import Loop
from netsim.equations.tree import Expr, substitute
from netsim.model.terms import Slot, opposite
from netsim.model.wiring import Wiring
from netsim.program import ops
from netsim.program.workspace import Workspace

# Several rows at once share the loads of the other side's values; small sets gain too little.
MIN_UNROLLED = 4096
MAX_UNROLLED_NODES = 30


def indented(lines: list[str]) -> list[str]:
    return ["    " + line for line in lines or ["pass"]]


class Writer:
    """What all the generated kernels share: their arguments and the loop over samples."""

    def __init__(self, workspace: Workspace, layout: Layout) -> None:
        self.workspace, self.layout, self.kernel = workspace, layout, Kernel()
        self.maths = Arithmetic(self.kernel, workspace, self.array)
        self.real = workspace.network.dtype.name

    def array(self, slot: Slot) -> np.ndarray:
        return self.layout.array(self.workspace, slot)

    def finish(self, body: list[str], batched: bool) -> Node:
        body = [*self.maths.take(PER_SAMPLE), *body]
        samples = "for sample in range(context[share.FIRST], context[share.STOP]):"
        self.kernel.add(*self.maths.take(TOP))
        self.kernel.add(*([samples, *indented(body)] if batched else ["sample = 0", *body]))
        return self.kernel.bind()


class LoopWriter(Writer):
    def __init__(
        self,
        workspace: Workspace,
        layout: Layout,
        loop: Loop,
        needed: Collection[Expr],
        partial: Mapping[Slot, np.ndarray],
    ) -> None:
        """`partial` has a row for each thread, for the sums that threads add up separately."""
        super().__init__(workspace, layout)
        self.loop, self.partial = loop, partial
        # With earlier lines written into later ones, all loads can come before all stores.
        latest: dict[Slot, Expr] = {}
        self.sums: list[tuple[ops.Sum, Expr]] = []
        for op in loop.body:
            assert isinstance(op, ops.Store)
            if isinstance(op, ops.Sum):
                self.sums.append((op, substitute(op.value, latest)))
            else:
                latest[op.target] = substitute(op.value, latest)
        self.stores = {slot: value for slot, value in latest.items() if slot in needed}

    def write(self) -> Node:
        rows = self.kernel.argument(self.layout.rows(self.loop.owner))
        self.kernel.add(
            f"low = share.row_at(context[share.LOW], {rows})",
            f"high = share.row_at(context[share.HIGH], {rows})",
        )
        if isinstance(self.loop.body[0], ops.Mean):
            self.kernel.add(f"portion = np.{self.real}(1 / context[c.COUNT])")
        owner = self.loop.owner
        if owner not in self.layout.sides:
            return self.finish(self._flat(Position("index")), self.loop.batched)
        wiring = self.layout.wiring(owner)
        if wiring.has_one_per_row and all(
            self.layout.is_local(owner, op.side) for op, _ in self.sums
        ):
            assert wiring.inner is not None
            other = (
                "index" if wiring.is_one_to_one else f"{self.kernel.argument(wiring.inner)}[index]"
            )
            neurons = {
                wiring.outer: ("index", PER_ELEMENT),
                opposite(wiring.outer): (other, PER_ELEMENT),
            }
            self.stores |= {op.target: value for op, value in self.sums}
            return self.finish(self._flat(Position("index", neurons)), self.loop.batched)
        self.kernel.reorders = bool(self.sums)
        return self.finish(self._synapses(wiring), self.loop.batched)

    def _flat(self, position: Position) -> list[str]:
        stores = self._stores(position)
        return ["for index in range(low, high):", *indented(self.maths.take(PER_ELEMENT) + stores)]

    def _stores(self, position: Position) -> list[str]:
        lines = []
        for slot, value in self.stores.items():
            cell, code = (
                self.maths.cell(slot, position.element),
                self.maths.stored(value, position, slot),
            )
            if isinstance(self.loop.body[0], ops.Mean):
                code = f"{code} * portion + select(sample > 0, {cell}, np.{self.real}(0))"
            lines.append(f"{cell} = {code}")
        return lines

    def _synapses(self, wiring: Wiring) -> list[str]:
        self.cells: dict[ops.Sum, Callable[[str], str]] = {}
        clearing = [line for op, _ in self.sums for line in self._prepare_sum(op, wiring)]
        if wiring.inner is not None:
            return clearing + self._listed(wiring)
        blocks, count = (
            self.kernel.argument(wiring.blocks),
            self.kernel.argument(len(wiring.blocks)),
        )
        lines = [
            f"block = shifted({blocks}, 5 * number)",
            "row, stop = max(block[0], low), min(block[0] + block[1], high)",
            "column, width, origin = block[2], block[3], block[4] - block[0] * block[3]",
        ]
        size = sum(
            len(value.nodes) for value in (*self.stores.values(), *(v for _, v in self.sums))
        )
        unrolled = wiring.count >= MIN_UNROLLED * len(wiring.blocks) and size <= MAX_UNROLLED_NODES
        for rows in (ROWS_AT_ONCE, 1) if unrolled and not self.loop.gate else (1,):
            starts = [f"start{n} = origin + (row + {n}) * width" for n in range(rows)]
            body = self._rows(wiring, rows, "range(width)", "start{} + at", "column + at")
            lines += [f"while row + {rows} <= stop:", *indented([*starts, *body, f"row += {rows}"])]
        return [*clearing, f"for number in range({count}):", *indented(lines)]

    def _listed(self, wiring: Wiring) -> list[str]:
        assert wiring.inner is not None
        inner, starts = self.kernel.argument(wiring.inner), self.kernel.argument(wiring.starts)
        span = f"range({starts}[row], {starts}[row + 1])"
        return [
            "for row in range(low, high):",
            *indented(self._rows(wiring, 1, span, "at", f"{inner}[at]")),
        ]

    def _prepare_sum(self, op: ops.Sum, wiring: Wiring) -> list[str]:
        if op.target in self.partial:
            rows = self.partial[op.target]
            base, stride = self.kernel.argument(rows), self.kernel.argument(rows.shape[1])
            self.kernel.add(f"{base} = shifted({base}, context[share.THREAD] * {stride})")
            self.cells[op] = lambda index: f"{base}[{index}]"
            return []
        self.cells[op] = lambda index: self.maths.cell(op.target, index)
        if op.side == wiring.outer:
            return []
        size = self.kernel.argument(wiring.sizes[op.side])
        return [f"for index in range({size}):", f"    {self.cells[op]('index')} = 0"]

    def _rows(self, wiring: Wiring, rows: int, span: str, element: str, other: str) -> list[str]:
        """The work on some neighbouring rows, which have their synapses in the same columns."""
        before, within, after = [], [], []
        positions = [
            Position(
                element.format(n),
                {
                    wiring.outer: (f"row + {n}", PER_ROW),
                    opposite(wiring.outer): ("other", PER_ELEMENT),
                },
            )
            for n in range(rows)
        ]
        for number, (op, value) in enumerate(self.sums):
            terms = [self.maths.stored(value, position, op.target) for position in positions]
            if op.side != wiring.outer:
                cell = self.cells[op]("other")
                within.append(f"{cell} = {' + '.join([cell, *terms])}")
                continue
            for n, term in enumerate(terms):
                before.append(f"total{number}_{n} = np.{self.real}(0)")
                within.append(f"total{number}_{n} += {term}")
                after.append(f"{self.cells[op](f'row + {n}')} = total{number}_{n}")
        within += [line for position in positions for line in self._stores(position)]
        body = [f"other = {other}", *self.maths.take(PER_ELEMENT), *within]
        work = [*before, f"for at in {span}:", *indented(body), *after]
        if self.loop.gate:
            active = self.maths.converted(self.maths.value(self.loop.gate, positions[0]), "bool")
            work = [f"if {active}:", *indented(work)]
        return [*self.maths.take(PER_ROW), *work]


def write_reduction(workspace: Workspace, layout: Layout, op: ops.Reduce) -> Node:
    writer = Writer(workspace, layout)
    size, real = writer.kernel.argument(layout.size(op.owner)), writer.real
    term = writer.maths.stored(op.value, Position("index"), op.target)
    start, update = {
        "max": ("-np.inf", f"select(({term} > total) | ({term} != {term}), {term}, total)"),
        "min": ("np.inf", f"select(({term} < total) | ({term} != {term}), {term}, total)"),
    }.get(op.function, ("0", f"total + {term}"))
    writer.kernel.reorders = True
    body = [
        f"total = np.{real}({start})",
        f"for index in range({size}):",
        *indented([*writer.maths.take(PER_ELEMENT), f"total = {update}"]),
        *([f"total /= np.{real}({size})"] if op.function == "mean" else []),
        f"for index in range({size}):",
        f"    {writer.maths.cell(op.target, 'index')} = total",
    ]
    return writer.finish(body, layout.batch > 1 and op.target.per_sample)


def write_watch(workspace: Workspace, layout: Layout, op: ops.Watch) -> Node:
    writer = Writer(workspace, layout)
    size = writer.kernel.argument(layout.size(op.owner))
    settling = writer.kernel.argument(workspace.settling)
    test = writer.maths.converted(writer.maths.value(op.value, Position("index")), "bool")
    body = [
        "restless = False",
        f"for index in range({size}):",
        *indented([*writer.maths.take(PER_ELEMENT), f"restless |= {test}"]),
        f"{settling}[sample * c.SETTLING + c.RESTLESS] |= restless",
    ]
    return writer.finish(body, layout.batch > 1)
