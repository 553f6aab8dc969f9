"""From what a user names (a spec, a network, a result or a run's folder) to its network."""

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar

import numpy as np

from netsim.data import Field
from netsim.errors import Place
from netsim.language.equations import brian
from netsim.language.spec.document import read_text
from netsim.language.spec.loader import Source, load_spec
from netsim.language.spec.schema import Body, Connect, FromFile, SynapsesSpec
from netsim.model.network import Network, build_network
from netsim.results import Result, open_result
from netsim.results.films import DataOutline, read_index
from netsim.results.writer import RESULTS_FILE

Subject = Network | Result | Source
AnyBody = TypeVar("AnyBody", bound=Body)


def is_run_folder(subject: Subject) -> bool:
    return isinstance(subject, str | Path) and Path(subject, RESULTS_FILE).is_file()


@contextlib.contextmanager
def opened(subject: Subject) -> Iterator[tuple[Network, Result | None]]:
    if isinstance(subject, Network):
        yield subject, None
    elif isinstance(subject, Result):
        yield network_of(subject), subject
    elif isinstance(subject, str | Path) and is_run_folder(subject):
        with open_result(subject) as result:
            yield network_of(result, Path(subject).resolve().name), result
    else:
        yield build_network(load_spec(subject, {}), {}), None


def network_of(result: Result, name: str = "network") -> Network:
    """The network that made a result, to describe and not to run. No data file is opened."""
    loaded = load_spec(read_text(result.spec, Place("the result's spec")).plain(), {})
    spec = loaded.spec
    groups = {key: _without_files(group) for key, group in spec.groups.items()}
    synapses = {
        key: _without_files(_with_pairs(key, body, result)) for key, body in spec.synapses.items()
    }
    spec = spec.model_copy(update={"groups": groups, "synapses": synapses})
    index = read_index(result.extras)
    datasets = {key: _stand_in(key, data) for key, data in index.data.items()} if index else None
    return build_network(replace(loaded, name=name, spec=spec), {}, datasets=datasets)


def _without_files(body: AnyBody) -> AnyBody:
    initial = {key: value for key, value in body.initial.items() if not isinstance(value, FromFile)}
    return body.model_copy(update={"initial": initial})


def _with_pairs(name: str, body: SynapsesSpec, result: Result) -> SynapsesSpec:
    if isinstance(body.connect, str) or body.connect.graph is None:
        return body
    pairs: Any = []
    if own := next((key for key in result.state if key.startswith(f"{name}.")), None):
        listed = result.state.synapses(own)
        pairs = np.column_stack([listed["source"], listed["target"]])
    return body.model_copy(update={"connect": Connect().model_copy(update={"pairs": pairs})})


def _stand_in(name: str, outline: DataOutline) -> Any:
    fields: Mapping[str, Field] = {
        key: Field(
            field.shape,
            field.frames,
            field.frame_duration,
            dim=field.units and brian.declared_unit(field.units, Place(key))[0],
        )
        for key, field in outline.fields.items()
    }
    return SimpleNamespace(name=name, parts=outline.parts, fields=fields, notes=())
