"""A run's folder, and the lock that keeps other processes out of it."""

import contextlib
import os
import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import TypeAlias

from netsim.errors import NetsimError, Place, SpecError
from netsim.results.writer import RESULTS_FILE

Folder: TypeAlias = str | os.PathLike[str]
# All that only an unfinished run needs is in this subfolder.
WORK = "checkpoint"
CHECKPOINT = f"{WORK}/state.npz"


class BusyError(SpecError):
    """Another process is working in the folder."""


def holds_run(folder: Folder) -> bool:
    """Whether `resume` has something to go on with, or to open."""
    return any(Path(folder, name).is_file() for name in (CHECKPOINT, RESULTS_FILE))


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The system frees the lock however the process ends. A finished run keeps no work files."""
    import filelock

    # Through a link, a stranger's folder could have any other file overwritten.
    for path in (folder / WORK, folder / "figures", *(folder / WORK).glob("*")):
        if path.is_symlink():
            raise SpecError(Place(str(path)), "this is a link", "Put the thing itself here.")
    lock = filelock.FileLock(folder / WORK / "lock", blocking=False)
    try:
        (folder / WORK).mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except filelock.Timeout:
        cause = "another netsim is working in this folder"
        raise BusyError(Place(str(folder)), cause, "Wait for it, or stop it first.") from None
    except OSError as error:
        cause = f"cannot write in this folder: {error.strerror}"
        raise SpecError(Place(str(folder)), cause, "Choose another place.") from None
    try:
        yield
    finally:
        is_needed = (folder / CHECKPOINT).exists() and not (folder / RESULTS_FILE).exists()
        if not is_needed:
            # While the lock is held, so that no newcomer's files can be among them.
            shutil.rmtree(folder / WORK, ignore_errors=True)
        lock.release()
        if not is_needed and os.name == "nt":
            shutil.rmtree(folder / WORK, ignore_errors=True)  # Windows removes no open file.


@contextlib.contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Lock a folder for a new run. If that never gets going, nothing is left behind."""
    is_new = not os.path.lexists(folder)
    _require_unused(folder)
    try:
        with locked(folder):
            _require_unused(folder)
            yield
    finally:
        if is_new:
            with contextlib.suppress(OSError):
                folder.rmdir()


def _require_unused(folder: Path) -> None:
    # A run that was killed before its first checkpoint leaves these, and nothing worth keeping.
    traces = {WORK, f"{WORK}/lock", f"{WORK}/state.partial", f"{WORK}/spec.yaml"}
    found = (path.relative_to(folder).as_posix() for path in folder.rglob("*"))
    if folder.is_file() or any(name not in traces for name in found):
        way_out = "Choose another --out."
        if (folder / CHECKPOINT).exists():
            way_out = f"Choose another --out, or go on with: {resume_command(folder)}"
        cause = "this already exists, and netsim never overwrites a run"
        raise SpecError(Place(str(folder)), cause, way_out)


def resume_command(folder: Path) -> str:
    return f"netsim resume {shlex.quote(str(folder))}"


@contextlib.contextmanager
def reporting_write_faults(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, SpecError) as error:
        fault = error if isinstance(error, OSError) else error.__cause__
        if not isinstance(fault, OSError):
            raise
        reason = os.strerror(fault.errno) if fault.errno else str(fault)
        way_out = "Make room, or choose another place."
        if holds_run(folder):
            way_out = f"Make room, and go on with: {resume_command(folder)}"
        raise NetsimError(Place(str(folder)), f"cannot write: {reason}", way_out) from fault
