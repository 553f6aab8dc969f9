"""`netsim.sweep`"""

import contextlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from tqdm import tqdm

from netsim.engines import ENGINES, engine_named
from netsim.errors import Place, SpecError
from netsim.language.spec.loader import Source
from netsim.model.network import Network
from netsim.results.reader import require_intact
from netsim.simulation.progress import SECONDS_BETWEEN_BARS, SECONDS_BETWEEN_LINES, can_redraw
from netsim.simulation.runner import MAX_THREADS, default_threads
from netsim.sweeps.cluster import run_on_cluster
from netsim.sweeps.folder import SweepFolder
from netsim.sweeps.job import packed_job
from netsim.sweeps.plan import Plan, has_measures, make_plan
from netsim.sweeps.points import Outcome, Point
from netsim.sweeps.processes import Outcomes, run_locally
from netsim.sweeps.table import Sweep, tabulate


def sweep(
    network: Network | Source,
    grid: Mapping[str, Any] | None = None,
    seeds: int | Iterable[int] | None = None,
    *,
    set: Mapping[str, Any] | None = None,
    data: Mapping[str, Any] | None = None,
    measures: Mapping[str, str] | None = None,
    engine: str = "compiled",
    workers: int | None = None,
    cluster: Any = None,
    out: str | Path | None = None,
    keep: bool = False,
    progress: bool = True,
) -> Sweep:
    """Run a network for every combination of the `grid`'s values and the seeds.

    `seeds` is a count or a list, and `measures` adds to the spec's, by NAME or STAGE.NAME. Points
    run in `workers` processes, by default one for each core, or on a Dask `cluster`: an address,
    a cluster or a client. With `out` each is saved as it ends, and the same call goes on where
    the last one stopped; `keep` saves each point's whole result there too.

    >>> found = sweep("oja", {"alpha": [0.25, 1, 4]}, seeds=3)  # doctest: +SKIP
    >>> found.to_dataframe()  # doctest: +SKIP
    """
    _check_options(engine, workers, cluster, keep and out is None)
    plan = make_plan(network, grid or {}, seeds, set or {}, data or {}, measures or {})
    if not (keep or has_measures(plan)):
        way_out = "Declare some in the spec, add one with --measure, or save each run with --keep."
        raise SpecError(None, "the network has no measures to put in a table", way_out)
    folder = None if out is None else SweepFolder(Path(out), plan, engine)
    keep_in = folder.path.absolute() / "runs" if folder and keep else None
    known = _earlier_outcomes(plan, folder, keep_in) if folder else {}
    if waiting := [point for point in dict.fromkeys(plan.points) if point not in known]:
        job = packed_job(plan, engine, keep_in)
        if cluster is None:
            outcomes = run_locally(job, waiting, workers or default_threads())
        else:
            outcomes = run_on_cluster(job, waiting, cluster)
        _collect(outcomes, known, len(waiting), folder, progress)
    found = tabulate(plan, [known[point] for point in plan.points], keep)
    if folder:
        found.save(folder.path)
    return found


def _check_options(engine: str, workers: int | None, cluster: Any, keeps_nowhere: bool) -> None:
    if engine not in ENGINES:
        engine_named(engine)
    if workers is not None and not (isinstance(workers, int) and 1 <= workers <= MAX_THREADS):
        raise SpecError(Place("--workers"), f"a sweep takes 1 to {MAX_THREADS} workers")
    if workers is not None and cluster is not None:
        raise SpecError(Place("--workers"), "a cluster brings its own workers", "Leave this out.")
    if keeps_nowhere:
        raise SpecError(None, "`keep` needs a folder", "Give `out`.")


def _earlier_outcomes(
    plan: Plan, folder: SweepFolder, keep_in: Path | None
) -> dict[Point, Outcome]:
    for kept in (keep_in / point.key for point in plan.points) if keep_in else ():
        try:
            if kept.exists():
                require_intact(kept)
        except SpecError as error:
            way_out = f"Remove the folder {kept}, and its point runs again."
            raise SpecError(error.place, error.cause, way_out) from None
    return {
        point: outcome
        for point in plan.points
        if (outcome := folder.outcome(point))
        and (not keep_in or outcome.status != "finished" or (keep_in / point.key).is_dir())
    }


def _collect(
    outcomes: Outcomes,
    known: dict[Point, Outcome],
    waiting: int,
    folder: SweepFolder | None,
    progress: bool,
) -> None:
    pause = SECONDS_BETWEEN_BARS if can_redraw() else SECONDS_BETWEEN_LINES
    counts = {"initial": len(known), "total": len(known) + waiting, "unit": "point"}
    with (
        contextlib.closing(outcomes),
        tqdm(disable=not progress, mininterval=pause, leave=False, **counts) as bar,
    ):
        for point, outcome in outcomes:
            if outcome.status == "foreign":
                cause = f"{outcome.message} has another netsim than this one: their source differs"
                way_out = "Install the same version everywhere, and start the workers again."
                raise SpecError(None, cause, way_out)
            known[point] = outcome
            # More memory or a mended disk may help the others, so those run again.
            if folder and outcome.status in ("finished", "diverged"):
                folder.store(point, outcome)
            bar.update()
