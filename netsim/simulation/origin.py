"""What a run takes over from a trained network."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from netsim.data import Samples
from netsim.data.layout import layout_of
from netsim.program import counters
from netsim.program.state import State
from netsim.simulation.trained.kept_files import kept_arrays

# Keys of `Result.extras`.
UPDATES_KEY, STRUCTURE_SEED_KEY = "run/updates", "run/structure_seed"
# Among the preparations, under a name that no data set can have: what the spec alone does not say.
NETWORK = "(network)"
# Keys of a data set's preparation, and of the network's.
LAYOUT_KEY, SHAPING_KEY = "layout", "shaping"
Preparations = Mapping[str, Mapping[str, np.ndarray]]


@dataclass(frozen=True)
class Origin:
    seed: int
    """Draws the connections, the constants, and the data's split."""
    notes: tuple[str, ...] = ()
    preparations: Preparations = field(default_factory=dict)
    """By data set, the statistics, classes and layout that are not found anew; and `NETWORK`."""
    hand_over: Callable[[State], None] | None = None
    """Writes what was learned into a new state."""


def handed_on(
    state: State, samples: Mapping[str, Samples], origin: Origin
) -> dict[str, np.ndarray]:
    """What a result keeps, besides its variables, for a later run to start from."""
    network = state.instance.network
    preparations = {NETWORK: kept_arrays(network)}
    if network.loaded.shaping:
        preparations[NETWORK][SHAPING_KEY] = as_bytes(" ".join(sorted(network.loaded.shaping)))
    for name, dataset in network.datasets.items():
        layout = as_bytes(layout_of(dataset).model_dump_json())
        preparations[name] = samples[name].preparation() | {LAYOUT_KEY: layout}
    # Through any number of applied runs, these stay those of the training.
    for name, earlier in origin.preparations.items():
        preparations[name] |= {
            key: earlier[key] for key in (LAYOUT_KEY, SHAPING_KEY) if key in earlier
        }
    extras = preparation_arrays(preparations)
    extras[UPDATES_KEY] = np.array(state.counters[counters.UPDATES])
    extras[STRUCTURE_SEED_KEY] = np.array(origin.seed)
    return extras


def as_bytes(text: str) -> np.ndarray:
    return np.frombuffer(text.encode(), np.uint8)


def preparation_arrays(preparations: Preparations) -> dict[str, np.ndarray]:
    return {
        f"data/{name}/{key}": values
        for name, preparation in preparations.items()
        for key, values in preparation.items()
    }


def preparation_in(arrays: Mapping[str, np.ndarray], name: str) -> dict[str, np.ndarray]:
    prefix = f"data/{name}/"
    return {key.removeprefix(prefix): arrays[key] for key in arrays if key.startswith(prefix)}
