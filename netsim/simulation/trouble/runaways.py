"""Notes on variables that run away but stay short of the limit.

Only a variable on a feedback loop is a suspect, and size alone proves little: the evidence is
growth by a steady factor.
"""

import bisect
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from netsim.language.equations.brian import unit_name
from netsim.model.dependencies import Flow
from netsim.model.network import Network
from netsim.model.stages import Stage
from netsim.model.terms import Slot
from netsim.program import counters
from netsim.program.lowering import peak_slot
from netsim.program.workspace import Workspace
from netsim.simulation.trouble.influence import feeds_itself
from netsim.simulation.trouble.symptoms import size_of

if TYPE_CHECKING:
    from netsim.simulation.trouble.modes import Mode

# A runaway has grown at least so many times over.
FACTOR = 1e3
# Growth by this factor needs no other evidence.
ABSURD_FACTOR = 1e12
# A peak that a reset has wiped leaves no other evidence, so it must be far above what is usual.
PEAK_FACTOR = 1e6
# No cell has such values, however large its variable was at first.
UNHEARD_OF = {"volt": 0.5, "amp": 1e-6, "siemens": 1e-4}
# Few quantities in SI units saturate above this.
UNSATURATED = 100
# Sizes are taken at each of so many equal shares of a stage's batches, and at the start.
SHARES = 8
# Over the last share, the cube of the time rises by less than this.
LAST_RISE = 1.5
MAX_NAMED = 3


class Runaways:
    def __init__(
        self,
        network: Network,
        stages: Sequence[Stage],
        first_sizes: Mapping[Slot, float],
        notes: list[str],
    ) -> None:
        """`stages` has one for each visit of the running order. `notes` are the run's own."""
        self.network, self.slots, self._notes = network, list(first_sizes), notes
        self._rows = {name: 1 + number * (SHARES + 1) for number, name in enumerate(network.plans)}
        self.sizes = np.full((1 + len(self._rows) * (SHARES + 1), len(self.slots)), np.nan)
        """The first sizes, and then each stage's. It is all that a checkpoint must save."""
        self.sizes[0] = list(first_sizes.values())
        self._before: list[int] = []
        totals: dict[str, int] = defaultdict(int)
        for stage in stages:
            self._before.append(totals[stage.name])
            totals[stage.name] += stage.batches
        self._looks = {
            name: [total * share // SHARES for share in range(SHARES + 1)]
            for name, total in totals.items()
        }

    @property
    def first_sizes(self) -> dict[Slot, float]:
        return dict(zip(self.slots, self.sizes[0].tolist(), strict=True))

    @property
    def notes(self) -> list[str]:
        """Those on runaways, from before a resume too."""
        return [note for note in self._notes if "' ran away in the stage '" in note]

    @cached_property
    def _flow(self) -> Flow:
        return Flow(self.network)

    def batches_ahead(self, visit: int, workspace: Workspace) -> int:
        """How many may run before the next look."""
        looks, done = self._looks[workspace.stage.name], self._done(visit, workspace)
        return looks[bisect.bisect_right(looks, done)] - done

    def _done(self, visit: int, workspace: Workspace) -> int:
        return self._before[visit] + int(workspace.counters[counters.BATCH])

    def look(self, visit: int, workspace: Workspace) -> None:
        """Call between batches."""
        name, done = workspace.stage.name, self._done(visit, workspace)
        shares = [share for share, look in enumerate(self._looks[name]) if look == done]
        rows = [self._rows[name] + share for share in shares]
        for column, slot in enumerate(self.slots if rows else ()):
            if slot in workspace.written and not (slot.per_sample and workspace.stage.reset):
                self.sizes[rows, column] = size_of(workspace.live(slot))

    def look_at_peaks(self, workspace: Workspace) -> None:
        """For a runaway that a reset has wiped."""
        for slot, first in self.first_sizes.items():
            if (peaks := workspace.values.get(peak_slot(slot))) is not None:
                usual = max(first, 1, size_of(workspace.live(slot)))
                if size_of(peaks) > PEAK_FACTOR * usual and feeds_itself(self._flow, slot):
                    extent = f"in some trial it grew past {PEAK_FACTOR:.0e}"
                    self._add(workspace, slot, extent, None)

    def judge(self, visit: int, workspace: Workspace) -> None:
        """Call after a visit's last trial."""
        is_last = self._done(visit, workspace) == self._looks[workspace.stage.name][-1]
        courses = self.sizes[self._rows[workspace.stage.name] :][: SHARES + 1].T
        for (slot, first), course in zip(self.first_sizes.items(), courses, strict=True):
            if slot in workspace.written and (is_last or slot.per_sample):
                self._judge(workspace, slot, first, course)
        self.look_at_peaks(workspace)

    def _judge(self, workspace: Workspace, slot: Slot, first: float, course: np.ndarray) -> None:
        """`course` has its sizes through the stage, with NaN for those that are not known."""
        size = size_of(workspace.live(slot))
        is_steady = _grows_steadily(course)
        ceiling = UNHEARD_OF.get(unit_name(self.network.stored[slot].dim), math.inf)
        is_large = min(FACTOR * (first or 1), ceiling) < size < math.inf
        if not ((is_steady or is_large) and feeds_itself(self._flow, slot)):
            return
        from netsim.simulation.trouble import modes  # A run with no suspect does without it.

        has_stopped = course[-1] <= LAST_RISE * course[-2]
        mode = None if has_stopped else modes.growing_mode(workspace, self._flow, slot, FACTOR)
        # What starts from a tiny seed may grow steadily for long, and yet saturate.
        runs_away = mode is not None or (is_steady and size > UNSATURATED)
        if not (runs_away or slot in self.network.parts[slot.owner].slopes):
            is_rising = size > UNSATURATED and not has_stopped
            is_absurd = size > ABSURD_FACTOR * max(first, 1)
            runs_away = is_absurd or (is_rising and modes.is_amplified(workspace, slot, FACTOR**2))
        if runs_away:
            self._add(workspace, slot, f"it grew to {size:.2g}", mode)

    def _add(self, workspace: Workspace, slot: Slot, extent: str, mode: "Mode | None") -> None:
        from netsim.simulation.trouble.advice import against_growth

        opening = f"'{slot}' ran away"
        if len(self.notes) < MAX_NAMED and not any(n.startswith(opening) for n in self.notes):
            way_out = against_growth(workspace, slot, mode, self.first_sizes)
            self._notes.append(
                f"{opening} in the stage '{workspace.stage.name}': {extent}. {way_out}"
            )


def _grows_steadily(course: np.ndarray) -> bool:
    """Faster, to the end, than any power of the time up to the third."""
    if not course[-1] > LAST_RISE * course[-2] > 0:
        return False
    distinct = course[np.diff(course, prepend=np.nan) != 0]
    positive = distinct[distinct > 0]
    if len(positive) < 4 or not np.isfinite(course).all():
        return False
    ratios = positive[-3:] / positive[-4:-1]
    return bool(positive[-1] > FACTOR * positive[0] and ratios.min() > 1)
