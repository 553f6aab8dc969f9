"""Puts the samples that the protocol presents beside the script, and writes how they are shown."""

from collections.abc import Iterator, Mapping

import numpy as np

from netsim.interop.brian2.expressions import Rewriter
from netsim.interop.brian2.objects import Objects
from netsim.interop.brian2.survey import reads_sums
from netsim.language.equations import brian
from netsim.language.equations.quantities import whole_steps
from netsim.language.equations.translator import Typed
from netsim.language.equations.tree import Expr, Name, operands
from netsim.language.spec.base import Amount
from netsim.model.memory import require_memory
from netsim.model.stages import Present, Stage
from netsim.model.terms import TIME, Slot
from netsim.results.files import file_names
from netsim.simulation.order import sample_order


class Inputs:
    def __init__(self, objects: Objects) -> None:
        self.objects, self.draft, self.network = objects, objects.draft, objects.network
        seed = self.draft.instance.seed
        self._samples = {name: it.draw(seed) for name, it in self.network.datasets.items()}
        self._orders = {
            name: np.array([sample_order(stage, seed, n) for n in range(plan.repeats or 1)])
            for name, plan in self.network.plans.items()
            if (stage := max(plan.variants, key=lambda it: it.trials)).data
        }
        self._holders: dict[tuple[str, str, str], str] = {}

    def _rows(self, stage: Stage) -> np.ndarray:
        """The samples of this stage's data that any stage shows."""
        others = (plan.variants[0] for plan in self.network.plans.values())
        alike = [it.name for it in others if (it.data, it.part) == (stage.data, stage.part)]
        return np.unique(np.concatenate([self._orders[name].ravel() for name in alike]))

    def order(self, stage: Stage) -> str:
        rows = np.searchsorted(self._rows(stage), self._orders[stage.name])
        return f"{self.draft.array(f'{stage.name}/order', rows)}[repeat]"

    def _field(self, stage: Stage, name: str) -> str:
        fields = self.network.datasets[str(stage.data)].fields
        label = dict(zip(fields, file_names(fields), strict=True))[name]
        key = "/".join(filter(None, ["data", stage.data, stage.part, label]))
        if key not in self.draft.arrays:
            rows, dtype = self._rows(stage), self.network.dtype
            needed = 2 * len(rows) * fields[name].size * dtype.itemsize
            require_memory(needed, "the samples for the script", stage.place, "Use fewer trials.")
            self.draft.array(
                key, self._samples[str(stage.data)].take(stage.part, name, rows, dtype)
            )
        return f'arrays["{key}"][row]'

    def is_timed(self, stage: Stage, value: Expr) -> bool:
        lengths = (self._frame_steps(stage, name.name) for name in value.find(Name))
        return TIME in operands(value) or any(lengths)

    def _frame_steps(self, stage: Stage, name: str) -> int:
        duration = self.network.datasets[str(stage.data)].fields[name].frame_duration
        return whole_steps(duration or 0, self.network.dt.value, stage.place)

    def present(self, stage: Stage, step: Present, written: Mapping[str, Amount]) -> Iterator[str]:
        for slot, value in step.values.items():
            actions = list(self._actions(stage, slot, value, written[str(slot)]))
            if self.is_timed(stage, value):
                yield from (line for line in actions if line.startswith("assign("))
                repeated = (
                    line.removesuffix("()") for line in actions if "assign(" not in line[:7]
                )
                yield f'keep_presenting("{slot}", {", ".join(repeated)})'
            else:
                yield from actions

    def _actions(self, stage: Stage, slot: Slot, value: Expr, raw: Amount) -> Iterator[str]:
        item, names = self.network.stored[slot], self.draft.names
        if isinstance(value, Name):
            yield self._load(stage, names.of(item.var), value.name)
            return
        rewriter = Rewriter(self.objects.wording, slot.owner, stage.place)
        fields = self.network.datasets[stage.data].fields if stage.data else {}
        for name in value.find(Name):
            dim = fields[name.name].dim or (item.dim if raw == name.name else brian.dimensionless())
            if (key := (slot.owner, name.name, brian.unit_name(dim))) not in self._holders:
                self._holders[key] = self.draft.add_variable(*key)
            word = "field" if raw == name.name else name.name
            rewriter.local[word] = (self._holders[key], Typed(name, dim))
            yield self._load(stage, f"{names.parts[slot.owner]}.{self._holders[key]}", name.name)
        if reads_sums([value]):
            yield "update_sums()"
        own = names.variables[item.var]
        line = f"{own} = {rewriter.text('field' if raw in fields else raw, item.type, item.dim)}"
        yield f"{self.draft.handler(slot.owner, f'present_{own}', [line])}.run()"

    def _load(self, stage: Stage, target: str, field: str) -> str:
        if steps := self._frame_steps(stage, field):
            return f"frames({target}, {self._field(stage, field)}, steps={steps})"
        return f"assign({target}, {self._field(stage, field)})"
