"""Labels as class numbers and one-hot vectors."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from netsim.data.entry import Entry, listed
from netsim.data.field import Field
from netsim.data.nodes import Node, mapped, stored

MAX_CLASSES = 10_000
_CODE = re.compile(r"-?\d+([.,]\d+)?([eE]\d+)?")


def class_name(value: str | float) -> str:
    return str(value) if isinstance(value, str) else f"{float(value) + 0.0:.15g}"


def is_number(name: str) -> bool:
    """Whether `class_name` gives this name to some number."""
    try:
        return class_name(float(name)) == name
    except ValueError:
        return False


def _natural(name: str) -> list[tuple[float, str]]:
    """Sorts s2 before s10."""
    pieces = re.split(r"([0-9]+)", name)
    return [(float(piece) if k % 2 else 0, piece) for k, piece in enumerate(pieces)]


def as_spelt(values: np.ndarray, spellings: np.ndarray | None, known: Sequence[str]) -> np.ndarray:
    """The labels as text if numbers would merge classes such as 1.1 and 1.10; else the numbers."""
    if spellings is None:
        return values
    # 1, +1 and 1.0 are one class.
    plain = {text: re.sub(r"^\+|[.,]0*$", "", text) for text in set(spellings)}
    if not all(_CODE.fullmatch(text) for text in plain.values()):
        return values
    codes = {*plain.values(), *filter(_CODE.fullmatch, known)} - {"-0"}
    as_numbers = {class_name(float(code.replace(",", "."))) for code in codes}
    if len(as_numbers) == len(codes) and not set(plain.values()) <= set(known):
        return values
    return np.array([plain[text] for text in spellings], object)


def numbered(values: np.ndarray, order: Sequence[str] | None, entry: Entry) -> Node:
    """Class numbers for a label per sample, in sorted order unless one is given."""
    distinct, codes = np.unique(_single(values, entry), return_inverse=True)
    found = [class_name(value) for value in distinct]
    if order is None:
        order = sorted(found, key=_natural) if values.dtype.kind in "UO" else found
    position = {name: k for k, name in enumerate(order)}
    if len(position) < len(order):
        raise entry.error(f"a class is repeated in {listed(order)}")
    if unknown := [name for name in found if name not in position]:
        raise entry.error(f"the class {listed(unknown)} is not among {listed(order, 20)}")
    numbers = np.array([position[name] for name in found])[codes]
    return stored(numbers, Field((1,), labels=tuple(order)))


def _single(values: np.ndarray, entry: Entry) -> np.ndarray:
    flat = values.reshape(len(values), -1)
    if flat.shape[1] == 1:
        return flat[:, 0]
    if flat.dtype.kind in "biuf" and np.isin(flat, (0, 1)).all() and (flat.sum(axis=1) == 1).all():
        return flat.argmax(axis=1)
    raise entry.error(f"a label is one value per sample, but this has {flat.shape[1]}")


def check_categorical(values: np.ndarray, entry: Entry) -> None:
    if values.dtype.kind == "f" and (values % 1).any() and len(np.unique(values)) > 10:
        raise entry.error(
            f"the labels are measurements such as {values[values % 1 != 0].flat[0]:g}, not classes",
            "Name the column of classes with 'label: NAME'.",
        )


def renumbered(node: Node, order: Sequence[str], entry: Entry) -> Node:
    """Class numbers for computed values, whose classes must be stated in advance."""
    try:
        known = np.array(order, float)
    except ValueError:
        raise entry.error(f"computed classes are numbers, not {listed(order)}") from None

    def numbers(values: np.ndarray) -> np.ndarray:
        matches = values == known
        if not (found := matches.any(axis=-1)).all():
            raise entry.error(f"the class {values[~found].flat[0]:g} is not among {listed(order)}")
        return matches.argmax(axis=-1, keepdims=True)

    return mapped(node, numbers, replace(node.field, labels=tuple(order)))


def one_hot(node: Node, entry: Entry) -> Node:
    count = len(node.field.labels or ())
    if count > MAX_CLASSES:
        raise entry.error(f"there are {count} classes; the limit is {MAX_CLASSES}")
    description = replace(node.field, shape=(count,), columns=None)
    return mapped(node, lambda numbers: (numbers == np.arange(count)).astype(float), description)
