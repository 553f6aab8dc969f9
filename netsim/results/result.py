"""A run's result, and each stage's part of it."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from netsim import views
from netsim.errors import suggest
from netsim.language.spec.outputs import FigureSpec
from netsim.results.deferred import Array, Dataset
from netsim.results.summary import summarise
from netsim.results.variables import UnknownNameError, Variables

RECORDINGS = ("trace", "final", "end")


@dataclass(eq=False)
class StageResult:
    """What one stage recorded. A repeated or swept stage has those axes in front."""

    trace: Variables = field(default_factory=Variables)  # (trial, time, neuron)
    final: Variables = field(default_factory=Variables)  # (trial, neuron)
    end: Variables = field(default_factory=Variables)  # (neuron,)
    spikes: dict[str, Dataset] = field(default_factory=dict)
    order: np.ndarray | None = None  # each trial's index in the data
    data: str | None = None
    measures: dict[str, Array] = field(default_factory=dict)


@dataclass(eq=False)
class FigureData:
    """A figure and the arrays that it shows, so that it can be drawn without the run's data.

    The arrays' keys are "PANEL/KEY/LABEL", such as "0/curve/error".
    """

    spec: FigureSpec
    arrays: dict[str, Array]


@dataclass(eq=False, repr=False)
class Result:
    """Everything that a run recorded, learned and measured."""

    stages: dict[str, StageResult]
    state: Variables
    spec: str
    seed: int
    engine: str
    versions: dict[str, str]
    notes: list[str]
    title: str
    status: str = "finished"
    extras: dict[str, np.ndarray] = field(default_factory=dict)
    figure_data: dict[str, FigureData] = field(default_factory=dict)
    open_files: list[Any] = field(default_factory=list)

    def __getitem__(self, stage: str) -> StageResult:
        if stage not in self.stages:
            way_out = suggest(str(stage), self.stages)
            raise UnknownNameError(f"There is no stage '{stage}'. {way_out}")
        return self.stages[stage]

    def __iter__(self) -> Iterator[str]:
        return iter(self.stages)

    def save(self, folder: str | Path) -> Path:
        """Write `results.nc` and `spec.yaml` into a folder that holds no result yet."""
        from netsim.results.writer import save

        return save(self, Path(folder))

    def to_csv(self, folder: str | Path) -> list[Path]:
        """Write a table for each array."""
        from netsim.results.export import to_csv

        return to_csv(self, Path(folder))

    def to_npz(self, path: str | Path) -> Path:
        """Write every array into one NumPy archive."""
        from netsim.results.export import to_npz

        return to_npz(self, Path(path))

    def close(self) -> None:
        """Let go of the file that an opened result reads from."""
        for file in self.open_files:
            file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __str__(self) -> str:
        return self._summary(self.title, self.notes)

    def __repr__(self) -> str:
        """A notebook keeps this beside the HTML, so it names no folder either."""
        title, *notes = self._without_folders(self.title, *self.notes)
        return self._summary(title, notes)

    def _without_folders(self, *texts: str) -> list[str]:
        from netsim.results.private_paths import PrivatePaths

        paths = PrivatePaths(self.spec)
        return [paths.note(text) for text in texts]

    def _summary(self, title: str, notes: list[str]) -> str:
        heading = f"{title or 'Result'} ({self.status}; seed {self.seed}, {self.engine} engine)"
        measures = {name: stage.measures for name, stage in self.stages.items()}
        return summarise(heading, measures, notes)

    def _repr_html_(self) -> str:
        (title,) = self._without_folders(self.title)
        return views.as_html("result", replace(self, title=title))


def open_result(folder: str | Path) -> Result:
    """Open a saved result. Its arrays are read from the disk when they are used.

    with netsim.open_result("runs/oja") as result:
        print(result["train"].measures["cosine"])
    """
    from netsim.results.reader import read

    return read(Path(folder))
