"""A result as CSV tables or as a NumPy archive."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from netsim.errors import Place, SpecError
from netsim.results.deferred import Dataset, xr
from netsim.results.files import file_names, new_file, refuse_existing
from netsim.results.result import RECORDINGS, Result

MAX_ROWS = 50_000_000


def to_npz(result: Result, path: Path) -> Path:
    arrays: dict[str, Any] = {}
    for key, table in _tables(result):
        for name, variable in table.variables.items():
            values = variable.values
            text_or_numbers = values.astype(str) if values.dtype.kind == "O" else values
            arrays[key if name == "value" else f"{key}/{name}"] = text_or_numbers
    with new_file(path) as scratch, scratch.open("wb") as file:
        np.savez(file, **arrays)
    return path


def to_csv(result: Result, folder: Path) -> list[Path]:
    tables = dict(_tables(result))
    paths = [folder / f"{name}.csv" for name in file_names(tables)]
    refuse_existing(paths)
    for key, table in tables.items():
        if (rows := max(variable.size for variable in table.variables.values())) > MAX_ROWS:
            cause = f"'{key}' would take {rows:,} rows, and the limit is {MAX_ROWS:,}"
            raise SpecError(Place(str(folder)), cause, "Use to_npz, or record less.")
    for path, table in zip(paths, tables.values(), strict=True):
        with new_file(path) as scratch:
            as_frame(table).to_csv(scratch, index=False)
    return paths


def _tables(result: Result) -> Iterator[tuple[str, Dataset]]:
    for name, array in result.state.stored.items():
        yield f"state/{name}", array.to_dataset(name="value")
    for stage_name, stage in result.stages.items():
        kinds = {kind: getattr(stage, kind).stored for kind in RECORDINGS}
        for kind, arrays in (kinds | {"measures": stage.measures}).items():
            for name, array in arrays.items():
                yield f"{stage_name}/{kind}/{name}", array.to_dataset(name="value")
        for name, spikes in stage.spikes.items():
            yield f"{stage_name}/spikes/{name}", spikes
        if stage.order is not None:
            axes = [*(f"outer_{n}" for n in range(stage.order.ndim - 1)), "trial"]
            yield f"{stage_name}/order", xr.Dataset({"value": (axes, stage.order)})


def as_frame(table: Dataset) -> Any:
    if table.dims:
        frame = table.to_dataframe().reset_index()
    else:
        frame = table.expand_dims("row").to_dataframe()
    frame = frame[sorted(frame.columns, key=lambda column: column == "value")]
    for column in frame.select_dtypes(exclude=["number", "bool"]):
        frame[column] = frame[column].map(_as_text)
    return frame.rename(columns=lambda column: _heading(column, table))


def _heading(column: str, table: Dataset) -> str:
    unit = table[column].attrs.get("units", "1")
    return _as_text(column if unit == "1" else f"{column} ({unit})")


def _as_text(cell: object) -> str:
    """Spreadsheets run a cell that starts like a formula, unless an apostrophe comes first."""
    text = str(cell)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
