"""What passes between a sweep and its workers."""

import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

_PACKAGE = Path(__file__).parent.parent


def digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:20]


def source_digest() -> str:
    """Tells one netsim from another by its code and its types, whatever their line endings."""
    paths = [*_PACKAGE.rglob("*.py"), *_PACKAGE.glob("library/*.yaml")]
    hashed = hashlib.sha256()
    for name in sorted(path.relative_to(_PACKAGE).as_posix() for path in paths):
        if not any(part.startswith(".") for part in name.split("/")):  # An editor's own copies.
            hashed.update(name.encode() + b"\n".join((_PACKAGE / name).read_bytes().splitlines()))
    return hashed.hexdigest()


def as_line(message: "Point | Outcome") -> bytes:
    return json.dumps(list(vars(message).values())).encode() + b"\n"


@dataclass(frozen=True)
class Point:
    spec: str
    settings: tuple[tuple[str, float | str], ...]
    seed: int

    @classmethod
    def from_line(cls, line: bytes) -> Self:
        spec, settings, seed = json.loads(line)
        return cls(spec, tuple(map(tuple, settings)), seed)

    @property
    def key(self) -> str:
        return digest([self.spec, sorted(self.settings), self.seed])


@dataclass(frozen=True)
class Outcome:
    status: str
    """finished, diverged, refused or crashed; or foreign, from another netsim."""
    message: str = ""
    measures: dict[str, dict[str, Any]] = field(default_factory=dict)
    """By STAGE.NAME: `dims`, `coords`, `data` and `units`, as plain lists and text."""

    @classmethod
    def from_line(cls, line: bytes) -> Self:
        return cls(*json.loads(line))
