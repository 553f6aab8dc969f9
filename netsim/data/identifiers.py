"""Columns that say which sample a row is, and measure nothing."""

import re

import numpy as np

from netsim.data.source import Array

_ROW = r"(row|line|record|entry|case|sample|obs|observation|serial|trial|item|instance)"
_SUBJECT = r"(subject|subj|patient|participant|person|user|customer|student|animal|specimen)"
_NUMBER = r"(no|nr|num|number|code|code_number|index|idx|id|#)"
_ALWAYS = re.compile(r"id|index|row|rowid|row_id|sample_id|#|unnamed_\d+(_\d+)?")
_IF_WHOLE = re.compile(
    rf"(.*_)?(ids?|uid|uuid)|id_.*|id\d+|identifier|rownames?|{_SUBJECT}"
    rf"|({_SUBJECT}|{_ROW})_?{_NUMBER}"
)
# These also name counts and measurements, which repeat.
_IF_DISTINCT = re.compile(rf"{_ROW}|no|nr|idx|s_no|sl_no|sr_no")
# Fewer rows than this count upwards by chance too often.
_LEAST_ROWS = 12


def is_identifier(name: str, array: Array) -> bool:
    """Known by its name, in any style: `patient_id`, `PassengerId`, `Subject no.`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    words = "_".join(re.findall(r"[^\W_]+|#$", spaced.lower()))
    if not array.is_single:
        return False
    if _ALWAYS.fullmatch(words):
        return True
    if re.fullmatch(_SUBJECT, words) and set(array.values.flat) <= {0, 1}:
        return False  # Whether it is one.
    if _IF_WHOLE.fullmatch(words):
        return array.is_text or _is_whole(array.values)
    if _IF_DISTINCT.fullmatch(words) and not array.is_text:
        return _is_whole(array.values) and len(np.unique(array.values)) == len(array.values)
    return False


def gives_away(array: Array, label: Array) -> bool:
    """Whether a column of any name counts the rows of a table that was sorted by its classes."""
    if not _counts_rows(array):
        return False
    in_order = label.values.ravel()[np.argsort(array.values.ravel())]
    changes = np.count_nonzero(in_order[1:] != in_order[:-1])
    return bool(0 < changes < len(in_order) / 4)


def _counts_rows(array: Array) -> bool:
    """Whole numbers that only rise, only fall, or are a shuffled count."""
    if array.is_text or not array.is_single or len(array.values) < _LEAST_ROWS:
        return False
    start = array.values[: 10 * _LEAST_ROWS].ravel()
    if len(set(start.tolist())) < len(start) or not _is_whole(start):
        return False
    values = array.values.ravel().astype(float)
    steps = np.diff(values)
    is_count = (np.diff(np.sort(values)) == 1).all()
    return bool(_is_whole(values) and ((steps > 0).all() or (steps < 0).all() or is_count))


def _is_whole(values: np.ndarray) -> bool:
    return values.dtype.kind != "f" or np.array_equal(values, values.round(), equal_nan=True)
