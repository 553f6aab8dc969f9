"""Tells whether the files and the data that a sweep reads are still the same."""

import contextlib
import hashlib
import platform
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from netsim.api import load
from netsim.errors import SpecError
from netsim.model.network import Network
from netsim.results.spec_text import paths_in
from netsim.simulation.trained.kept_files import graphs
from netsim.sweeps.points import digest


class Files(NamedTuple):
    """The files that a spec reads, as they were when the sweep began."""

    spec: dict[str, Any]
    """One that reads the same files."""
    stamp: str
    """Of the files' sizes and dates, which are quick to compare."""
    fingerprint: str
    """Of all that the spec's network takes from them."""

    def confirmed(self, data: Mapping[str, Any]) -> "Files":
        """With the stamp that they have here and now. Refuses files that hold other data."""
        stamp = stamp_of(self.spec)
        if stamp != self.stamp and fingerprint_of(load(self.spec, {}, data)) != self.fingerprint:
            cause = f"the files on {platform.node()} differ from those that the sweep began with"
            raise SpecError(None, cause, "Put them back, and give the same command again.")
        return self._replace(stamp=stamp)


def fingerprint_of(network: Network) -> str:
    given = [value for part in network.parts.values() for value in part.initial.values()]
    arrays: list[Any] = [*given, *(synapses.rule.pairs for synapses in network.synapses.values())]
    hashes = [
        hashlib.sha256(array.tobytes()).hexdigest()
        for array in arrays
        if isinstance(array, np.ndarray)
    ]
    # Only a graph's file can hold delays. The spec's own are part of its digest.
    for name in graphs(network.loaded.spec):
        as_read = network.definitions.declared.spec.synapses[name].delay
        if as_read != network.loaded.spec.synapses[name].delay:
            hashes.append(digest(as_read))
    return digest([*hashes, *(dataset.fingerprint() for dataset in network.datasets.values())])


def stamp_of(spec: dict[str, Any]) -> str:
    stamps = []
    for named in map(Path, paths_in(spec)):
        for path in [named, *sorted(named.rglob("*"))]:
            with contextlib.suppress(OSError):  # Loading the spec will name the fault.
                status = path.stat()
                stamps.append((str(path), status.st_size, status.st_mtime_ns))
    return digest(stamps)


def files_of(
    specs: Mapping[str, dict[str, Any]],
    data: Mapping[str, Any],
    base: dict[str, Any],
    fingerprint: str,
) -> dict[str, Files]:
    """For each spec that reads files. `fingerprint` is that of `base`."""
    by_paths = {tuple(paths_in(base)): Files(base, stamp_of(base), fingerprint)}
    found = {}
    for key, spec in specs.items():
        if paths := tuple(paths_in(spec)):
            with contextlib.suppress(SpecError):  # Its points will be refused one by one.
                if paths not in by_paths:
                    stamp = stamp_of(spec)
                    by_paths[paths] = Files(spec, stamp, fingerprint_of(load(spec, {}, data)))
                found[key] = by_paths[paths]
    return found
