"""A result in a few lines of text."""

from collections.abc import Mapping

import numpy as np

from netsim.results.deferred import Array
from netsim.results.units import readable

MAX_LISTED = 8


def summarise(heading: str, measures: Mapping[str, Mapping[str, Array]], notes: list[str]) -> str:
    rows = {
        f"{stage}.{name}": describe(array)
        for stage, arrays in measures.items()
        for name, array in arrays.items()
    }
    width = max(map(len, rows), default=0)
    lines = [heading, *(f"  {name:<{width}}  {text}" for name, text in rows.items())]
    lines += [f"Note: {note}" for note in notes]
    # A stranger's text must not carry escape sequences to the terminal.
    return "\n".join("".join(c if c.isprintable() else " " for c in line) for line in lines)


def describe(array: Array) -> str:
    if "repeat" in array.dims and array.sizes["repeat"]:
        return f"{describe(array.isel(repeat=-1))} (last of {array.sizes['repeat']} repeats)"
    values = np.asarray(array).ravel()
    factor, symbol = readable(array.attrs.get("units"), values)
    if array.squeeze().ndim <= 1 and array.size <= MAX_LISTED:
        return f"{', '.join(_number(value, factor) for value in values)} {symbol}".strip()
    sizes = " x ".join(f"{size} {axis}" for axis, size in array.sizes.items())
    finite = values[np.isfinite(values)]
    if not finite.size:
        return f"no finite value ({sizes})"
    low, high = _number(finite.min(), factor), _number(finite.max(), factor)
    return f"{low} to {high} {symbol}".strip() + f" ({sizes})"


def _number(value: np.generic, factor: float) -> str:
    if value.dtype.kind == "b":
        return str(value).lower()
    number = float(value.item() * factor)
    return f"{number:.0f}" if number.is_integer() and abs(number) < 1e12 else f"{number:.5g}"
