"""The engines, which carry out a program on a workspace."""

import importlib
from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass
from typing import ClassVar

from netsim.errors import Place, SpecError, suggest
from netsim.language.equations.tree import Expr
from netsim.model.stages import Values
from netsim.model.terms import Slot
from netsim.program import counters
from netsim.program.ops import Program, Repeat
from netsim.program.workspace import Workspace

ENGINES = ("compiled", "brian2")


@dataclass(frozen=True)
class Tuning:
    """Choices that change the speed, and results only in their rounding."""

    threads: int = 1
    without: Collection[str] = ()
    """The optimiser's passes to leave out."""


class Executor(ABC):
    """Runs one stage's program. Everything that it changes is in the workspace."""

    # Rough seconds for an operation, and for each value in it; they size the chunks of a run.
    OVERHEAD: ClassVar[float]
    PER_VALUE: ClassVar[float]

    def __init__(self, program: Program, workspace: Workspace, tuning: Tuning) -> None:
        self.program, self.workspace, self.tuning = program, workspace, tuning

    @staticmethod
    def share_of_batch_cost(term: Expr) -> float:
        """What a batch's sum of this term over dense synapses costs, next to a plain loop's."""
        return 1

    def compile(self, what: int | str) -> None:  # noqa: B027 (only some engines compile)
        """Do ahead the slow part of a first call: "prepare", "trials", or a block's number."""

    @abstractmethod
    def prepare(self) -> None:
        """Call before running, and again whenever something else has changed the state."""

    def set_parameters(self, values: Values) -> bool:
        """Go on with these values for all the parameters. False if that needs a new program."""
        return False

    def is_prepared_from(self, slot: Slot) -> bool:
        """Whether a change to this variable calls for `prepare` again."""
        return True

    @abstractmethod
    def run_block(self, number: int, steps: int = 1) -> None:
        """Run one of `program.blocks`; of a `Repeat`, only so many steps."""

    def go_on(self, number: int, steps: int) -> None:
        """More steps of the `Repeat` that was run last, with nothing changed in between."""
        self.run_block(number, steps)

    def run_batches(self, count: int) -> None:
        """Run whole trials, until done or until a check fails."""
        for _ in range(count):
            for number, block in enumerate(self.program.trial, start=1):
                self.run_block(number, block.steps if isinstance(block, Repeat) else 1)
                if self.workspace.fault[counters.FAULT_CHECK]:
                    return


def engine_named(name: str) -> type[Executor]:
    if name not in ENGINES:
        raise SpecError(Place("--engine"), f"there is no engine '{name}'", suggest(name, ENGINES))
    return importlib.import_module(f"netsim.engines.{name}.executor").ENGINE
