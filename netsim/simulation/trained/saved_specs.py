"""Builds the network of a spec that a run saved, on data prepared as it was."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from netsim.errors import SpecError
from netsim.language.spec.loader import LoadedSpec
from netsim.model.network import Network, build_network
from netsim.simulation.labels import FROM_PYTHON
from netsim.simulation.origin import NETWORK, Preparations
from netsim.simulation.trained.kept_files import with_kept_arrays


def require_data_from_python(loaded: LoadedSpec, data: Mapping[str, Any]) -> None:
    for name in loaded.spec.made_with.get(FROM_PYTHON, "").split():
        if name in loaded.spec.data and name not in data:
            cause = f"the data '{name}' was handed over in Python, and the run has no copy"
            raise SpecError(loaded.places("data", name), cause, f"Give data={{'{name}': ...}}.")


def rebuilt(loaded: LoadedSpec, data: Mapping[str, Any], preparations: Preparations) -> Network:
    require_data_from_python(loaded, data)
    filled = with_kept_arrays(loaded, preparations.get(NETWORK, {}))
    # The spec that the new run saves goes on naming the files.
    return replace(build_network(filled, data, preparation=preparations), loaded=loaded)
