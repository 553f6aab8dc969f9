"""Reads `connect`: which pairs of neurons may have a synapse."""

import math

import numpy as np

from netsim.errors import Place, SpecError
from netsim.language.equations import brian
from netsim.language.equations.quantities import read_amount, read_count
from netsim.language.equations.translator import require_unit
from netsim.language.equations.tree import Expr, Num, Param
from netsim.language.spec.base import Amount
from netsim.language.spec.schema import Connect, listed
from netsim.model.definitions import Definitions
from netsim.model.memory import require_memory
from netsim.model.parts import Rule

Shape = tuple[int, ...]


def read_rule(definitions: Definitions, owner: str) -> Rule:
    declared = definitions.declared
    body, place = declared.spec.synapses[owner], declared.place(owner, "connect")
    source, target = (definitions.scopes.shapes[group] for group in (body.source, body.target))
    connect = body.connect
    if connect == "one_to_one":
        _require_equal(math.prod(source), math.prod(target), "neurons", place)
        return Rule(place, "pairs", np.repeat(np.arange(math.prod(source)), 2).reshape(-1, 2))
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

    pairs = _candidates(definitions, owner, connect, source, target)
    pattern = "all" if pairs is None else "pairs"
    return Rule(place, pattern, pairs, read("where", connect.where), read("p", connect.p))  # type: ignore[arg-type]


def _require_equal(source: int, target: int, what: str, place: Place) -> None:
    if source != target:
        cause = f"the groups need equally many {what}, but have {source} and {target}"
        raise SpecError(place, cause, "Change a size, or the rule.")


def _candidates(
    definitions: Definitions, owner: str, connect: Connect, source: Shape, target: Shape
) -> np.ndarray | None:
    declared = definitions.declared
    place = declared.place(owner, "connect")
    given = (connect.field, connect.patches or None, connect.pairs, connect.graph)
    if sum(item is not None for item in given) > 1:
        raise SpecError(place, "field, patches, pairs and graph exclude each other", "Keep one.")

    def rows_and_columns(raw: Amount | list[Amount], least: int) -> tuple[int, int]:
        counts = [read_count(it, declared.loaded.parameters, place, least) for it in listed(raw)]
        if len(counts) not in (1, 2):
            raise SpecError(place, "a window has two axes", "Give a count, or [rows, columns].")
        return (counts[0] if len(source) > 1 or len(counts) > 1 else 1), counts[-1]

    stride = rows_and_columns(connect.stride, 1)
    if stride != (1, 1) and connect.field is None and not connect.patches:
        declared.loaded.refuse(place, "`stride` needs `field` or `patches`", "Add one.")
    if connect.field is not None:
        return _fields(source, target, rows_and_columns(connect.field, 1), stride, place)
    if connect.patches:
        return _patches(source, target, stride, place)
    if connect.pairs is not None:
        return _checked(np.array(connect.pairs, dtype=float).reshape(-1, 2), source, target, place)
    return None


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


def _windows(
    source: Shape, window: tuple[int, int], stride: tuple[int, int], place: Place
) -> np.ndarray:
    """Source indices by (sheet, window's row, window's column, row within, column within)."""
    sheet = (1, *source)[-2:]
    if window[0] > sheet[0] or window[1] > sheet[1]:
        cause = f"a window of {list(window)} does not fit in a source of {list(sheet)}"
        raise SpecError(place, cause, "Make it smaller.")
    indices = np.arange(math.prod(source)).reshape(-1, *sheet)
    views = np.lib.stride_tricks.sliding_window_view(indices, window, axis=(1, 2))  # type: ignore[call-overload]
    return views[:, :: stride[0], :: stride[1]]


def _fields(
    source: Shape, target: Shape, window: tuple[int, int], stride: tuple[int, int], place: Place
) -> np.ndarray:
    windows = _windows(source, window, stride, place)
    grid = windows.shape[1:3] if len(source) > 1 else windows.shape[2:3]
    if target[-len(grid) :] != grid:
        raise SpecError(
            place,
            f"the windows form a grid of {list(grid)}, but the target's size is {list(target)}",
            "End the target's size with that grid; axes before it are feature maps.",
        )
    maps = math.prod(target) // math.prod(grid)
    require_memory(32 * maps * windows.size, "these connections", place)
    seen = np.moveaxis(windows, 0, 2).reshape(math.prod(grid), -1)
    targets = np.repeat(np.arange(math.prod(target)), seen.shape[1])
    return np.column_stack([np.tile(seen.ravel(), maps), targets])


def _patches(source: Shape, target: Shape, stride: tuple[int, int], place: Place) -> np.ndarray:
    rows, columns = (1, *target)[-2:] if len(source) > 1 else (1, target[-1])
    windows = _windows(source, (rows, columns), stride, place)
    if windows.size != math.prod(target):
        raise SpecError(
            place,
            f"the source holds {math.prod(windows.shape[:3])} patches of {[rows, columns]} at "
            f"this stride, but the target's size is {list(target)}",
            "Give the target the size [patches, rows, columns].",
        )
    return np.column_stack([windows.ravel(), np.arange(windows.size)])
