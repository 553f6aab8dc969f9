"""netsim: a neural simulator. One short spec in, what the network learned out."""

import importlib
from typing import TYPE_CHECKING, Any

from netsim.errors import DivergedError, NetsimError, SpecError, UnsupportedError

if TYPE_CHECKING:
    from netsim.figures import draw
    from netsim.model.network import Network
    from netsim.results import Result, open_result
    from netsim.running.api import load, run

__all__ = [
    "DivergedError",
    "NetsimError",
    "Network",
    "Result",
    "SpecError",
    "UnsupportedError",
    "draw",
    "load",
    "open_result",
    "run",
]

# Imported on first use, so that `netsim --help` answers at once.
_HOMES = {
    "Network": "netsim.model.network",
    "Result": "netsim.results",
    "Simulation": "netsim.running.stepping",
    "apply": "netsim.running.applying",
    "audit": "netsim.plausibility",
    "explain": "netsim.explaining",
    "explore": "netsim.notebook",
    "from_graph": "netsim.exporting",
    "resume": "netsim.running.resuming",
    "sweep": "netsim.sweeping",
    "to_brian2": "netsim.exporting",
    "to_yaml": "netsim.exporting",
    "draw": "netsim.figures",
    "load": "netsim.running.api",
    "open_result": "netsim.results",
    "run": "netsim.running.api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'netsim' has no attribute '{name}'")
    return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
