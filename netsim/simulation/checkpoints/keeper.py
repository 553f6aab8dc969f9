"""Takes a run to its end in a folder, so that no way of stopping it loses much."""

import contextlib
import hashlib
import os
import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path

from netsim.errors import DivergedError, Place, SpecError
from netsim.model.memory import show_bytes
from netsim.model.network import Network
from netsim.results import Result, open_result
from netsim.results.writer import RESULTS_FILE, SPEC_FILE
from netsim.simulation import tapes
from netsim.simulation.checkpoints.archive import Setup, fingerprints, write_checkpoint
from netsim.simulation.checkpoints.folder import (
    CHECKPOINT,
    WORK,
    reporting_write_faults,
    resume_command,
)
from netsim.simulation.checkpoints.signals import DeferredSignals
from netsim.simulation.endings import measured_result
from netsim.simulation.labels import failed_result, spec_text, versions
from netsim.simulation.progress import advancing
from netsim.simulation.recordings import bytes_of_recordings
from netsim.simulation.runner import Runner

# The time between checkpoints is a share of the time run so far, within these bounds...
SHORTEST_PAUSE, LONGEST_PAUSE, PAUSE_SHARE = 2.0, 300.0, 0.05
# ...unless writing them would then take more than this share of the time.
COST_SHARE = 0.02
# Adds files that show a result to a folder, before or after its block saves the result there.
Illustrator = Callable[[Result, Network, Path], contextlib.AbstractContextManager[None]]


def hash_of(spec: bytes) -> str:
    return hashlib.sha256(spec).hexdigest()


class Keeper:
    """Its maker holds the folder's lock."""

    def __init__(self, runner: Runner, folder: Path, setup: Setup, spec: str) -> None:
        self.runner, self.folder, self.setup, self.spec = runner, folder, setup, spec
        self._began = time.monotonic()
        self._due = self._began + SHORTEST_PAUSE
        self._is_saved = True

    @classmethod
    def begin(cls, runner: Runner, folder: Path, figures: bool) -> "Keeper":
        _require_room(runner, folder)
        spec = spec_text(runner)
        setup = Setup(
            name=runner.network.name,
            seed=runner.seed,
            structure_seed=runner.origin.seed,
            engine=runner.engine,
            threads=runner.tuning.threads,
            figures=figures,
            versions=versions(),
            notes=list(runner.origin.notes),
            prepared=list(runner.origin.preparations),
            spec_hash=hash_of(spec.encode()),
            fingerprints=fingerprints(runner.instance),
        )
        with reporting_write_faults(folder):
            with (folder / WORK / SPEC_FILE).open("wb") as file:
                file.write(spec.encode())
                file.flush()
                os.fsync(file.fileno())
            write_checkpoint(folder / CHECKPOINT, setup, runner, bool(runner.origin.hand_over))
            (folder / WORK / SPEC_FILE).replace(folder / SPEC_FILE)
        return cls(runner, folder, setup, spec)

    def complete(self, progress: bool, illustrate: Illustrator) -> Result:
        result = None
        with reporting_write_faults(self.folder):
            # It goes round again if the caller's own handler of a signal lets the run go on.
            while result is None:
                with DeferredSignals() as signals:
                    result = self._until_signalled(signals, progress, illustrate)
                    if result is None:
                        self._stop(progress)
        return result

    def _until_signalled(
        self, signals: DeferredSignals, progress: bool, illustrate: Illustrator
    ) -> Result | None:
        try:
            self._advance(signals, progress)
        except DivergedError as error:
            error.result = self._publish(failed_result(self.runner, error, self.spec), illustrate)
            raise
        result = None
        if not signals.received:
            with signals.breaking_off():
                measured = measured_result(self.runner, self.spec)
                result = self._publish(measured, illustrate)
        return result

    def _advance(self, signals: DeferredSignals, progress: bool) -> None:
        runner = self.runner

        def may_go_on() -> bool:
            if not (runner.finished or signals.received):
                with signals.breaking_off():
                    runner.make_ready()
            return not (runner.finished or signals.received)

        if may_go_on():
            with advancing(runner, progress) as advance:
                while may_go_on():
                    advance()
                    self._is_saved = False
                    if time.monotonic() >= self._due:
                        self._save()
        # Measures, figures and the result's file may yet run out of memory or of room.
        if runner.finished and time.monotonic() - self._began >= SHORTEST_PAUSE:
            self._save()

    def _save(self) -> None:
        if self._is_saved:
            return
        started = time.monotonic()
        notes = dict.fromkeys([*self.setup.notes, *self.runner.runaways_so_far()])
        self.setup = self.setup.model_copy(update={"notes": list(notes)})
        write_checkpoint(self.folder / CHECKPOINT, self.setup, self.runner)
        self._is_saved, now = True, time.monotonic()
        pause = min(max(PAUSE_SHARE * (now - self._began), SHORTEST_PAUSE), LONGEST_PAUSE)
        self._due = now + max(pause, (now - started) / COST_SHARE)

    def _stop(self, progress: bool) -> None:
        if progress:
            with contextlib.suppress(OSError):  # After SIGHUP the terminal is gone.
                command = resume_command(self.folder)
                print(
                    f"Stopping at {self.runner.progress:.0%}. Go on with: {command}",
                    file=sys.stderr,
                )
        self._save()

    def _publish(self, result: Result, illustrate: Illustrator) -> Result:
        """The results file comes last, as it marks the run as over."""
        staging = self.folder / WORK / "outputs"
        shutil.rmtree(staging, ignore_errors=True)
        try:
            self._write_outputs(result, illustrate, staging)
            names = (path.relative_to(staging) for path in staging.rglob("*") if path.is_file())
            for name in sorted(names, key=lambda name: name.name == RESULTS_FILE):
                (self.folder / name).parent.mkdir(exist_ok=True)
                (staging / name).replace(self.folder / name)
        finally:
            shutil.rmtree(staging, ignore_errors=True)
        sizes = (tape.end * tape.dtype.itemsize for tape in self.runner.recordings.tapes.values())
        is_mapped = result.status != "finished" or max(sizes, default=0) > tapes.MAX_READ_BYTES
        return open_result(self.folder) if is_mapped else result

    def _write_outputs(self, result: Result, illustrate: Illustrator, staging: Path) -> None:
        with contextlib.ExitStack() as around:
            if self.setup.figures:
                around.enter_context(illustrate(result, self.runner.network, staging))
            saved_notes = list(result.notes)
            result.save(staging)
        if result.notes != saved_notes:  # A figure that was drawn meanwhile had a fault.
            (staging / RESULTS_FILE).unlink()
            result.save(staging)
        (staging / SPEC_FILE).unlink()


def _require_room(runner: Runner, folder: Path) -> None:
    # At the end they are on the disk twice, while they are copied into the results file.
    needed, free = 2 * bytes_of_recordings(runner.instance), shutil.disk_usage(folder).free
    if needed > free:
        raise SpecError(
            Place(str(folder)),
            f"the recordings would need {show_bytes(needed)}, and {show_bytes(free)} are free here",
            "Choose another --out, or record less, with `every`, `every_trials` or `neurons`.",
        )
