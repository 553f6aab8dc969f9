"""Finds the header and the samples in a grid of text, as people lay tables out."""

from collections import Counter
from typing import Any

import numpy as np

from netsim.data.entry import Entry, listed
from netsim.data.readers.cells import Cells, decimal_evidence, is_word
from netsim.data.source import Array, Source

HEAD_ROWS = 200
_SUMMARIES = {"total", "totals", "sum", "mean", "average", "grand total", "subtotal"}


def from_grid(
    grid: np.ndarray, origin: str, entry: Entry, decimal: str | None, usual: str | None
) -> Source:
    """`decimal` is the stated mark; `usual` is the format's own, for numbers that fit both."""
    lines = np.flatnonzero([_has_content(row) for row in grid]) + 1
    if not len(lines):
        raise entry.error(f"{origin} is empty")
    names, lines = _header(grid, lines, origin, entry)
    if not len(lines):
        raise entry.error(f"{origin} has a header but no samples")
    _refuse_summary(grid, lines, origin, entry)
    columns = [
        Cells.of(name, grid[lines - 1, k]) for k, name in enumerate(names) if name is not None
    ]
    _check_unnamed(grid, lines, names, origin, entry)
    decimal = decimal or _decimal_mark(columns, usual, origin, entry)
    arrays = {cells.name: cells.parse(decimal, lines, origin) for cells in columns}
    return Source(origin, arrays, is_table=True, lines=lines)


def from_frame(frame: Any, entry: Entry, decimal: str | None) -> Source:
    """A pandas DataFrame."""
    origin = "the data frame"
    names = [str(name) for name in frame.columns]
    _refuse_repeats(names, origin, entry)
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


def _has_content(row: np.ndarray) -> bool:
    return any(cell.strip() for cell in row)


def _extent(row: np.ndarray) -> int:
    return next(k for k in range(len(row), 0, -1) if row[k - 1].strip())


def _header(
    grid: np.ndarray, lines: np.ndarray, origin: str, entry: Entry
) -> tuple[list[str | None], np.ndarray]:
    """A name for each column, None if it has none, and the lines of the samples."""
    extents = [_extent(grid[line - 1]) for line in lines[:HEAD_ROWS]]
    width = max(Counter(extents).items(), key=lambda pair: pair[::-1])[0]
    start = next(k for k, extent in enumerate(extents) if extent >= width)
    first = [cell.strip() for cell in grid[lines[start] - 1]]
    if _is_header(first, grid[lines[start + 1 : HEAD_ROWS] - 1]):
        if start:
            entry.note(f"Skipped the title above line {lines[start]} of {origin}.")
        if not any(map(is_word, first)):
            entry.note(f"Took the numbers on line {lines[start]} of {origin} as column names.")
        _refuse_repeats([name for name in first if name], origin, entry)
        return [name or None for name in first], lines[start + 1 :]
    if start:
        raise entry.error(
            f"line {lines[start - 1]} of {origin} has {extents[start - 1]} cells, but line "
            f"{lines[start]} has {extents[start]} and is not a header",
            "Give every column a name. With decimal commas, separate cells by semicolons.",
        )
    entry.note(f"{origin} has no header, so its columns are column_1 to column_{width}.")
    return [f"column_{k + 1}" if k < width else None for k in range(len(first))], lines


def _is_header(first: list[str], below: np.ndarray) -> bool:
    named = [cell for cell in first if cell]
    # pandas names the columns of a bare array 0, 1, 2, ...
    if len(named) > 2 and named == [str(k) for k in range(len(named))]:
        return True
    words = [k for k, cell in enumerate(first) if is_word(cell)]
    if len(words) == len(named):
        return True
    for k in words:
        texts = [cell.strip() for cell in below[:, k]]
        is_numeric = sum(map(is_word, texts)) <= len(texts) / 2
        if is_numeric or first[k].lower() in ("label", "class", "target"):
            return True
    return False


def _refuse_repeats(names: list[str], origin: str, entry: Entry) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise entry.error(
            f"{origin} has several columns named {listed(repeated)}", "Give each its own name."
        )


def _refuse_summary(grid: np.ndarray, lines: np.ndarray, origin: str, entry: Entry) -> None:
    for k, cell in enumerate(grid[lines[-1] - 1]):
        if cell.strip(" :").lower() in _SUMMARIES and cell not in grid[lines[:-1] - 1, k]:
            raise entry.error(
                f"line {lines[-1]} of {origin} ('{cell}') looks like a summary, not a sample",
                "Delete that line.",
            )


def _check_unnamed(
    grid: np.ndarray, lines: np.ndarray, names: list[str | None], origin: str, entry: Entry
) -> None:
    """Only row names, to the left of the header, may lack a name."""
    first_named = next(k for k, name in enumerate(names) if name)
    for k in (k for k, name in enumerate(names) if name is None):
        line = next((line for line in lines if grid[line - 1, k].strip()), None)
        if line and k < first_named:
            entry.note(f"Left out column {k + 1} of {origin}: it has no name.")
        elif line:
            raise entry.error(
                f"line {line} of {origin} has '{grid[line - 1, k][:60]}' in column {k + 1}, "
                "which the header does not name",
                "Name the column or remove the cell. Text with a separator in it needs quotes.",
            )


def _decimal_mark(columns: list[Cells], usual: str | None, origin: str, entry: Entry) -> str:
    evidence = [decimal_evidence(cells.texts) for cells in columns]
    proved = set().union(*(marks for marks, _ in evidence))
    undecided = [text for _, text in evidence if text]
    way_out = "Add decimal: '.' or decimal: ',' to the data set."
    if len(proved) > 1:
        raise entry.error(f"{origin} has both decimal points and decimal commas", "Use one kind.")
    if proved:
        return proved.pop()
    if unclear := [text for text in undecided if usual is None or usual not in text]:
        raise entry.error(f"'{unclear[0]}' in {origin} could be a decimal or thousands", way_out)
    return "."
