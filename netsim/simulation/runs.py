"""Checks a run's settings, and takes a runner to its result."""

import numbers
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from netsim.engines import Tuning
from netsim.errors import DivergedError, Place, SpecError
from netsim.language.spec.loader import Source, load_spec
from netsim.model.memory import collector_paused
from netsim.model.network import Network, build_network
from netsim.program.lowering import lower
from netsim.results import Result
from netsim.results.measures import check_outputs
from netsim.simulation.checkpoints.folder import WORK, Folder, claimed
from netsim.simulation.checkpoints.keeper import Illustrator, Keeper
from netsim.simulation.endings import measured_result
from netsim.simulation.labels import failed_result
from netsim.simulation.origin import Origin
from netsim.simulation.outline import outline_of
from netsim.simulation.progress import advancing
from netsim.simulation.runner import MAX_THREADS, Runner, default_threads


@collector_paused()
def loaded(source: Source, set: Mapping[str, Any], data: Mapping[str, Any]) -> Network:
    return checked(build_network(load_spec(source, set), data))


def checked(network: Network) -> Network:
    for plan in network.plans.values():
        lower(network, plan.variants[0], first=True)  # Some faults show only in a stage's context.
    check_outputs(outline_of(network))
    return network


def new_runner(
    network: Network,
    seed: int | None,
    engine: str,
    threads: int | None,
    out: Folder | None,
    origin: Origin | None = None,
) -> Runner:
    work_folder = None if out is None else Path(out, WORK)
    return Runner(network, chosen_seed(network, seed), engine, tuning(threads), work_folder, origin)


def tuning(threads: int | None, without: tuple[str, ...] = ()) -> Tuning:
    threads = default_threads() if threads is None else threads
    if not (isinstance(threads, numbers.Integral) and 1 <= threads <= MAX_THREADS):
        raise SpecError(None, f"a run takes 1 to {MAX_THREADS} threads, not {threads}")
    return Tuning(int(threads), without)


def chosen_seed(network: Network, seed: int | None) -> int:
    if seed is None:
        return network.loaded.spec.seed
    if not isinstance(seed, numbers.Integral) or not 0 <= seed < 2**63:
        raise SpecError(
            Place("--seed"), f"{seed!r} cannot be a seed", "Give a whole number from 0."
        )
    return int(seed)


def complete(runner: Runner, progress: bool, spec: str | None = None) -> Result:
    """`spec` stands in for the result's own, which is slow to write."""
    try:
        with advancing(runner, progress) as advance:
            while not runner.finished:
                advance()
    except DivergedError as error:
        error.result = failed_result(runner, error, spec)
        raise
    return measured_result(runner, spec)


def complete_in(
    out: Folder | None,
    runner: Runner,
    illustrate: Illustrator,
    progress: bool = True,
    figures: bool = True,
) -> Result:
    if out is None:
        return complete(runner, progress)
    with claimed(Path(out)):
        return Keeper.begin(runner, Path(out), figures).complete(progress, illustrate)
