"""From a table's columns to a source, whatever the table was saved in."""

from pathlib import Path
from typing import Any

import numpy as np

from netsim.data.entry import Entry
from netsim.data.readers.cells import Cells, decimal_evidence
from netsim.data.readers.headers import Header, refuse_repeats
from netsim.data.source import Array, Source

MAX_TABLE_BYTES = 512 << 20
MAX_CELLS = 100_000_000
MAX_COLUMNS = 100_000
_SUMMARIES = {"total", "totals", "sum", "mean", "average", "grand total", "subtotal"}


def from_columns(
    columns: list[np.ndarray],
    header: Header,
    origin: str,
    entry: Entry,
    decimal: str | None,
    usual: str | None,
    parsed_with: str | None = None,
) -> Source:
    """Each column starts below the header, and holds text or else floats with NaN for gaps.

    `decimal` is the stated mark, `usual` the format's own for numbers that fit both, and
    `parsed_with` the one that gave the floats.
    """
    rows = _sample_rows(columns, header)
    if not len(rows):
        raise entry.error(f"{origin} has a header but no samples")
    if len(rows) < len(columns[0]):
        columns = [column[rows] for column in columns]
    lines = rows + header.first_row + 1
    _refuse_summary(columns, lines, origin, entry)
    _check_unnamed(columns, lines, header.names, origin, entry)
    named = {name: column for name, column in zip(header.names, columns, strict=True) if name}
    texts = {name: Cells.of(name, column) for name, column in named.items() if _is_text(column)}
    mark = decimal or _decimal_mark(list(texts.values()), usual, origin, entry, parsed_with)
    arrays = {
        name: texts[name].parse(mark, lines, origin) if name in texts else Array(column)
        for name, column in named.items()
    }
    return Source(origin, arrays, is_table=True, lines=lines)


def from_frame(frame: Any, entry: Entry, decimal: str | None) -> Source:
    """A pandas DataFrame."""
    origin = "the data frame"
    names = [str(name) for name in frame.columns]
    refuse_repeats(names, origin, entry)
    if frame.empty:
        raise entry.error(f"{origin} holds no samples")
    lines = np.arange(1, len(frame) + 1)
    arrays = {}
    for name, (_, column) in zip(names, frame.items(), strict=True):
        if column.dtype.kind in "biuf":
            arrays[name] = Array(column.to_numpy(float, na_value=np.nan))
        else:
            texts = np.array([str(value) for value in column], object)
            cells = Cells.of(name, np.where(column.isna(), "", texts))
            mark = decimal or _decimal_mark([cells], ".", origin, entry)
            arrays[name] = cells.parse(mark, lines, origin)
    return Source(origin, arrays, is_table=True)


def _is_text(column: np.ndarray) -> bool:
    return column.dtype == object


def _sample_rows(columns: list[np.ndarray], header: Header) -> np.ndarray:
    """The rows that are not empty."""
    is_empty = np.ones(len(columns[0]), bool)
    for column in sorted(columns, key=_is_text):
        if not is_empty.any():
            break
        if _is_text(column):
            is_empty[is_empty] = [not cell.strip() for cell in column[is_empty]]
        else:
            is_empty &= np.isnan(column)
    rows = np.flatnonzero(~is_empty)
    # In a single column an empty line is a missing value, unless all lines are spaced out.
    if sum(map(bool, header.names)) == 1 and (np.diff(rows) == 1).any():
        return np.arange(rows[0], rows[-1] + 1)
    return rows


def _refuse_summary(
    columns: list[np.ndarray], lines: np.ndarray, origin: str, entry: Entry
) -> None:
    for column in filter(_is_text, columns):
        if column[-1].strip(" :").lower() in _SUMMARIES and column[-1] not in column[:-1]:
            raise entry.error(
                f"line {lines[-1]} of {origin} ('{column[-1]}') looks like a summary, not a sample",
                "Delete that line.",
            )


def _check_unnamed(
    columns: list[np.ndarray], lines: np.ndarray, names: list[str | None], origin: str, entry: Entry
) -> None:
    """Only row names, to the left of the header, may lack a name."""
    first_named = next(k for k, name in enumerate(names) if name)
    for k in (k for k, name in enumerate(names) if name is None):
        row = next((row for row, cell in enumerate(columns[k]) if cell.strip()), None)
        if row is not None and k < first_named:
            entry.note(f"Left out column {k + 1} of {origin}: it has no name.")
        elif row is not None:
            raise entry.error(
                f"line {lines[row]} of {origin} has '{columns[k][row][:60]}' in column {k + 1}, "
                "which the header does not name",
                "Name the column or remove the cell. Text with a separator in it needs quotes.",
            )


def _decimal_mark(
    columns: list[Cells], usual: str | None, origin: str, entry: Entry, known: str | None = None
) -> str:
    evidence = [decimal_evidence(cells.texts) for cells in columns]
    proved = set(known or ()).union(*(marks for marks, _ in evidence))
    undecided = [text for _, text in evidence if text]
    way_out = "Add decimal: '.' or decimal: ',' to the data set."
    if len(proved) > 1:
        raise entry.error(f"{origin} has both decimal points and decimal commas", "Use one kind.")
    if proved:
        return proved.pop()
    if unclear := [text for text in undecided if usual is None or usual not in text]:
        raise entry.error(f"'{unclear[0]}' in {origin} could be a decimal or thousands", way_out)
    return "."


def check_size(size: int, path: Path, entry: Entry) -> None:
    if size > MAX_TABLE_BYTES:
        cause = f"{path.name} holds {size >> 20} MiB; a table's limit is {MAX_TABLE_BYTES >> 20}"
        raise entry.error(cause, "Save it as .npz.")


def check_cells(rows: int, columns: int, path: Path, entry: Entry) -> None:
    if columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        cause = f"{path.name} has over {MAX_COLUMNS:,} columns or {MAX_CELLS:,} cells"
        raise entry.error(cause, "Save it as .npz.")
