"""The arrays beside a script: what the seed has drawn, and the samples that the stages show."""

from typing import Any

import numpy as np

from netsim.model.instance import Instance
from netsim.model.memory import require_memory
from netsim.model.stages import Stage
from netsim.program.ops import Load
from netsim.results.files import file_names
from netsim.simulation.order import sample_order


class Arrays:
    """Each method adds an array, and returns the Python that reads it."""

    def __init__(self, instance: Instance) -> None:
        self.network, seed = instance.network, instance.seed
        self.stored: dict[str, Any] = {}
        self._samples = {name: data.draw(seed) for name, data in self.network.datasets.items()}
        self._orders = {}
        for name, plan in self.network.plans.items():
            longest = max(plan.variants, key=lambda stage: stage.trials)
            if longest.data:
                repeats = range(plan.repeats or 1)
                self._orders[name] = np.array([sample_order(longest, seed, n) for n in repeats])

    def add(self, key: str, values: Any) -> str:
        self.stored[key] = values
        return f'arrays["{key}"]'

    def order(self, stage: Stage) -> str:
        """For each trial, its row in the fields."""
        rows = np.searchsorted(self._shown(stage), self._orders[stage.name])
        return f"{self.add(f'{stage.name}/order', rows)}[repeat]"

    def field(self, stage: Stage, load: Load) -> str:
        fields = self.network.datasets[str(stage.data)].fields
        label = dict(zip(fields, file_names(fields), strict=True))[load.field]
        key = "/".join(filter(None, ["data", stage.data, stage.part, label]))
        dtype = np.promote_types(self.network.dtype, self.network.dtype_of(load.target))
        if key not in self.stored or self.stored[key].itemsize < dtype.itemsize:
            rows = self._shown(stage)
            needed = 2 * len(rows) * fields[load.field].size * dtype.itemsize
            require_memory(needed, "the samples for the script", stage.place, "Use fewer trials.")
            self.add(key, self._samples[str(stage.data)].take(stage.part, load.field, rows, dtype))
        return f'arrays["{key}"]'

    def _shown(self, stage: Stage) -> np.ndarray:
        """The samples of this stage's data that any stage shows."""
        others = (plan.variants[0] for plan in self.network.plans.values())
        alike = (one.name for one in others if (one.data, one.part) == (stage.data, stage.part))
        return np.unique(np.concatenate([self._orders[name].ravel() for name in alike]))
