"""The small programs behind a `Simulation`: run some steps, emit an event, start a new trial."""

from dataclasses import replace
from typing import NamedTuple

from netsim.engines import Executor, Tuning
from netsim.errors import Place
from netsim.model.network import Network
from netsim.model.stages import Emit, Run, Stage, Step, Values
from netsim.program import ops
from netsim.program.lowering import lower
from netsim.program.ops import Block, Program
from netsim.program.state import State
from netsim.program.workspace import Capacity, Workspace
from netsim.simulation.pace import choose_pace

ENDLESS = 2**40
MAX_STEPS_A_CALL = 1000
# The numbers of a program's blocks.
PRIME, ACT, CATCH_UP = 0, 1, 2


class Action(NamedTuple):
    kind: str
    """"run", "emit" or "reset"."""
    event: str = ""
    opens_trial: bool = False
    """An event before a trial's first step works out the (constant over dt) values first."""


def executor_for(
    action: Action,
    state: State,
    learn: bool,
    parameters: Values,
    engine: type[Executor],
    tuning: Tuning,
) -> Executor:
    program = _program(action, state.instance.network, learn, parameters)
    steps = choose_pace(program, state.instance, engine).capacity.steps
    capacity = Capacity(1, min(steps, MAX_STEPS_A_CALL))
    return engine(program, Workspace(program, state, capacity), tuning)


def _program(action: Action, network: Network, learn: bool, parameters: Values) -> Program:
    """One block of a stage's trial, as the protocol's own lowering makes it."""
    steps: tuple[Step, ...] = (Run(ENDLESS, True),)
    if action.kind == "emit":
        steps = (Emit(action.event),) if action.opens_trial else (Run(1, True), Emit(action.event))
    stage = Stage(
        name="simulation",
        place=Place(),
        parameters=parameters,
        data=None,
        part="",
        epoch=None,
        trials=1,
        batch=1,
        shuffle=False,
        learn=learn,
        reset=action.kind == "reset",
        steps=steps,
        probes=(),
        spikes=tuple(name for name, group in network.groups.items() if group.spikes),
    )
    whole = lower(network, stage, first=action.kind == "run", is_interactive=True)
    block = whole.trial[{"reset": 0, "run": 1, "emit": -1}[action.kind]]
    if action.kind == "emit":
        block = Block(tuple(op for op in block.body if not isinstance(op, ops.Begin | ops.Finish)))
    if action.kind != "run":
        whole = replace(whole, stage=replace(stage, steps=()), end=Block(()))
    return replace(whole, trial=(block,))
