"""Loading and running a network, as `netsim.load` and `netsim.run` offer it."""

import numbers
import sys
from collections.abc import Mapping
from typing import Any

from tqdm.auto import tqdm

from netsim.analysis import check_outputs, measure
from netsim.engines import Tuning
from netsim.errors import Place, SpecError
from netsim.model.network import Network, build_network
from netsim.program.lowering import lower
from netsim.results import Result
from netsim.running.labelling import build_result
from netsim.running.outline import data_taker, outline_of
from netsim.running.runner import Runner, default_threads
from netsim.spec.loading import Source, load_spec


def load(
    source: Source, set: Mapping[str, Any] | None = None, data: Mapping[str, Any] | None = None
) -> Network:
    """Read and check a network: a spec file, a shipped network's name, or a mapping.

    `set` changes parameters. `data` replaces data sets by name, each with a path, an array, a
    mapping of arrays or a data frame.
    """
    network = build_network(load_spec(source, set or {}), data or {})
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
) -> Result:
    """Run a network's protocol and take its measures.

    The seed defaults to the spec's, or 0, and the threads to one for each core. A progress bar
    appears once a run has lasted a second.
    """
    network = network if isinstance(network, Network) else load(network)
    tuning = Tuning(default_threads() if threads is None else threads)
    return complete(Runner(network, chosen_seed(network, seed), engine, tuning), progress)


def chosen_seed(network: Network, seed: int | None) -> int:
    if seed is None:
        return network.loaded.spec.seed
    if not isinstance(seed, numbers.Integral) or not 0 <= seed < 2**63:
        raise SpecError(
            Place("--seed"), f"{seed!r} cannot be a seed", "Give a whole number from 0."
        )
    return int(seed)


def complete(runner: Runner, progress: bool) -> Result:
    runner.executor()  # Compiling first keeps it out of the estimate of the time left.
    layout = "{desc} {percentage:3.0f}% |{bar}| {elapsed} gone, {remaining} left"
    # A log file cannot redraw a line, so it gets few of them.
    pause = 0.2 if sys.stderr.isatty() or "ipykernel" in sys.modules else 10
    options = {"bar_format": layout, "delay": 1, "mininterval": pause, "leave": False}
    with tqdm(total=1.0, disable=not progress, **options) as bar:
        while not runner.finished:
            bar.set_description_str(runner.visits[runner.position.visit].name, refresh=False)
            runner.advance()
            bar.update(min(runner.progress, 1.0) - bar.n)
    result = build_result(runner)
    measure(result, outline_of(runner.network), data_taker(runner.network, runner.samples))
    return result
