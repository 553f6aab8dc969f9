"""Where in the protocol a run stands."""

from dataclasses import dataclass


@dataclass
class Position:
    """The state's counters give the batch and the step."""

    visit: int = 0
    """The number of the visit, which is one pass through a stage, in the running order."""
    block: int = 0
    """0 before the stage has started; then the number, from 1, of the trial's next block."""
    steps: int = 0
    """Those of that block that are done."""

    @property
    def is_in_trial(self) -> bool:
        return self.block > 1 or self.steps > 0
