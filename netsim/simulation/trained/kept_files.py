"""The initial values and connections that a spec took from files, as a result keeps them.

The keys are NAME.VARIABLE for initial values, and NAME/pairs and NAME/values for a graph.
"""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from netsim.language.equations.tree import Expr
from netsim.language.spec.loader import LoadedSpec
from netsim.language.spec.schema import Connect, FromFile, Spec
from netsim.model.network import Network
from netsim.model.terms import Slot


def from_files(spec: Spec) -> list[str]:
    """The variables whose initial values are in files."""
    bodies = {**spec.groups, **spec.synapses}
    return [
        f"{owner}.{name}"
        for owner, body in bodies.items()
        for name, given in body.initial.items()
        if isinstance(given, FromFile)
    ]


def graphs(spec: Spec) -> dict[str, Connect]:
    rules = {name: body.connect for name, body in spec.synapses.items()}
    return {name: rule for name, rule in rules.items() if isinstance(rule, Connect) and rule.graph}


def lost_in_training(network: Network) -> set[str]:
    """Variables from files for which the final state cannot stand in."""
    read = {node for expr in _read_at_start(network) for node in expr.find(Slot)}
    in_files = from_files(network.loaded.spec)
    return {
        str(item)
        for slot, item in network.stored.items()
        if str(item) in in_files
        and (item.role == "transient" or (item.role == "learned" and slot in read))
    }


def _read_at_start(network: Network) -> Iterator[Expr]:
    given: list[Any] = [value for part in network.parts.values() for value in part.initial.values()]
    for synapses in network.synapses.values():
        given += [synapses.delay, synapses.rule.condition, synapses.rule.probability]
    return (value for value in given if isinstance(value, Expr))


def kept_arrays(network: Network) -> dict[str, np.ndarray]:
    lost = lost_in_training(network)
    kept = {
        str(item): np.asarray(network.parts[item.owner].initial[slot])
        for slot, item in network.stored.items()
        if str(item) in lost
    }
    for name in graphs(network.loaded.spec):
        as_read = network.definitions.declared.spec.synapses[name].connect
        assert isinstance(as_read, Connect)
        values = json.dumps(as_read.values or {}, default=lambda array: array.tolist())
        kept[f"{name}/pairs"] = np.array(as_read.pairs, np.int64).reshape(-1, 2)
        kept[f"{name}/values"] = np.frombuffer(values.encode(), np.uint8)
    return kept


def with_kept_arrays(loaded: LoadedSpec, kept: Mapping[str, np.ndarray]) -> LoadedSpec:
    """A spec to build a network from, and not to save: the arrays stand in their files' place."""

    def filled(owner: str, body: Any) -> Any:
        initial = {name: kept.get(f"{owner}.{name}", given) for name, given in body.initial.items()}
        update: dict[str, Any] = {"initial": initial}
        if (pairs := kept.get(f"{owner}/pairs")) is not None:
            values = json.loads(kept[f"{owner}/values"].tobytes())
            listed = {"graph": None, "pairs": pairs, "values": values}
            update["connect"] = body.connect.model_copy(update=listed)
        return body.model_copy(update=update)

    bodies = {
        kind: {owner: filled(owner, body) for owner, body in getattr(loaded.spec, kind).items()}
        for kind in ("groups", "synapses")
    }
    return replace(loaded, spec=loaded.spec.model_copy(update=bodies))
