"""Writing files whole, under harmless names, and never over earlier ones."""

import os
import re
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from netsim.errors import Place, SpecError


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """A scratch path that becomes `path` once the block has written it."""
    scratch = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    refuse_existing([path])
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
            # Claims the name, so that of two writers at once only one succeeds.
            path.touch(exist_ok=False)
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        cause = f"This cannot be written: {error.strerror or error}"
        raise SpecError(Place(str(path)), cause, "Choose another place, or make room.") from error


def refuse_existing(paths: Iterable[Path]) -> None:
    for path in paths:
        if os.path.lexists(path):
            way_out = "Choose another place, or remove it first."
            raise SpecError(Place(str(path)), "This exists and is never overwritten", way_out)


def file_names(names: Iterable[str]) -> list[str]:
    """A plain file name for each name, all different even where letter case is ignored."""
    taken: dict[str, str] = {}
    for name in names:
        plain = candidate = re.sub(r"[^\w.-]+", "_", name).strip("._-")[:60] or "unnamed"
        number = 1
        while candidate.lower() in taken:
            number += 1
            candidate = f"{plain}_{number}"
        taken[candidate.lower()] = candidate
    return list(taken.values())
