"""What all the points of a sweep share, and how a worker runs one of them."""

import functools
import io
import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from netsim.api import load, run
from netsim.errors import DivergedError, NetsimError
from netsim.model.network import Network
from netsim.sweeps.inputs import Files
from netsim.sweeps.plain_data import restored, taken_apart
from netsim.sweeps.plan import Plan
from netsim.sweeps.points import Outcome, Point, source_digest

if TYPE_CHECKING:
    import xarray as xr


def packed_job(plan: Plan, engine: str, keep_in: Path | None) -> bytes:
    """A worker's heading, and a NumPy archive of the data's arrays with all else in JSON."""
    arrays: dict[str, Any] = {}
    contents = {
        "specs": plan.specs,
        "files": plan.files,
        "data": {name: taken_apart(given, arrays) for name, given in plan.data.items()},
        "engine": engine,
        "keep_in": keep_in and str(keep_in),
    }
    archive = io.BytesIO()
    np.savez(archive, contents=json.dumps(contents).encode(), **arrays)
    return f"{source_digest()} {archive.tell()}\n".encode() + archive.getbuffer()


class Job:
    """Its specs are written out, so no edit to a spec's file reaches them."""

    def __init__(self, archive: bytes) -> None:
        with np.load(io.BytesIO(archive), allow_pickle=False) as arrays:
            contents = json.loads(arrays["contents"].item())
            self.data = {name: restored(plain, arrays) for name, plain in contents["data"].items()}
        self.specs, self.engine = contents["specs"], contents["engine"]
        self.keep_in = contents["keep_in"]
        self.files = {spec: Files(*fields) for spec, fields in contents["files"].items()}
        self._network = functools.lru_cache(maxsize=1)(self._load)  # Seeds follow one another.

    def _load(self, spec: str, settings: tuple[tuple[str, Any], ...]) -> Network:
        network = load(self.specs[spec], dict(settings), self.data)
        if spec in self.files:
            self.files[spec] = self.files[spec].confirmed(self.data)
        return network

    def outcome(self, point: Point) -> Outcome:
        try:
            return self._run(point)
        except DivergedError as error:
            return Outcome("diverged", error.cause)
        except NetsimError as error:
            return Outcome("refused", str(error))
        except Exception as error:  # One point's fault must not cost the others.
            return Outcome("crashed", f"{type(error).__name__}: {error}")

    def _run(self, point: Point) -> Outcome:
        network = self._network(point.spec, point.settings)
        result = run(network, point.seed, self.engine, threads=1, progress=False)
        if self.keep_in and not (folder := Path(self.keep_in, point.key)).exists():
            scratch = folder.with_name(f".{folder.name}-{os.urandom(4).hex()}")
            result.save(scratch)
            scratch.rename(folder)
        measures = {
            f"{stage}.{name}": _plain(array)
            for stage in result.stages
            for name, array in result[stage].measures.items()
        }
        return Outcome("finished", " ".join(result.notes), measures)


def _plain(array: "xr.DataArray") -> dict[str, Any]:
    return {
        "dims": list(array.dims),
        "coords": {axis: array[axis].values.tolist() for axis in array.dims},
        "data": array.values.astype(float).tolist(),
        "units": array.attrs.get("units", "1"),
    }
