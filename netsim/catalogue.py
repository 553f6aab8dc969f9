"""Finds the networks that ship with netsim."""

import os
from pathlib import Path

from netsim.errors import Place, SpecError, suggest

_PACKAGE = Path(__file__).parent
# A wheel holds the folder inside the package; a checkout has it alongside.
FOLDER = _PACKAGE / "networks" if (_PACKAGE / "networks").is_dir() else _PACKAGE.parent / "networks"


def shipped() -> dict[str, Path]:
    return {path.stem: path for path in sorted(FOLDER.glob("*.yaml"))}


def locate(name: str | Path, folder: Path = Path(), place: Place | None = None) -> Path:
    """A spec file by its path from `folder`, or else a shipped network by its name."""
    path = folder / os.path.expanduser(name)
    if os.path.isfile(path):
        return path
    if str(name) in shipped():
        return shipped()[str(name)]
    nearby = (found.name for found in folder.glob("*.yaml"))
    raise SpecError(
        place,
        f"there is no spec file or shipped network called '{name}'",
        suggest(str(name), [*shipped(), *nearby]),
    )
