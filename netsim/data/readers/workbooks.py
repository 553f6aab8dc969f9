"""Excel workbooks."""

import warnings
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from netsim.data.entry import Entry, listed
from netsim.data.readers.cells import is_word
from netsim.data.readers.headers import HEAD_ROWS, find_header
from netsim.data.readers.tables import check_cells, check_size, from_columns
from netsim.data.source import Source
from netsim.errors import suggest
from netsim.language.spec.data import DataSpec


def read_workbook(path: Path, spec: DataSpec, entry: Entry) -> Source:
    import openpyxl

    with zipfile.ZipFile(path) as archive:
        check_size(sum(member.file_size for member in archive.infolist()), path, entry)
    with path.open("rb") as stream, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Styles and extensions that it cannot keep.
        book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
        sheets = {sheet.title: sheet for sheet in book.worksheets}
        if spec.sheet is not None and spec.sheet not in sheets:
            cause = f"{path.name} has no sheet '{spec.sheet}'"
            raise entry.error(cause, suggest(spec.sheet, sheets))
        shown = [name for name, sheet in sheets.items() if sheet.sheet_state == "visible"]
        chosen = [spec.sheet] if spec.sheet else shown
        grids = {name: _sheet(sheets[name], path, spec, entry) for name in chosen}
    filled = {name: grid for name, (grid, _) in grids.items() if (grid != "").any()}
    # A sheet of remarks has no numbers.
    filled = {n: grid for n, grid in filled.items() if _has_numbers(grid)} or filled
    if len(filled) == 1 < len(grids):
        entry.note(f"Read the sheet {listed(filled)} of {path.name}.")
    if len(filled) > 1:
        cause = f"{path.name} has the sheets {listed(filled)}"
        raise entry.error(cause, "Choose one with 'sheet: NAME' in the data set.")
    grid = next(iter(filled.values()), np.empty((0, 0), object))
    blank = int((grid != "").any(axis=1).argmax()) if len(grid) else 0
    header = find_header(grid[: blank + HEAD_ROWS], path.name, spec.header, entry)
    columns = list(grid[header.first_row :].T)
    # A stored 1.234 is a decimal, whatever mark the text cells have.
    mark = "." if any(grids[name][1] for name in filled) else None
    return from_columns(columns, header, path.name, entry, spec.decimal, ".", mark)


def _has_numbers(grid: np.ndarray) -> bool:
    return any(not is_word(cell) and any(map(str.isdigit, cell)) for cell in grid.flat)


def _sheet(sheet: Any, path: Path, spec: DataSpec, entry: Entry) -> tuple[np.ndarray, bool]:
    """The cells as text, and whether any is stored as a fraction."""
    sheet.reset_dimensions()  # Some programs store a wrong extent.
    rows, width, has_fractions = [], 0, False
    for cells in sheet.iter_rows(values_only=True):
        rows.append([_text(cell, spec.decimal or ".") for cell in cells])
        width = max(width, len(cells))
        has_fractions = has_fractions or any(isinstance(cell, float) for cell in cells)
        check_cells(len(rows), max(width, 10), path, entry)
    grid = np.full((len(rows), width), "", object)
    for target, row in zip(grid, rows, strict=True):
        target[: len(row)] = row
    return grid, has_fractions


def _text(cell: Any, decimal: str) -> str:
    """Numbers are spelt with the mark that the sheet's text cells are said to have."""
    if isinstance(cell, float):
        return str(cell).replace(".", decimal)
    return "" if cell is None else str(cell)
