"""Builds the checked groups and synapse sets from their specs."""

import math
from collections.abc import Mapping
from typing import Any, cast

import numpy as np

from netsim.data import Dataset
from netsim.errors import SpecError, suggest
from netsim.language.equations import brian
from netsim.language.equations.quantities import read_amount, read_count, read_duration, whole_steps
from netsim.language.equations.translator import require_unit, translate
from netsim.language.equations.tree import ZERO, Call, Expr, Num, Param, Random, call, operands
from netsim.language.spec.loader import LoadedSpec
from netsim.language.spec.schema import Like, listed
from netsim.model.connections import read_rule
from netsim.model.declarations import DRAWN_PERIOD, Declarations
from netsim.model.definitions import Definitions
from netsim.model.initial import read_initial, read_per_element
from netsim.model.memory import require_memory
from netsim.model.parts import PATHWAYS, Group, Handler, Initial, Line, Lines, Synapses, Trigger
from netsim.model.scopes import Scopes
from netsim.model.statements import catch_up, for_variable, read_handler
from netsim.model.terms import TIME, Var

MAX_NEURONS = 2**31 - 1
_TESTS = {"<", "<=", ">", ">=", "==", "!=", "and", "or", "not"}


def read_shape(loaded: LoadedSpec, datasets: Mapping[str, Dataset], group: str) -> tuple[int, ...]:
    size, place = loaded.spec.groups[group].size, loaded.places("groups", group, "size")
    if isinstance(size, Like):
        shapes = {
            f"{name}.{key}": field.shape
            for name, dataset in datasets.items()
            for key, field in dataset.fields.items()
        }
        if size.like not in shapes:
            raise SpecError(place, f"there is no field '{size.like}'", suggest(size.like, shapes))
        return tuple(shapes[size.like]) or (1,)
    shape = tuple(read_count(raw, loaded.parameters, place) for raw in listed(size))
    if not 1 <= len(shape) <= 8 or math.prod(shape) > MAX_NEURONS:
        cause = f"a group has 1 to 8 axes and at most {MAX_NEURONS:,} neurons"
        raise SpecError(place, cause, "Give a count, or a shape such as [16, 16].")
    require_memory(24 * math.prod(shape), "this group", place)
    return shape


def rate_delay(declared: Declarations, scopes: Scopes, owner: str, dt: float) -> int | None:
    """A set's delay in steps, or None if it differs between synapses."""
    body = declared.spec.synapses[owner]
    if isinstance(body.delay, list):
        return None
    if not body.delay:
        return 0
    place = declared.place(owner, "delay")
    found = read_amount(body.delay, scopes.of(owner), place)
    delay = require_unit(found, brian.seconds(), "a delay", place)
    if not isinstance(delay, Num | Param):
        return None
    if body.on_pre and 0 <= delay.value / dt < 2**31:
        return int(delay.value / dt + 0.5)  # Brian2 rounds the delays of spikes, halves up.
    return whole_steps(delay.value, dt, place)


def _part_fields(definitions: Definitions, owner: str) -> dict[str, Any]:
    """The fields that a group and a synapse set both have."""
    declared = definitions.declared
    body, variables = declared.bodies[owner], declared.variables[owner]
    for item in variables.values():
        if "shared" in item.flags and item.equation.kind == "subexpression":
            value = (
                definitions.step_constants[item.slot] if item.slot else definitions.values[item.var]
            )
            fitted = for_variable(item, value, definitions, item.equation.place)
            if item.slot:
                definitions.step_constants[item.slot] = fitted
    return {
        "name": owner,
        "place": declared.place(owner),
        "variables": variables,
        "slopes": {
            item.slot: definitions.slope(item)
            for item in variables.values()
            if item.equation.kind == "differential" and "event-driven" not in item.flags
        },
        "method": body.method,
        "initial": read_initial(definitions, owner),
    }


def _written_handlers(definitions: Definitions, owner: str) -> list[Handler]:
    """An event counts as handled even if it has no lines."""
    handlers = []
    for key in definitions.declared.blocks(owner):
        trigger, *event = key
        lines = read_handler(definitions, owner, *key)
        handlers.append(Handler(cast(Trigger, trigger), lines, *event))
    return [handler for handler in handlers if handler.lines or handler.event]


def build_group(definitions: Definitions, name: str, dt: Param) -> Group:
    declared = definitions.declared
    body, shape = declared.spec.groups[name], definitions.scopes.shapes[name]
    if body.spikes is not None and (body.threshold is not None or body.refractory is not None):
        cause = "a group with given spikes cannot have a threshold or be refractory"
        raise SpecError(declared.place(name, "spikes"), cause, "Keep one of them.")
    for key, given in (("reset", body.reset or None), ("refractory", body.refractory)):
        if given is not None and body.threshold is None and body.spikes is None:
            raise SpecError(declared.place(name, key), f"`{key}` needs a `threshold`", "Add one.")
    recovered, at_spike = _refractoriness(definitions, name, dt)
    own = [Handler("spike", at_spike)] if at_spike else []
    return Group(
        **_part_fields(definitions, name),
        handlers=(*_written_handlers(definitions, name), *own),
        shape=shape,
        threshold=_threshold(definitions, name),
        recovered=recovered,
        given_spikes=_given_spikes(declared, name, math.prod(shape), dt.value),
    )


def _is_condition(expr: Expr, definitions: Definitions) -> bool:
    if isinstance(expr, Var):
        return definitions.variables[expr].type == "boolean"
    if isinstance(expr, Num | Param):
        return expr.value in (0, 1)
    return isinstance(expr, Call) and expr.function in _TESTS


def _threshold(definitions: Definitions, name: str) -> Expr | None:
    text = definitions.declared.spec.groups[name].threshold
    if text is None:
        return None
    place = definitions.declared.place(name, "threshold")
    found = translate(str(text), definitions.scopes.of(name), place, f"{name}.threshold")
    if not (found.dim.is_dimensionless and _is_condition(found.expr, definitions)):
        raise SpecError(place, "a threshold must be a condition", "Write it like v > -50*mV.")
    return definitions.expand(name, found.expr)


def _refractoriness(definitions: Definitions, name: str, dt: Param) -> tuple[Expr | None, Lines]:
    """When a neuron has recovered, and the lines that make it refractory at a spike."""
    raw = definitions.declared.spec.groups[name].refractory
    if raw is None:
        return None, ()
    place = definitions.declared.place(name, "refractory")
    found = read_amount(raw, definitions.scopes.of(name), place, f"{name}.refractory")
    own = definitions.declared.variables[name]
    at_spike: Lines = (
        Line(own["not_refractory"].stored_slot, "=", ZERO, place),
        Line(own["lastspike"].stored_slot, "=", TIME, place),
    )
    if (
        isinstance(raw, str)
        and found.dim.is_dimensionless
        and _is_condition(found.expr, definitions)
    ):
        is_over = call("or", Var(name, "not_refractory"), call("not", found.expr))
        return definitions.expand(name, is_over), at_spike
    duration = require_unit(found, brian.seconds(), "`refractory`", place)
    if isinstance(duration, Num | Param) and duration.value < 0:
        raise SpecError(place, "a refractory period cannot be negative", "Check its value.")
    if _is_drawn(written_out := definitions.expand(name, duration), definitions):
        period = own[DRAWN_PERIOD]
        at_spike += (Line(period.stored_slot, "=", written_out, place),)
        duration = period.var
    # Brian2's test, timestep(t - lastspike) >= timestep(duration), without its divisions.
    steps = call("int", duration / dt + 1e-3)
    latest = TIME - (steps - 1e-3) * dt
    return definitions.expand(name, call("<=", Var(name, "lastspike"), latest)), at_spike


def _is_drawn(value: Expr, definitions: Definitions) -> bool:
    """Whether it draws, itself or through its group's (constant over dt) subexpressions."""
    behind = (definitions.step_constants.get(node) for node in operands(value))  # type: ignore[call-overload]
    return value.has(Random) or any(_is_drawn(one, definitions) for one in behind if one)


def _given_spikes(declared: Declarations, name: str, size: int, dt: float) -> np.ndarray | None:
    given = declared.spec.groups[name].spikes
    if given is None:
        return None
    place = declared.place(name, "spikes")
    all_exist = all(0 <= neuron < size for neuron in given.neurons)
    if len(given.neurons) != len(given.times) or not all_exist:
        cause = f"each spike needs a time, and a neuron from 0 to {size - 1}"
        raise SpecError(place, cause, "Make the two lists match.")
    times = np.array(
        [read_duration(raw, declared.loaded.parameters, dt, place) for raw in given.times]
    )
    if ((times < 0) | (times / dt > 2**53)).any():
        raise SpecError(place, "a spike's time lies outside any run", "Check the times.")
    rows = np.column_stack([times / dt + 1e-3, given.neurons]).astype(np.int64)
    if len(ordered := np.unique(rows, axis=0)) < len(rows):
        raise SpecError(place, "a neuron would fire twice in one step", "Use a smaller dt.")
    return ordered


def build_synapses(definitions: Definitions, name: str, groups: Mapping[str, Group]) -> Synapses:
    declared = definitions.declared
    body = declared.spec.synapses[name]
    handlers = _written_handlers(definitions, name)
    triggers = {handler.trigger for handler in handlers}
    if catching_up := catch_up(definitions, name):
        handlers.append(Handler("catch_up", catching_up))
    for side, trigger in PATHWAYS.items():
        if trigger in triggers and not groups[group := declared.group_at(name, side)].spikes:
            cause = f"`on_{side}` would never run, as the group '{group}' does not spike"
            raise SpecError(declared.place(name, f"on_{side}"), cause, "Give it a `threshold`.")
    if "on_pre" in triggers and body.delay is None and "delay" in declared.variables[name]:
        raise SpecError(
            declared.variables[name]["delay"].equation.place,
            "a variable called 'delay' does not delay spikes",
            "Add the key `delay`; `delay: delay` takes this variable's initial value.",
        )
    return Synapses(
        **_part_fields(definitions, name),
        source=body.source,
        target=body.target,
        rule=read_rule(definitions, name),
        delay=_delay(definitions, name),
        handlers=tuple(handlers),
    )


def _delay(definitions: Definitions, name: str) -> int | Initial:
    steps, raw = definitions.rate_delays[name], definitions.declared.spec.synapses[name].delay
    if steps is not None:
        return steps
    place = definitions.declared.place(name, "delay")
    return read_per_element(definitions, name, raw, brian.seconds(), "delay", place)
