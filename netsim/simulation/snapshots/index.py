"""Describes a run's snapshots and its data, as a result stores them."""

from collections.abc import Mapping, Sequence

import numpy as np

from netsim.data import Dataset
from netsim.language.equations.brian import unit_name
from netsim.model.network import Network
from netsim.program.ops import Program
from netsim.results import films
from netsim.simulation.snapshots.stops import Series, Stop, timed_blocks


def stored(
    network: Network,
    programs: Sequence[Program],
    shown: Mapping[films.Kind, Series],
    arrays: Mapping[str, np.ndarray],
) -> dict[str, np.ndarray]:
    data = {name: _outline(dataset) for name, dataset in network.datasets.items()}
    index = films.Index(reels={}, data=data)
    for kind, series in shown.items():
        moments = [_moment(stop, programs, network.dt.value) for stop in series.stops]
        index.reels[kind] = films.Reel(tracks=_tracks(series), moments=moments)
    text = np.frombuffer(index.model_dump_json().encode(), np.uint8)
    return {films.INDEX: text} | {films.PREFIX + kind: arrays[kind] for kind in shown}


def _moment(stop: Stop, programs: Sequence[Program], dt: float) -> films.Moment:
    program = programs[stop.visit]
    name = program.stage.name
    trials = program.stage.trials_in(stop.batch) + stop.sample
    trials += sum(
        other.stage.trials for other in programs[: stop.visit] if other.stage.name == name
    )
    steps = stop.steps + sum(n for block, n in timed_blocks(program) if block < stop.block)
    return films.Moment(stage=name, trials=trials, time=steps * dt)


def _tracks(series: Series) -> list[films.Track]:
    return [
        films.Track(
            name=str(item),
            units=unit_name(item.dim),
            shape=window.shape,
            axes=window.axes,
            remark=window.remark,
        )
        for item, window in series.windows.items()
    ]


def _outline(dataset: Dataset) -> films.DataOutline:
    fields = {
        name: films.FieldOutline(
            shape=field.shape,
            frames=field.frames,
            frame_duration=field.frame_duration,
            units=None if field.dim is None else unit_name(field.dim),
        )
        for name, field in dataset.fields.items()
    }
    return films.DataOutline(parts=dict(dataset.parts), fields=fields)
