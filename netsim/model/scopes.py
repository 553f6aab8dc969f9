"""What each name means inside a group or a synapse set."""

import math
import re
from collections.abc import Callable, Collection, Iterator, Mapping

from netsim.language.equations import brian
from netsim.language.equations.formulas import coordinates
from netsim.language.equations.quantities import parameter_names
from netsim.language.equations.translator import Scope, Typed, plain
from netsim.language.equations.tree import ONE, ZERO, Expr, Name, Param, call
from netsim.model.declarations import Declarations
from netsim.model.parts import Variable
from netsim.model.terms import (
    SAMPLE,
    SIDES,
    TIME,
    UPDATES,
    At,
    Index,
    Reduction,
    Side,
    Total,
    on_side,
)

Shapes = Mapping[str, tuple[int, ...]]

_POSITIONS = ("i", "col", "row", "module", "N")
_SIDED: dict[str, tuple[str, Side]] = {
    **{f"{name}_{side}": (name, side) for side in SIDES for name in _POSITIONS},
    "i": ("i", "pre"),
    "j": ("i", "post"),
}
_COUNTS: dict[str, Side] = {"N_incoming": "post", "N_outgoing": "pre"}
_DISTANCES = ("distance", "ring_distance")
_PAIR_NAMES = {*_SIDED, *_COUNTS, *_DISTANCES}
# A bare name is the target's.
_ENDINGS: list[tuple[Side, str]] = [("post", ""), ("post", "_post"), ("pre", "_pre")]


class Scopes:
    def __init__(self, declared: Declarations, shapes: Shapes, dt: Param) -> None:
        self.declared, self.shapes = declared, shapes
        self.parameters = parameter_names(declared.loaded.parameters)
        self.clocks = {
            "t": Typed(TIME, brian.seconds()),
            "dt": Typed(dt, brian.seconds()),
            "sample": plain(SAMPLE),
            "updates": plain(UPDATES),
            "t_in_timesteps": plain(call("int", TIME / dt + 0.5)),
        }
        self._scopes: dict[str, Scope] = {}

    def of(self, owner: str, more: Mapping[str, Typed] | None = None) -> Scope:
        if owner not in self._scopes:
            make = self._group if owner in self.shapes else self._synapses
            self._scopes[owner] = make(owner)
        scope = self._scopes[owner]
        return Scope(_Layers(more, scope.names), scope.reduce, scope.advice) if more else scope

    def noise(self, owner: str, text: str) -> dict[str, Typed]:
        """The white-noise terms that a differential equation mentions."""
        names = re.findall(r"\bxi(?:_\w+)?\b", text)
        return {name: Typed(Name(f"{owner}.{name}"), brian.seconds() ** -0.5) for name in names}

    def _own(self, owner: str) -> dict[str, Typed]:
        variables = self.declared.variables[owner]
        return {name: Typed(item.var, item.dim) for name, item in variables.items()}

    def _group(self, owner: str) -> Scope:
        positions = _OnDemand(_POSITIONS, lambda name: plain(self._position(owner, name)))
        names = _Layers(self._own(owner), self.parameters, positions, self.clocks)
        return Scope(names, lambda function, term: Reduction(term, owner, function), _advice)

    def _position(self, group: str, name: str) -> Expr:
        shape = self.shapes[group]
        if name == "N":
            return Param((group, "N"), float(math.prod(shape)))
        if len(shape) == 1:
            return Index(group) if name in ("i", "col") else ZERO
        sizes = tuple(Param((group, axis), float(size)) for axis, size in enumerate(shape))
        return coordinates(sizes, Index(group))[name]

    def _synapses(self, owner: str) -> Scope:
        ends: dict[str, tuple[Variable, Side]] = {}
        for side, ending in _ENDINGS:
            for name, item in self.declared.variables[self.declared.group_at(owner, side)].items():
                ends[name + ending] = item, side

        def of_neuron(name: str) -> Typed:
            variable, side = ends[name]
            return Typed(At(variable.var, side), variable.dim)

        neurons = _OnDemand(ends, of_neuron)
        geometry = _OnDemand(_PAIR_NAMES, lambda name: plain(self._of_pair(owner, name)))
        names = _Layers(self._own(owner), neurons, self.parameters, geometry, self.clocks)

        def advice(name: str) -> str | None:
            if name == "N":
                return "In synapses, write N_pre or N_post."
            if f"{name}_pre" in names and f"{name}_post" not in names:
                return f"Did you mean '{name}_pre'?"
            return _advice(name)

        return Scope(names, None, advice)

    def _of_pair(self, owner: str, name: str) -> Expr:
        if name in _COUNTS:
            return At(Total(ONE, owner, _COUNTS[name]), _COUNTS[name])
        if name in _DISTANCES:
            return self._distance(owner, wraps=name == "ring_distance")
        position, side = _SIDED[name]
        return on_side(self._position(self.declared.group_at(owner, side), position), side)

    def _distance(self, owner: str, wraps: bool) -> Expr:
        """In steps of the source's grid, with the target's grid stretched over the same sheet."""
        source, target = ((1, *self.shapes[self.declared.group_at(owner, s)])[-2:] for s in SIDES)
        squared = ZERO
        for axis, across, count in zip(("row", "col"), source, target, strict=True):
            stretched = (self._of_pair(owner, f"{axis}_post") + 0.5) * (across / count) - 0.5
            apart = call("abs", self._of_pair(owner, f"{axis}_pre") - stretched)
            if wraps:
                apart = call("minimum", apart, call("-", across, apart))
            squared += call("**", apart, 2)
        return call("sqrt", squared)


class _Layers(Mapping[str, Typed]):
    """A name means what the first layer that has it says. No layer needs to be mutable."""

    def __init__(self, *layers: Mapping[str, Typed]) -> None:
        self._layers = layers

    def __getitem__(self, name: str) -> Typed:
        for layer in self._layers:
            if name in layer:
                return layer[name]
        raise KeyError(name)

    def __iter__(self) -> Iterator[str]:
        return iter({name: None for layer in reversed(self._layers) for name in layer})

    def __len__(self) -> int:
        return sum(1 for _ in self)


class _OnDemand(Mapping[str, Typed]):
    """Names whose expressions are made only when used, as most never are."""

    def __init__(self, names: Collection[str], make: Callable[[str], Typed]) -> None:
        self._names, self._make = names, make

    def __getitem__(self, name: str) -> Typed:
        if name not in self._names:
            raise KeyError(name)
        return self._make(name)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


def _advice(name: str) -> str | None:
    if name == "xi" or name.startswith("xi_"):
        return "White noise belongs in a differential equation; elsewhere use randn()."
    return None
