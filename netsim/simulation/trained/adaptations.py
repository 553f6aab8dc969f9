"""Rewrites a trained network's spec for another use: its stages, its data and its outputs."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from netsim.data.roles import names_used, own_roles
from netsim.errors import Place, SpecError, suggest
from netsim.language.spec.data import DataSpec
from netsim.language.spec.loader import LoadedSpec
from netsim.language.spec.schema import Loop, Record, StageSpec, listed
from netsim.model.declarations import stage_specs
from netsim.model.network import Network
from netsim.results.measures import check_outputs
from netsim.simulation.outline import outline_of


def changed(loaded: LoadedSpec, **entries: Any) -> LoadedSpec:
    return replace(loaded, spec=loaded.spec.model_copy(update=entries))


def stages_of(loaded: LoadedSpec) -> dict[str, StageSpec]:
    return {keys[-1]: stage for keys, stage in stage_specs(loaded)}


def with_stages(loaded: LoadedSpec, stages: Mapping[str, StageSpec]) -> LoadedSpec:
    """The same protocol, with its loops, but with other stages under these names."""
    protocol = {
        name: entry.model_copy(update={"stages": {key: stages[key] for key in entry.stages}})
        if isinstance(entry, Loop)
        else stages[name]
        for name, entry in loaded.spec.protocol.items()
    }
    return changed(loaded, protocol=protocol)


def presented_names(loaded: LoadedSpec) -> list[str]:
    """NAME.VARIABLE for all that any stage presents."""
    names: list[str] = []
    for stage in stages_of(loaded).values():
        names += stage.present
        for step in stage.trial:
            names += step.present or {}
    return names


def data_of(stage: StageSpec) -> str:
    return (stage.data or "").partition(".")[0]


def chosen(loaded: LoadedSpec, names: Sequence[str], new_data: Collection[str]) -> LoadedSpec:
    """Only these stages, out of any loop; by default the one most like a test."""
    stages = stages_of(loaded)
    for name in names:
        if name not in stages:
            raise SpecError(Place("--stage"), f"there is no stage '{name}'", suggest(name, stages))

    def likeness(name: str) -> tuple[bool, ...]:
        stage = stages[name]
        return data_of(stage) in new_data, bool(stage.data), not stage.learn, not stage.sweep

    names = names or [max(reversed(stages), key=likeness)]
    return changed(loaded, protocol={name: stages[name] for name in names})


def once_through(loaded: LoadedSpec, new_data: Collection[str]) -> LoadedSpec:
    """Every new sample once, in its own order, so that trial n answers sample n."""
    stages, data = stages_of(loaded), dict(loaded.spec.data)
    for name, stage in stages.items():
        if (used := data_of(stage)) in new_data:
            data[used] = data[used].model_copy(update={"split": None})
            update: dict[str, Any] = {"data": used, "shuffle": False}
            if data[used].patch is None:
                data[used] = data[used].model_copy(update={"limit": None})
                update |= {"trials": None, "epochs": None}
            elif isinstance(limits := data[used].limit, dict):
                part = str(stage.data).partition(".")[2] or "train"
                data[used] = data[used].model_copy(update={"limit": limits.get(part)})  # type: ignore[call-overload]
            stages[name] = stage.model_copy(update=update)
    return changed(with_stages(loaded, stages), data=data)


def recording(stage: StageSpec, names: Sequence[str]) -> StageSpec:
    """These as `final`, from every neuron in every trial."""
    if not names:
        return stage
    records = [
        record.model_copy(
            update={"final": [name for name in listed(record.final) if name not in names]}
        )
        for record in listed(stage.record)
    ]
    return stage.model_copy(update={"record": [*records, Record(final=list(dict.fromkeys(names)))]})


def unused_data(loaded: LoadedSpec) -> list[str]:
    """The training data need not be there any more."""
    stages = stages_of(loaded).values()
    measures = json.dumps(
        [measure.value for stage in stages for measure in stage.measures.values()]
    )
    used = {*map(data_of, stages), *re.findall(r"(\w+)\.", measures)}
    return [name for name in loaded.spec.data if name not in used]


def without_labels(spec: DataSpec) -> tuple[DataSpec, set[str]]:
    """For another source, which has no labels. Gives the names that are lost, too."""
    roles = own_roles(spec) | spec.stand_ins
    lost = {"label", spec.label or "label", *(name for name in roles if roles[name] == "label")}
    for name, field in spec.fields.items():
        if names_used(spec.model_copy(update={"fields": {name: field}})) & lost:
            lost |= {name, f"{name}_index"}
    update = {
        **dict.fromkeys(("values", "generate", "samples", "bundled", "label")),
        "fields": {name: field for name, field in spec.fields.items() if name not in lost},
        "stand_ins": {name: role for name, role in roles.items() if name not in {*lost, "inputs"}},
    }
    return spec.model_copy(update=update), lost


def without_stale_outputs(network: Network) -> tuple[Network, list[str]]:
    """Leaves out the measures and figures that need a stage or data that is gone."""
    stages, figures, notes = stages_of(network.loaded), network.loaded.spec.figures, []
    kept = {name: stage.model_copy(update={"measures": {}}) for name, stage in stages.items()}

    def using(stages: Mapping[str, StageSpec], figures: Mapping[str, Any]) -> Network:
        return replace(
            network, loaded=changed(with_stages(network.loaded, stages), figures=figures)
        )

    measures = ((stage, *pair) for stage in stages for pair in stages[stage].measures.items())
    for stage, name, measure in measures:
        more = kept[stage].model_copy(update={"measures": kept[stage].measures | {name: measure}})
        if fault := _fault_in(using(kept | {stage: more}, {})):
            notes.append(f"The measure '{stage}.{name}' is left out. {fault}.")
        else:
            kept[stage] = more
    fitting = {
        name: figure
        for name, figure in figures.items()
        if not _fault_in(using(kept, {name: figure}))
    }
    return using(kept, fitting), notes


def _fault_in(network: Network) -> str:
    try:
        check_outputs(outline_of(network))
    except SpecError as error:
        return error.cause.rstrip(".")
    return ""
