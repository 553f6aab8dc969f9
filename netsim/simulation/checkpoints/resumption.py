"""Going on with a run from its folder."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from netsim.errors import DivergedError, Place, SpecError
from netsim.language.spec.data import PATH_KEYS
from netsim.language.spec.loader import LoadedSpec, load_spec
from netsim.results import Result, open_result
from netsim.results.spec_text import read_saved
from netsim.results.writer import RESULTS_FILE, SPEC_FILE
from netsim.simulation.checkpoints.archive import Setup, changed_input, opened_checkpoint
from netsim.simulation.checkpoints.folder import CHECKPOINT, WORK, holds_run, locked
from netsim.simulation.checkpoints.keeper import Illustrator, Keeper, hash_of
from netsim.simulation.labels import versions
from netsim.simulation.origin import Origin
from netsim.simulation.runner import Runner
from netsim.simulation.runs import tuning
from netsim.simulation.trained.adaptations import changed
from netsim.simulation.trained.saved_specs import rebuilt


def resumed(
    folder: Path,
    data: Mapping[str, Any],
    threads: int | None,
    progress: bool,
    figures: bool | None,
    illustrate: Illustrator,
) -> Result:
    if not holds_run(folder):
        way_out = "Give the folder that `netsim run` wrote."
        raise SpecError(
            Place(str(folder)), f"there is no run here, as {CHECKPOINT} is missing", way_out
        )
    if (folder / WORK).exists():
        with locked(folder):
            if not (folder / RESULTS_FILE).exists():
                return _taken_up(folder, data, threads, figures).complete(progress, illustrate)
    result = open_result(folder)
    if result.status == "failed":
        error = DivergedError(Place(str(folder)), "this run has failed", " ".join(result.notes[:1]))
        error.result = result
        raise error
    return result


def _taken_up(
    folder: Path, data: Mapping[str, Any], threads: int | None, figures: bool | None
) -> Keeper:
    with opened_checkpoint(folder / CHECKPOINT) as checkpoint:
        setup, preparations = checkpoint.manifest.setup, checkpoint.preparations
        spec = _unchanged_spec(folder, setup)
        loaded = load_spec(read_saved(spec, Place(str(folder / SPEC_FILE))), {})
        network = rebuilt(*_with_moved_data(replace(loaded, name=setup.name), data), preparations)
        setup = _amended(setup, threads, figures)
        origin = Origin(setup.structure_seed, tuple(setup.notes), preparations)
        runner = Runner(
            network, setup.seed, setup.engine, tuning(setup.threads), folder / WORK, origin
        )
        if what := changed_input(runner.instance, setup.fingerprints):
            way_out = "Put back what the run began with, or start a new one."
            raise SpecError(Place(str(folder)), f"{what} has changed since the run began", way_out)
        checkpoint.restore(runner)
    return Keeper(runner, folder, setup, spec)


def _unchanged_spec(folder: Path, setup: Setup) -> str:
    path, unmoved = folder / SPEC_FILE, folder / WORK / SPEC_FILE
    if unmoved.is_file() and not path.exists():
        unmoved.replace(path)
    if not path.is_file() or hash_of(spec := path.read_bytes()) != setup.spec_hash:
        cause = "this has changed since the run began" if path.is_file() else "this is missing"
        raise SpecError(Place(str(path)), cause, "Put it back as it was, or start a new run.")
    return spec.decode(errors="replace")


def _with_moved_data(
    loaded: LoadedSpec, data: Mapping[str, Any]
) -> tuple[LoadedSpec, dict[str, Any]]:
    """A new path changes nothing else in a data set's spec. Returns the rest of `data` too."""
    specs, rest = dict(loaded.spec.data), dict(data)
    for name in data.keys() & specs.keys():
        for key in PATH_KEYS if isinstance(data[name], str | os.PathLike) else ():
            if getattr(specs[name], key) is not None:
                path = os.path.abspath(os.path.expanduser(rest.pop(name)))
                specs[name] = specs[name].model_copy(update={key: path})
    return changed(loaded, data=specs), rest


def _amended(setup: Setup, threads: int | None, figures: bool | None) -> Setup:
    now = versions()
    changes = [f"{name} {now[name]}" for name in now if setup.versions.get(name) != now[name]]
    changes += [] if threads in (None, setup.threads) else [f"{threads} threads"]
    note = f"The run went on with {', '.join(changes)}, which may have changed the rounding."
    update: dict[str, Any] = {"threads": threads, "figures": figures, "versions": now}
    update["notes"] = [*setup.notes, note] if changes else None
    return setup.model_copy(update={key: new for key, new in update.items() if new is not None})
