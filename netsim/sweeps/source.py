"""Tells one netsim from another, which a version number does not."""

import hashlib
from pathlib import Path

from netsim.errors import SpecError

_PACKAGE = Path(__file__).parent.parent


def source_digest() -> str:
    """Of the code and the library of types, whatever their line endings."""
    paths = [*_PACKAGE.rglob("*.py"), *_PACKAGE.glob("library/*.yaml")]
    digest = hashlib.sha256()
    for name in sorted(path.relative_to(_PACKAGE).as_posix() for path in paths):
        if not any(part.startswith(".") for part in name.split("/")):  # An editor's own copies.
            digest.update(name.encode() + b"\n".join((_PACKAGE / name).read_bytes().splitlines()))
    return digest.hexdigest()


def foreign_worker(worker: str) -> SpecError:
    return SpecError(
        None,
        f"{worker} has another netsim than this one: their source differs",
        "Install the same version of netsim everywhere, and start the workers again.",
    )
