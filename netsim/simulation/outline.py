"""Describes a network to the measures and figures, and hands them its data."""

from collections.abc import Mapping

import numpy as np

from netsim.data import Samples
from netsim.language.equations.brian import seconds, unit_name
from netsim.language.equations.quantities import Quantity
from netsim.language.spec.base import Places
from netsim.language.spec.schema import StageSpec
from netsim.model.declarations import stage_specs
from netsim.model.definitions import rebind
from netsim.model.network import Network
from netsim.model.stages import StagePlan
from netsim.model.terms import is_fixed
from netsim.results.measures import AxisOutline, FieldOutline, Outline, StageOutline, Take

ENDLESS_SAMPLES = 5000


def outline_of(network: Network) -> Outline:
    loaded = network.loaded
    stages = {
        keys[-1]: _stage(network, network.plans[keys[-1]], spec)
        for keys, spec in stage_specs(loaded)
    }
    # Measures look a stage up directly under `protocol`, also one that is inside a loop.
    aliases = {
        ("protocol", *keys[3:]): place
        for keys, place in loaded.places.known.items()
        if keys[:1] == ("protocol",) and keys[2:3] == ("stages",)
    }
    values = {str(item): network.definitions.values[item.var] for item in network.variables()}
    fixed = {name: value for name, value in values.items() if is_fixed(value)}
    closing = list(network.plans.values())[-1].variants[-1].parameters
    quantities = {"dt": Quantity(network.dt.value, seconds()), **loaded.parameters}
    return Outline(
        stages=stages,
        variables=values.keys(),
        figures=loaded.spec.figures,
        parameters={name: quantity.value for name, quantity in quantities.items()},
        parameter_units={name: unit_name(quantity.dim) for name, quantity in quantities.items()},
        data=_data(network),
        learned=[str(item) for item in network.variables() if item.role == "learned"],
        transient=values.keys() - fixed.keys(),
        lasting={name for name, value in fixed.items() if rebind(value, closing) is value},
        is_single_precision=network.dtype == np.float32,
        places=Places(aliases | dict(loaded.places.known)),
    )


def _data(network: Network) -> dict[str, dict[str, FieldOutline]]:
    return {
        f"{name}.{part}".rstrip("."): {
            key: FieldOutline(field.shape, field.labels or (), field.rate, field.frames is not None)
            for key, field in dataset.fields.items()
        }
        for name, dataset in network.datasets.items()
        for part in dataset.parts
    }


def _stage(network: Network, plan: StagePlan, spec: StageSpec) -> StageOutline:
    stage, axes = plan.variants[0], {}
    if plan.repeats is not None:
        axes["repeat"] = AxisOutline(range(plan.repeats))
    if plan.sweep:
        unit = unit_name(network.loaded.parameters[plan.sweep.parameter].dim)
        axes[plan.sweep.parameter] = AxisOutline(plan.sweep.values, unit)

    def recorded(kind: str) -> list[str]:
        return [str(probe.variable) for probe in stage.probes if probe.kind == kind]

    durations = [variant.duration * network.dt.value for variant in plan.variants]
    return StageOutline(
        measures=spec.measures,
        trace=recorded("trace"),
        final=recorded("final"),
        end=recorded("end"),
        spikes=stage.spikes,
        data=spec.data,
        axes=axes,
        parameters=_own_parameters(network, plan),
        trials=stage.trials,
        reset=stage.reset,
        shuffle=stage.shuffle and stage.epoch is not None,
        durations=durations if len(set(durations)) > 1 else (),
    )


def _own_parameters(network: Network, plan: StagePlan) -> dict[str, float | list[float]]:
    found: dict[str, float | list[float]] = {}
    for name in {name for stage in plan.variants for name in stage.parameters}:
        usual = network.loaded.parameters[name].value
        values = [stage.parameters.get(name, usual) for stage in plan.variants]
        found[name] = values if len(set(values)) > 1 else values[0]
    return found


def data_taker(network: Network, samples: Mapping[str, Samples]) -> Take:
    def take(named: str, field: str, indices: np.ndarray | None) -> np.ndarray:
        name, _, part = named.partition(".")
        if indices is None:
            indices = np.arange(network.datasets[name].parts[part] or ENDLESS_SAMPLES)
        return samples[name].take(part, field, indices, network.dtype)

    return take
