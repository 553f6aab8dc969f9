"""Which unrecorded variables a run keeps at the end of a stage, for its measures and figures.

A value is kept only if the final state may lack it, and only along the axes on which it may vary.
"""

from dataclasses import dataclass

from netsim.language.equations.tree import Expr
from netsim.model.definitions import rebind
from netsim.model.dependencies import Flow, emitted, presented
from netsim.model.network import Network
from netsim.model.parts import Variable
from netsim.model.stages import Run, Stage, StagePlan, Visit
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
    flow, variables = Flow(network), {str(variable): variable for variable in network.variables()}
    wanted = sorted(stage_states_read(outline_of(network)))
    states = (_state_to_keep(flow, stage, variables[name]) for stage, name in wanted)
    return [state for state in states if state]


def _state_to_keep(flow: Flow, name: str, variable: Variable) -> StageState | None:
    plans, value = flow.network.plans, flow.network.definitions.values[variable.var]
    plan, names = plans[name], list(plans)
    later = [plans[other] for other in names[names.index(name) + 1 :]]
    loop = [other for other in plans.values() if other.keys[1] == plan.keys[1]]
    forms = {rebind(value, stage.parameters) for stage in plan.variants}

    repeats = plan.repeats if plan.repeats and _may_change(flow, value, loop) else None
    follows_sweep = plan.sweep and (len(forms) > 1 or _may_change(flow, value, [plan]))
    variants = len(plan.variants) if follows_sweep else None
    is_final_state = (
        not (repeats or variants)
        and forms == {value}
        and presented(plan.variants[0]).keys().isdisjoint(value.nodes)
        and not _may_change(flow, value, later)
    )
    return None if is_final_state else StageState(name, variable, repeats, variants)


def _may_change(flow: Flow, value: Expr, plans: list[StagePlan]) -> bool:
    if plans and any(isinstance(node, Clock | Past) for node in value.nodes):
        return True
    slots = list(value.find(Slot))
    stages = (stage for plan in plans for stage in plan.variants)
    return any(_may_write(flow, stage, slot) for stage in stages for slot in slots)


def _may_write(flow: Flow, stage: Stage, slot: Slot) -> bool:
    if slot.per_sample or slot in presented(stage):
        return True
    learns_in_time = any(isinstance(step, Run) and step.learn for step in stage.steps)
    keys = (change.key for change in flow.changes.get(slot, ()))
    return stage.learn and any(
        key[1] in emitted(stage) if key[:1] == ("events",) else learns_in_time for key in keys
    )
