"""Runs points on a Dask cluster.

Each thread of a Dask worker drives a process of its own, as on one machine, so a point that
crashes takes no Dask worker with it.
"""

import contextlib
import uuid
from collections.abc import Iterator, Sequence
from typing import Any

from netsim.errors import Place, SpecError
from netsim.sweeps.points import Outcome, Point, as_line
from netsim.sweeps.processes import Outcomes, Workers

CONNECT_SECONDS = 10
_workers_by_sweep: dict[str, Workers] = {}


def _evaluate(point: bytes, sweep: str, job: bytes) -> bytes:
    return _workers_by_sweep.setdefault(sweep, Workers(job)).evaluate(point)


def _release(sweep: str) -> None:
    if workers := _workers_by_sweep.pop(sweep, None):
        workers.close()


@contextlib.contextmanager
def _connected(cluster: Any) -> Iterator[Any]:
    place = Place("--cluster")
    try:
        from distributed import Client
    except ImportError:
        way_out = "Install netsim with the extra `cluster`."
        raise SpecError(place, "a cluster needs Dask, which is not installed", way_out) from None
    if isinstance(cluster, Client):
        yield cluster
        return
    try:
        client = Client(cluster, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        way_out = "Give the address that `dask scheduler` prints, such as tcp://HOST:8786."
        raise SpecError(place, f"cannot reach the scheduler: {error}", way_out) from None
    with contextlib.closing(client):
        yield client


def run_on_cluster(job: bytes, points: Sequence[Point], cluster: Any) -> Outcomes:
    with _connected(cluster) as client:
        from distributed import KilledWorker, as_completed

        sweep = uuid.uuid4().hex
        # As a task the job outlives a worker, which scattered data would not.
        shared = client.submit(bytes, job, key=f"job-{sweep}")
        waiting = {f"point-{sweep}{point.key}": point for point in points}
        lines = [as_line(point) for point in points]
        futures = client.map(_evaluate, lines, key=list(waiting), sweep=sweep, job=shared)
        try:
            for future in as_completed(futures, loop=client.loop):
                try:
                    outcome = Outcome.from_line(future.result())
                except KilledWorker:
                    outcome = Outcome("crashed", "The Dask workers that took it up all died.")
                except Exception as error:
                    raise SpecError(
                        Place("--cluster"),
                        f"the cluster failed: {error}",
                        "Check that it runs, with the same netsim on its workers as here.",
                    ) from None
                future.release()  # Or Dask would run the point again when its worker dies.
                yield waiting[future.key], outcome
        finally:
            if client.status == "running":
                with contextlib.suppress(OSError):
                    client.cancel(futures)
                    client.run(_release, sweep, on_error="ignore")
