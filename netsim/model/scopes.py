"""What each name means inside a group or a synapse set."""

import math
import re
from collections.abc import Mapping

from netsim.language.equations import brian
from netsim.language.equations.formulas import coordinates
from netsim.language.equations.quantities import parameter_names
from netsim.language.equations.translator import Scope, Typed, plain
from netsim.language.equations.tree import ONE, ZERO, Expr, Name, Param, call
from netsim.model.declarations import Declarations
from netsim.model.terms import (
    SAMPLE,
    SIDES,
    TIME,
    UPDATES,
    At,
    Index,
    Reduction,
    Total,
    on_side,
)

Shapes = Mapping[str, tuple[int, ...]]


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
        return Scope({**scope.names, **more}, scope.reduce, scope.advice) if more else scope

    def noise(self, owner: str, text: str) -> dict[str, Typed]:
        """The white-noise terms that a differential equation mentions."""
        names = re.findall(r"\bxi(?:_\w+)?\b", text)
        return {name: Typed(Name(f"{owner}.{name}"), brian.seconds() ** -0.5) for name in names}

    def _own(self, owner: str) -> dict[str, Typed]:
        variables = self.declared.variables[owner]
        return {name: Typed(item.var, item.dim) for name, item in variables.items()}

    def _positions(self, group: str) -> dict[str, Expr]:
        shape = self.shapes[group]
        sizes = tuple(Param((group, axis), float(size)) for axis, size in enumerate(shape))
        found = coordinates(sizes, Index(group))  # type: ignore[arg-type]
        if len(shape) == 1:
            found |= {"col": Index(group), "row": ZERO, "module": ZERO}
        return found | {"N": Param((group, "N"), float(math.prod(shape)))}

    def _group(self, owner: str) -> Scope:
        built_in = {name: plain(expr) for name, expr in self._positions(owner).items()}
        names = self.clocks | built_in | self.parameters | self._own(owner)
        return Scope(names, lambda function, term: Reduction(term, owner, function), _advice)

    def _synapses(self, owner: str) -> Scope:
        groups = {side: self.declared.group_at(owner, side) for side in SIDES}
        built_in = {
            f"{name}_{side}": on_side(expr, side)
            for side in SIDES
            for name, expr in self._positions(groups[side]).items()
        }
        built_in |= self._distances(built_in, *(self.shapes[groups[side]] for side in SIDES))
        built_in |= {"i": built_in["i_pre"], "j": built_in["i_post"]}
        built_in |= {
            "N_incoming": At(Total(ONE, owner, "post"), "post"),
            "N_outgoing": At(Total(ONE, owner, "pre"), "pre"),
        }
        names = self.clocks | {name: plain(expr) for name, expr in built_in.items()}
        names |= self.parameters
        for side, ending in (("post", ""), ("post", "_post"), ("pre", "_pre")):
            for name, item in self._own(groups[side]).items():  # type: ignore[index]
                names[name + ending] = Typed(At(item.expr, side), item.dim)  # type: ignore[arg-type]

        def advice(name: str) -> str | None:
            if name == "N":
                return "In synapses, write N_pre or N_post."
            if f"{name}_pre" in names and f"{name}_post" not in names:
                return f"Did you mean '{name}_pre'?"
            return _advice(name)

        return Scope(names | self._own(owner), None, advice)

    @staticmethod
    def _distances(
        names: Mapping[str, Expr], source: tuple[int, ...], target: tuple[int, ...]
    ) -> dict[str, Expr]:
        """In steps of the source's grid, with the target's grid stretched over the same sheet."""
        straight = wrapped = ZERO
        grids = zip(("row", "col"), (1, *source)[-2:], (1, *target)[-2:], strict=True)
        for axis, across, count in grids:
            stretched = (names[f"{axis}_post"] + 0.5) * (across / count) - 0.5
            apart = call("abs", names[f"{axis}_pre"] - stretched)
            straight += call("**", apart, 2)
            wrapped += call("**", call("minimum", apart, call("-", across, apart)), 2)
        return {"distance": call("sqrt", straight), "ring_distance": call("sqrt", wrapped)}


def _advice(name: str) -> str | None:
    if name == "xi" or name.startswith("xi_"):
        return "White noise belongs in a differential equation; elsewhere use randn()."
    return None
