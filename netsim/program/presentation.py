"""Gives a presented variable its value."""

from dataclasses import dataclass

from netsim.language.equations.quantities import whole_steps
from netsim.language.equations.tree import Expr, Name, substitute
from netsim.model.stages import Stage
from netsim.model.terms import TIME, Slot
from netsim.program.context import Context
from netsim.program.ops import Load, Op, assign


@dataclass(frozen=True)
class Presentation:
    slot: Slot
    value: Expr
    stage: Stage
    first_step: int

    def ops(self, context: Context) -> list[Op]:
        value = context.bound(self.value)
        loads = {name: self._load(name, context) for name in value.find(Name)}
        value = substitute(value, {name: load.target for name, load in loads.items()})
        return [*loads.values(), *([] if value is self.slot else [assign(self.slot, value)])]

    def renewal(self, context: Context) -> list[Op]:
        """What each step does again, for a value that changes with time."""
        has_frames = any(self._load(name, context).frame_steps for name in self.value.find(Name))
        return self.ops(context) if has_frames or TIME in self.value.nodes else []

    def _load(self, name: Name, context: Context) -> Load:
        network = context.network
        duration = network.datasets[str(self.stage.data)].fields[name.name].frame_duration
        frame_steps = whole_steps(duration or 0, network.dt.value, self.stage.place)
        spare = Slot(self.slot.owner, f"field {name.name}", "neuron", True, self.slot.storage)
        target = self.slot if self.value is name else spare
        return Load(target, name.name, frame_steps, self.first_step)
