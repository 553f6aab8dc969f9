"""One sample of a workspace at one instant, for NumPy to look into."""

from typing import Any

import numpy as np

from netsim.language.equations.random import stream_key, uniform
from netsim.language.equations.tree import Expr, Name, Random, rewrite
from netsim.model.definitions import rebind
from netsim.model.evaluator import Evaluator
from netsim.model.terms import (
    MOVING,
    SAMPLE,
    TIME,
    UPDATES,
    Average,
    CommonRandom,
    Past,
    Precomputed,
    Slot,
)
from netsim.program import counters
from netsim.program.workspace import Workspace


def unwrapped(expr: Expr) -> Expr:
    """As one sample sees it."""
    return rewrite(
        expr, lambda node: node.term if isinstance(node, Average | Precomputed) else node
    )


class Moment:
    """Assigning to it leaves the workspace as it is."""

    def __init__(self, workspace: Workspace, row: int) -> None:
        self.workspace, self.row = workspace, row
        self.network, self.instance = workspace.network, workspace.instance
        self.counters = workspace.counters.copy()
        self._values: dict[Expr, np.ndarray] = {
            slot: workspace.values[slot][
                row if slot.per_sample and slot in self.network.stored else 0
            ]
            for slot in (*workspace.state.values, *workspace.state.at_start)
        }
        self._frozen: dict[Expr, np.ndarray] = {}
        self._evaluator: Evaluator | None = None

    def __getitem__(self, slot: Slot) -> np.ndarray:
        if slot not in self._values:
            return np.zeros(self.instance.size(slot.owner))
        return self._values[slot]

    def __setitem__(self, node: Slot | Past, values: np.ndarray) -> None:
        self._values[node] = values
        self._evaluator = None

    def freeze(self, total: Expr, values: np.ndarray) -> None:
        """Keep a sum at these values until `thaw`, whatever is assigned."""
        self._frozen[total] = values

    def thaw(self) -> None:
        self._frozen, self._evaluator = {}, None

    @property
    def sample(self) -> int:
        return int(self.counters[counters.SAMPLE]) + self.row

    def evaluate(self, owner: str, expr: Expr) -> np.ndarray:
        """In double precision, for each neuron or synapse."""
        if self._evaluator is None:
            self._evaluator = _RunEvaluator(self)
            self._evaluator.sums |= self._frozen
        with np.errstate(all="ignore"):
            return self._evaluator.values(owner, rebind(expr, self.workspace.parameters), float)

    def operand(self, node: Expr) -> Any:
        if isinstance(node, Slot):
            return self[node]
        if node in self._values:
            return self._values[node]
        if isinstance(node, Past):
            entry = (self.counters[counters.STEP] + 1) % (node.steps + 1)
            return self.workspace.delay_lines[node][self.row, entry]
        if isinstance(node, Name):
            return 0.0  # An equation's noise
        clocks: dict[Expr, Any] = {
            TIME: self.counters[counters.STEP] * self.network.dt.value,
            SAMPLE: self.sample,
            UPDATES: self.counters[counters.UPDATES],
            MOVING: self.workspace.settling[self.row, counters.MOVING],
        }
        return clocks[node]


class _RunEvaluator(Evaluator):
    """Draws the random numbers that the engines draw."""

    def __init__(self, moment: Moment) -> None:
        super().__init__(moment.network, moment.instance.wiring, moment.operand)
        self._counters, self._sample = moment.counters, moment.sample

    def drawn(self, node: Random, elements: range) -> np.ndarray:
        key = counters.draw_key(self._counters, stream_key(0, node.stream), self._sample)
        if isinstance(node, CommonRandom):
            elements = range(1)
        return uniform(key, np.arange(elements.start, elements.stop, dtype=np.uint64))
