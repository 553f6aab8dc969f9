"""Turns one column's text into numbers or labels, and says when that cannot be trusted."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from netsim.data.classes import MAX_CLASSES
from netsim.data.source import Array, Fault

_MISSING = frozenset(["", "na", "n/a", "#n/a", "nan", "null", "?", "-", ".", "<na>", "\u2013"])
_NUMBER = re.compile(r"[+-]?((\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?|inf(inity)?)", re.IGNORECASE)
# With a currency, a percent sign, grouped digits or a unit.
_NEARLY_NUMBER = re.compile(r"[^\w\s]{0,2}\s?[.,]?\d[\d.,'\u2019\s]*(\s[^\W\d]{1,3}|[^\w\s]{1,2})?")
_GROUPED = {
    ",": re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"),
    ".": re.compile(r"[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}
_SPACED = re.compile(r"[+-]?\d{1,3}([\s'\u2019]\d{3})+([.,]\d*)?")
_DATE = re.compile(r"\d{1,4}([./-])\d{1,2}\1\d{2,4}")
_TRUTH = {"true": 1.0, "false": 0.0}


def to_number(text: str, decimal: str) -> float | None:
    """NaN for a missing value, and None for anything that is not a number."""
    if text.lower() in _MISSING:
        return np.nan
    text = text.replace("\u2212", "-")
    group = "," if decimal == "." else "."
    if _GROUPED[group].fullmatch(text):
        text = text.replace(group, "")
    elif group in text:
        return None
    elif _SPACED.fullmatch(text):
        text = re.sub(r"[\s'\u2019]", "", text)
    text = text.replace(",", ".")
    return float(text) if _NUMBER.fullmatch(text) else _TRUTH.get(text.lower())


def is_missing(text: str) -> bool:
    return text.lower() in _MISSING


def is_word(text: str) -> bool:
    if _NUMBER.fullmatch(text):
        return False
    return to_number(text, ".") is None and to_number(text, ",") is None


def decimal_evidence(texts: list[str]) -> tuple[set[str], str | None]:
    """The decimal marks that a column's numbers prove, and a number that reads both ways."""
    undecided = None
    for text in texts:
        if "." in text or "," in text:
            marks = {mark for mark in ".," if to_number(text, mark) is not None}
            if len(marks) == 1:
                # Among words, 1,2 is a list and 1.5 a name.
                start = [text for text in texts[:200] if not is_missing(text)]
                is_prose = sum(map(is_word, start)) > len(start) / 2
                return (set(), None) if is_prose else (marks, undecided)
            if len(marks) == 2 and text != ".":
                undecided = undecided if undecided and "," in undecided else text
    return set(), undecided


@dataclass(frozen=True)
class Cells:
    """A column as its texts, with those that repeat standing and parsed only once."""

    name: str
    texts: list[str]
    codes: np.ndarray

    @classmethod
    def of(cls, name: str, column: np.ndarray) -> "Cells":
        import pandas as pd

        # Measurements seldom repeat, so looking for repeats would cost more than it saves.
        is_varied = len(set(column[:1000])) > 900
        codes, found = (np.arange(len(column)), column) if is_varied else pd.factorize(column)
        whole = "".join(texts := found.tolist())
        if not whole.isascii() or whole.split(maxsplit=1) != [whole]:
            texts = [unicodedata.normalize("NFC", text.strip()) for text in texts]
            texts = [text.replace("\N{NO-BREAK SPACE}", " ") for text in texts]
        return cls(name, texts, codes.astype(np.int32))

    @cached_property
    def _plain_numbers(self) -> np.ndarray | None:
        # float() alone would read the label 1_2 as twelve.
        if "_" in "".join(self.texts):
            return None
        try:
            return np.fromiter(
                (float(text or "nan") for text in self.texts), float, len(self.texts)
            )
        except ValueError:
            return None

    def parse(self, decimal: str, lines: np.ndarray, origin: str) -> Array:
        if decimal == "." and self._plain_numbers is not None:
            return self._numbers(self._plain_numbers)
        numbers = [to_number(text, decimal) for text in self.texts]
        if None not in numbers:
            return self._numbers(np.array(numbers))
        # Beside a plus, a minus is a class and not a gap.
        has_signs = any(set(text) == {"+"} for text in self.texts)
        gaps = _MISSING - {"-", "\u2013"} if has_signs else _MISSING
        labels = np.array(["" if text.lower() in gaps else text for text in self.texts], object)
        fault = self._stray_text(numbers, lines, origin) or self._spelling_clash(origin)
        return Array(labels[self.codes], fault=fault)

    def _numbers(self, numbers: np.ndarray) -> Array:
        may_be_classes = len(self.texts) <= MAX_CLASSES
        spellings = np.array(self.texts, object)[self.codes] if may_be_classes else None
        return Array(numbers[self.codes], spellings=spellings)

    def _stray_text(
        self, numbers: list[float | None], lines: np.ndarray, origin: str
    ) -> Fault | None:
        """A column that is mostly numbers is a mistake, not a set of labels."""
        is_text = np.array([number is None for number in numbers])[self.codes]
        present = np.array([text.lower() not in _MISSING for text in self.texts])[self.codes]
        numeric = np.array(
            [
                number is not None or bool(_NEARLY_NUMBER.fullmatch(text) and not _DATE.match(text))
                for text, number in zip(self.texts, numbers, strict=True)
            ]
        )[self.codes]
        if numeric[present].mean() < 0.5:
            return None
        row = int(is_text.argmax())
        return Fault(
            f"line {lines[row]} of {origin} has '{self.texts[self.codes[row]][:60]}' in column "
            f"'{self.name}', which is not a plain number",
            "Correct or empty that cell, or name the columns to use with 'inputs'.",
            is_numeric=True,
        )

    def _spelling_clash(self, origin: str) -> Fault | None:
        seen: dict[str, str] = {}
        for text in self.texts:
            is_label = len(text) > 2 and text.lower() not in _MISSING
            folded = unicodedata.normalize("NFKC", text).casefold().rstrip(".")
            if is_label and seen.setdefault(folded, text) != text:
                return Fault(
                    f"'{self.name}' in {origin} has both '{seen[folded]}' and '{text}'",
                    "Spell each class one way.",
                )
        return None
