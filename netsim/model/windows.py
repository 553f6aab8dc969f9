"""Connections through windows on the source's grid, which are listed only when they are wired."""

import math
from dataclasses import dataclass

import numpy as np

from netsim.errors import Place, SpecError
from netsim.model.memory import require_memory

Shape = tuple[int, ...]


@dataclass(frozen=True)
class Windows:
    """The source's last two axes are its grid, and those before them count its maps."""

    source: Shape
    target: Shape
    size: tuple[int, int]
    stride: tuple[int, int]
    are_copied: bool
    """Each window goes to a module of its own, neuron for neuron; or else all of it to a neuron."""

    @property
    def sheet(self) -> Shape:
        return (1, *self.source)[-2:]

    @property
    def grid(self) -> Shape:
        """The rows and columns in which the windows lie."""
        axes = zip(self.sheet, self.size, self.stride, strict=True)
        return tuple((length - size) // stride + 1 for length, size, stride in axes)

    @property
    def source_maps(self) -> int:
        return math.prod(self.source) // math.prod(self.sheet)

    def pairs(self) -> np.ndarray:
        """A row of [source, target] for each synapse."""
        indices = np.arange(math.prod(self.source)).reshape(-1, *self.sheet)
        views = np.lib.stride_tricks.sliding_window_view(indices, self.size, axis=(1, 2))  # type: ignore[call-overload]
        # By map, the window's row and column, and the row and column within it.
        windows = views[:, :: self.stride[0], :: self.stride[1]]
        if self.are_copied:
            return np.column_stack([windows.ravel(), np.arange(windows.size)])
        seen = np.moveaxis(windows, 0, 2).reshape(math.prod(self.grid), -1)
        targets = np.repeat(np.arange(math.prod(self.target)), seen.shape[1])
        return np.column_stack([np.resize(seen, len(targets)), targets])


def fields(
    source: Shape, target: Shape, size: tuple[int, int], stride: tuple[int, int], place: Place
) -> Windows:
    windows = _fitting(Windows(source, target, size, stride, are_copied=False), place)
    grid = windows.grid if len(source) > 1 else windows.grid[1:]
    if target[-len(grid) :] != grid:
        raise SpecError(
            place,
            f"the windows form a grid of {list(grid)}, but the target's size is {list(target)}",
            "End the target's size with that grid; axes before it are feature maps.",
        )
    synapses = math.prod(target) * windows.source_maps * math.prod(size)
    require_memory(32 * synapses, "these connections", place)
    return windows


def patches(source: Shape, target: Shape, stride: tuple[int, int], place: Place) -> Windows:
    rows, columns = (1, *target)[-2:] if len(source) > 1 else (1, target[-1])
    windows = _fitting(Windows(source, target, (rows, columns), stride, are_copied=True), place)
    count = windows.source_maps * math.prod(windows.grid)
    if count * rows * columns != math.prod(target):
        raise SpecError(
            place,
            f"the source holds {count} patches of {[rows, columns]} at "
            f"this stride, but the target's size is {list(target)}",
            "Give the target the size [patches, rows, columns].",
        )
    return windows


def _fitting(windows: Windows, place: Place) -> Windows:
    if min(windows.grid) < 1:
        size, sheet = list(windows.size), list(windows.sheet)
        cause = f"a window of {size} does not fit in a source of {sheet}"
        raise SpecError(place, cause, "Make it smaller.")
    return windows
