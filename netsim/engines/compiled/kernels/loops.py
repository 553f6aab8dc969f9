"""Writes the kernels that pass over all of a group's neurons or a set's synapses."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from netsim.engines.compiled.kernels.arithmetic import PER_ELEMENT, PER_ROW, PER_SAMPLE, Position
from netsim.engines.compiled.kernels.context import ROWS_AT_ONCE
from netsim.engines.compiled.kernels.kernel import Node
from netsim.engines.compiled.kernels.writer import REDUCERS, Writer, indented
from netsim.engines.compiled.schedule.loops import Loop
from netsim.language.equations.tree import Expr, Random, substitute
from netsim.model.terms import SIDES, Slot, opposite
from netsim.model.wiring import Wiring
from netsim.program import ops
from netsim.program.passes.layout import Layout
from netsim.program.workspace import Workspace

# Several rows at once share the loads of the other side's values; small sets gain too little.
MIN_UNROLLED = 256
MAX_UNROLLED_NODES = 30


# By sum and cell, the variables in which a row's terms are gathered.
_Totals = dict[tuple[ops.Sum, str], dict[str, None]]


class _Synapse(NamedTuple):
    rows_on: int
    element: str
    other: str
    """The number of its neuron on the other side."""


class _Stretch(NamedTuple):
    """A loop along a row."""

    span: str
    synapses: list[_Synapse]
    """Those that one pass of the loop works on."""
    after: Sequence[str] = ()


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
        if self.loop.is_scalar:
            stores = self._stores(Position("0", dict.fromkeys(SIDES, ("0", PER_ELEMENT))))
            return self.finish([*self.maths.take(PER_ELEMENT), *stores], self.loop.batched)
        if self.loop.is_narrow(self.layout):
            self.kernel.add(f"low, high = 0, {self.layout.rows(self.loop.owner)}")
        else:
            self.kernel.add_own_rows(self.kernel.argument(self.layout.rows(self.loop.owner)))
        if isinstance(mean := self.loop.body[0], ops.Mean):
            kind = self.maths.kind_of(mean.target)
            self.kernel.add(f"portion = np.{kind}(1 / context[c.COUNT])")
        owner = self.loop.owner
        if owner not in self.layout.sides:
            if isinstance(self.loop.body[0], ops.Mean) and self.layout.is_narrow(owner):
                return self.finish(self._means(), batched=False)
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
        return self.finish(self._synapses(wiring), self.loop.batched)

    def _flat(self, position: Position) -> list[str]:
        stores = self._stores(position)
        return ["for index in range(low, high):", *indented(self.maths.take(PER_ELEMENT) + stores)]

    def _means(self) -> list[str]:
        """With the samples in the inner loop."""
        [(slot, value)] = self.stores.items()
        term = self.maths.stored(value, Position("index"), slot)
        adding = [
            *self.maths.take(PER_SAMPLE),
            *self.maths.take(PER_ELEMENT),
            f"total = accumulate(total, {term})",
        ]
        body = [
            f"total = np.{self.maths.kind_of(slot)}(0)",
            "for sample in range(context[c.COUNT]):",
            *indented(adding),
            f"{self.maths.cell(slot, 'index')} = total * portion",
        ]
        return ["for index in range(low, high):", *indented(body)]

    def _stores(self, position: Position) -> list[str]:
        lines = []
        for slot, value in self.stores.items():
            cell, code = (
                self.maths.cell(slot, position.element),
                self.maths.stored(value, position, slot),
            )
            if isinstance(self.loop.body[0], ops.Mean):
                code = f"{code} * portion + select(sample > 0, {cell}, 0)"
            lines.append(f"{cell} = {code}")
        return lines

    def _synapses(self, wiring: Wiring) -> list[str]:
        self.cells: dict[ops.Sum, Callable[[str], str]] = {}
        clearing = [line for op, _ in self.sums for line in self._prepare_sum(op, wiring)]
        if wiring.inner is not None:
            return clearing + self._listed(wiring)
        if self.loop.is_narrow(self.layout):
            width = wiring.sizes[opposite(wiring.outer)]
            body = self._rows(
                wiring, [_Stretch(f"range({width})", [_Synapse(0, f"row * {width} + at", "at")])]
            )
            return [*clearing, "for row in range(low, high):", *indented(body)]
        blocks, count = (
            self.kernel.argument(wiring.blocks),
            self.kernel.argument(len(wiring.blocks)),
        )
        lines = [
            f"block = shifted({blocks}, 5 * number)",
            "row, stop = max(block[0], low), min(block[0] + block[1], high)",
            "column, width, origin = block[2], block[3], block[4] - block[0] * block[3]",
        ]
        unrolled = wiring.count >= MIN_UNROLLED * len(wiring.blocks) and self._is_short()
        for rows in (ROWS_AT_ONCE, 1) if unrolled and not self.loop.gate else (1,):
            starts = [f"start{n} = origin + (row + {n}) * width" for n in range(rows)]
            synapses = [_Synapse(n, f"start{n} + at", "column + at") for n in range(rows)]
            body = self._rows(wiring, [_Stretch("range(width)", synapses)])
            lines += [f"while row + {rows} <= stop:", *indented([*starts, *body, f"row += {rows}"])]
        return [*clearing, f"for number in range({count}):", *indented(lines)]

    def _listed(self, wiring: Wiring) -> list[str]:
        assert wiring.inner is not None
        inner, starts = self.kernel.argument(wiring.inner), self.kernel.argument(wiring.starts)
        is_long = wiring.count >= max(MIN_UNROLLED, 2 * ROWS_AT_ONCE * len(wiring.starts))
        # A sum over scattered synapses does not vectorise, and one total would make each wait.
        together = ROWS_AT_ONCE if is_long and self.sums and self._is_short() else 1
        loops = [
            _Stretch(
                f"range(first, last - {count - 1}, {count})",
                [_Synapse(0, f"at + {n}", f"{inner}[at + {n}]") for n in range(count)],
                [f"first += (last - first) // {count} * {count}"] if count > 1 else [],
            )
            for count in dict.fromkeys((together, 1))
        ]
        body = [f"first, last = {starts}[row], {starts}[row + 1]", *self._rows(wiring, loops)]
        return ["for row in range(low, high):", *indented(body)]

    def _is_short(self) -> bool:
        values = (*self.stores.values(), *(value for _, value in self.sums))
        if any(value.find(Random) for value in values):
            return False
        return sum(len(value.nodes) for value in values) <= MAX_UNROLLED_NODES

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
        size = self.maths.size(op.target.owner)
        return [
            f"for index in range({size}):",
            f"    {self.cells[op]('index')} = {REDUCERS[op.reducer].start}",
        ]

    def _rows(self, wiring: Wiring, stretches: list[_Stretch]) -> list[str]:
        """The work on one row, or on neighbours that have their synapses in the same columns."""
        totals: _Totals = {}
        loops = []
        for stretch in stretches:
            others = {synapse.other: f"other{n}" for n, synapse in enumerate(stretch.synapses)}
            positions = [
                Position(
                    element,
                    {
                        wiring.outer: (f"row + {row}", PER_ROW),
                        opposite(wiring.outer): (others[other], PER_ELEMENT),
                    },
                )
                for row, element, other in stretch.synapses
            ]
            within = self._added(wiring, positions, totals)
            within += [line for position in positions for line in self._stores(position)]
            found = [f"{name} = {other}" for other, name in others.items()]
            body = [*found, *self.maths.take(PER_ELEMENT), *within]
            loops += [f"for at in {stretch.span}:", *indented(body), *stretch.after]
        before, after = [], []
        for (op, cell), names in totals.items():
            reducer, kind = REDUCERS[op.reducer], self.maths.kind_of(op.target)
            before += [f"{name} = np.{kind}({reducer.start})" for name in names]
            after.append(f"{cell} = {reducer.over(names)}")
        work = [*before, *loops, *after]
        if self.loop.gate:
            active = self.maths.converted(self.maths.value(self.loop.gate, positions[0]), "bool")
            work = [f"if {active}:", *indented(work)]
        return [*self.maths.take(PER_ROW), *work]

    def _added(self, wiring: Wiring, positions: list[Position], totals: _Totals) -> list[str]:
        """Lines that add each term to its sum. `totals` gains the variables for a row's cell."""
        lines = []
        for number, (op, value) in enumerate(self.sums):
            terms: dict[str, list[str]] = {}
            reducer = REDUCERS[op.reducer]
            for n, position in enumerate(positions):
                cell = self.cells[op](position.neurons[op.side][0])
                term = self.maths.stored(value, position, op.target)
                if op.side == wiring.outer:
                    total = f"total{number}_{n}"
                    totals.setdefault((op, cell), {})[total] = None
                    lines.append(f"{total} = {reducer.over([total, term])}")
                else:
                    terms.setdefault(cell, [cell]).append(term)
            lines += [f"{cell} = {reducer.over(added)}" for cell, added in terms.items()]
        return lines
