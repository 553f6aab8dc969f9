"""Turns a run's plain arrays into a labelled result."""

import functools
import importlib.metadata
import os
import platform
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from netsim.errors import DivergedError
from netsim.language.equations.brian import unit_name
from netsim.model.instance import Instance
from netsim.model.parts import Variable
from netsim.model.spec_text import resolved_text
from netsim.model.stages import Probe, StagePlan, Visit
from netsim.program.state import Observer
from netsim.results import Result, StageResult, Variables
from netsim.results.deferred import Array, Dataset, xr
from netsim.results.lazy import lazy_array
from netsim.results.measures import Unsaved, measure
from netsim.simulation.order import sample_order
from netsim.simulation.origin import handed_on
from netsim.simulation.outline import data_taker, outline_of
from netsim.simulation.recordings import SPIKE_COLUMNS
from netsim.simulation.runner import Runner
from netsim.simulation.stage_states import StageState

# A synaptic subexpression is left out of the final state above this, as it would double memory.
MAX_DERIVED_SYNAPSES = 10_000_000
_PACKAGES = ("netsim", "brian2", "llvmlite", "numpy", "scipy")
# In a saved spec's `made_with`: the data sets whose samples it cannot name.
FROM_PYTHON = "data_from_python"


def versions() -> dict[str, str]:
    return {"python": platform.python_version(), **{name: _version(name) for name in _PACKAGES}}


@functools.cache
def _version(package: str) -> str:
    try:
        return importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:
        return "not installed"


def labelled(
    instance: Instance,
    variable: Variable,
    values: np.ndarray,
    leading: dict[str, Any] | None = None,
    neurons: np.ndarray | None = None,
) -> Array:
    """`values` has the `leading` axes, given with their coordinates, and then the flat elements."""
    network, coords = instance.network, dict(leading or {})
    attrs: dict[str, Any] = {"units": unit_name(variable.dim)}
    if variable.owner in network.groups:
        dims, shape = [*coords, "neuron"], network.groups[variable.owner].shape
        if neurons is not None:
            coords["neuron"] = neurons
        elif len(shape) > 1:
            attrs["shape"] = shape
    else:
        wiring, sides = instance.wiring(variable.owner), network.sides[variable.owner]
        attrs["source_shape"] = network.groups[sides["pre"]].shape
        attrs["target_shape"] = network.groups[sides["post"]].shape
        if wiring.is_full:
            dims, values = [*coords, "target", "source"], wiring.as_matrix(values)
        else:
            dims, pairs = [*coords, "synapse"], wiring.all_pairs
            coords |= {"source": ("synapse", pairs["pre"]), "target": ("synapse", pairs["post"])}
    return xr.DataArray(values, coords, dims, name=str(variable), attrs=attrs)


def flattened(instance: Instance, variable: Variable, values: np.ndarray) -> np.ndarray:
    """Undoes `labelled`. Of a (target, source) matrix, absent synapses' entries are ignored."""
    if values.ndim == 1:
        return values
    wiring = instance.wiring(variable.owner)
    if wiring.is_full:
        return (values if wiring.outer == "post" else values.T).ravel()
    return values[wiring.all_pairs["post"], wiring.all_pairs["pre"]]


def final_state(instance: Instance, observer: Observer) -> Variables:
    return Variables(
        {
            str(item): labelled(instance, item, observer.read(item))
            for item in instance.network.variables()
            if item.slot or instance.size(item.owner) <= MAX_DERIVED_SYNAPSES
        }
    )


def spec_text(runner: Runner) -> str:
    made_with = {"engine": runner.engine, "threads": str(runner.tuning.threads), **versions()}
    given = runner.network.given_data.items()
    names = [name for name, source in given if not isinstance(source, str | os.PathLike | None)]
    if names:
        made_with[FROM_PYTHON] = " ".join(names)
    return resolved_text(runner.network, runner.seed, made_with)


def build_result(runner: Runner, spec: str | None = None) -> Result:
    """Without measures. `spec` is the `spec_text` of the run's beginning."""
    network, recordings = runner.network, runner.recordings
    extras = handed_on(runner.state, runner.samples, runner.origin)
    return Result(
        stages={
            name: _stage_result(runner, name, network.plans[name]) for name in recordings.reach
        },
        state=final_state(runner.instance, runner.state.observer({})),
        spec=spec or spec_text(runner),
        seed=runner.seed,
        engine=runner.engine,
        versions=versions(),
        notes=_notes(runner),
        title=network.title,
        extras=extras | runner.snapshots.extras(),
    )


def finished_result(runner: Runner, spec: str | None = None) -> Result:
    result = build_result(runner, spec)
    states = {
        (state.stage, str(state.variable)): _stage_state(runner, state)
        for state in runner.recordings.stage_states
    }
    take = data_taker(runner.network, runner.samples)
    measure(result, outline_of(runner.network), take, Unsaved(states, _sweep_positions(runner)))
    return result


def failed_result(runner: Runner, error: DivergedError, spec: str | None = None) -> Result:
    """The declared measures and figures would mislead; the default figures show what happened."""
    with np.errstate(all="ignore"):
        result, outline = build_result(runner, spec), outline_of(runner.network)
    result.status, result.notes = "failed", [f"{error.cause}. {error.way_out}", *result.notes]
    stages = {name: replace(stage, measures={}) for name, stage in outline.stages.items()}
    outline = replace(outline, stages=stages, figures={}, learned=())
    take = data_taker(runner.network, runner.samples)
    measure(result, outline, take, Unsaved(sweep_positions=_sweep_positions(runner)))
    return result


def _stage_state(runner: Runner, state: StageState) -> Array | None:
    if (values := runner.recordings.state_values(state)) is None:
        return None
    axes, _ = _outer_axes(runner, runner.network.plans[state.stage])
    varying = {
        name: line
        for name, line in axes.items()
        if (state.repeats if name == "repeat" else state.variants)
    }
    index = (slice(None) if state.repeats else 0, slice(None) if state.variants else 0)
    return labelled(runner.instance, state.variable, np.asarray(values)[index], varying)


def _sweep_positions(runner: Runner) -> dict[tuple[str, str], np.ndarray]:
    return {
        (name, group): runner.recordings.spikes(name, group)[:, SPIKE_COLUMNS.index("variant")]
        for name, plan in runner.network.plans.items()
        if plan.sweep
        for group in plan.variants[0].spikes
    }


def _notes(runner: Runner) -> list[str]:
    notes = [*runner.notes, *runner.network.notes]
    for name, count in runner.recordings.unsettled.items():
        if count:
            notes.append(f"{name}: `settle` reached its `max` without settling {count:,} times.")
    return notes


def _outer_axes(runner: Runner, plan: StagePlan) -> tuple[dict[str, Any], tuple[Any, Any]]:
    """The repeat and sweep axes that a stage has, and the index that drops those it has not."""
    axes: dict[str, Any] = {}
    reach = runner.recordings.reach[plan.variants[0].name]
    if plan.repeats is not None:
        axes["repeat"] = np.arange(reach.repeats)
    if sweep := plan.sweep:
        unit = unit_name(runner.network.loaded.parameters[sweep.parameter].dim)
        values = np.array(sweep.values[: reach.variants])
        axes[sweep.parameter] = (sweep.parameter, values, {"units": unit})
    return axes, (0 if plan.repeats is None else slice(None), slice(None) if plan.sweep else 0)


def _stage_result(runner: Runner, name: str, plan: StagePlan) -> StageResult:
    stage, (outer, index) = plan.variants[0], _outer_axes(runner, plan)
    first_step = runner.recordings.first_steps.get(Visit(name, 0, 0), 0)
    reach = runner.recordings.reach[name]

    def array(probe: Probe) -> Array:
        values, axes = np.asarray(runner.recordings.array(name, probe))[index], dict(outer)
        if probe.kind != "end":
            axes["trial"] = np.arange(0, reach.trials, probe.every_trials)
        if probe.kind == "trace":
            steps = first_step + np.arange(0, reach.steps, probe.every_steps)
            axes["time"] = ("time", steps * runner.network.dt.value, {"units": "second"})
        kept = {"trace": np.s_[...], "final": np.s_[..., 0, :], "end": np.s_[..., 0, 0, :]}
        return labelled(
            runner.instance, probe.variable, values[kept[probe.kind]], axes, probe.elements
        )

    def recorded(kind: str) -> Variables:
        probes = (probe for probe in stage.probes if probe.kind == kind)
        return Variables({str(probe.variable): array(probe) for probe in probes})

    order = None
    if stage.data:
        orders = [sample_order(stage, runner.seed, repeat) for repeat in range(reach.repeats)]
        stacked = orders[0][None] if len(orders) == 1 else np.array(orders)
        order = np.broadcast_to(stacked[:, None, : reach.trials], reach[:3])[index]
    return StageResult(
        trace=recorded("trace"),
        final=recorded("final"),
        end=recorded("end"),
        spikes={group: _spikes(runner, name, group, first_step) for group in stage.spikes},
        order=order,
        data=stage.data and f"{stage.data}.{stage.part}".rstrip("."),
    )


def _spikes(runner: Runner, name: str, group: str, first_step: int) -> Dataset:
    plan, dt = runner.network.plans[name], runner.network.dt.value
    rows, reach = runner.recordings.spikes(name, group), runner.recordings.reach[name]
    repeat, variant, trial, step, neuron = (np.s_[..., n] for n in range(rows.shape[1]))
    seconds = {"units": "second"}
    columns = {
        "trial": _column(rows, lambda part: part[trial]),
        "neuron": _column(rows, lambda part: part[neuron]),
        "time": _column(rows, lambda part: part[step] * dt, seconds),
    }
    if not plan.variants[0].reset and max(reach[:3]) > 1:
        began = np.zeros(reach[:2], np.int64)
        for visit, first in runner.recordings.first_steps.items():
            if visit.name == name:
                began[visit.repeat, visit.variant] = first - first_step
        lengths = np.array([stage.duration for stage in plan.variants])

        def time_in_trial(part: np.ndarray) -> np.ndarray:
            shift = began[part[repeat], part[variant]] + part[trial] * lengths[part[variant]]
            return (part[step] - shift) * dt

        columns["trial_time"] = _column(rows, time_in_trial, seconds)
    if plan.repeats is not None:
        columns["repeat"] = _column(rows, lambda part: part[repeat])
    if plan.sweep:
        _, values, attrs = _outer_axes(runner, plan)[0][plan.sweep.parameter]
        columns[plan.sweep.parameter] = _column(rows, lambda part: values[part[variant]], attrs)
    counts = {"neurons": runner.instance.size(group), "trials": reach.trials}
    span = {"start": first_step * dt, "stop": (first_step + reach.steps) * dt}
    return xr.Dataset(columns, attrs=counts | span)


def _column(
    rows: np.ndarray, of: Callable[[np.ndarray], np.ndarray], attrs: dict[str, str] | None = None
) -> "xr.Variable":
    """Of rows that are on the disk, only the part that is used is worked out."""
    if not isinstance(rows, np.memmap):
        return xr.Variable("spike", of(rows), attrs)
    plain = np.asarray(rows)
    values = lazy_array((len(rows),), of(plain[:0]).dtype, lambda key: np.array(of(plain[key])))
    return xr.Variable("spike", values, attrs)
