"""The snapshots that every run keeps for its report, as they are stored among a result's extras."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, Field, ValidationError

from netsim.errors import SpecError

PREFIX = "snapshots/"
INDEX = f"{PREFIX}index"
Kind = Literal["learning", "trial", "samples"]
Count = Annotated[int, Field(ge=0)]


class Track(BaseModel):
    """One variable's part of each frame."""

    name: str
    units: str
    shape: tuple[Count, Count, Count]
    """Tiles, rows and columns."""
    axes: tuple[str, str]
    remark: str


class Moment(BaseModel):
    stage: str
    trials: int
    """Those of the stage that are over, in all its repeats."""
    time: float
    """Seconds into the next one."""


class Reel(BaseModel):
    tracks: list[Track]
    moments: list[Moment]


class FieldOutline(BaseModel):
    shape: tuple[int, ...]
    frames: int | None
    frame_duration: float | None
    units: str | None


class DataOutline(BaseModel):
    parts: dict[str, int | None]
    fields: dict[str, FieldOutline]


class Index(BaseModel):
    format: Literal[1] = 1
    reels: dict[Kind, Reel]
    data: dict[str, DataOutline]
    """Enough to build the network again without its data."""


@dataclass(frozen=True)
class Film:
    reel: Reel
    frames: np.ndarray
    """A row for each moment, holding the tracks one after another."""

    def __iter__(self) -> Iterator[tuple[Track, np.ndarray]]:
        """Each track with its values, as (moment, cell)."""
        stop = 0
        for track in self.reel.tracks:
            start, stop = stop, stop + math.prod(track.shape)
            yield track, self.frames[:, start:stop]


def read_index(extras: Mapping[str, np.ndarray]) -> Index | None:
    if INDEX not in extras:
        return None
    try:
        return Index.model_validate_json(extras[INDEX].tobytes())
    except ValidationError as error:
        raise _damaged() from error


def read_film(extras: Mapping[str, np.ndarray], kind: Kind) -> Film:
    """Empty if the run kept no such snapshots."""
    index = read_index(extras)
    if not index or kind not in index.reels:
        return Film(Reel(tracks=[], moments=[]), np.zeros((0, 0)))
    reel, frames = index.reels[kind], extras.get(PREFIX + kind)
    shape = len(reel.moments), sum(math.prod(track.shape) for track in reel.tracks)
    if frames is None or frames.shape != shape or frames.dtype.kind != "f":
        raise _damaged()
    return Film(reel, frames)


def _damaged() -> SpecError:
    return SpecError(None, "This result's snapshots are damaged", "Use another copy, or run again.")
