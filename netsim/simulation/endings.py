"""A finished run's result, with notes on the values that end as not-a-number."""

import numpy as np

from netsim.model.network import Network
from netsim.results import Result
from netsim.simulation.labels import finished_result
from netsim.simulation.runner import Runner


def measured_result(runner: Runner, spec: str | None = None) -> Result:
    result = finished_result(runner, spec)
    result.notes += _undefined_values(result, runner.network)
    return result


def _undefined_values(result: Result, network: Network) -> list[str]:
    """A not-a-number in a stored variable stops the run, so these are worked-out values."""
    places = {f"at the end of the stage '{name}'": result[name].end for name in result}
    places["in the final state"] = result.state
    worked_out = [
        str(item)
        for item in network.variables()
        if not item.slot or item.slot in network.definitions.step_constants
    ]
    notes = []
    for place, variables in places.items():
        names = [
            f"'{name}'"
            for name in worked_out
            if name in variables.stored and np.isnan(variables.stored[name].values.max(initial=0))
        ]
        if names:
            notes.append(
                f"Not a number (NaN) {place}, where inputs are no longer presented: "
                f"{', '.join(names)}. Look for 0/0, or the root or log of a negative."
            )
    return notes
