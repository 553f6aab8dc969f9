"""Turns a run's plain arrays into a labelled result."""

import importlib.metadata
import platform
from typing import Any

import numpy as np
import xarray as xr

from netsim.equations.brian import unit_name
from netsim.model.instance import Instance
from netsim.model.parts import Variable
from netsim.model.stages import Probe, StagePlan, Visit
from netsim.program.state import Observer
from netsim.results import Result, StageResult, Variables
from netsim.running.order import sample_order
from netsim.running.recordings import SPIKE_COLUMNS, key_of
from netsim.running.resolving import resolved_text
from netsim.running.runner import Runner

# A synaptic subexpression is left out of the final state above this, as it would double memory.
MAX_DERIVED_SYNAPSES = 10_000_000
_PACKAGES = ("netsim", "brian2", "numba", "numpy", "scipy")


def versions() -> dict[str, str]:
    def version(package: str) -> str:
        try:
            return importlib.metadata.version(package)
        except importlib.metadata.PackageNotFoundError:
            return "not installed"

    return {"python": platform.python_version(), **{name: version(name) for name in _PACKAGES}}


def labelled(
    instance: Instance,
    variable: Variable,
    values: np.ndarray,
    leading: dict[str, Any] | None = None,
    neurons: np.ndarray | None = None,
) -> xr.DataArray:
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


def final_state(instance: Instance, observer: Observer) -> Variables:
    return Variables(
        {
            str(item): labelled(instance, item, observer.read(item))
            for item in instance.network.variables()
            if item.slot or instance.size(item.owner) <= MAX_DERIVED_SYNAPSES
        }
    )


def build_result(runner: Runner) -> Result:
    network = runner.network
    made_with = {"engine": runner.engine, "threads": str(runner.tuning.threads), **versions()}
    preparation = {
        f"data/{name}/{key}": values
        for name, samples in runner.samples.items()
        for key, values in samples.preparation().items()
    }
    return Result(
        stages={name: _stage_result(runner, name, plan) for name, plan in network.plans.items()},
        state=final_state(runner.instance, runner.state.observer({})),
        spec=resolved_text(network, runner.seed, made_with),
        seed=runner.seed,
        engine=runner.engine,
        versions=versions(),
        notes=_notes(runner),
        title=network.title,
        extras=preparation,
    )


def _notes(runner: Runner) -> list[str]:
    network = runner.network
    notes = [f"{name}: {note}" for name, it in network.datasets.items() for note in it.notes]
    for name, count in runner.recordings.unsettled.items():
        if count:
            notes.append(f"{name}: `settle` reached its `max` without settling {count:,} times.")
    return notes


def _outer_axes(runner: Runner, plan: StagePlan) -> tuple[dict[str, Any], tuple[Any, Any]]:
    """The repeat and sweep axes that a stage has, and the index that drops those it has not."""
    axes: dict[str, Any] = {}
    if plan.repeats is not None:
        axes["repeat"] = np.arange(plan.repeats)
    if sweep := plan.sweep:
        unit = unit_name(runner.network.loaded.parameters[sweep.parameter].dim)
        axes[sweep.parameter] = (sweep.parameter, np.array(sweep.values), {"units": unit})
    return axes, (0 if plan.repeats is None else slice(None), slice(None) if plan.sweep else 0)


def _stage_result(runner: Runner, name: str, plan: StagePlan) -> StageResult:
    stage, (outer, index) = plan.variants[0], _outer_axes(runner, plan)
    first_step = runner.recordings.first_steps.get(Visit(name, 0, 0), 0)

    def array(probe: Probe) -> xr.DataArray:
        values, axes = runner.recordings.arrays[key_of(name, probe)][index], dict(outer)
        if probe.kind != "end":
            axes["trial"] = np.arange(0, stage.trials, probe.every_trials)
        if probe.kind == "trace":
            steps = first_step + np.arange(0, stage.duration, probe.every_steps)
            axes["time"] = ("time", steps * runner.network.dt.value, {"units": "second"})
        kept = {"trace": np.s_[...], "final": np.s_[..., 0, :], "end": np.s_[..., 0, 0, :]}
        return labelled(
            runner.instance, probe.variable, values[kept[probe.kind]], axes, probe.elements
        )

    def recorded(kind: str) -> Variables:
        return Variables({str(it.variable): array(it) for it in stage.probes if it.kind == kind})

    order = None
    if stage.data:
        orders = [sample_order(stage, runner.seed, repeat) for repeat in range(plan.repeats or 1)]
        shape = (len(orders), len(plan.variants), stage.trials)
        order = np.broadcast_to(np.array(orders)[:, None], shape)[index]
    return StageResult(
        trace=recorded("trace"),
        final=recorded("final"),
        end=recorded("end"),
        spikes={group: _spikes(runner, name, group, first_step) for group in stage.spikes},
        order=order,
        data=stage.data and f"{stage.data}.{stage.part}".rstrip("."),
    )


def _spikes(runner: Runner, name: str, group: str, first_step: int) -> xr.Dataset:
    plan, dt = runner.network.plans[name], runner.network.dt.value
    pieces = [np.zeros((0, len(SPIKE_COLUMNS)), np.int64), *runner.recordings.spikes[name, group]]
    rows = np.concatenate(pieces)
    if plan.variants[0].batch > 1:
        # Chunks of time cut across a batch's samples.
        rows = rows[np.lexsort(rows.T[2::-1])]
    repeat, variant, trial, step, neuron = rows.T
    columns: dict[str, Any] = {
        "trial": ("spike", trial),
        "neuron": ("spike", neuron),
        "time": ("spike", step * dt, {"units": "second"}),
    }
    if not plan.variants[0].reset:
        firsts = runner.recordings.first_steps
        began = np.zeros((plan.repeats or 1, len(plan.variants)), np.int64)
        for visit in (it for it in firsts if it.name == name):
            began[visit.repeat, visit.variant] = firsts[visit]
        lengths = np.array([stage.duration for stage in plan.variants])
        shift = began[repeat, variant] + trial * lengths[variant] - first_step
        if shift.any():
            columns["trial_time"] = ("spike", (step - shift) * dt, {"units": "second"})
    outer, _ = _outer_axes(runner, plan)
    if plan.repeats is not None:
        columns["repeat"] = ("spike", repeat)
    if plan.sweep:
        _, values, attrs = outer[plan.sweep.parameter]
        columns[plan.sweep.parameter] = ("spike", values[variant], attrs)
    longest = max(stage.duration for stage in plan.variants)
    attrs = {"neurons": runner.instance.size(group), "trials": plan.variants[0].trials}
    return xr.Dataset(
        columns, attrs=attrs | {"start": first_step * dt, "stop": (first_step + longest) * dt}
    )
