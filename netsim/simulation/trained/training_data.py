"""What a result remembers of its data, and how other data is held to that."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from netsim.data.entry import Entry
from netsim.data.layout import Layout, layout_of
from netsim.data.loader import read_source
from netsim.errors import Place, SpecError
from netsim.language.spec.data import DataSpec
from netsim.language.spec.loader import LoadedSpec
from netsim.model.network import Network
from netsim.results import Result
from netsim.results.films import read_index
from netsim.simulation.origin import LAYOUT_KEY, Preparations, as_bytes, preparation_in
from netsim.simulation.trained.adaptations import changed
from netsim.simulation.trained.columns import Columns


def preparation_of(result: Result, name: str) -> dict[str, np.ndarray]:
    """A data set's statistics, classes and layout."""
    preparation = preparation_in(result.extras, name)
    if LAYOUT_KEY not in preparation:
        preparation[LAYOUT_KEY] = as_bytes(_early_layout(result, name).model_dump_json())
    return preparation


def _early_layout(result: Result, name: str) -> Layout:
    """A result without a layout has its inputs in `extras`, and its label only in a note."""
    inputs = [str(column) for column in np.ravel(result.extras.get(f"columns/{name}", []))]
    pattern = re.compile(rf"{name}: Columns of .*; label '(.*?)'[;.]")
    labels = [found[1] for note in result.notes if (found := pattern.match(note))]
    index = read_index(result.extras)
    fields = index.data[name].fields if index and name in index.data else {}
    timed = {key: field for key, field in fields.items() if field.frames is not None}
    # A table's columns are its first fields, in their own order.
    columns = [key for key in fields if key in {*inputs, *labels}] if inputs else []
    return Layout(
        columns=columns if set(inputs) <= set(columns) else [],
        inputs=inputs,
        label=labels[0] if labels else None,
        shapes={key: field.shape for key, field in (timed or fields).items()},
    )


def _layout_in(preparation: Mapping[str, np.ndarray]) -> Layout:
    return Layout.model_validate_json(preparation[LAYOUT_KEY].tobytes())


class TrainingData:
    def __init__(self, trained: LoadedSpec, preparations: Preparations) -> None:
        self._specs, self._preparations = trained.spec.data, preparations

    def with_roles(
        self, loaded: LoadedSpec, data: Mapping[str, Any], unlabelled: bool
    ) -> LoadedSpec:
        """Names each data set's inputs and label, so that none is guessed anew."""
        specs = dict(loaded.spec.data)
        for name in self._preparations:
            if columns := self._columns(loaded, name, data.get(name)):
                needs_label = not (unlabelled and name in data)
                specs[name] = self._named(specs[name], columns, needs_label)
        return changed(loaded, data=specs)

    def _columns(self, loaded: LoadedSpec, name: str, given: Any) -> Columns | None:
        spec, trained = loaded.spec.data[name], self._specs[name]
        layout = _layout_in(self._preparations[name])
        has_names = layout.inputs or {layout.label, layout.array} - {"label", "inputs", None}
        # Names that a spec gives its own values mean nothing to a file.
        if trained.values or spec.images or not (has_names or layout.columns):
            return None
        if given is None and spec.file is None:
            return None
        _, source = read_source(
            spec, Entry(("data", name), loaded.parameters, loaded.places), given
        )
        if source.pictures is not None:
            return None
        classes = np.ravel(self._preparations[name].get("label.classes", [])).tolist()
        return Columns(name, source, layout, classes, loaded.places("data", name))

    def _named(self, spec: DataSpec, columns: Columns, needs_label: bool) -> DataSpec:
        """What the user names for this run stands."""
        trained, update = self._specs[columns.name], dict[str, Any]()
        if spec.inputs in (None, trained.inputs):
            update["inputs"] = columns.inputs(spec)
        if needs_label and spec.label in (None, trained.label):
            update["label"] = columns.label(spec)
            if spec.label and spec.label not in (update["label"], *columns.source.arrays):
                update["stand_ins"] = {spec.label: "label"} | spec.stand_ins
        return spec.model_copy(update=update)

    def require_fitting(self, network: Network) -> None:
        for name, preparation in self._preparations.items():
            trained, found = _layout_in(preparation), layout_of(network.datasets[name])
            spec, place = network.loaded.spec.data[name], network.loaded.places("data", name)
            if trained.columns and trained.label and found.columns and not spec.label:
                _require_no_other_label(name, trained, found, place)
            _require_classes(network, name, trained, found)
            for field in ("pixels", "inputs", *spec.fields):
                _require_same_shape(name, field, trained, found, place)


def _require_no_other_label(name: str, trained: Layout, found: Layout, place: Place) -> None:
    if found.label not in (None, "label", trained.label, *found.inputs):
        cause = f"the label was '{trained.label}' in training, and here it would be '{found.label}'"
        way_out = f"If that is right, add --set {name}.label={found.label}; or remove the column."
        raise SpecError(place, cause, way_out)


def _require_classes(network: Network, name: str, trained: Layout, found: Layout) -> None:
    """Plain numbers would be presented as they are, where training presented a class's number."""
    spec = network.loaded.spec
    protocol = spec.model_dump_json(include={"protocol"}, exclude_defaults=True)
    used = {*spec.data[name].fields, *re.findall(r"\w+", protocol)}
    for field in sorted(used & found.shapes.keys() & {*trained.classed} - {*found.classed}):
        cause = f"'{field}' held classes in training, and holds plain numbers here"
        way_out = "Give the training data's class names, in a column of the same name."
        raise SpecError(network.loaded.places("data", name), cause, way_out)


def _require_same_shape(
    name: str, field: str, trained: Layout, found: Layout, place: Place
) -> None:
    """A flat sample is taken to be in the order of the training's."""
    before, now = (
        [side for side in layout.shapes.get(field, ()) if side > 1] for layout in (trained, found)
    )
    if len(before) > 1 and len(now) > 1 and before != now:
        raise SpecError(
            place,
            f"a sample of '{field}' has the shape {now}, and had {before} in training",
            f"Give data of that shape. `size: {before[:2]}` in '{name}' resizes pictures.",
        )
