"""What one pass through a stage records, in the layout of docs/results.md."""

import collections

import numpy as np

from .state import Scope


def observe(state, path):
    """A variable for each sample: along neurons, or as a matrix of targets by sources."""
    part, name = state.network.find(path)
    values = Scope(state, part).read(name) + np.zeros((len(state.sample), part.size))
    return part.to_matrix(values) if part.sides else values


class Records:
    def __init__(self, state, record):
        self.state = state
        self.requests = record if isinstance(record, list) else [record]
        self.by_trial = collections.defaultdict(lambda: collections.defaultdict(list))
        self.spikes = {name: [] for request in self.requests for name in request.get("spikes", [])}

    def take(self, kind, step_in_trial=0):
        """Notes the variables wanted as `trace` or as `final`."""
        for request in self.requests:
            if step_in_trial % self.state.network.steps(request.get("every", "dt")):
                continue
            neurons = request.get("neurons", slice(None))
            neurons = slice(neurons) if isinstance(neurons, int) else neurons
            for path in request.get(kind, []):
                values = observe(self.state, path)
                for trial, value in zip(self.state.sample[:, 0], values, strict=True):
                    if trial % request.get("every_trials", 1) == 0:
                        self.by_trial[kind, path][trial].append(value[neurons])

    def take_spikes(self, fired):
        for group, spiked in fired.items():
            if group.name in self.spikes:
                for row, neuron in np.argwhere(spiked):
                    trial = self.state.sample[row, 0]
                    self.spikes[group.name].append((trial, self.state.step, neuron))

    def finish(self):
        """Arrays by `KIND/NAME`. Spikes are sorted rows of trial, step and neuron."""
        arrays = {}
        for (kind, path), trials in self.by_trial.items():
            values = np.array(list(trials.values()))
            arrays[f"{kind}/{path}"] = values if kind == "trace" else values[:, 0]
        for request in self.requests:
            for path in request.get("end", []):
                arrays[f"end/{path}"] = observe(self.state, path)[-1]
        for name, spikes in self.spikes.items():
            arrays[f"spikes/{name}"] = np.reshape(sorted(spikes), (-1, 3))
        return arrays
