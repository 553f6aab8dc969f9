"""What changes a state apart from spikes: differential equations, and handlers."""

import numpy as np

from .integrators import METHODS
from .state import Scope, is_learned, part_wide


def slope(scope, name):
    part, state = scope.part, scope.state
    if state.is_fixed((part, name)):
        return part_wide(part, 0.0)
    value = part_wide(part, scope.evaluate(part.variables[name].expression))
    if part.has(name, "unless refractory") and "refractory" in part.spec:
        value = np.where(state.values[part, "not_refractory"], value, 0.0)
    return value.mean(axis=0, keepdims=True) if part.has(name, "learned") else value


def advanced(state):
    """The values of all clock-driven variables one step on, each from the same old state."""
    network = state.network
    together = []
    new = {}
    for part in network.parts.values():
        keys = [(part, name) for name in part.clock_driven()]
        if "method" in part.spec or network.method not in ("rk2", "rk4"):
            new |= integrate(state, keys, part.spec.get("method", network.method), inputs=state)
        else:
            together += keys
    return new | integrate(state, together, network.method, inputs=None)


def integrate(state, keys, method, inputs):
    def slopes(values, fraction=0):
        stage = state.changed(values, fraction)
        return {(part, name): slope(Scope(stage, part, inputs=inputs), name) for part, name in keys}

    old = {key: state.values[key] for key in keys}
    return METHODS[method](slopes, old, state.network.dt, state.arithmetic.round) if keys else {}


def refresh_constants_over_dt(state):
    keys = [
        (part, name)
        for part in state.network.parts.values()
        for name in part.flagged("constant over dt")
    ]
    for _ in keys:  # as many passes as the longest chain of them could need
        for part, name in keys:
            state.write({(part, name): state.per_element(part, part.variables[name].expression)})


def emit(state, event):
    parts = state.network.parts.values()
    run_handlers(state, {part: part.events[event] for part in parts if event in part.events})


def every_step(state):
    handlers = {part: part.every_step for part in state.network.parts.values() if part.every_step}
    run_handlers(state, handlers, spare_refractory=True)


def run_handlers(state, handlers, spare_refractory=False):
    changes = {}
    for part, statements in handlers.items():
        changes |= handled(state, part, statements, spare_refractory)
    state.write(changes)


def handled(state, part, statements, spare_refractory):
    """What one handler changes. It sees its own earlier lines, and all else as it stood."""
    scope = Scope(state.changed({}), part, inputs=state)
    changes = {}
    if any(part.has(statement.target, "event-driven") for statement in statements):
        changes = {(part, name): value for name, value in scope.up_to_date().items()}
        changes[part, "lastupdate"] = part_wide(part, state.t)
    for statement in statements:
        scope.state.write(changes)
        key = part, statement.target
        value = part_wide(part, scope.evaluate(statement.expression))
        if statement.target not in part.variables:
            old = scope.temporaries.get(statement.target)
            scope.temporaries[statement.target] = statement.applied(old, value)
        elif not state.is_fixed(key):
            old = scope.state.values[key]
            if is_learned(key):
                value = value.mean(axis=0, keepdims=True)
            changes[key] = state.arithmetic.round(statement.applied(old, value))
            if spare_refractory and part.has(statement.target, "unless refractory"):
                changes[key] = np.where(state.values[part, "not_refractory"], changes[key], old)
    return changes
