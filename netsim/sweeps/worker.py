"""A worker process: it reads a job and then points, and answers each with its outcome."""

import contextlib
import functools
import os
import pickle
import platform
import queue
import sys
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Any

from netsim.errors import DivergedError, NetsimError, SpecError
from netsim.sweeps.points import Files, Job, Outcome, Point
from netsim.sweeps.source import source_digest

if TYPE_CHECKING:
    import xarray as xr


def serve() -> None:
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # A stray print must not spoil an answer.
    job: Job = pickle.load(sys.stdin.buffer)
    points: queue.SimpleQueue[Point] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(points,), daemon=True).start()
    evaluator = _Evaluator(job)
    while True:
        pickle.dump(evaluator.outcome(points.get()), answers)
        answers.flush()


def _listen(points: "queue.SimpleQueue[Point]") -> None:
    """The pipe closes however the sweep ends, so no worker outlives it."""
    with contextlib.suppress(EOFError, pickle.UnpicklingError):
        while True:
            points.put(pickle.load(sys.stdin.buffer))
    os._exit(0)


class _Evaluator:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.network = functools.lru_cache(maxsize=1)(self._load)  # Seeds follow one another.
        self._is_foreign = source_digest() != job.source
        self._sound_stamps = {files.stamp for files in job.files.values()}

    def _load(self, spec: str, settings: tuple[tuple[str, Any], ...]) -> Any:
        from netsim.api import load

        network = load(self.job.specs[spec], dict(settings), self.job.data)
        if spec in self.job.files:
            self._require_same_files(self.job.files[spec])
        return network

    def _require_same_files(self, files: Files) -> None:
        from netsim.api import load
        from netsim.sweeps.inputs import fingerprint_of, stamp_of

        if (stamp := stamp_of(files.spec)) not in self._sound_stamps:
            if fingerprint_of(load(files.spec, {}, self.job.data)) != files.fingerprint:
                cause = (
                    f"the files on {platform.node()} differ from those that the sweep began with"
                )
                raise SpecError(None, cause, "Put them back, and give the same command again.")
            self._sound_stamps.add(stamp)

    def outcome(self, point: Point) -> Outcome:
        if self._is_foreign:
            return Outcome("foreign", f"a worker on {platform.node()}")
        try:
            return self._run(point)
        except DivergedError as error:
            return Outcome("diverged", error.cause)
        except NetsimError as error:
            return Outcome("refused", str(error))
        except Exception as error:  # One point's fault must not cost the others.
            return Outcome("crashed", f"{type(error).__name__}: {error}")

    def _run(self, point: Point) -> Outcome:
        from netsim.api import run

        network = self.network(point.spec, point.settings)
        result = run(network, point.seed, self.job.engine, threads=1, progress=False)
        if self.job.keep_in and not (folder := Path(self.job.keep_in, point.key)).exists():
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


if __name__ == "__main__":
    serve()
