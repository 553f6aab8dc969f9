"""netsim: a neural simulator. One short spec in, what the network learned out."""

import importlib
from typing import TYPE_CHECKING, Any

from netsim.errors import DivergedError, NetsimError, SpecError, UnsupportedError

if TYPE_CHECKING:
    from netsim.explaining import explain as explain
    from netsim.exporting import from_graph as from_graph
    from netsim.exporting import to_brian2 as to_brian2
    from netsim.exporting import to_yaml as to_yaml
    from netsim.figures import draw as draw
    from netsim.model.network import Network as Network
    from netsim.notebook import explore as explore
    from netsim.plausibility import audit as audit
    from netsim.results import Result as Result
    from netsim.results import open_result as open_result
    from netsim.running.api import load as load
    from netsim.running.api import run as run
    from netsim.running.applying import apply as apply
    from netsim.running.resuming import resume as resume
    from netsim.running.stepping import Simulation as Simulation
    from netsim.sweeping import sweep as sweep

# Imported on first use, so that `netsim --help` answers at once.
_HOMES = {
    "Network": "model.network",
    "Result": "results",
    "Simulation": "running.stepping",
    "apply": "running.applying",
    "audit": "plausibility",
    "draw": "figures",
    "explain": "explaining",
    "explore": "notebook",
    "from_graph": "exporting",
    "load": "running.api",
    "open_result": "results",
    "resume": "running.resuming",
    "run": "running.api",
    "sweep": "sweeping",
    "to_brian2": "exporting",
    "to_yaml": "exporting",
}
__all__ = ["DivergedError", "NetsimError", "SpecError", "UnsupportedError"]
__all__ += _HOMES


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'netsim' has no attribute '{name}'")
    return getattr(importlib.import_module(f"netsim.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
