"""The arrays behind names: recordings, data, measures and parameters."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from netsim.errors import SpecError
from netsim.results import Result, StageResult, Variables
from netsim.results.deferred import Array, Dataset, xr
from netsim.results.lazy import lazy_array
from netsim.results.measures.arrays import with_samples, with_shapes
from netsim.results.measures.outline import AxisOutline, FieldOutline, Outline, StageOutline, Take

# Times are rounded to picoseconds, so that those of two cadences are equal where they coincide.
TIME_DECIMALS = 12


@dataclass(frozen=True)
class Unsaved:
    """What a run hands to its measures besides the result."""

    # By (stage, variable): those that the final state may lack. None for one that was not kept.
    states: Mapping[tuple[str, str], Array | None] = field(default_factory=dict)
    # By (stage, group): each spike's position in the sweep, which may list a value twice.
    sweep_positions: Mapping[tuple[str, str], np.ndarray] = field(default_factory=dict)


@dataclass(frozen=True)
class Spikes:
    table: Dataset
    outer: dict[str, Array]  # the stage's repeat and swept axes
    positions: dict[str, np.ndarray]  # each spike's along those
    duration: Array  # of a trial, in seconds; it may vary along the swept axis
    reset: bool  # between trials
    samples: tuple[str, str] | None  # see `with_samples`


def coordinates(axes: Mapping[str, AxisOutline]) -> dict[str, Array]:
    lines = {name: (name, list(axis.values), {"units": axis.unit}) for name, axis in axes.items()}
    return {name: xr.Dataset(coords={name: line})[name] for name, line in lines.items()}


def along_sweep(values: Sequence[float], stage: StageOutline) -> Array:
    name, line = coordinates(stage.axes).popitem()
    return xr.DataArray(np.array(values), {name: line.variable}, [name])


@dataclass(frozen=True)
class Sources:
    result: Result
    outline: Outline
    take: Take
    unsaved: Unsaved

    def stage(self, name: str) -> StageResult:
        if name not in self.result.stages:
            raise SpecError(None, f"The stage '{name}' did not run")
        return self.result[name]

    def recording(self, stage: str, kind: str, name: str, listed: bool) -> Array:
        array = _variable(getattr(self.stage(stage), kind), name, listed)
        return with_samples(array, self._samples(stage))

    def _samples(self, stage: str) -> tuple[str, str] | None:
        outline = self.outline.stages[stage]
        if outline.data is None:
            return None
        order = f"as '{stage}' shuffled it" if outline.shuffle else "in order"
        return outline.data.partition(".")[0], f"'{outline.data}' {order}"

    def final_state(self, name: str, listed: bool) -> Array:
        return _variable(self.result.state, name, listed)

    def stage_state(self, stage: str, name: str, listed: bool) -> Array:
        if (stage, name) not in self.unsaved.states:
            return self.final_state(name, listed)
        if (array := self.unsaved.states[stage, name]) is None:
            cause = f"The checkpoint did not hold '{name}' as the stage '{stage}' left it"
            raise SpecError(None, cause, "An older netsim wrote it. Run the spec again.")
        return _variable(Variables({name: array}), name, listed)

    def measure(self, stage: str, name: str) -> Array:
        if name not in self.stage(stage).measures:
            raise SpecError(None, f"It needs '{stage}.{name}', which could not be measured")
        return self.stage(stage).measures[name]

    def spikes(self, stage: str, group: str) -> Spikes:
        table, outline = self.stage(stage).spikes[group], self.outline.stages[stage]
        outer = coordinates(outline.axes)
        positions = {
            name: table[name].values
            if name == "repeat"
            else self.unsaved.sweep_positions[stage, group]
            for name in outer
        }
        duration = xr.DataArray(table.attrs["stop"] - table.attrs["start"])
        if outline.durations:
            duration = along_sweep(outline.durations, outline)
        return Spikes(table, outer, positions, duration, outline.reset, self._samples(stage))

    def whole(self, part: str, field: str) -> Array:
        return _labelled(self._flat(part, field, None), ["sample"], self.outline.data[part][field])

    def _flat(self, part: str, field: str, indices: np.ndarray | None) -> np.ndarray:
        values = np.asarray(self.take(part, field, indices))
        leading = values.shape[: 1 + self.outline.data[part][field].timed]
        return values.reshape(*leading, math.prod(values.shape[len(leading) :]))

    def presented(self, stage: str, field: str) -> Array:
        """A field in the order presented. Only the trials that an expression selects are made."""
        outline, order = self.outline.stages[stage], self.stage(stage).order
        if order is None or outline.data is None:
            raise SpecError(None, f"The stage '{stage}' presented no data")
        part, about = outline.data, self.outline.data[outline.data][field]
        samples = _in_order(order, lambda indices: self._flat(part, field, indices))
        array = _labelled(samples, [*outline.axes, "trial"], about)
        lines = {"trial": np.arange(order.shape[-1]), **coordinates(outline.axes)}
        return with_samples(array.assign_coords(lines), self._samples(stage))


def _variable(variables: Variables, name: str, listed: bool) -> Array:
    array = variables.synapses(name) if listed else variables[name]
    if "time" in array.coords:
        times = np.round(array["time"].values, TIME_DECIMALS)
        array = array.assign_coords(time=("time", times, {"units": "second"}))
    return with_shapes(array, [])


def _labelled(values: Any, leading: list[str], field: FieldOutline) -> Array:
    axes = [*leading, *["time"] * field.timed]
    attrs: dict[str, Any] = {"shape": field.shape}
    if field.classes:
        attrs["classes"] = tuple(field.classes)
    array = xr.DataArray(xr.Variable([*axes, "neuron"], values, attrs))
    # A single number per sample, such as a label, combines with any axis.
    single = array.sizes["neuron"] == 1
    return with_shapes(array.isel(neuron=0) if single else array, [])


def _in_order(order: np.ndarray, take: Callable[[np.ndarray], np.ndarray]) -> Any:
    first = take(order.ravel()[:1])

    def fetch(key: tuple[Any, ...]) -> np.ndarray:
        indices = _select(order, key[: order.ndim])
        values = take(indices.ravel()).reshape(*indices.shape, *first.shape[1:])
        return _select(values, (..., *key[order.ndim :]))

    return lazy_array((*order.shape, *first.shape[1:]), first.dtype, fetch)


def _select(values: np.ndarray, key: tuple[Any, ...]) -> np.ndarray:
    """Unlike NumPy, takes lists of positions along each axis independently."""
    return xr.Variable([str(n) for n in range(values.ndim)], values)[key].values
