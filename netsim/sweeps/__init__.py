"""Runs a network over a grid of parameters and seeds, and gathers its measures in one table."""

from typing import Any

__all__ = ["sweep"]


def __getattr__(name: str) -> Any:
    # A Dask worker imports this package only to start a process, and should stay light.
    if name != "sweep":
        raise AttributeError(name)
    from netsim.sweeps.api import sweep

    return sweep
