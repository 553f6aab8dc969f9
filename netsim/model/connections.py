"""Reads `connect`: which pairs of neurons may have a synapse."""

import math
from typing import Literal

import numpy as np

from netsim.errors import Place, SpecError
from netsim.language.equations import brian
from netsim.language.equations.quantities import read_amount, read_count
from netsim.language.equations.translator import require_unit
from netsim.language.equations.tree import Expr, Num, Param
from netsim.language.spec.base import Amount
from netsim.language.spec.schema import Connect, listed
from netsim.model.definitions import Definitions
from netsim.model.parts import Rule
from netsim.model.windows import Shape, Windows, fields, patches


def read_rule(definitions: Definitions, owner: str) -> Rule:
    declared = definitions.declared
    body, place = declared.spec.synapses[owner], declared.place(owner, "connect")
    source, target = (definitions.scopes.shapes[group] for group in (body.source, body.target))
    connect = body.connect
    if connect == "one_to_one":
        _require_equal(math.prod(source), math.prod(target), "neurons", place)
        return Rule(place, np.repeat(np.arange(math.prod(source)), 2).reshape(-1, 2))
    if connect == "modules":
        _require_equal(source[0], target[0], "modules along their first axis", place)
    if isinstance(connect, str):
        return Rule(place, "modules" if connect == "modules" else "all")

    def read(key: str, raw: Amount | None) -> Expr | None:
        if raw is None:
            return None
        here = declared.place(owner, "connect", key)
        found = read_amount(raw, definitions.scopes.of(owner), here, f"{owner}.{key}")
        expr = require_unit(found, brian.dimensionless(), f"`{key}`", here)
        if key == "p" and isinstance(expr, Num | Param) and not 0 <= expr.value <= 1:
            raise SpecError(here, f"{expr.value:g} is no probability", "Give one from 0 to 1.")
        return definitions.expand(owner, expr, at_start=True)

    candidates = _candidates(definitions, owner, connect, source, target)
    return Rule(place, candidates, read("where", connect.where), read("p", connect.p))


def _require_equal(source: int, target: int, what: str, place: Place) -> None:
    if source != target:
        cause = f"the groups need equally many {what}, but have {source} and {target}"
        raise SpecError(place, cause, "Change a size, or the rule.")


def _candidates(
    definitions: Definitions, owner: str, connect: Connect, source: Shape, target: Shape
) -> Literal["all"] | Windows | np.ndarray:
    declared = definitions.declared
    place = declared.place(owner, "connect")
    given = (connect.field, connect.patches or None, connect.pairs, connect.graph)
    if sum(item is not None for item in given) > 1:
        raise SpecError(place, "field, patches, pairs and graph exclude each other", "Keep one.")

    def rows_and_columns(raw: Amount | list[Amount], least: int) -> tuple[int, int]:
        counts = [
            read_count(count, declared.loaded.parameters, place, least) for count in listed(raw)
        ]
        if len(counts) not in (1, 2):
            raise SpecError(place, "a window has two axes", "Give a count, or [rows, columns].")
        return (counts[0] if len(source) > 1 or len(counts) > 1 else 1), counts[-1]

    stride = rows_and_columns(connect.stride, 1)
    if stride != (1, 1) and connect.field is None and not connect.patches:
        declared.loaded.refuse(place, "`stride` needs `field` or `patches`", "Add one.")
    if connect.field is not None:
        return fields(source, target, rows_and_columns(connect.field, 1), stride, place)
    if connect.patches:
        return patches(source, target, stride, place)
    if connect.pairs is not None:
        return _checked(np.array(connect.pairs, dtype=float).reshape(-1, 2), source, target, place)
    return "all"


def _checked(pairs: np.ndarray, source: Shape, target: Shape, place: Place) -> np.ndarray:
    sizes = [math.prod(source), math.prod(target)]
    if len(outside := pairs[((pairs < 0) | (pairs >= sizes)).any(axis=1)]):
        raise SpecError(
            place,
            f"the pair [{outside[0, 0]:g}, {outside[0, 1]:g}] lies outside groups of "
            f"{sizes[0]} and {sizes[1]} neurons",
            "Pairs are [source, target], counted from 0.",
        )
    unique, counts = np.unique(pairs.astype(np.int64), axis=0, return_counts=True)
    if len(unique) < len(pairs):
        cause = f"the pair {unique[counts.argmax()].tolist()} is listed twice"
        raise SpecError(place, cause, "A second synapse needs a second synapse set.")
    return unique
