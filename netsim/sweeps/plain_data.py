"""Data given in memory, as JSON and plain arrays, and as objects that read like it again."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from netsim.errors import Place
from netsim.language.equations import brian
from netsim.language.equations.foreign_units import in_si


def taken_apart(given: Any, arrays: dict[str, np.ndarray]) -> dict[str, Any]:
    """For data that has loaded without a fault. Its arrays are added to `arrays`."""
    if isinstance(given, pd.DataFrame):
        return {"frame": {str(name): _column(column, arrays) for name, column in given.items()}}
    if isinstance(given, Mapping):
        return {"mapping": {str(name): _values(given[name], arrays) for name in given}}
    if isinstance(given, list | tuple) and all(isinstance(p, str | os.PathLike) for p in given):
        return {"as_is": [str(Path(path).expanduser().absolute()) for path in given]}
    return {"as_is": None} if given is None else _values(given, arrays)


def _column(column: pd.Series, arrays: dict[str, np.ndarray]) -> dict[str, Any]:
    if column.dtype.kind in "biuf":
        return _values(column.to_numpy(float, na_value=np.nan), arrays)
    cells = zip(column, column.isna(), strict=True)
    return {"as_is": [None if is_missing else str(cell) for cell, is_missing in cells]}


def _values(given: Any, arrays: dict[str, np.ndarray]) -> dict[str, Any]:
    values, dim = in_si(given, Place())
    if isinstance(given, list | tuple) and values is not given:
        return {"list": [_values(signal, arrays) for signal in given]}
    array = np.asarray(values)
    if np.ma.is_masked(values) and array.dtype.kind in "biuf":
        array = np.ma.filled(values.astype(float), np.nan)
    key = str(len(arrays))
    arrays[key] = array.astype(str) if array.dtype == object else array
    period = None
    if hasattr(given, "t_start") and not hasattr(given, "waveforms"):  # Neo's sampled signals.
        period = float(in_si(getattr(given, "sampling_period", 0), Place())[0])
    return {"array": key, "powers": dim and dim.powers, "period": period}


def restored(plain: dict[str, Any], arrays: Mapping[str, np.ndarray]) -> Any:
    match plain:
        case {"frame": columns}:
            return pd.DataFrame(restored({"mapping": columns}, arrays))
        case {"mapping": entries}:
            return {name: restored(entry, arrays) for name, entry in entries.items()}
        case {"list": signals}:
            return [restored(signal, arrays) for signal in signals]
        case {"array": key, "powers": powers, "period": period}:
            return _signal(arrays[key], powers, period) if powers or period else arrays[key]
    return plain["as_is"]


def _signal(values: np.ndarray, powers: list[float] | None, period: float | None) -> Any:
    """Brian2's quantities carry the unit, as every worker has that library."""
    units = brian.brian2().units.fundamentalunits

    class Signal(units.Quantity):  # type: ignore[name-defined]
        if period:
            t_start, sampling_period = 0.0, period

    return Signal(values, units.get_or_create_dimension(powers or [0] * 7), force_quantity=True)
