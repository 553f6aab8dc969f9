"""What a run takes over from a trained network."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from netsim.data import Dataset, Samples
from netsim.program import counters
from netsim.program.state import State

# Keys of `Result.extras`.
UPDATES_KEY, STRUCTURE_SEED_KEY = "run/updates", "run/structure_seed"
Preparations = Mapping[str, Mapping[str, np.ndarray]]


@dataclass(frozen=True)
class Origin:
    seed: int
    """Draws the connections, the constants, and the data's split."""
    notes: tuple[str, ...] = ()
    preparations: Preparations = field(default_factory=dict)
    """By data set, the statistics and classes that are not fitted anew."""
    hand_over: Callable[[State], None] | None = None
    """Writes what was learned into a new state."""


def handed_on(
    state: State, samples: Mapping[str, Samples], origin: Origin
) -> dict[str, np.ndarray]:
    """What a result keeps, besides its variables, for a later run to start from."""
    extras = preparation_arrays({name: drawn.preparation() for name, drawn in samples.items()})
    for name, dataset in state.instance.network.datasets.items():
        if columns := input_columns(dataset):
            extras[columns_key(name)] = np.array(columns)
    extras[UPDATES_KEY] = np.array(state.counters[counters.UPDATES])
    extras[STRUCTURE_SEED_KEY] = np.array(origin.seed)
    return extras


def columns_key(data: str) -> str:
    return f"columns/{data}"


def input_columns(dataset: Dataset) -> tuple[str, ...]:
    """The names of a table's columns that make the field `inputs`."""
    return (dataset.fields["inputs"].columns or ()) if "inputs" in dataset.fields else ()


def preparation_arrays(preparations: Preparations) -> dict[str, np.ndarray]:
    return {
        f"data/{name}/{key}": values
        for name, preparation in preparations.items()
        for key, values in preparation.items()
    }


def preparation_in(arrays: Mapping[str, np.ndarray], name: str) -> dict[str, np.ndarray]:
    prefix = f"data/{name}/"
    return {key.removeprefix(prefix): arrays[key] for key in arrays if key.startswith(prefix)}
