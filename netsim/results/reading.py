"""Opening a saved result."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from netsim.errors import Place, SpecError
from netsim.results.lazy import lazy_array
from netsim.results.result import RECORDINGS, FigureData, Result, StageResult
from netsim.results.variables import Variables
from netsim.results.writing import FORMAT, FORMAT_KEY, RESULTS_FILE, VALUES
from netsim.spec.outputs import FigureSpec

Groups = Mapping[str, xr.Dataset]
# Plain arrays are read at once, and a small file can claim huge ones.
MAX_PLAIN_VALUES = 1_000_000_000


def read(folder: Path) -> Result:
    path = folder if folder.is_file() else folder / RESULTS_FILE
    if not path.is_file():
        way_out = "Give the folder that a run wrote."
        raise SpecError(Place(str(folder)), f"There is no {RESULTS_FILE} here", way_out)
    with _refusing_damage(path):
        _check_format(path)
        groups = xr.open_groups(path, engine="h5netcdf", decode_times=False, decode_timedelta=False)
        for dataset in groups.values():
            for name in [name for name in dataset.variables if name not in dataset.dims]:
                dataset[name] = _guarded(dataset.variables[name], path)
        return _result(groups)


@contextmanager
def _refusing_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, KeyError, ValueError, TypeError, AttributeError, RuntimeError) as error:
        cause = f"This is damaged or is not a netsim result ({error})"
        raise SpecError(Place(str(path)), cause, "Use another copy, or run again.") from error


def _guarded(variable: xr.Variable, path: Path) -> xr.Variable:
    """A checksum fails only when its values are read, long after the file was opened."""

    def fetch(key: tuple[Any, ...]) -> np.ndarray:
        with _refusing_damage(path):
            return variable[key].values

    values = lazy_array(variable.shape, variable.dtype, fetch)
    return xr.Variable(variable.dims, values, variable.attrs)


def _check_format(path: Path) -> None:
    import h5py

    with h5py.File(path, "r") as file:
        if FORMAT_KEY not in file.attrs:
            raise ValueError("it has no format number")
        if (version := np.asarray(file.attrs[FORMAT_KEY]).item()) != FORMAT:
            cause = f"This result has format {version}, and this netsim reads format {FORMAT}"
            raise SpecError(Place(str(path)), cause, "Upgrade netsim to open it.")

        def reaches_outside(name: str, link: object) -> bool | None:
            if not isinstance(link, h5py.HardLink):
                return True
            item = file[name]
            return (
                isinstance(item, h5py.Dataset) and bool(item.external or item.is_virtual)
            ) or None

        # HDF5 can pass the bytes of any other file off as an array.
        if file.visititems_links(reaches_outside):
            raise ValueError("it refers to other files")


def _result(groups: Groups) -> Result:
    return Result(
        stages={name: _stage(groups, path) for name, path in _members(groups, "/stages")},
        state=Variables(_arrays(groups, "/state")),
        extras={name: _plain(array) for name, array in _arrays(groups, "/extras").items()},
        figure_data={
            name: FigureData(
                FigureSpec.model_validate_json(groups[path].attrs["spec"]),
                _arrays(groups, f"{path}/arrays"),
            )
            for name, path in _members(groups, "/figures")
        },
        open_files=list(groups.values()),
        **json.loads(groups["/"].attrs["run"]),
    )


def _stage(groups: Groups, path: str) -> StageResult:
    trace, final, end = (Variables(_arrays(groups, f"{path}/{kind}")) for kind in RECORDINGS)
    order = groups.get(f"{path}/order")
    return StageResult(
        trace,
        final,
        end,
        spikes={name: groups[member] for name, member in _members(groups, f"{path}/spikes")},
        order=None if order is None else _plain(order[VALUES]),
        data=json.loads(groups[path].attrs["data"]),
        measures=_arrays(groups, f"{path}/measures"),
    )


def _members(groups: Groups, path: str) -> Iterator[tuple[str, str]]:
    if path in groups:
        for name, member in json.loads(groups[path].attrs["members"]).items():
            yield name, f"{path}/{member}"


def _arrays(groups: Groups, path: str) -> dict[str, xr.DataArray]:
    arrays = {name: groups[member][VALUES] for name, member in _members(groups, path)}
    for name, array in arrays.items():
        array.name = name
        for key, value in array.attrs.items():
            # NetCDF gives a list of one back as a scalar.
            if key.endswith("shape") or key == "classes":
                array.attrs[key] = tuple(np.atleast_1d(value).tolist())
    return arrays


def _plain(array: xr.DataArray) -> np.ndarray:
    if array.size > MAX_PLAIN_VALUES:
        raise ValueError(f"an array claims {array.size:,} values")
    return array.values
