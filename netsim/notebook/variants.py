"""One spec, loaded again and again with other values."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from netsim import catalogue
from netsim.language.equations.syntax import NAME
from netsim.language.spec.document import NOTHING, read_file, read_mapping
from netsim.language.spec.loader import LoadedSpec, Source, load_spec
from netsim.language.spec.reuse import with_borrowed_files
from netsim.model.network import Network, build_network
from netsim.model.plain_spec import written_out
from netsim.simulation.runs import checked


class Variants:
    """A loaded network has its `choices`, `each` and `$` written out, so those are fixed."""

    def __init__(
        self, subject: Network | Source, changes: Mapping[str, Any], data: Mapping[str, Any]
    ) -> None:
        self.changes, self._data = dict(changes), dict(data)
        self.fixed: frozenset[str] = frozenset()
        if isinstance(subject, Network):
            self.fixed, self._data = subject.loaded.shaping, {**subject.given_data, **data}
            subject = written_out(subject.loaded, subject.given_data)
        self._root = _parsed(subject)
        self.first = self._latest = checked(build_network(self._spec({}), self._data))

    def load(self, changes: Mapping[str, Any]) -> Network:
        """Data is opened again only if a change bears on it."""
        loaded, latest = self._spec(changes), self._latest
        same = _data_settings(loaded) == _data_settings(latest.loaded)
        datasets = latest.datasets if same else None
        self._latest = checked(build_network(loaded, self._data, datasets=datasets))
        return self._latest

    def choices(self) -> dict[str, list[str]]:
        whole = with_borrowed_files(self._root).table("a spec")
        listed = whole.get("choices", NOTHING).table("choices")
        return {name: [str(word.plain()) for word in row.items()] for name, row in listed.items()}

    def _spec(self, changes: Mapping[str, Any]) -> LoadedSpec:
        loaded = load_spec(self._root, {**self.changes, **changes})
        return replace(loaded, is_saved=False)


def _parsed(source: Source) -> Any:
    """Parsing a file takes longer than the rest of loading. `load_spec` refuses other sources."""
    if isinstance(source, str | Path):
        return read_file(catalogue.locate(source))
    return read_mapping(source) if isinstance(source, Mapping) else source


def _data_settings(loaded: LoadedSpec) -> tuple[str, dict[str, float]]:
    text = repr(loaded.spec.data)
    read = loaded.parameters.keys() & set(re.findall(NAME, text))
    return text, {name: loaded.parameters[name].value for name in read}
