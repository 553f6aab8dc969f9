"""Finds the training data's inputs and label in other data, or refuses it."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from netsim.data.entry import listed
from netsim.data.layout import Layout
from netsim.data.roles import LABEL_NAMES, find
from netsim.data.source import Source
from netsim.errors import Place, SpecError
from netsim.language.spec.data import DataSpec


@dataclass(frozen=True)
class Columns:
    """A new source beside the layout of the training data."""

    name: str
    source: Source
    trained: Layout
    classes: Collection[str]
    """Those of the training data's label, if it was text."""
    place: Place

    def inputs(self, spec: DataSpec) -> str | list[str] | None:
        wanted, arrays = self.trained.inputs, self.source.arrays
        if not wanted:
            self._require_same_order()
            is_there = self.trained.array in arrays and not self.source.is_table
            return spec.inputs or (self.trained.array if is_there else None)
        if self._goes_by_position:
            return self._by_position()[0]
        for names in (wanted, [spec.inputs] if isinstance(spec.inputs, str) else spec.inputs):
            if names and all(find(name, arrays) for name in names):
                return names
        others = [name for name in arrays if name.lower() not in LABEL_NAMES]
        if not self.source.is_table and (
            len(others) == 1 or any(not arrays[name].is_single for name in others)
        ):
            return None  # One array holds them all, and has no names to go by.
        lacking = [name for name in wanted if not find(name, arrays)]
        raise SpecError(
            self.place,
            f"there is no {listed(lacking)} in {self.source.origin}, which has {listed(arrays)}",
            f"The network was trained on {listed(wanted)}. Give the columns those names, "
            f"or list yours in that order as `inputs` of '{self.name}'.",
        )

    def label(self, spec: DataSpec) -> str | None:
        wanted, arrays = self.trained.label, self.source.arrays
        if wanted is None or (wanted == "label" and not self.trained.columns):
            return spec.label
        if self._goes_by_position:
            choices = [self._by_position()[1]]
        else:
            usual = [name for name in arrays if name.lower() in LABEL_NAMES]
            choices = [wanted, spec.label, "label", *filter(self._holds_the_classes, arrays)]
            choices += usual if len(usual) == 1 and not self.source.is_table else []
        for choice in choices:
            if choice and (found := find(choice, arrays)):
                return found
        raise SpecError(
            self.place,
            f"there is no '{wanted}' in {self.source.origin}, and that was the label in training",
            f"Give it that name, or name yours with --set {self.name}.label=NAME.",
        )

    def _holds_the_classes(self, name: str) -> bool:
        array = self.source.arrays[name]
        is_new_text = array.is_text and name not in self.trained.columns
        return is_new_text and set(array.values.flat) <= set(self.classes)

    @property
    def _goes_by_position(self) -> bool:
        tables = (list(self.source.arrays), self.trained.columns or self.trained.inputs)
        return bool(self.source.is_table and self.trained.inputs and any(map(_is_unnamed, tables)))

    def _by_position(self) -> tuple[list[str], str | None]:
        """The inputs and the label of a table with all the training columns, or just the inputs."""
        trained, names = self.trained, list(self.source.arrays)
        labels = [name for name in names if name.lower() in LABEL_NAMES - {"y"}]
        others = [name for name in names if name not in labels]
        columns = trained.columns or trained.inputs
        inputs = sorted(trained.inputs, key={name: n for n, name in enumerate(columns)}.__getitem__)
        if trained.label and len(labels) == 1 and len(others) == len(inputs):
            return self._matched(others, inputs), labels[0]
        if len(names) == len(columns):
            label = names[columns.index(trained.label)] if trained.label in columns else None
            return self._matched(names, columns), label
        if len(names) == len(trained.inputs):
            return self._matched(names, inputs), None
        raise SpecError(
            self.place,
            f"{self.source.origin} has {len(names)} columns, and the training data had "
            f"{len(columns)}, of which {len(trained.inputs)} were inputs",
            "Without a header in both, give either all of those columns or just the inputs.",
        )

    def _matched(self, names: Sequence[str], columns: Sequence[str]) -> list[str]:
        in_place_of = dict(zip(columns, names, strict=True))
        return [in_place_of[name] for name in self.trained.inputs]

    def _require_same_order(self) -> None:
        """For a table whose rows are pictures."""
        trained = [name for name in self.trained.columns if name != self.trained.label]
        known = set(trained)
        if self.trained.array is None and len(trained) > 1 and self.source.is_table:
            shared = [name for name in self.source.arrays if name in known]
            if len(shared) == len(trained) and shared != trained:
                cause = f"{self.source.origin} has its columns in another order than in training"
                raise SpecError(self.place, cause, f"Put them as {listed(trained)}.")


def _is_unnamed(names: Sequence[str]) -> bool:
    """A table without a header has column_1, column_2, ...; pandas counts from 0."""
    own = [name for name in names if name.lower() not in LABEL_NAMES]
    is_counted = own == [str(number) for number in range(len(own))]
    return bool(own) and (is_counted or all(re.fullmatch(r"column_\d+", name) for name in own))
