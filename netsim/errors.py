"""The exceptions, each with the place in the user's file."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any


@dataclass(frozen=True)
class Place:
    """Where something was written: a file, a line from 1, and the keys that lead to it."""

    file: str | None = None
    line: int | None = None
    keys: str = ""

    def below(self, lines: int) -> "Place":
        return self if self.line is None else replace(self, line=self.line + lines)

    def __str__(self) -> str:
        position = f"{self.file}:{self.line}" if self.file and self.line else self.file
        return ": ".join(part for part in (position, self.keys) if part)


class NetsimError(Exception):
    """A fault that the user can mend: where it is, its cause, and the way out."""

    def __init__(self, place: Place | None, cause: str, way_out: str = "") -> None:
        super().__init__(place, cause, way_out)
        self.place = place or Place()
        self.cause = cause
        self.way_out = way_out

    def __str__(self) -> str:
        text = f"{self.cause.rstrip('.')}. {self.way_out}".strip()
        return f"{self.place}: {text}" if str(self.place) else text


class SpecError(NetsimError):
    """A fault in a spec, its data or a saved result."""


class DivergedError(NetsimError):
    """A variable blew up."""

    result: Any = None
    """What the run recorded until then, marked as failed."""


class UnsupportedError(NetsimError):
    """The chosen engine cannot run this network."""


def suggest(name: str, known: Iterable[str]) -> str:
    """The way out for a name that does not exist: the closest one, or else the choices."""
    by_lower_case = {choice.lower(): choice for choice in sorted(known)}
    if closest := difflib.get_close_matches(name.lower()[:100], by_lower_case, n=1):
        return f"Did you mean '{by_lower_case[closest[0]]}'?"
    choices = list(by_lower_case.values())
    if not choices:
        return "There are none to choose from."
    return f"Choose from: {', '.join(choices[:20])}{', ...' if len(choices) > 20 else '.'}"
