"""`netsim.apply`: a trained network on new data, or through a new protocol."""

import contextlib
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from netsim.errors import Place, SpecError
from netsim.model.network import Network
from netsim.results import Result
from netsim.running import adapting, api
from netsim.running.adapting import changed, stages_of, with_stages
from netsim.running.changes import require_data_settings, stated_in
from netsim.running.folder import Folder
from netsim.running.labelling import FROM_PYTHON
from netsim.running.runner import Runner
from netsim.running.trained import Trained, opened
from netsim.spec.document import NOTHING, Entry, read_file, read_mapping
from netsim.spec.loading import LoadedSpec, Source, load_spec
from netsim.spec.reuse import merged, with_borrowed_files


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
    """
    data, is_new = data or {}, protocol is not None
    piece = NOTHING if protocol is None else _read_protocol(protocol)
    with opened(trained, stated_in(piece)) as source:
        root = _with_protocol(source.root, piece) if is_new else source.root
        loaded = given = load_spec(root, set or {})
        if stages or not (is_new or learn):
            loaded = adapting.chosen(loaded, _names(stages), data)
        if not (is_new or learn):
            loaded = adapting.once_through(loaded, data.keys() & loaded.spec.data.keys())
        loaded = _with_defaults(loaded, source.result, _names(record), learn, is_new)
        if learn:
            _require_learning(loaded)
        loaded = _with_needed_data(source, loaded, data)
        require_data_settings(set or {}, given, loaded, data)
        network, notes = _on_data(source, loaded, data)
        if not is_new:
            network, stale = adapting.without_stale_outputs(network)
            notes += stale
        origin = source.origin(api.checked(network), notes)
        seed, tuning = api.chosen_seed(network, seed), api.tuning(threads)
        runner = Runner(network, seed, engine, tuning, api.work_folder(out), origin)
    return api.complete_in(out, runner, progress, figures)


def _names(given: str | Sequence[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def _read_protocol(protocol: Source) -> Entry:
    """Stages by name, or a piece of a spec with `protocol` among its keys."""
    is_file = isinstance(protocol, str | Path)
    piece = read_file(Path(str(protocol))) if is_file else read_mapping(protocol)
    if "protocol" not in piece.table("a protocol"):
        piece = Entry({"protocol": piece}, piece.place)
    return with_borrowed_files(piece)


def _with_protocol(saved: Entry, piece: Entry) -> Entry:
    base = saved.table("a spec")
    base = {key: it for key, it in base.items() if key not in ("protocol", "figures")}
    if replaced := piece.value.get("data", NOTHING).table("data"):
        base = _without_marks_from_python(base, replaced)
        kept = base.get("data", NOTHING).table("data").items()
        base["data"] = Entry({name: it for name, it in kept if name not in replaced})
    return merged(Entry(base, saved.place), piece)


def _without_marks_from_python(base: dict[str, Entry], names: Collection[str]) -> dict[str, Entry]:
    """A data set that the protocol replaces need not be handed over again."""
    made_with = base.get("made_with", NOTHING)
    marked = made_with.table("made_with").get(FROM_PYTHON, NOTHING).value or ""
    rest = Entry(" ".join(name for name in marked.split() if name not in names))
    return base | {"made_with": merged(made_with, Entry({FROM_PYTHON: rest}))}


def _with_defaults(
    loaded: LoadedSpec, result: Result, record: list[str], learn: bool, is_new: bool
) -> LoadedSpec:
    stages = stages_of(loaded)
    responses = [
        name
        for name in result.state
        if name.partition(".")[0] in loaded.spec.groups
        and not name.endswith((".lastspike", ".not_refractory"))
    ]
    for name, stage in stages.items():
        if not (learn or (is_new and "learn" in stage.model_fields_set)):
            stage = stage.model_copy(update={"learn": False})
        is_mute = not (stage.record or stage.learn or is_new)
        stages[name] = adapting.recording(stage, record or (responses if is_mute else []))
    return with_stages(loaded, stages)


def _with_needed_data(source: Trained, loaded: LoadedSpec, data: Mapping[str, Any]) -> LoadedSpec:
    unused = adapting.unused_data(loaded)
    for name in data.keys() & unused:
        cause = f"no stage that would run uses the data '{name}'"
        raise SpecError(Place(f"--data {name}"), cause, "Name one with --stage.")
    kept = {name: it for name, it in loaded.spec.data.items() if name not in unused}
    return changed(loaded, data=kept, groups=source.with_own_sizes(loaded, unused))


def _on_data(
    source: Trained, loaded: LoadedSpec, data: Mapping[str, Any]
) -> tuple[Network, list[str]]:
    """New data is read as the training data was, or failing that as having no labels."""
    try:
        return source.network(loaded, data), []
    except SpecError as error:
        specs, absent = dict(loaded.spec.data), []
        for name in data.keys() & specs.keys():
            specs[name], lost = adapting.without_labels(specs[name])
            absent += [f"{name}.{field}" for field in lost]
        if absent:
            bare = changed(loaded, data=specs, groups=source.with_own_sizes(loaded, absent))
            with contextlib.suppress(SpecError):
                note = f"The data was read without labels. With them: {error.cause}."
                return source.network(bare, data, unlabelled=True), [note]
        raise


def _require_learning(loaded: LoadedSpec) -> None:
    if not any(stage.learn for stage in stages_of(loaded).values()):
        cause = "every stage that would run has `learn: false`"
        raise SpecError(Place("--learn"), cause, "Name one that learns with --stage.")
