"""Tables saved as text, with a separator between the cells."""

import csv
import io
import re
import warnings
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import multimode
from typing import Any

import numpy as np

from netsim.data.entry import Entry
from netsim.data.readers.cells import decimal_evidence, is_word
from netsim.data.readers.headers import HEAD_ROWS, Header, find_header
from netsim.data.readers.tables import check_cells, check_size, from_columns
from netsim.data.roles import may_be_classes
from netsim.data.source import Source
from netsim.language.spec.data import DataSpec

# Other spellings send a table down the slower path.
_USUAL_GAPS = ("", "NA", "NaN", "nan", "?")
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\n', re.IGNORECASE)
# "# of legs" is a column's name.
_OPENING_COMMENTS = re.compile(r"(?:[ \t]*\n|#(?! of )(?:[ #].*)?\n)*")
# Further down, a line with a separator in it may be a sample.
_LATER_COMMENT = re.compile(r"\n#(?: [^,;\t\n]*)?(?=\n|\Z)")


def read_delimited(path: Path, spec: DataSpec, entry: Entry) -> Source:
    text = _text(path, entry)
    stated = _SEPARATOR_LINE.match(text)
    text, comment = _without_comments(text[stated.end() - 1 :] if stated else text)
    lines = (line[0] for line in re.finditer(r".+", text))
    opening = list(islice(filter(str.strip, lines), HEAD_ROWS))
    if not opening:
        raise entry.error(f"{path.name} is empty")
    separator, width = _layout(opening, stated[1] if stated else "\t;,| ")
    table = _Table(text.encode(), separator, width)
    del text, lines
    line_count = table.line_count()
    check_cells(line_count, width, path, entry)
    head = table.head()
    header = find_header(
        head,
        path.name,
        spec.header,
        entry,
        commented=_names_in(comment, separator),
        is_quoted=opening[0].startswith('"'),
        may_split_numbers=separator == ",",
    )
    # Spreadsheets write these separators with whichever decimal mark their user has.
    usual = "." if separator in ", " else None
    samples = head[header.first_row :]
    mark = spec.decimal or _early_mark(samples, table, usual)
    if mark and line_count > len(head) + 1 and len(samples):
        numeric = _numeric_columns(samples, header, spec)
        whole = {k for k in numeric if mark not in "".join(samples[:, k])}
        # A quoted name may run over several lines.
        first_line = header.first_row + "".join(head[: header.first_row].flat).count("\n")
        if columns := table.mixed_columns(first_line, numeric, whole, mark):
            return from_columns(columns, header, path.name, entry, spec.decimal, usual, mark)
    columns = table.columns(header.first_row)
    return from_columns(columns, header, path.name, entry, spec.decimal, usual)


def _text(path: Path, entry: Entry) -> str:
    from bs4.dammit import UnicodeDammit

    check_size(path.stat().st_size, path, entry)
    if not path.stat().st_size:
        return ""
    # What Excel writes on Windows and on a Mac; its UTF-16 is known by its byte-order mark.
    encodings = ["utf-8", "cp1252", "mac_roman"]
    text = UnicodeDammit(path.read_bytes(), user_encodings=encodings).unicode_markup or ""
    if "\0" in text:
        raise entry.error(f"{path.name} is not text", "Save it as 'CSV UTF-8'.")
    return io.IncrementalNewlineDecoder(None, translate=True).decode(text, final=True)


def _without_comments(text: str) -> tuple[str, str]:
    """The text with its comments blanked, which keeps line numbers, and the last opening one."""
    if "#" not in text:
        return text, ""
    comments = found[0] if (found := _OPENING_COMMENTS.match(text)) else ""
    text = "\n" * comments.count("\n") + text[len(comments) :]
    last = comments.rstrip("# \t\n").rpartition("\n")[2]
    return _LATER_COMMENT.sub("\n", text), last.lstrip("# ")


def _names_in(comment: str, separator: str) -> list[str]:
    """NumPy writes its header as a comment, with whichever separator the user typed."""
    marks = (mark for mark in (separator.strip(), *"\t,;") if mark and mark in comment)
    (names,) = _rows([comment], next(marks, " "))
    return [name.strip() for name in names]


def _rows(lines: list[str], separator: str) -> list[list[str]]:
    if separator == " ":
        lines = [" ".join(line.split()) for line in lines]
    return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))


def _layout(lines: list[str], separators: str) -> tuple[str, int]:
    """The first separator that divides most lines, and the widest of them."""
    # Where commas divide every line alike, a mark that the first line lacks is only text.
    commas = {re.sub(r'"[^"]*"', "", line).count(",") for line in lines}
    is_csv = "," in separators and len(commas) == 1 and commas != {0}
    whole = lines[0] if is_csv else "".join(lines)
    for separator in (mark for mark in separators if mark in whole or mark == " "):
        widths = [len(row) for row in _rows(lines, separator)]
        usual = max(multimode(widths))
        # Spaces also occur inside text, so they must divide nearly every line alike.
        if usual > 1 and (separator != " " or widths.count(usual) >= len(widths) - 3):
            return separator, max(widths)
    return "\t", max(line.count("\t") + 1 for line in lines)


@dataclass(frozen=True)
class _Table:
    content: bytes
    separator: str
    width: int

    def line_count(self) -> int:
        """NumPy, on pieces that fit the cache, is several times quicker than `bytes.count`."""
        codes = np.frombuffer(self.content, np.uint8)
        pieces = np.array_split(codes, 1 + (len(codes) >> 18))
        return 1 + sum(int(np.count_nonzero(piece == ord("\n"))) for piece in pieces)

    def head(self) -> np.ndarray:
        """The first rows, as text."""
        first = re.search(rb"\S", self.content)
        blank = self.content.count(b"\n", 0, first.start() if first else 0)
        return self._read(nrows=blank + HEAD_ROWS, dtype=object, na_filter=False).to_numpy()

    def columns(self, first_row: int) -> list[np.ndarray]:
        """Each column as text."""
        return list(self._read(dtype=object, na_filter=False).to_numpy()[first_row:].T)

    def mixed_columns(
        self, first_line: int, numeric: set[int], whole: set[int], mark: str
    ) -> list[np.ndarray] | None:
        """Many times faster, as the `numeric` columns never become text. None if they must.

        Those in `whole` start with whole numbers.
        """
        if mark == self.separator or not numeric:
            return None
        # pandas is quickest when it picks the types, but its integers drop the sign of -0.
        as_floats = whole if whole and b"-" in self.content and b"-0" in self.content else set()
        try:
            with warnings.catch_warnings(action="ignore"):  # Mixed types, which are checked below.
                frame = self._read(
                    first_line,
                    decimal=mark,
                    dtype=dict.fromkeys(as_floats, np.dtype(float)) or None,
                    converters={k: str for k in range(self.width) if k not in numeric},
                    keep_default_na=False,
                    na_values=dict.fromkeys(numeric, _USUAL_GAPS),
                )
        except ValueError:
            return None
        columns = [column.to_numpy() for _, column in frame.items()]
        if any(columns[k].dtype.kind not in "iuf" for k in numeric):
            return None
        columns = [
            column.astype(float if k in numeric else object, copy=False)
            for k, column in enumerate(columns)
        ]
        # Numbers alone cannot tell an empty line from a sample whose values are all missing.
        lacking = np.arange(len(frame))
        for k in numeric:
            lacking = lacking[np.isnan(columns[k][lacking])]
        if len(lacking) and not self._are_blank(lacking + first_line, len(frame) + first_line):
            return None
        return columns

    def _are_blank(self, rows: np.ndarray, row_count: int) -> bool:
        lines = self.content.removesuffix(b"\n").split(b"\n")
        filling = b" \t" + self.separator.encode()
        return len(lines) == row_count and not any(lines[row].strip(filling) for row in rows)

    def _read(self, first_line: int = 0, **options: Any) -> Any:
        import pandas as pd

        stream = io.BytesIO(self.content)
        for _ in range(first_line):  # `skiprows` would slow the parser on every line.
            stream.readline()
        frame = pd.read_csv(
            stream,
            sep=r"\s+" if self.separator == " " else self.separator,
            header=None,
            names=range(self.width),
            skip_blank_lines=False,
            # It slows the parser, and matters only before a quotation mark.
            skipinitialspace=b'"' in self.content and b" " in self.content,
            **options,
        )
        # pandas takes surplus cells as the names of the rows.
        if not isinstance(frame.index, pd.RangeIndex):
            raise ValueError("its first row has more cells than the others")
        return frame


def _early_mark(samples: np.ndarray, table: _Table, usual: str | None) -> str | None:
    """The decimal mark, if no later line can change it."""
    has_commas = b"," in table.content and (table.separator != "," or b'"' in table.content)
    if b"." not in table.content and not has_commas:
        return "."
    proofs = (decimal_evidence([cell.strip() for cell in column])[0] for column in samples.T)
    return next((mark for proved in proofs for mark in proved), usual)


def _numeric_columns(samples: np.ndarray, header: Header, spec: DataSpec) -> set[int]:
    """Those that start with numbers, and whose spelling cannot matter."""
    named = [k for k, name in enumerate(header.names) if name]
    classes = may_be_classes([header.names[k] or "" for k in named], spec)
    return {
        k
        for k in named
        if not _has_words(samples[:, k])
        and not (header.names[k] in classes and len(set(samples[:, k])) < len(samples))
    }


def _has_words(texts: np.ndarray) -> bool:
    return not "".join(texts).isdigit() and any(is_word(text.strip()) for text in set(texts))
