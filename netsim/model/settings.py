"""Parameter values that a stage or a step sets for itself."""

import re
from collections.abc import Mapping
from functools import cached_property

from netsim.errors import Place, SpecError, suggest
from netsim.language.equations.quantities import Parameters, Quantity, read_amount, read_quantity
from netsim.language.equations.syntax import NAME
from netsim.language.equations.translator import Scope
from netsim.language.equations.tree import Expr, Param
from netsim.language.spec.base import Amount
from netsim.language.spec.loader import evaluate_parameters, require_same_units
from netsim.language.spec.schema import Body, FromFile, GroupSpec, SynapsesSpec
from netsim.model.definitions import Definitions

Changes = Mapping[str, Amount | Quantity]


class Settings:
    def __init__(self, definitions: Definitions) -> None:
        self.definitions, self.declared = definitions, definitions.declared
        self.loaded = definitions.declared.loaded

    def amended(self, before: Changes, given: Changes, place: Place) -> Changes:
        """`before` with checked changes on top. Their expressions read the values before them."""
        changes, known = dict(before), self.values(before)
        for name, raw in given.items():
            if name not in known:
                raise SpecError(place, f"there is no parameter '{name}'", suggest(name, known))
            if name in self._shaping:
                self.loaded.refuse(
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
        return {
            name: changed.value
            for name, changed in self.values(changes).items()
            if changed != own[name]
        }

    @cached_property
    def _shaping(self) -> dict[str, str]:
        """The parameters that the network is built from, each with something that needs it."""
        spec = self.loaded.spec
        needs = {"dt": self._read_by(spec.dt), "the spec's layout": set(self.loaded.shaping)}
        for name, data in spec.data.items():
            # Formulas are read by the data set, so only their words are known here.
            needs[f"the data '{name}'"] = _words(" ".join(texts_in(data.model_dump())))
        for owner, body in self.declared.bodies.items():
            for key, entry in _amounts(body).items():
                needs[f"`{key}` of '{owner}'"] = self._read_by(entry, owner)
        found = {name: what for what, names in needs.items() for name in names}
        for name, raw in reversed(spec.parameters.items()):
            if name in found:
                found = dict.fromkeys(self._read_by(raw), found[name]) | found
        return found

    def _read_by(self, entry: object, owner: str | None = None) -> set[str]:
        """The parameters in an entry's expressions, with subexpressions and sums written out."""
        scopes = self.definitions.scopes
        scope = scopes.of(owner) if owner else Scope(scopes.parameters)
        found = set[str]()
        for text in set(texts_in(entry)):
            value = read_amount(text, scope, Place()).expr
            if owner:
                value = self.definitions.expand(owner, value, at_start=True)
            found |= _parameters_in(value)
        return found


def _amounts(body: Body) -> dict[str, object]:
    """What is worked out only once, by its key."""
    initial = [raw for raw in body.initial.values() if not isinstance(raw, FromFile)]
    if isinstance(body, GroupSpec):
        return {"initial": initial, "size": body.size, "spikes": body.spikes and body.spikes.times}
    assert isinstance(body, SynapsesSpec)
    rule = body.connect
    connect = [] if isinstance(rule, str) else [rule.where, rule.p, rule.field, rule.stride]
    return {"initial": initial, "connect": connect, "delay": body.delay}


def _parameters_in(value: Expr) -> set[str]:
    found = set[str]()
    seen, waiting = {value}, [value]
    while waiting:
        for parameter in waiting.pop().find(Param):
            if isinstance(parameter.origin, str):
                found.add(parameter.origin)
            elif isinstance(parameter.origin, Expr) and parameter.origin not in seen:
                seen.add(parameter.origin)
                waiting.append(parameter.origin)
    return found


def _words(text: str) -> set[str]:
    return set(re.findall(rf"(?<![\w.]){NAME}", text))


def texts_in(entry: object) -> list[str]:
    """The texts in an entry, without its keys."""
    if isinstance(entry, dict | list | tuple):
        inner = entry.values() if isinstance(entry, dict) else entry
        return [text for item in inner for text in texts_in(item)]
    return [entry] if isinstance(entry, str) else []
