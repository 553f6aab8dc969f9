"""What passes between a sweep and its workers."""

import hashlib
import json
from dataclasses import dataclass, field
from typing import Any


def digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:20]


@dataclass(frozen=True)
class Job:
    """What all the points share. Its specs are written out, so no edit to a file reaches them."""

    specs: dict[str, dict[str, Any]]
    """By digest; there are several if the grid changes a choice or the number of copies."""
    data: dict[str, Any]
    """The data sets that were given in memory."""
    engine: str
    keep_in: str | None
    source: str
    """The `source_digest` of the netsim that began the sweep."""
    files: dict[str, "Files"]
    """By the digest of each spec that reads any."""


@dataclass(frozen=True)
class Files:
    """The files that a spec reads, as they were when the sweep began."""

    spec: dict[str, Any]
    """One that reads the same files."""
    stamp: str
    """Of the files' sizes and dates, which are quick to compare."""
    fingerprint: str
    """Of all that the spec's network takes from them."""


@dataclass(frozen=True)
class Point:
    spec: str
    settings: tuple[tuple[str, float | str], ...]
    seed: int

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

    @property
    def is_final(self) -> bool:
        """Whether running the point again, with more memory or a mended disk, would not help."""
        return self.status in ("finished", "diverged")
