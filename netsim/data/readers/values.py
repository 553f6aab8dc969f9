"""Samples written out in the spec."""

import re
from typing import Any

import numpy as np

from netsim.data.entry import Entry
from netsim.data.source import Array, Source
from netsim.language.equations.foreign_units import in_si
from netsim.language.equations.quantities import read_quantity

_WORDS = re.compile(r"[^\W\d][\w -]*")


def read_values(values: dict[str, list[Any]], entry: Entry) -> Source:
    arrays = {name: _array(entries, entry.at(name)) for name, entries in values.items()}
    if not arrays:
        raise entry.error("there are no fields", "Write values: {NAME: [SAMPLE, ...]}.")
    first, *others = arrays
    for name in others:
        if len(values[name]) != len(values[first]):
            raise entry.at(name).error(
                f"'{name}' has {len(values[name])} samples, but '{first}' has {len(values[first])}",
                "Give each field one entry per sample.",
            )
    return Source("the values", arrays)


def _array(entries: list[Any], entry: Entry) -> Array:
    if entries and all(_is_label(item, entry) for item in entries):
        return Array(np.array(entries))
    converted, dim = in_si(entries, entry.place)
    if converted is not entries:
        return Array(converted, dim=dim)
    try:
        grid = np.array(entries, object)
    except (ValueError, RuntimeError):
        raise entry.error("the samples differ in shape, or nest too deeply") from None
    if not grid.size:
        raise entry.error("there are no values", "Give one entry per sample.")
    numbers = np.empty(grid.size)
    dims: dict[Any, Any] = {}
    for k, item in enumerate(grid.ravel()):
        item = item.item() if isinstance(item, np.generic) else item
        if isinstance(item, str):
            quantity = read_quantity(item, entry.parameters, entry.place)
            numbers[k] = quantity.value
            dims.setdefault(None if quantity.dim.is_dimensionless else quantity.dim, item)
        elif isinstance(item, int | float) and abs(item) < 1e308:
            numbers[k] = item
            if item != 0:  # A bare 0 goes with any unit.
                dims.setdefault(None, item)
        elif isinstance(item, list | tuple):
            raise entry.error("the samples differ in shape", "Give each the same number of values.")
        else:
            raise entry.error(f"{str(item)[:60]} is not a number or a quantity")
    if len(dims) > 1:
        one, other, *_ = dims.values()
        raise entry.error(f"'{one}' and '{other}' have different units", "Use one kind of unit.")
    is_text = all(isinstance(item, str) for item in entries)
    spellings = grid if is_text else None
    return Array(numbers.reshape(grid.shape), dim=next(iter(dims), None), spellings=spellings)


def _is_label(item: Any, entry: Entry) -> bool:
    if not isinstance(item, str) or not _WORDS.fullmatch(item):
        return False
    return not any(word == "pi" or word in entry.parameters for word in re.findall(r"\w+", item))
