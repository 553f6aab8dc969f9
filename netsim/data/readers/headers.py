"""Finds the names of a table's columns among its first rows, as people lay tables out."""

from collections import Counter
from collections.abc import Sequence
from statistics import multimode
from typing import NamedTuple

import numpy as np

from netsim.data.entry import Entry, listed
from netsim.data.readers.cells import is_missing, is_word, to_number

HEAD_ROWS = 200
_LABEL_HEADINGS = {"label", "labels", "class", "classes", "target", "species", "category"}


class Header(NamedTuple):
    names: list[str | None]
    """One for each column; None if it has none."""
    first_row: int
    """Where the samples start, from 0."""


def find_header(
    head: np.ndarray,
    origin: str,
    stated: bool | None,
    entry: Entry,
    commented: Sequence[str] = (),
    is_quoted: bool = False,
    may_split_numbers: bool = False,
) -> Header:
    """`head` is the first rows as text, and `stated` the data set's `header`.

    `commented` is the cells of a comment just above the table, and `is_quoted` says whether the
    first cell was in quotes. `may_split_numbers` is set if the separator is a comma.
    """
    extents = {row: extent for row, cells in enumerate(head) if (extent := _extent(cells))}
    if not extents:
        raise entry.error(f"{origin} is empty")
    rows = list(extents)
    width = max(multimode(extents.values()))
    start = next(k for k, row in enumerate(rows) if extents[row] >= width)
    first, below = _cells(head[rows[start]]), head[rows[start + 1 :]]
    is_one_short = start == 1 and extents[rows[0]] == width - 1 and stated is not False
    if is_one_short and _has_row_names(head[rows], is_quoted, may_split_numbers):
        return _named(["", *_cells(head[rows[0]])[:-1]], rows[0] + 1, origin, entry)
    seems_header = _is_header(first, below)
    # Comments are prose too, so a row of names below one has the last word.
    may_be_commented = len(commented) == width and not (start or seems_header or stated is False)
    if may_be_commented and _names_columns(commented, stated):
        entry.note(f"Took the names of the columns of {origin} from its comment.")
        return _named([*commented, *[""] * (len(first) - width)], rows[0], origin, entry)
    is_header = seems_header if stated is None else stated
    if is_header is None:
        raise entry.error(
            f"line {rows[start] + 1} of {origin} could be a header or a sample: {listed(first, 4)}",
            "Add 'header: true' or 'header: false' to the data set.",
        )
    if is_header:
        if start:
            entry.note(f"Skipped the title above line {rows[start] + 1} of {origin}.")
        return _named(first, rows[start] + 1, origin, entry)
    if start:
        raise entry.error(
            f"line {rows[start - 1] + 1} of {origin} has {extents[rows[start - 1]]} cells, but "
            f"line {rows[start] + 1} has {extents[rows[start]]} and is not a header",
            "Give every column a name. With decimal commas, separate cells by semicolons.",
        )
    entry.note(f"{origin} has no header, so its columns are column_1 to column_{width}.")
    return Header([f"column_{k + 1}" if k < width else None for k in range(len(first))], rows[0])


def refuse_repeats(names: list[str], origin: str, entry: Entry) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        cause = f"{origin} has several columns named {listed(repeated)}"
        raise entry.error(cause, "Give each its own name.")


def _named(names: list[str], first_row: int, origin: str, entry: Entry) -> Header:
    refuse_repeats([name for name in names if name], origin, entry)
    return Header([name or None for name in names], first_row)


def _cells(texts: np.ndarray) -> list[str]:
    return [text.strip() for text in texts]


def _extent(cells: np.ndarray) -> int:
    return next((k for k in range(len(cells), 0, -1) if cells[k - 1].strip()), 0)


def _names_columns(cells: Sequence[str], stated: bool | None) -> bool:
    """Unlike a sample that was commented out."""
    is_distinct = len(set(cells)) == len(cells)
    has_heading = any(cell.lower() in _LABEL_HEADINGS for cell in cells)
    return is_distinct and bool(stated or has_heading or all(map(is_word, filter(None, cells))))


def _has_row_names(rows: np.ndarray, is_quoted: bool, may_split_numbers: bool) -> bool:
    """R leaves the column of row names out of its header."""
    names, row_names = list(filter(None, _cells(rows[0]))), _cells(rows[1:, 0])
    if len(set(row_names)) < len(row_names) or _is_header(_cells(rows[1]), rows[2:]):
        return False
    if is_quoted:
        return True
    is_count = row_names == [str(k + 1) for k in range(len(row_names))] and not may_split_numbers
    return all(map(is_word, names)) and (is_count or all(map(is_word, row_names)))


def _is_header(first: list[str], below: np.ndarray) -> bool | None:
    """None if the row could be either."""
    filled = [k for k, cell in enumerate(first) if cell]
    words = [k for k in filled if is_word(first[k])]
    if len(words) == len(filled):
        return True
    for k in words:
        texts = [text for text in _cells(below[:, k]) if not is_missing(text)]
        # A cell such as 12O or 5% is a faulty number, which must not cost the table a sample.
        is_numeric = sum(map(is_word, texts)) <= len(texts) / 2 and not first[k][0].isdigit()
        if first[k] not in texts and (is_numeric or first[k].lower() in _LABEL_HEADINGS):
            return True
    numbers = [k for k in filled if k not in words]
    # pandas names the columns of a bare array 0, 1, 2, ..., and leaves its index unnamed.
    if len(numbers) > 1 and [first[k] for k in numbers] == list(map(str, range(len(numbers)))):
        if not first[0] or (len(numbers) > 4 and not words):
            return True
        if not _are_whole(below[:, numbers]):
            return True if len(numbers) > 2 else None
        if len(numbers) > 2:
            return None
    if any(first[k] in _cells(below[:, k]) for k in words):
        return False
    if _lies_apart([first[k] for k in numbers], below[:, numbers]):
        if words:
            return True
        return None if len(below) > 2 else False
    return None if any(_all_repeat(_cells(below[:, k])) for k in words) else False


def _are_whole(texts: np.ndarray) -> bool:
    return all(text.strip().lstrip("-").isdigit() for text in texts.flat)


def _all_repeat(texts: list[str]) -> bool:
    """Classes, among which a word that occurs once is likely their heading."""
    return bool(texts) and all(map(is_word, set(texts))) and min(Counter(texts).values()) > 1


def _lies_apart(first: list[str], below: np.ndarray) -> bool:
    """Whether the cells rise like wavelengths or years, each far from the values under it."""
    if len(first) < 2 or len(below) < 2:
        return False
    names = [_number(text) for text in first]
    if not (np.diff(names) > 0).all():
        return False
    for name, texts in zip(names, below.T, strict=True):
        values = [value for value in map(_number, _cells(texts)) if np.isfinite(value)]
        if not values or abs(name - np.mean(values)) <= 3 * np.ptp(values):
            return False
    return True


def _number(text: str) -> float:
    number = to_number(text, ".")
    number = to_number(text, ",") if number is None else number
    return np.nan if number is None else number
