"""netsim: a neural simulator. One short spec in, what the network learned out."""

import importlib
from typing import TYPE_CHECKING, Any

from netsim import views
from netsim.errors import DivergedError, NetsimError, SpecError, UnsupportedError

if TYPE_CHECKING:
    from netsim.api import apply as apply
    from netsim.api import load as load
    from netsim.api import resume as resume
    from netsim.api import run as run
    from netsim.explanation import explain as explain
    from netsim.figures import draw as draw
    from netsim.interop import from_graph as from_graph
    from netsim.interop import to_brian2 as to_brian2
    from netsim.interop import to_yaml as to_yaml
    from netsim.model.network import Network as Network
    from netsim.notebook import explore as explore
    from netsim.plausibility import audit as audit
    from netsim.results import Result as Result
    from netsim.results import open_result as open_result
    from netsim.simulation.interactive.simulation import Simulation as Simulation
    from netsim.sweeps.api import sweep as sweep

# Imported on first use, so that `netsim --help` answers at once.
_HOMES = {
    "Network": "model.network",
    "Result": "results",
    "Simulation": "simulation.interactive.simulation",
    "apply": "api",
    "audit": "plausibility",
    "draw": "figures",
    "explain": "explanation",
    "explore": "notebook",
    "from_graph": "interop",
    "load": "api",
    "open_result": "results",
    "resume": "api",
    "run": "api",
    "sweep": "sweeps.api",
    "to_brian2": "interop",
    "to_yaml": "interop",
}
__all__ = ["DivergedError", "NetsimError", "SpecError", "UnsupportedError"]
__all__ += _HOMES

views.VIEWS["network"] = lambda shown: _module("notebook.display").network_html(shown)
views.VIEWS["result"] = lambda shown: _module("notebook.display").result_html(shown)


def _module(name: str) -> Any:
    return importlib.import_module(f"netsim.{name}")


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'netsim' has no attribute '{name}'")
    return getattr(_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted(__all__)
