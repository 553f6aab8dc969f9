"""Parameter values that a stage or a step sets for itself."""

import re
from collections.abc import Mapping
from functools import cached_property

import networkx as nx

from netsim.equations.quantities import Parameters, Quantity, read_quantity
from netsim.equations.syntax import NAME
from netsim.errors import Place, SpecError, suggest
from netsim.model.definitions import Definitions
from netsim.spec.base import Amount
from netsim.spec.loading import evaluate_parameters, require_same_units

Changes = Mapping[str, Amount | Quantity]


class Settings:
    def __init__(self, definitions: Definitions) -> None:
        self.declared = definitions.declared
        self.loaded = definitions.declared.loaded

    def amended(self, before: Changes, given: Changes, place: Place) -> Changes:
        """`before` with checked changes on top. Their expressions read the values before them."""
        changes, known = dict(before), self.values(before)
        for name, raw in given.items():
            if name not in known:
                raise SpecError(place, f"there is no parameter '{name}'", suggest(name, known))
            if name in self._shaping:
                raise SpecError(
                    place,
                    f"'{name}' cannot change during a run, as {self._shaping[name]} depends on it",
                    "Set it for the whole run, with --set.",
                )
            found = read_quantity(raw, known, place)
            require_same_units({name: known[name]}, {name: found}, place)
            changes[name] = found
        return changes

    def values(self, changes: Changes) -> Parameters:
        if not changes:
            return self.loaded.parameters
        return evaluate_parameters({**self.loaded.spec.parameters, **changes}, self.loaded.places)

    def differences(self, changes: Changes) -> dict[str, float]:
        own = self.loaded.parameters
        return {name: it.value for name, it in self.values(changes).items() if it != own[name]}

    @cached_property
    def _shaping(self) -> dict[str, str]:
        """The parameters that the network is built from, each with something that needs it."""
        spec = self.loaded.spec
        reads: nx.DiGraph[str] = nx.DiGraph()
        roots: dict[str, tuple[str | None, object]] = {
            "dt": (None, spec.dt),
            "the spec's layout": (None, sorted(self.loaded.shaping)),
            **{
                f"the data '{name}'": (None, _values(it.model_dump()))
                for name, it in spec.data.items()
            },
        }
        for owner, body in self.declared.bodies.items():
            keys = {"size", "initial", "connect", "delay", "spikes"}
            for key, value in body.model_dump(include=keys).items():
                roots[f"`{key}` of '{owner}'"] = (owner, _values(value))
        sources = roots | {name: (None, raw) for name, raw in spec.parameters.items()}
        for owner, equations in self.declared.equations.items():
            derived = {name: it for name, it in equations.items() if it.kind == "subexpression"}
            sources |= {f"{owner}.{name}": (owner, it.text) for name, it in derived.items()}
        for label, (inside, text) in sources.items():
            reads.add_node(label)
            for word in re.findall(rf"(?<![\w.]){NAME}", str(text)):
                variable = self.declared.resolve(inside, word) if inside else None
                reads.add_edge(label, str(variable[0]) if variable else word)
        found = ((name, root) for root in roots for name in nx.descendants(reads, root))
        return {name: root for name, root in found if name in spec.parameters}


def _values(entry: object) -> list[object]:
    """The texts in an entry, without its keys."""
    if isinstance(entry, dict | list | tuple):
        inner = entry.values() if isinstance(entry, dict) else entry
        return [text for item in inner for text in _values(item)]
    return [entry] if isinstance(entry, str) else []
