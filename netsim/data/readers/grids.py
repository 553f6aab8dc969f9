"""Delimited text and Excel workbooks, as grids of text."""

import csv
import io
import re
import warnings
import zipfile
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from netsim.data.entry import Entry, listed
from netsim.data.readers.cells import is_word
from netsim.data.readers.tables import HEAD_ROWS, from_grid
from netsim.data.source import Source
from netsim.errors import suggest
from netsim.spec.data import DataSpec

MAX_TABLE_BYTES = 512 << 20
MAX_CELLS = 100_000_000
MAX_COLUMNS = 100_000
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\n', re.IGNORECASE)


def read_delimited(path: Path, spec: DataSpec, entry: Entry) -> Source:
    import pandas as pd

    _check_size(path.stat().st_size, path, entry)
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise entry.error(f"{path.name} is not UTF-8 text", "Save it as 'CSV UTF-8'.") from None
    if "\0" in text:
        raise entry.error(f"{path.name} is not UTF-8 text", "Save it as 'CSV UTF-8'.")
    if not text.strip():
        raise entry.error(f"{path.name} is empty")
    # Comments and Excel's `sep=` line are blanked, which keeps the line numbers.
    stated = _SEPARATOR_LINE.match(text)
    text = text[stated.end() - 1 :] if stated else text
    if "#" in text:
        text = re.sub(r"^#(?: [^,;\t\n]*|)$", "", text, flags=re.MULTILINE)
    separator, width = _layout(text, stated[1] if stated else "\t;,| ")
    _check_cells(text.count("\n") + 1, width, path, entry)
    grid = pd.read_csv(
        io.BytesIO(text.encode()),
        sep=r"\s+" if separator == " " else separator,
        header=None,
        names=range(width),
        dtype=object,
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
    ).to_numpy()
    return from_grid(grid, path.name, entry, spec.decimal, None if separator == ";" else ".")


def _layout(text: str, separators: str) -> tuple[str, int]:
    """The first separator that divides most lines, and the widest of the first rows."""
    head = [line for line in text.split("\n", 5 * HEAD_ROWS)[: 5 * HEAD_ROWS] if line.strip()]
    for separator in separators:
        lines = (" ".join(line.split()) for line in head) if separator == " " else head
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        widths = [len(row) for row in islice(rows, HEAD_ROWS)]
        usual, count = max(Counter(widths).items(), key=lambda pair: pair[::-1], default=(1, 0))
        # Spaces also occur inside text, so they must divide nearly every line alike.
        if usual > 1 and (separator != " " or count >= len(widths) - 3):
            return separator, max(widths)
    return "\t", max((line.count("\t") + 1 for line in head), default=1)


def read_workbook(path: Path, spec: DataSpec, entry: Entry) -> Source:
    import openpyxl

    with zipfile.ZipFile(path) as archive:
        _check_size(sum(member.file_size for member in archive.infolist()), path, entry)
    with path.open("rb") as stream, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Styles and extensions that it cannot keep.
        book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
        sheets = {sheet.title: sheet for sheet in book.worksheets}
        if spec.sheet is not None and spec.sheet not in sheets:
            cause = f"{path.name} has no sheet '{spec.sheet}'"
            raise entry.error(cause, suggest(spec.sheet, sheets))
        shown = [name for name, sheet in sheets.items() if sheet.sheet_state == "visible"]
        grids = {n: _sheet(sheets[n], path, entry) for n in ([spec.sheet] if spec.sheet else shown)}
    filled = {name: grid for name, grid in grids.items() if (grid != "").any()}
    # A sheet of remarks has no numbers.
    filled = {n: grid for n, grid in filled.items() if _has_numbers(grid)} or filled
    if len(filled) == 1 < len(grids):
        entry.note(f"Read the sheet {listed(filled)} of {path.name}.")
    if len(filled) > 1:
        cause = f"{path.name} has the sheets {listed(filled)}"
        raise entry.error(cause, "Choose one with 'sheet: NAME' in the data set.")
    grid = next(iter(filled.values()), np.empty((0, 0), object))
    return from_grid(grid, path.name, entry, None, ".")


def _has_numbers(grid: np.ndarray) -> bool:
    return any(not is_word(cell) and any(map(str.isdigit, cell)) for cell in grid.flat)


def _sheet(sheet: Any, path: Path, entry: Entry) -> np.ndarray:
    sheet.reset_dimensions()  # Some programs store a wrong extent.
    rows, width = [], 0
    for cells in sheet.iter_rows(values_only=True):
        rows.append(["" if cell is None else str(cell) for cell in cells])
        width = max(width, len(cells))
        _check_cells(len(rows), max(width, 10), path, entry)
    grid = np.full((len(rows), width), "", object)
    for target, row in zip(grid, rows, strict=True):
        target[: len(row)] = row
    return grid


def _check_size(size: int, path: Path, entry: Entry) -> None:
    if size > MAX_TABLE_BYTES:
        cause = f"{path.name} holds {size >> 20} MiB; a table's limit is {MAX_TABLE_BYTES >> 20}"
        raise entry.error(cause, "Save it as .npz.")


def _check_cells(rows: int, columns: int, path: Path, entry: Entry) -> None:
    if columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        cause = f"{path.name} has over {MAX_COLUMNS:,} columns or {MAX_CELLS:,} cells"
        raise entry.error(cause, "Save it as .npz.")
