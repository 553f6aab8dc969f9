"""Which unrecorded variables a run keeps at the end of a stage, for its measures and figures.

A value is kept only if the final state may lack it, and only along the axes on which it may vary.
"""

from dataclasses import dataclass

from netsim.language.equations.tree import Expr
from netsim.model.definitions import rebind
from netsim.model.network import Network
from netsim.model.parts import Variable
from netsim.model.stages import Emit, Present, Run, Stage, StagePlan, Visit
from netsim.model.terms import Clock, Past, Slot
from netsim.results.measures import stage_states_read
from netsim.simulation.outline import outline_of


@dataclass(frozen=True)
class StageState:
    """One variable as a stage leaves it, with the last trial's input still present."""

    stage: str
    variable: Variable
    repeats: int | None
    """None if it is the same in every repeat."""
    variants: int | None
    """None if it is the same at every swept value."""

    def row(self, visit: Visit) -> int | None:
        """Its place among the kept values; None if an earlier visit gave the same."""
        if (visit.repeat and not self.repeats) or (visit.variant and not self.variants):
            return None
        return visit.repeat * (self.variants or 1) + visit.variant


def states_to_keep(network: Network) -> list[StageState]:
    variables = {str(variable): variable for variable in network.variables()}
    wanted = sorted(stage_states_read(outline_of(network)))
    states = (_state_to_keep(network, stage, variables[name]) for stage, name in wanted)
    return [state for state in states if state]


def presented_slots(stage: Stage) -> set[Slot]:
    return {slot for step in stage.steps if isinstance(step, Present) for slot in step.values}


def _state_to_keep(network: Network, name: str, variable: Variable) -> StageState | None:
    plan, value = network.plans[name], network.definitions.values[variable.var]
    names = list(network.plans)
    later = [network.plans[other] for other in names[names.index(name) + 1 :]]
    loop = [other for other in network.plans.values() if other.keys[1] == plan.keys[1]]
    forms = {rebind(value, stage.parameters) for stage in plan.variants}

    repeats = plan.repeats if plan.repeats and _may_change(network, value, loop) else None
    follows_sweep = plan.sweep and (len(forms) > 1 or _may_change(network, value, [plan]))
    variants = len(plan.variants) if follows_sweep else None
    is_final_state = (
        not (repeats or variants)
        and forms == {value}
        and presented_slots(plan.variants[0]).isdisjoint(value.nodes)
        and not _may_change(network, value, later)
    )
    return None if is_final_state else StageState(name, variable, repeats, variants)


def _may_change(network: Network, value: Expr, plans: list[StagePlan]) -> bool:
    if plans and any(isinstance(node, Clock | Past) for node in value.nodes):
        return True
    slots = list(value.find(Slot))
    stages = (stage for plan in plans for stage in plan.variants)
    return any(_may_write(network, stage, slot) for stage in stages for slot in slots)


def _may_write(network: Network, stage: Stage, slot: Slot) -> bool:
    if slot.per_sample or slot in presented_slots(stage):
        return True
    if not (stage.learn and network.stored[slot].changes_itself):
        return False
    learns_in_time = any(isinstance(step, Run) and step.learn for step in stage.steps)
    if learns_in_time and slot in network.parts[slot.owner].slopes:
        return True
    events = {step.event for step in stage.steps if isinstance(step, Emit)}
    return any(
        line.slot is slot
        for part in network.parts.values()
        for handler in part.handlers
        if handler.event in events or (learns_in_time and handler.needs_time)
        for line in handler.lines
    )
