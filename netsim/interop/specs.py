"""Writes a network as a spec that needs no other spec."""

import os
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from netsim.api import load
from netsim.errors import SpecError
from netsim.language.spec.document import MAX_BYTES
from netsim.language.spec.loader import Source
from netsim.model.network import Network
from netsim.model.plain_spec import written_out
from netsim.model.spec_text import as_yaml, data_in_memory, resolved_mapping
from netsim.results.files import file_names, new_file, refuse_existing
from netsim.simulation.runs import chosen_seed

# Longer lists go into files beside the spec, if it has a place.
MAX_INLINE_VALUES = 10_000
Writer = Callable[[Path], object]


def to_yaml(
    network: Network | Source, path: str | Path | None = None, seed: int | None = None
) -> str:
    """The spec with its types, copies and changes written out; saved too, if given a path.

    Data that was given in memory, and long lists, are saved in files beside it.

    >>> "groups:" in to_yaml("oja")
    True
    """
    network = network if isinstance(network, Network) else load(network)
    whole, in_memory = resolved_mapping(network), data_in_memory(network.given_data)
    if path is None and in_memory:
        cause = f"the data '{next(iter(in_memory))}' was given in memory, and needs a file"
        raise SpecError(None, cause, "Give to_yaml a path.")
    whole |= {} if seed is None else {"seed": chosen_seed(network, seed)}
    beside = _Beside(Path(path or "spec"))
    for name, given in in_memory.items():
        # The paths of a list stand as they are; anything else gets a file.
        are_paths = isinstance(given, list | tuple) and isinstance(given[0], str | os.PathLike)
        files = [str(Path(file).expanduser().absolute()) for file in given] if are_paths else None
        source = {name: files[0] if files else beside.data(name, given)}
        entry = written_out(network.loaded, source)["data"][name]
        entry["file" if "file" in entry else "images"] = files or source[name]
        whole["data"][name] = entry
    if path is not None:
        beside.long_lists(network, whole)
    text = _layout_note(network) + as_yaml(whole)
    if len(text.encode()) > MAX_BYTES:
        way_out = "Move its lists to files." if path else "Give to_yaml a path."
        raise SpecError(None, f"the spec would be over {MAX_BYTES:,} bytes", way_out)
    if path is not None:
        beside.write(text)
    return text


def _layout_note(network: Network) -> str:
    names = ", ".join(sorted(network.loaded.shaping & network.loaded.parameters.keys()))
    return names and f"# The copies are written out, and no longer follow: {names}.\n"


def _graph(pairs: list[tuple[int, int]], values: Mapping[str, list[Any]]) -> "nx.DiGraph[int]":
    graph: nx.DiGraph[int] = nx.DiGraph(pairs)
    for name, column in values.items():
        given = {
            pair: value for pair, value in zip(pairs, column, strict=False) if value is not None
        }
        nx.set_edge_attributes(graph, given, name)
    return graph


class _Beside:
    """The files that go with a spec. None is written unless all have a free name."""

    def __init__(self, path: Path) -> None:
        self.path, self.labels = path, list[str]()
        self.writers: dict[Path, Writer] = {}

    def _add(self, label: str, suffix: str, writer: Writer) -> str:
        self.labels.append(f"{self.path.stem}.{label}")
        name = file_names(self.labels)[-1] + suffix
        self.writers[self.path.with_name(name)] = writer
        return name

    def data(self, name: str, given: Any) -> str:
        if isinstance(given, pd.DataFrame):
            columns = {str(key): column.to_numpy() for key, column in given.items()}
            return self._add(name, ".csv", partial(pd.DataFrame(columns).to_csv, index=False))
        named = given if isinstance(given, Mapping) else {"inputs": given}
        arrays = {str(key): np.asarray(values) for key, values in named.items()}
        plain: Any = {
            key: array.astype(str) if array.dtype.kind == "O" else array
            for key, array in arrays.items()
        }
        return self._add(name, ".npz", partial(np.savez, **plain))

    def long_lists(self, network: Network, whole: dict[str, Any]) -> None:
        for owner, body in (whole["groups"] | whole.get("synapses", {})).items():
            for slot, values in network.parts[owner].initial.items():
                is_long = isinstance(values, np.ndarray) and values.size > MAX_INLINE_VALUES
                if is_long and isinstance(body.get("initial", {}).get(slot.name), list):
                    file = self._add(str(slot), ".npy", partial(np.save, arr=np.asarray(values)))
                    body["initial"][slot.name] = {"file": file}
            connect = body.get("connect")
            if isinstance(connect, dict) and len(connect.get("pairs", ())) > MAX_INLINE_VALUES:
                graph = _graph(connect.pop("pairs"), connect.pop("values", {}))
                writer = partial(nx.write_graphml, graph)
                connect["graph"] = self._add(owner, ".graphml", writer)

    def write(self, text: str) -> None:
        self.writers[self.path] = lambda path: path.write_text(text, encoding="utf-8")
        refuse_existing(self.writers)
        for path, writer in self.writers.items():
            with new_file(path) as scratch:
                writer(scratch)
