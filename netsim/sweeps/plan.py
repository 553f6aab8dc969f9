"""Checks a sweep before anything runs, and lists its points."""

import itertools
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from netsim.api import load
from netsim.errors import Place, SpecError, suggest
from netsim.language.spec.loader import LoadedSpec, Source, load_spec
from netsim.model.declarations import stage_specs
from netsim.model.network import Network
from netsim.model.plain_spec import written_out
from netsim.model.spec_text import data_in_memory
from netsim.simulation.trained.changes import with_what_they_read
from netsim.sweeps.grid import MAX_POINTS, Axis, read_axes, read_seeds
from netsim.sweeps.inputs import Files, files_of, fingerprint_of
from netsim.sweeps.points import Point, digest


@dataclass(frozen=True)
class Plan:
    title: str
    axes: list[Axis]
    seeds: tuple[int, ...]
    points: list[Point]
    """Row-major over the axes, and then the seeds."""
    specs: dict[str, dict[str, Any]]
    base: dict[str, Any]
    """The spec before the grid changes it."""
    data: dict[str, Any]
    fingerprint: str
    """Of all that the network reads from files or from memory."""
    files: dict[str, Files]
    """By the digest of each spec that reads any."""


def make_plan(
    source: Network | Source,
    grid: Mapping[str, Any],
    seeds: int | Iterable[int] | None,
    changes: Mapping[str, Any],
    data: Mapping[str, Any],
    measures: Mapping[str, str],
) -> Plan:
    original = source.loaded if isinstance(source, Network) else None
    if isinstance(source, Network):
        data = {**source.given_data, **data}
        source = written_out(source.loaded, {})
    loaded = load_spec(source, changes)
    axes, chosen = read_axes(grid, loaded), read_seeds(seeds, loaded.spec.seed)
    _check_grid(axes, len(chosen), changes)
    unwritten = original or loaded
    layout = with_what_they_read(unwritten, unwritten.shaping)
    if original and (fixed := sorted(layout & {*grid, *changes})):
        cause = f"'{fixed[0]}' shapes the spec, which a loaded network has already written out"
        raise SpecError(None, cause, "Give the sweep the spec's path or name.")
    # Faults that every point would have are told here, with their line.
    fingerprint = fingerprint_of(load(source, changes, data))

    def written(more: Iterable[tuple[str, Any]]) -> dict[str, Any]:
        try:
            variant = load_spec(source, {**changes, **dict(more)})
        except SpecError as error:
            origin = error.place.file and error.place.file.replace("--set ", "--grid ")
            raise SpecError(replace(error.place, file=origin), error.cause, error.way_out) from None
        return _with_measures(written_out(variant, data), variant, measures)

    base, in_memory = written(()), data_in_memory(data)
    specs, points = _points(axes, chosen, layout, written)
    if measures:
        load(base, {}, in_memory)
    title = loaded.spec.title or unwritten.name
    files = files_of(specs, in_memory, base, fingerprint)
    return Plan(title, axes, chosen, points, specs, base, in_memory, fingerprint, files)


def _points(
    axes: list[Axis], seeds: Iterable[int], layout: set[str], written: Callable[[Any], Any]
) -> tuple[dict[str, Any], list[Point]]:
    """A spec is written out for each setting of the choices and of what is in `layout`."""
    shaping = layout | {axis.name for axis in axes if isinstance(axis.values[0], str)}
    digests: dict[tuple[Any, ...], str] = {}
    specs, points = {}, []
    by_axis = ([(axis.name, axis.setting(value)) for value in axis.values] for axis in axes)
    for settings in itertools.product(*by_axis):
        outer = tuple(pair for pair in settings if pair[0] in shaping)
        inner = tuple(pair for pair in settings if pair[0] not in shaping)
        if outer not in digests:
            spec = written(outer)
            digests[outer] = digest(spec)
            specs[digests[outer]] = spec
        points += [Point(digests[outer], inner, seed) for seed in seeds]
    return specs, points


def _check_grid(axes: list[Axis], seeds: int, changes: Mapping[str, Any]) -> None:
    for axis in axes:
        if axis.name in changes:
            raise SpecError(Place(f"--grid {axis.name}"), "this is also in --set", "Keep one.")
    if seeds * math.prod(len(axis.values) for axis in axes) > MAX_POINTS:
        cause = f"a sweep has at most {MAX_POINTS:,} points"
        raise SpecError(Place("--grid"), cause, "Use fewer values or seeds.")


def _with_measures(
    spec: dict[str, Any], loaded: LoadedSpec, measures: Mapping[str, str]
) -> dict[str, Any]:
    stages = {keys[-1]: keys for keys, _ in stage_specs(loaded)}
    for label, text in measures.items():
        stage, _, name = label.rpartition(".")
        if (stage := stage or list(stages)[-1]) not in stages:
            cause = f"there is no stage '{stage}'"
            raise SpecError(Place(f"--measure {label}"), cause, suggest(stage, stages))
        entry = spec
        for key in (*stages[stage], "measures"):
            entry = entry.setdefault(key, {})
        entry[name] = text
    return spec


def has_measures(plan: Plan) -> bool:
    entries = [entry for spec in plan.specs.values() for entry in spec["protocol"].values()]
    stages = (stage for entry in entries for stage in entry.get("stages", {"": entry}).values())
    return any(stage.get("measures") for stage in stages)
