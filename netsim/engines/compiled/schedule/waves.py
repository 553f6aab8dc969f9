"""Gives threads whole loops each, where a network has very many that are too small to divide."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate, groupby

from netsim.engines.compiled.schedule.costs import work
from netsim.engines.compiled.schedule.loops import Loop
from netsim.language.equations.tree import Expr
from netsim.program.ops import Block, Op
from netsim.program.passes.layout import Layout

# What it costs to enter a kernel, in the units of `work`.
ENTRY_WORK = 300


@dataclass(frozen=True)
class SideBySide(Block):
    """None of these depends on another, and each thread does some of them."""

    threads: int


def spread(given: Iterable[Op], layout: Layout, threads: int, least_work: float) -> Iterator[Op]:
    def pays(loops: list[Op]) -> bool:
        if not 1 < threads <= len(loops):
            return False
        totals = accumulate(work(op, layout) + ENTRY_WORK for op in loops)
        return any(total >= least_work for total in totals)

    for are_loops, neighbours in groupby(given, lambda op: isinstance(op, Loop)):
        run = list(neighbours)
        if are_loops and pays(run) and any(map(pays, waves := _waves(run))):
            for wave in waves:
                yield from [SideBySide(tuple(wave), threads)] if pays(wave) else wave
        else:
            yield from run


def _waves(run: list[Op]) -> list[list[Op]]:
    """Each op in the first wave after all that it must follow."""
    written: dict[Expr, int] = defaultdict(int)
    read: dict[Expr, int] = defaultdict(int)
    waves: dict[int, list[Op]] = defaultdict(list)
    for op in run:
        after_writes = max(map(written.__getitem__, (*op.reads, *op.writes)))
        after_reads = max(map(read.__getitem__, op.writes))
        wave = 1 + max(after_writes, after_reads)
        waves[wave].append(op)
        written.update(dict.fromkeys(op.writes, wave))
        for node in op.reads:
            if read[node] < wave:
                read[node] = wave
    return list(waves.values())
