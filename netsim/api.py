"""Loading and running: each call loads, runs, measures, and then asks for figures and a report."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from netsim.language.spec.loader import Source
from netsim.model.network import Network
from netsim.results import Result
from netsim.simulation import runs
from netsim.simulation.checkpoints.folder import Folder

if TYPE_CHECKING:
    from netsim.figures.figure import Renderer

REPORT_FILE = "report.html"


def load(
    source: Source, set: Mapping[str, Any] | None = None, data: Mapping[str, Any] | None = None
) -> Network:
    """Read and check a network: a spec file, a shipped network's name, or a mapping.

    `set` changes parameters. `data` replaces data sets by name, each with a path, an array, a
    mapping of arrays or a data frame.

        network = netsim.load("oja", set={"alpha": 0.5})
    """
    return runs.loaded(source, set or {}, data or {})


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

        result = netsim.run("oja", seed=1, out="runs/oja")
    """
    network = network if isinstance(network, Network) else load(network)
    runner = runs.new_runner(network, seed, engine, threads, out)
    return runs.complete_in(out, runner, _illustrating, progress, figures)


def resume(
    folder: Folder,
    data: Mapping[str, Any] | None = None,
    threads: int | None = None,
    progress: bool = True,
    figures: bool | None = None,
) -> Result:
    """Go on with an interrupted run, to the same bits as an unbroken one. A finished one is opened.

    `data` says where data sets have moved to, and gives again those that came from Python.
    The threads and `figures` default to the run's own; other threads may round differently.

        result = netsim.resume("runs/oja")
    """
    from netsim.simulation.checkpoints.resumption import resumed

    return resumed(Path(folder), data or {}, threads, progress, figures, _illustrating)


def apply(
    trained: Result | Folder,
    data: Mapping[str, Any] | None = None,
    protocol: Source | None = None,
    stages: str | Sequence[str] = (),
    record: str | Sequence[str] = (),
    set: Mapping[str, Any] | None = None,
    learn: bool = False,
    seed: int | None = None,
    engine: str = "compiled",
    threads: int | None = None,
    progress: bool = True,
    out: Folder | None = None,
    figures: bool = True,
) -> Result:
    """Run a network that starts from what an earlier run learned, given as a result or a folder.

    `data` replaces data sets, and is prepared with the training data's statistics. What runs is a
    new `protocol` (a file or a mapping), or the named `stages`, or else the run's own test stage.
    `record` adds variables to each stage's `final`. Nothing is learned unless `learn` is true or
    a stage of the new protocol says so. `seed` draws the noise and the order of the samples.

        result = netsim.apply("runs/oja", stages="train", seed=2)
    """
    from netsim.simulation.trained.application import applied

    application = applied(trained, data or {}, protocol, stages, record, set or {}, learn)
    with application as (network, origin):
        runner = runs.new_runner(network, seed, engine, threads, out, origin)
    return runs.complete_in(out, runner, _illustrating, progress, figures)


@contextlib.contextmanager
def _illustrating(result: Result, network: Network, folder: Path) -> Iterator[None]:
    illustrate(result, network, folder)
    yield


def illustrate(
    result: Result, network: Network, folder: Path, render: "Renderer | None" = None
) -> None:
    """Write a result's figures and its report into a folder."""
    from netsim.figures.figure import rendered, save_figures
    from netsim.reporting import write_report

    figures = []
    with _noting_faults(result, "Some figures are missing."):
        figures = save_figures(result, folder / "figures", render or rendered)
    with _noting_faults(result, "The report is missing."):
        write_report(result, folder / REPORT_FILE, network, figures)


@contextlib.contextmanager
def _noting_faults(result: Result, note: str) -> Iterator[None]:
    """A fault that resuming would only meet again must not keep the run from being saved."""
    try:
        yield
    except Exception as error:
        if isinstance(error.__cause__, OSError):
            raise
        result.notes.append(f"{note} {error}")
