"""Which parts of a source play which role, so that later data can be read in the same way."""

from pydantic import BaseModel

from netsim.data.dataset import Dataset
from netsim.data.roles import LABEL_NAMES, find


class Layout(BaseModel):
    columns: list[str] = []
    """All of a table's, in order."""
    inputs: list[str] = []
    """The columns that make the field `inputs`, in order."""
    array: str | None = None
    """Or the one array that does."""
    label: str | None = None
    classed: list[str] = []
    """The fields that hold the numbers of classes."""
    shapes: dict[str, tuple[int, ...]] = {}
    """Of one sample, by field."""


def layout_of(dataset: Dataset) -> Layout:
    source = dataset.source
    # A role or a stand-in is the same array under a later name.
    first_names = {id(array): name for name, array in reversed(source.arrays.items())}
    own = [name for name, array in source.arrays.items() if first_names[id(array)] == name]
    inputs, label = source.arrays.get("inputs"), source.arrays.get("label")
    label_name = first_names[id(label)] if label else None
    if label_name == "label" and own[-2:] == ["inputs", "label"] and source.is_table:
        # Classes that are kept as spelt are a new array, made from a column with a usual name.
        usual = filter(None, (find(name, own) for name in sorted(LABEL_NAMES)))
        own = own[:-1]
        label_name = find(dataset.spec.label or "", own) or next(usual, None)
    # With a time axis, a source's samples may be of any length.
    timed = {name: field for name, field in dataset.fields.items() if field.frames is not None}
    return Layout(
        columns=[name for name in own if name != "inputs"] if source.is_table else [],
        inputs=list(inputs.columns or ()) if inputs and not inputs.rate else [],
        array=first_names[id(inputs)] if inputs else None,
        label=label_name,
        classed=[name for name, field in dataset.fields.items() if field.labels],
        shapes={name: field.shape for name, field in (timed or dataset.fields).items()},
    )
