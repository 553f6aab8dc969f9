"""Loading and running a network, as `netsim.load` and `netsim.run` offer it."""

import numbers
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from netsim.analysis import check_outputs
from netsim.engines import Tuning
from netsim.errors import DivergedError, Place, SpecError
from netsim.model.network import Network, build_network
from netsim.program.lowering import lower
from netsim.results import Result
from netsim.running.endings import measured_result
from netsim.running.folder import WORK, Folder, claimed
from netsim.running.labelling import failed_result
from netsim.running.outline import outline_of
from netsim.running.progress import advancing
from netsim.running.runner import MAX_THREADS, Runner, default_threads
from netsim.spec.loading import Source, load_spec


def load(
    source: Source, set: Mapping[str, Any] | None = None, data: Mapping[str, Any] | None = None
) -> Network:
    """Read and check a network: a spec file, a shipped network's name, or a mapping.

    `set` changes parameters. `data` replaces data sets by name, each with a path, an array, a
    mapping of arrays or a data frame.
    """
    return checked(build_network(load_spec(source, set or {}), data or {}))


def checked(network: Network) -> Network:
    for plan in network.plans.values():
        lower(network, plan.variants[0], first=True)  # Some faults show only in a stage's context.
    check_outputs(outline_of(network))
    return network


def run(
    network: Network | Source,
    seed: int | None = None,
    engine: str = "compiled",
    threads: int | None = None,
    progress: bool = True,
    out: Folder | None = None,
    figures: bool = True,
) -> Result:
    """Run a network's protocol and take its measures.

    The seed defaults to the spec's, or 0, and the threads to one for each core. A progress bar
    appears once a run has lasted a second.

    With `out`, a new or empty folder, recordings stream to the disk and `netsim.resume` can go on
    after any interruption. The result is saved there, with its figures unless `figures` is false.
    """
    network = network if isinstance(network, Network) else load(network)
    runner = Runner(network, chosen_seed(network, seed), engine, tuning(threads), work_folder(out))
    return complete_in(out, runner, progress, figures)


def tuning(threads: int | None, without: tuple[str, ...] = ()) -> Tuning:
    threads = default_threads() if threads is None else threads
    if not (isinstance(threads, numbers.Integral) and 1 <= threads <= MAX_THREADS):
        raise SpecError(None, f"a run takes 1 to {MAX_THREADS} threads, not {threads}")
    return Tuning(int(threads), without)


def work_folder(out: Folder | None) -> Path | None:
    return None if out is None else Path(out, WORK)


def chosen_seed(network: Network, seed: int | None) -> int:
    if seed is None:
        return network.loaded.spec.seed
    if not isinstance(seed, numbers.Integral) or not 0 <= seed < 2**63:
        raise SpecError(
            Place("--seed"), f"{seed!r} cannot be a seed", "Give a whole number from 0."
        )
    return int(seed)


def complete(runner: Runner, progress: bool) -> Result:
    try:
        with advancing(runner, progress) as advance:
            while not runner.finished:
                advance()
    except DivergedError as error:
        error.result = failed_result(runner, error)
        raise
    return measured_result(runner)


def complete_in(
    out: Folder | None,
    runner: Runner,
    progress: bool,
    figures: bool,
    before_drawing: Callable[[Result], None] | None = None,
) -> Result:
    if out is None:
        return complete(runner, progress)
    from netsim.running.keeping import Keeper

    with claimed(Path(out)):
        keeper = Keeper.begin(runner, Path(out), figures)
        keeper.before_drawing = before_drawing
        return keeper.complete(progress)
