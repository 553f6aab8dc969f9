"""The description of one field of a data set."""

import math
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Field:
    """What one sample of a field looks like."""

    shape: tuple[int, ...]
    """Without any time axis; a single number is (1,)."""
    frames: int | None = None
    frame_duration: float | None = None
    """In seconds."""
    labels: tuple[str, ...] | None = None
    """Class names, in the order of the class numbers or of the one-hot elements."""
    columns: tuple[str, ...] | None = None
    rate: float | None = None
    """Samples per second, for sound."""
    dim: Any = None
    """The physical dimension of `values` written with units; None for plain numbers."""

    @property
    def width(self) -> int:
        return math.prod(self.shape)

    @property
    def flat_shape(self) -> tuple[int, ...]:
        return (self.width,) if self.frames is None else (self.frames, self.width)

    @property
    def size(self) -> int:
        return math.prod(self.flat_shape)
