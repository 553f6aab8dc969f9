"""Refuses, before allocating, what would not fit in memory."""

import psutil

from netsim.errors import Place, SpecError


def show_bytes(count: float) -> str:
    for unit in ("bytes", "kB", "MB", "GB"):
        if count < 999.5:
            return f"{count:.3g} {unit}"
        count /= 1000
    return f"{count:.3g} TB"


def require_memory(needed: float, what: str, place: Place | None, way_out: str = "") -> None:
    total = psutil.virtual_memory().total
    if needed > total:
        raise SpecError(
            place,
            f"{what} would take {show_bytes(needed)} of memory, "
            f"and this machine has {show_bytes(total)}",
            way_out or "Use smaller groups, fewer synapses or a smaller batch.",
        )
