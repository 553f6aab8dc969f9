"""A trained network on new data, or through a new protocol."""

import contextlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from netsim.errors import Place, SpecError
from netsim.language.spec.document import NOTHING, Entry, read_file, read_mapping
from netsim.language.spec.loader import LoadedSpec, Source, load_spec
from netsim.language.spec.reuse import merged, with_borrowed_files
from netsim.model.network import Network
from netsim.results import Result
from netsim.simulation import runs
from netsim.simulation.checkpoints.folder import Folder
from netsim.simulation.labels import FROM_PYTHON
from netsim.simulation.origin import Origin
from netsim.simulation.trained import adaptations
from netsim.simulation.trained.adaptations import changed, stages_of, with_stages
from netsim.simulation.trained.changes import require_data_settings, stated_in
from netsim.simulation.trained.source import Trained, opened


@contextlib.contextmanager
def applied(
    trained: Result | Folder,
    data: Mapping[str, Any],
    protocol: Source | None,
    stages: str | Sequence[str],
    record: str | Sequence[str],
    changes: Mapping[str, Any],
    learn: bool,
) -> Iterator[tuple[Network, Origin]]:
    """The network to run and where it starts from. The earlier result is open meanwhile."""
    is_new = protocol is not None
    piece = NOTHING if protocol is None else _read_protocol(protocol)
    with opened(trained, stated_in(piece)) as source:
        root = _with_protocol(source.root, piece) if is_new else source.root
        loaded = given = load_spec(root, changes)
        if stages or not (is_new or learn):
            loaded = adaptations.chosen(loaded, _names(stages), data)
        if not (is_new or learn):
            loaded = adaptations.once_through(loaded, data.keys() & loaded.spec.data.keys())
        loaded = _with_defaults(loaded, source.result, _names(record), learn, is_new)
        if learn and not any(stage.learn for stage in stages_of(loaded).values()):
            cause = "every stage that would run has `learn: false`"
            raise SpecError(Place("--learn"), cause, "Name one that learns with --stage.")
        loaded = _with_needed_data(source, loaded, data)
        require_data_settings(changes, given, loaded, data)
        network, notes = _on_data(source, loaded, data)
        if not is_new:
            network, stale = adaptations.without_stale_outputs(network)
            notes += stale
        yield network, source.origin(runs.checked(network), notes)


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
    base = {key: entry for key, entry in base.items() if key not in ("protocol", "figures")}
    if replaced := piece.value.get("data", NOTHING).table("data"):
        base = _no_longer_from_python(base, replaced)
        kept = base.get("data", NOTHING).table("data").items()
        base["data"] = Entry({name: entry for name, entry in kept if name not in replaced})
    return merged(Entry(base, saved.place), piece)


def _no_longer_from_python(base: dict[str, Entry], names: Collection[str]) -> dict[str, Entry]:
    """A data set that the protocol replaces need not be handed over again."""
    made_with = base.get("made_with", NOTHING)
    listed = made_with.table("made_with").get(FROM_PYTHON, NOTHING).value or ""
    rest = Entry(" ".join(name for name in listed.split() if name not in names))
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
        stages[name] = adaptations.recording(stage, record or (responses if is_mute else []))
    return with_stages(loaded, stages)


def _with_needed_data(source: Trained, loaded: LoadedSpec, data: Mapping[str, Any]) -> LoadedSpec:
    unused = adaptations.unused_data(loaded)
    for name in data.keys() & unused:
        cause = f"no stage that would run uses the data '{name}'"
        raise SpecError(Place(f"--data {name}"), cause, "Name one with --stage.")
    kept = {name: spec for name, spec in loaded.spec.data.items() if name not in unused}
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
            specs[name], lost = adaptations.without_labels(specs[name])
            absent += [f"{name}.{field}" for field in lost]
        if absent:
            bare = changed(loaded, data=specs, groups=source.with_own_sizes(loaded, absent))
            with contextlib.suppress(SpecError):
                note = f"The data was read without labels. With them: {error.cause}."
                return source.network(bare, data, unlabelled=True), [note]
        raise
