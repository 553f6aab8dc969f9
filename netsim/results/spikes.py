"""Recorded spikes: one trial's, and as Neo spike trains."""

from typing import Any

import numpy as np

from netsim.errors import SpecError, suggest
from netsim.results.deferred import Dataset


def outer_columns(spikes: Dataset) -> list[str]:
    """The columns that a repeated or swept stage adds."""
    own = ("trial", "neuron", "time", "trial_time", "spike")
    return [str(name) for name in spikes.variables if name not in own]


def times_in_trial(spikes: Dataset) -> np.ndarray:
    """From `start` to `stop` in every trial, also where `t` ran on from one trial to the next."""
    return spikes.get("trial_time", spikes["time"]).values


def one_trial(spikes: Dataset, trial: int, **where: float) -> Dataset:
    """The spikes of a trial (negative counts from the end) at given repeats or swept values."""
    trials = int(spikes.attrs["trials"])
    if not -trials <= trial < trials:
        raise SpecError(None, f"There is no trial {trial}", f"The last is {trials - 1}.")
    chosen = spikes["trial"].values == trial % trials
    for name, value in where.items():
        if name not in outer_columns(spikes):
            raise SpecError(None, f"Spikes have no '{name}'", suggest(name, outer_columns(spikes)))
        chosen &= np.isclose(spikes[name].values, value, rtol=1e-9, atol=0)
    return spikes.compute().isel(spike=chosen)


def to_neo(spikes: Dataset, trial: int = 0, **where: float) -> list[Any]:
    """A `neo.SpikeTrain` for each neuron, silent ones too, for one trial.

    A repeated or swept stage needs the choice of one run: `to_neo(spikes, repeat=2)`.
    """
    try:
        import neo
    except ImportError:
        raise SpecError(None, "Spike trains need Neo", "Install the package 'neo'.") from None
    if missing := [name for name in outer_columns(spikes) if name not in where]:
        way_out = f"Choose one, as in to_neo(spikes, {missing[0]}=...)."
        raise SpecError(None, f"These spikes come from every '{missing[0]}'", way_out)
    chosen = one_trial(spikes, trial, **where)
    neurons, times = chosen["neuron"].values, times_in_trial(chosen)
    order = np.lexsort((times, neurons))
    starts = np.searchsorted(neurons[order], np.arange(1, spikes.attrs["neurons"]))
    span = {"t_start": float(spikes.attrs["start"]), "t_stop": float(spikes.attrs["stop"])}
    return [
        neo.SpikeTrain(train, units="s", neuron=neuron, **span)
        for neuron, train in enumerate(np.split(times[order], starts))
    ]
