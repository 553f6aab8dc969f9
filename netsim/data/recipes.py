"""Builds every field of a data set from its source and its spec."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from netsim.data import classes, filters, statistics
from netsim.data.entry import Entry, listed
from netsim.data.field import Field
from netsim.data.formulas import computed, frame_duration
from netsim.data.images import surround_widths
from netsim.data.nodes import CACHED_VALUES, Draw, Node, Reader, cached, mapped, stored
from netsim.data.roles import absent, find, own_roles
from netsim.data.source import Array, Source
from netsim.language.spec.base import Amount
from netsim.language.spec.data import DataSpec, FieldSpec, FormulaSpec


@dataclass
class Recipes:
    source: Source
    count: int | None
    """The number of rows; None if endless."""
    training: int
    earlier: Mapping[str, np.ndarray] | None
    nodes: dict[str, Node] = field(default_factory=dict)
    class_names: dict[str, np.ndarray] = field(default_factory=dict)
    cached_bytes: int = 0
    _raw: dict[Node, Array] = field(default_factory=dict)

    @property
    def fields(self) -> dict[str, Field]:
        return {name: node.field for name, node in self.nodes.items()}

    def add_arrays(self, spec: DataSpec, entry: Entry) -> None:
        for name, array in self.source.arrays.items():
            if array.is_text and not array.is_single:
                continue
            if array.is_text or (array.is_single and self._was_text(name, spec)):
                # Other text, such as names, may well be new to an earlier run.
                node = self._numbered(name, array, None, entry, strict=name == "label")
            else:
                shape = array.values.shape[1:] or (1,)
                columns = array.columns or ((name,) if self.source.is_table else None)
                description = Field(shape, columns=columns, rate=array.rate, dim=array.dim)
                if array.frame_duration:
                    description = _with_frames(description, array.frame_duration)
                node = stored(array.values, description)
            self.nodes[name], self._raw[node] = node, array

    def _was_text(self, name: str, spec: DataSpec) -> bool:
        """Whether an earlier run numbered this array's classes as it read them.

        Among the classes 1, 2 and 2b, a table of twos alone must still present the second class.
        """
        if not self.earlier or (known := self.earlier.get(f"{name}.classes")) is None:
            return False
        # A field of this name stores its classes under the same key, even if they were numbers.
        given = spec.fields.get(name)
        if isinstance(given, FieldSpec) and (given.one_hot or given.classes is not False):
            return given.from_ in (None, name) and not all(map(classes.is_number, np.ravel(known)))
        return True

    def add_generated(self, name: str, given: Amount | FormulaSpec, entry: Entry) -> None:
        spec = given if isinstance(given, FormulaSpec) else FormulaSpec(formula=given)
        self.nodes[name] = self._kept(computed(name, spec, self.nodes, entry), entry)

    def add_generated_roles(self, spec: DataSpec, entry: Entry) -> None:
        names = spec.inputs if isinstance(spec.inputs, list) else []
        if names and set(names) <= set(spec.generate or ()):
            nodes = [self.nodes[name] for name in names]
            self.nodes["inputs"] = _side_by_side(nodes, names, entry.at("inputs"))
        for name, role in own_roles(spec).items():
            if spec.generate and name in spec.generate:
                self.nodes.setdefault(role, self.nodes[name])

    def add_field(self, name: str, given: Amount | list[str] | FieldSpec, entry: Entry) -> None:
        spec = given if isinstance(given, FieldSpec) else self._spelt_out(given)
        start = node = self._start(name, spec, entry)
        if spec.one_hot or spec.classes is not False:
            node = self._classes(name, node, spec, entry)
        if spec.one_hot:
            self.nodes[f"{name}_index"] = node
            node = classes.one_hot(node, entry)
        node = self._scaled(name, node, spec, entry)
        self.nodes[name] = node if node is start else self._kept(node, entry)

    def _spelt_out(self, given: Amount | list[str]) -> FieldSpec:
        is_name = isinstance(given, str) and (
            given in self.source.unusable or find(given, self.nodes)
        )
        key = "from" if is_name or isinstance(given, list) else "formula"
        return FieldSpec.model_validate({key: given})

    def _kept(self, node: Node, entry: Entry) -> Node:
        if self.count is None:
            return node
        values = self.count * node.field.size
        if values > CACHED_VALUES and not node.is_sequential:
            return node
        self.cached_bytes += 8 * values
        entry.check_bytes(self.cached_bytes, "the computed fields", "Make fewer samples.")
        return cached(node, self.count)

    def _start(self, name: str, spec: FieldSpec, entry: Entry) -> Node:
        if spec.formula is not None:
            if spec.from_ is not None:
                raise entry.error("a field has 'from' or 'formula', not both")
            return self._kept(computed(name, spec, self.nodes, entry), entry)
        names = [spec.from_] if isinstance(spec.from_, str) else spec.from_ or [name]
        nodes = [self._named(one, entry.at("from")) for one in names]
        node = nodes[0] if len(nodes) == 1 else _side_by_side(nodes, names, entry)
        recorded = self._raw[node].frame_duration if node in self._raw else None
        if recorded and not math.isclose(frame_duration(spec, entry) or recorded, recorded):
            cause = f"the signals were sampled every {recorded:g} s"
            raise entry.at("frame_duration").error(cause, "Remove 'frame_duration'.")
        return _reshaped(node, spec, entry)

    def _named(self, name: str, entry: Entry) -> Node:
        if (found := find(name, self.nodes)) is None:
            raise absent(name, self.source, self.nodes, entry)
        return self.nodes[found]

    def _classes(self, name: str, node: Node, spec: FieldSpec, entry: Entry) -> Node:
        entry = entry.at("classes")
        stated = spec.classes
        order = [classes.class_name(c) for c in stated] if isinstance(stated, list) else None
        count = stated if isinstance(stated, int) and not isinstance(stated, bool) else None
        if node in self._raw:
            node = self._numbered(name, self._raw[node], order, entry)
        elif node.field.width != 1:
            raise entry.error(f"a label is one value per sample, but this has {node.field.width}")
        elif order or (count and not node.field.labels):
            entry.check_bytes(1e5 * (count or 0), f"{count} classes", "Use fewer.")
            node = classes.renumbered(node, order or list(map(str, range(count or 0))), entry)
        elif not node.field.labels:
            raise entry.error(
                "the classes of a computed field are not known in advance",
                "Add 'classes: COUNT', or list them.",
            )
        labels = node.field.labels or ()
        if count is not None and len(labels) != count:
            cause = f"there must be {count} classes, but there are {len(labels)}: {listed(labels)}"
            raise entry.error(cause)
        return node

    def _numbered(
        self, name: str, array: Array, order: list[str] | None, entry: Entry, strict: bool = True
    ) -> Node:
        key = f"{name}.classes"
        earlier = (self.earlier or {}).get(key) if order is None else None
        if earlier is not None:
            order = [str(label) for label in np.ravel(earlier)]
        values = classes.as_spelt(array.values, array.spellings, order or ())
        if order and not strict:
            order += sorted(set(map(classes.class_name, values.flat)) - set(order))
        classes.check_categorical(values, entry)
        node = classes.numbered(values, order, entry)
        labels = node.field.labels or ()
        if strict or len(labels) < len(values):
            self.class_names[key] = np.array(labels, str)
        self._raw[node] = array
        return node

    def _scaled(self, name: str, node: Node, spec: FieldSpec, entry: Entry) -> Node:
        before = node
        if spec.surround:
            node = _centre_surround(node, spec.surround, entry.at("surround"))
        if spec.divide is not None:
            divisor = entry.at("divide").positive(spec.divide)
            node = mapped(node, lambda values: np.divide(values, divisor, out=values))
        for step, scope in (("centre", spec.centre), ("standardise", spec.standardise)):
            if scope:
                key = f"{name}.{step}"
                node = statistics.standardised(node, scope, step != "centre", key, entry.at(step))
        if spec.range_of != "all" and not spec.range:
            raise entry.at("range_of").error("'range_of' needs 'range'", "Add 'range: [0, 1]'.")
        if spec.range:
            low, high = map(entry.at("range").number, spec.range)
            node = statistics.ranged(node, spec.range_of, low, high, f"{name}.range", entry)
        if spec.length is not None:
            node = statistics.with_length(node, entry.at("length").positive(spec.length))
        if spec.mix is not None:
            node = statistics.mixed(node, spec.mix, f"{name}.mix", entry.at("mix"))
        node = self._whitened(name, node, spec, entry)
        if node is before:
            return node
        # Rescaled class numbers no longer index the names; one-hot elements still do.
        labels = node.field.labels if node.field.width == len(node.field.labels or ()) else None
        return replace(node, field=replace(node.field, labels=labels, dim=None))

    def _whitened(self, name: str, node: Node, spec: FieldSpec, entry: Entry) -> Node:
        kept = None if spec.components is None else entry.at("components").count(spec.components)
        if not spec.whiten:
            if kept:
                raise entry.at("components").error("'components' needs 'whiten: pca' or 'zca'")
            return node
        key = f"{name}.whiten"
        return statistics.whitened(node, spec.whiten, kept, self.training, key, entry.at("whiten"))


def _side_by_side(nodes: list[Node], names: list[str], entry: Entry) -> Node:
    if len({(node.field.frames, node.field.frame_duration) for node in nodes}) > 1:
        raise entry.error(f"{listed(names)} differ in their frames")
    for name, node in zip(names, nodes, strict=True):
        if node.field.width == 1 and len(node.field.labels or ()) > 2:
            cause = f"'{name}' holds classes, whose numbers have no meaning as an input"
            raise entry.error(cause, "Make a field of it with 'one_hot: true', and list that.")
    width = sum(node.field.width for node in nodes)
    columns = tuple(names) if width == len(names) else None

    def bind(draw: Draw) -> Reader:
        readers = [draw.reader(node) for node in nodes]
        return lambda rows: np.concatenate([read(rows) for read in readers], axis=-1)

    first = nodes[0].field
    dim = first.dim if all(node.field.dim == first.dim for node in nodes) else None
    return Node(replace(first, shape=(width,), columns=columns, labels=None, dim=dim), bind)


def _reshaped(node: Node, spec: FieldSpec, entry: Entry) -> Node:
    description = node.field
    if spec.frames is not None:
        cause = "only a formula has 'frames'"
        raise entry.at("frames").error(cause, "Give 'frame_duration' alone.")
    if duration := frame_duration(spec, entry):
        if description.frames is None:
            _require_time_axis(description, entry.at("frame_duration"))
            description = _with_frames(description, duration)
        description = replace(description, frame_duration=duration)
    if spec.shape is not None:
        description = replace(description, shape=entry.at("shape").shape(spec.shape))
        if description.size != node.field.size:
            cause = f"samples of shape {node.field.shape} do not fit {description.shape}"
            raise entry.at("shape").error(cause)
    if description == node.field:
        return node
    return mapped(node, lambda values: values.reshape(-1, *description.flat_shape), description)


def _with_frames(description: Field, duration: float) -> Field:
    frames, shape = description.shape[0], description.shape[1:] or (1,)
    return replace(description, shape=shape, frames=frames, frame_duration=duration, columns=None)


def _require_time_axis(description: Field, entry: Entry) -> None:
    if description.width == 1 or (description.rate and len(description.shape) == 1):
        raise entry.error(
            "'frame_duration' needs a time axis inside each sample, but each sample here is one "
            "row or instant",
            "Put each series in one row, or give an array of (samples, frames, values). To play "
            "a row a trial, remove 'frame_duration' and set the stage's 'reset: false'.",
        )


def _centre_surround(node: Node, raw: tuple[Amount, Amount], entry: Entry) -> Node:
    widths, shape = surround_widths(raw, entry), node.field.shape
    if len(shape) != 2:
        raise entry.error(f"this filter needs samples of [rows, cols], not {list(shape)}")

    def apply(values: np.ndarray) -> np.ndarray:
        return filters.centre_surround(values.reshape(-1, *shape), *widths).reshape(values.shape)

    return mapped(node, apply)
