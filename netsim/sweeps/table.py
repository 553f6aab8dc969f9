"""A sweep's outcomes as one labelled table."""

import math
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from netsim.results.export import as_frame
from netsim.results.private_paths import without_folders
from netsim.sweeps.folder import replacing
from netsim.sweeps.plan import Plan
from netsim.sweeps.points import Outcome

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# A measure with more values than this would drown the flat table, and is only in the Dataset.
MAX_COLUMNS = 32
MAX_PRINTED_ROWS = 60


@dataclass(frozen=True, repr=False)
class Sweep:
    table: xr.Dataset
    """An axis for each swept parameter and for `seed`; a variable for each STAGE.MEASURE."""

    @property
    def axes(self) -> list[str]:
        return [str(axis) for axis in self.table["status"].dims]

    def flat(self) -> xr.Dataset:
        """One number for each point in every variable: the last repeat, and a column per value."""
        columns = {}
        for name, array in self.table.data_vars.items():
            inner = [axis for axis in array.dims if axis not in self.axes]
            for axis in [axis for axis in inner if str(axis).split(".")[-1] == "repeat"]:
                inner.remove(axis)
                array = _last_repeat(array, str(axis), inner)
            if math.prod(shape := [array.sizes[axis] for axis in inner]) <= MAX_COLUMNS:
                for index in np.ndindex(*shape):
                    piece = array.isel(dict(zip(inner, index, strict=True)))
                    where = ", ".join(f"{axis}={piece[axis].item()}" for axis in inner)
                    label = f"{name}[{where}]" if math.prod(shape) > 1 else name
                    columns[label] = piece.reset_coords(drop=True)
        return xr.Dataset(columns, attrs=self.table.attrs)

    def to_dataframe(self) -> pd.DataFrame:
        """A row for each point, in SI units."""
        return self.flat().to_dataframe(self.axes).reset_index()

    def plot(self) -> "Figure":
        from netsim.sweeps.plots import plot

        return plot(self.flat(), self.axes)

    def save(self, folder: Path) -> None:
        """Write `table.csv`, `table.nc` and `plot.png`, in place of any earlier ones."""
        from netsim.sweeps.plots import save_plot

        with replacing(folder / "table.csv") as scratch:
            as_frame(self.flat()).to_csv(scratch, index=False)
        with replacing(folder / "table.nc") as scratch:
            measures = (name for name, array in self.table.items() if array.dtype.kind == "f")
            checked = {name: {"fletcher32": True} for name in measures if self.table[name].size}
            self.table.to_netcdf(scratch, engine="h5netcdf", encoding=checked)
        with replacing(folder / "plot.png") as scratch:
            save_plot(self.plot(), scratch)

    def __str__(self) -> str:
        counts = Counter(self.table["status"].values.ravel().tolist())
        tally = ", ".join(f"{count} {status}" for status, count in counts.items())
        frame = as_frame(self.flat().drop_vars(["message", "run"], errors="ignore"))
        rows = frame.to_string(index=False, max_rows=MAX_PRINTED_ROWS, float_format="{:.5g}".format)
        faults = self.table["message"].values[self.table["status"].values != "finished"]
        lines = [f"{self.table.attrs['title']} ({tally})", *rows.split("\n")]
        lines += [f"Note: {fault}" for fault in list(dict.fromkeys(faults))[:3]]
        return "\n".join("".join(c if c.isprintable() else " " for c in line) for line in lines)

    def __repr__(self) -> str:
        """A notebook keeps this, so it names no folder."""
        return "\n".join(map(without_folders, str(self).split("\n")))


def _last_repeat(array: xr.DataArray, axis: str, inner: list[Any]) -> xr.DataArray:
    """The number of repeats may itself be swept, so each point has its own last one."""
    known = array.notnull().any(inner)
    last = (known * xr.DataArray(np.arange(array.sizes[axis]), dims=axis)).max(axis)
    return array.isel({axis: last}, drop=True)


def tabulate(plan: Plan, outcomes: list[Outcome], kept: bool) -> Sweep:
    coords: dict[str, Any] = {
        axis.name: (axis.name, list(axis.values), {"units": axis.unit}) for axis in plan.axes
    }
    table = xr.Dataset(coords=coords | {"seed": list(plan.seeds)}, attrs={"title": plan.title})
    axes = [*coords, "seed"]
    shape = [table.sizes[axis] for axis in axes]
    for name in dict.fromkeys(name for outcome in outcomes for name in outcome.measures):
        found = [outcome.measures.get(name) for outcome in outcomes]
        values, inner = _aligned(found)
        dims = [_free_axis(table, axes, name, axis, labels) for axis, labels in inner.items()]
        table[name] = xr.DataArray(
            values.reshape(*shape, *values.shape[1:]),
            dict(zip(dims, inner.values(), strict=True)),
            [*axes, *dims],
            attrs={"units": next(filter(None, found))["units"] or "1"},
        )
    texts = {
        "status": [outcome.status for outcome in outcomes],
        "message": [outcome.message for outcome in outcomes],
    }
    if kept:
        pairs = zip(plan.points, texts["status"], strict=True)
        texts["run"] = [f"runs/{point.key}" if end == "finished" else "" for point, end in pairs]
    return Sweep(table.assign({key: (axes, np.reshape(texts[key], shape)) for key in texts}))


def _aligned(found: list[dict[str, Any] | None]) -> tuple[np.ndarray, dict[str, list[Any]]]:
    """A measure at every point, on the union of its labels; NaN where a point has no value."""
    dims = next(filter(None, found))["dims"]
    given = {number: one for number, one in enumerate(found) if one and one["dims"] == dims}
    places: dict[str, dict[Any, int]] = {axis: {} for axis in dims}

    def positions(axis: str, labels: list[Any]) -> list[int]:
        keys = labels if len(set(labels)) == len(labels) else range(len(labels))
        return [places[axis].setdefault(key, len(places[axis])) for key in keys]

    indices = {
        n: [positions(axis, one["coords"][axis]) for axis in dims] for n, one in given.items()
    }
    values = np.full((len(found), *map(len, places.values())), np.nan)
    for number, measure in given.items():
        cells: Any = (number, *np.ix_(*indices[number]))
        values[cells] = measure["data"] if np.size(measure["data"]) else np.nan
    return values, {axis: list(labels) for axis, labels in places.items()}


def _free_axis(table: xr.Dataset, axes: list[str], name: str, axis: str, labels: list[Any]) -> str:
    """A measure's axis keeps its name unless that already stands for something else."""
    is_free = axis not in table.variables or table[axis].values.tolist() == labels
    return axis if is_free and axis not in axes else f"{name}.{axis}"
