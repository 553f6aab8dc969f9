"""Opening a saved result."""

import json
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from netsim.errors import Place, SpecError
from netsim.language.spec.outputs import FigureSpec
from netsim.results.checksums import Checksums
from netsim.results.deferred import Array, Dataset, xr
from netsim.results.lazy import lazy_array
from netsim.results.result import RECORDINGS, FigureData, Result, StageResult
from netsim.results.variables import Variables
from netsim.results.writer import CHECKSUMS_KEY, FORMAT, FORMAT_KEY, RESULTS_FILE, VALUES

# Plain arrays are read at once, and a small file can claim huge ones.
MAX_PLAIN_VALUES = 1_000_000_000


def read(folder: Path) -> Result:
    path = _results_file(folder)
    with _refusing_damage(path):
        checksums = Checksums(path)
        _check_format(path, checksums.are_present)
        return _result(_Groups(path, checksums))


def require_intact(folder: Path) -> None:
    """Goes through every byte, where opening leaves the arrays for later."""
    path = _results_file(folder)
    with _refusing_damage(path), closing(Checksums(path)) as checksums:
        checksums.check_all()
        if not checksums.are_present:
            _check_format(path, has_checksums=False)


def _results_file(folder: Path) -> Path:
    path = folder if folder.is_file() else folder / RESULTS_FILE
    if not path.is_file():
        way_out = "Give the folder that a run wrote."
        raise SpecError(Place(str(folder)), f"There is no {RESULTS_FILE} here", way_out)
    return path


class _Groups:
    """Each group of the file is opened when it is first asked for."""

    def __init__(self, path: Path, checksums: Checksums) -> None:
        self.path, self.checksums = path, checksums
        self.store = xr.backends.H5NetCDFStore.open(str(path.absolute()))
        self._opened: dict[str, Dataset] = {}

    def __contains__(self, name: str) -> bool:
        parent, _, child = name.rpartition("/")
        return child in self.children(parent)

    def children(self, name: str) -> Collection[str]:
        return (self.store.ds[name] if name else self.store.ds).groups.keys()

    def __getitem__(self, name: str) -> Dataset:
        if name not in self._opened:
            store = self.store.get_child_store(name)
            dataset = xr.open_dataset(
                store, engine="store", decode_times=False, decode_timedelta=False
            )
            for key, variable in list(dataset.variables.items()):
                if key in dataset.dims:  # xarray has read these labels already.
                    self.checksums.check_array(f"{name}/{key}")
                else:
                    dataset[key] = self._guarded(f"{name}/{key}", variable)
            self._opened[name] = dataset
        return self._opened[name]

    def _guarded(self, name: str, variable: "xr.Variable") -> "xr.Variable":
        """A checksum fails only when its values are read, long after the file was opened."""
        path, checksums = self.path, self.checksums

        def fetch(key: tuple[Any, ...]) -> np.ndarray:
            with _refusing_damage(path):
                checksums.check_part(name, variable, key)
                return variable[key].values

        values = lazy_array(variable.shape, variable.dtype, fetch)
        return xr.Variable(variable.dims, values, variable.attrs)


class _Arrays(Mapping[str, Array]):
    """The members of one group."""

    def __init__(self, groups: _Groups, path: str) -> None:
        self._groups, self._paths = groups, dict(_members(groups, path))
        self._opened: dict[str, Array] = {}

    def __getitem__(self, name: str) -> Array:
        if name not in self._opened:
            path = self._paths[name]
            with _refusing_damage(self._groups.path):
                array = self._groups[path][VALUES].rename(name)
                for key, value in array.attrs.items():
                    # NetCDF gives a list of one back as a scalar.
                    if key.endswith("shape") or key == "classes":
                        array.attrs[key] = tuple(np.atleast_1d(value).tolist())
            self._opened[name] = array
        return self._opened[name]

    def __contains__(self, name: object) -> bool:
        return name in self._paths

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)


@contextmanager
def _refusing_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (SpecError, MemoryError):
        raise
    except Exception as error:  # The libraries meet a malformed file with errors of any class.
        cause = f"This is damaged or is not a netsim result ({error})"
        raise SpecError(Place(str(path)), cause, "Use another copy, or run again.") from error


def _check_format(path: Path, has_checksums: bool) -> None:
    import h5py

    with h5py.File(path, "r") as file:
        if FORMAT_KEY not in file.attrs:
            raise ValueError("it has no format number")
        if (version := np.asarray(file.attrs[FORMAT_KEY]).item()) != FORMAT:
            cause = f"This result has format {version}, and this netsim reads format {FORMAT}"
            raise SpecError(Place(str(path)), cause, "Upgrade netsim to open it.")
        if CHECKSUMS_KEY in file.attrs and not has_checksums:
            raise ValueError("its checksums are gone, so it was cut short or changed")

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


def _result(groups: _Groups) -> Result:
    return Result(
        stages={name: _stage(groups, path) for name, path in _members(groups, "/stages")},
        state=Variables(_Arrays(groups, "/state")),
        extras={name: _plain(array) for name, array in _Arrays(groups, "/extras").items()},
        figure_data={
            name: FigureData(
                FigureSpec.model_validate_json(groups[path].attrs["spec"]),
                dict(_Arrays(groups, f"{path}/arrays")),
            )
            for name, path in _members(groups, "/figures")
        },
        open_files=[groups.store, groups.checksums],
        **json.loads(groups["/"].attrs["run"]),
    )


def _stage(groups: _Groups, path: str) -> StageResult:
    trace, final, end = (Variables(_Arrays(groups, f"{path}/{kind}")) for kind in RECORDINGS)
    order = f"{path}/order"
    return StageResult(
        trace,
        final,
        end,
        spikes={name: groups[member] for name, member in _members(groups, f"{path}/spikes")},
        order=_plain(groups[order][VALUES]) if order in groups else None,
        data=json.loads(groups[path].attrs["data"]),
        measures=dict(_Arrays(groups, f"{path}/measures")),
    )


def _members(groups: _Groups, path: str) -> Iterator[tuple[str, str]]:
    if path in groups:
        present = set(groups.children(path))
        for name, member in json.loads(groups[path].attrs["members"]).items():
            if member not in present:
                raise ValueError(f"{path}/{member} is missing")
            yield name, f"{path}/{member}"


def _plain(array: Array) -> np.ndarray:
    if array.size > MAX_PLAIN_VALUES:
        raise ValueError(f"an array claims {array.size:,} values")
    return array.values
