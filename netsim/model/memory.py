"""Allocates arrays, and refuses beforehand what would not fit in memory."""

import contextlib
import functools
import gc
import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import DTypeLike

from netsim.errors import Place, SpecError

CACHE_LINE = 64
SURELY_FITS = 10_000_000


def show_bytes(count: float) -> str:
    for unit in ("bytes", "kB", "MB", "GB"):
        if count < 999.5:
            return f"{count:.3g} {unit}"
        count /= 1000
    return f"{count:.3g} TB"


@functools.cache
def _total_memory() -> int:
    import psutil

    return psutil.virtual_memory().total


def require_memory(needed: float, what: str, place: Place | None, way_out: str = "") -> None:
    if needed > SURELY_FITS and needed > (total := _total_memory()):
        raise SpecError(
            place,
            f"{what} would take {show_bytes(needed)} of memory, "
            f"and this machine has {show_bytes(total)}",
            way_out or "Use smaller groups, fewer synapses or a smaller batch.",
        )


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
    """Starts on a cache line and is padded to one, so that vector loads never straddle two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 2 * CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % CACHE_LINE
    return raw[start : start + size].view(dtype).reshape(shape)


@contextlib.contextmanager
def collector_paused() -> Iterator[None]:
    """Building makes many objects that all stay, so looking for garbage among them is wasted."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
