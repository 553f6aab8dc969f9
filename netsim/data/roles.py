"""Finds any source's `inputs` and `label`, so that a spec runs on data with other names."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from netsim.data.entry import Entry, listed
from netsim.data.readers.bundled import BUNDLED_PICTURES
from netsim.data.source import Array, Source
from netsim.errors import SpecError, suggest
from netsim.spec.data import DataSpec, FormulaSpec, Role

INPUT_NAMES = frozenset(
    ["inputs", "input", "x", "u", "pixels", "images", "image", "data", "features", "sound"]
)
LABEL_NAMES = frozenset(["label", "labels", "target", "targets", "class", "classes", "y"])
_ROW_NAMES = frozenset(["id", "index", "row", "rowid", "row_id", "sample_id", "#", "unnamed:_0"])


def names_used(spec: DataSpec) -> set[str]:
    """Every name that the entries of `fields` may take from the source."""
    used: set[str] = set()
    for position, (name, field) in enumerate(spec.fields.items()):
        given = (field.from_ or field.formula or name) if isinstance(field, FormulaSpec) else field
        names = given if isinstance(given, list) else [str(given), *re.findall(r"\w+", str(given))]
        used |= set(names) - set(list(spec.fields)[:position])
    return used


def own_roles(spec: DataSpec) -> dict[str, Role]:
    """The roles of the names that a spec gives its own source, as far as they are plain."""
    names = list(spec.values or spec.generate or sorted(names_used(spec)))
    if spec.images is not None or spec.bundled in BUNDLED_PICTURES:
        names = ["pixels"]
    # A `label` that the spec's own fields lack is meant for the source that replaces them.
    label = spec.label if spec.label in names or not (spec.values or spec.generate) else None
    labels = [label] if label else [n for n in names if n.lower() in LABEL_NAMES]
    others = [name for name in names if name not in labels]
    inputs = [name for name in others if name.lower() in INPUT_NAMES]
    if isinstance(spec.inputs, str):
        inputs = [spec.inputs]
    elif spec.values:
        inputs = others
    elif spec.generate and not inputs:
        inputs = others[-1:]
    roles: dict[str, Role] = {}
    if len(inputs) == 1:
        roles[inputs[0]] = "inputs"
    if len(labels) == 1:
        roles[labels[0]] = "label"
    return roles


def find(name: str, known: Collection[str]) -> str | None:
    """The name itself, or the only one that differs from it just in case and spacing."""
    if name in known:
        return name
    alike = [other for other in known if _folded(other) == _folded(name)]
    return alike[0] if len(alike) == 1 else None


def _folded(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.strip().lower())


def absent(name: str, source: Source, known: Collection[str], entry: Entry) -> SpecError:
    if name in source.unusable:
        return entry.error(f"'{name}' of {source.origin} cannot be used: {source.unusable[name]}")
    return entry.error(f"there is no '{name}' in {source.origin}", suggest(name, known))


def assign_roles(source: Source, spec: DataSpec, entry: Entry) -> Source:
    """Adds `inputs`, `label` and the stand-ins, and deals with missing values."""
    used = names_used(spec)
    wanted = {*used, *spec.stand_ins.values()}
    label = _label(source, spec, "label" in wanted, entry)
    picked = {found for name in used if (found := find(name, source.arrays))}
    picked -= {"inputs", *spec.stand_ins}
    needs_inputs = "inputs" in wanted or spec.inputs is not None or wants_pictures(spec)
    inputs = _inputs(source, spec, label, needs_inputs, entry)
    # A table's other columns do not matter once `fields` has picked its own.
    implied = inputs if needs_inputs or not picked - {label} else []
    needed = {*picked, *implied, *([label] if label else [])}
    source = _without_gaps(source, [name for name in source.arrays if name in needed], spec, entry)
    arrays = dict(source.arrays)
    if inputs and all(name in arrays for name in inputs):
        arrays["inputs"] = _stacked(inputs, source, entry)
    if label:
        arrays["label"] = source.arrays[label]
    arrays |= {name: arrays[role] for name, role in spec.stand_ins.items() if role in arrays}
    if source.is_table and implied:
        _describe(source, inputs, label, picked, entry)
    return replace(source, arrays=arrays)


def wants_pictures(spec: DataSpec) -> bool:
    options = (spec.patch, spec.size, spec.channel, spec.control, spec.surround, spec.variance)
    return spec.whiten or any(option is not None for option in options)


def _label(source: Source, spec: DataSpec, wanted: bool, entry: Entry) -> str | None:
    arrays = source.arrays
    if spec.label is not None:
        if found := find(spec.label, arrays):
            return found
        if spec.label not in spec.stand_ins:
            raise absent(spec.label, source, arrays, entry.at("label"))
    usual = [name for name in arrays if name.lower() in LABEL_NAMES]
    if source.is_table and (not wanted or find("x", arrays)):
        usual = [name for name in usual if name.lower() != "y"]  # A coordinate.
    if "label" in usual or len(usual) == 1:
        return "label" if "label" in usual else usual[0]
    last = next(reversed(arrays), None)
    if source.is_table and len(arrays) > 1 and last and _has_classes(arrays[last]):
        return last if wanted or not (arrays[last].fault or arrays[last].gaps().any()) else None
    return _likeliest_label(source, entry) if wanted else None


def _has_classes(array: Array) -> bool:
    """Text that repeats, unlike names and dates."""
    return not _is_numeric(array) and len(set(array.values.flat)) < len(array.values)


def _likeliest_label(source: Source, entry: Entry) -> str:
    arrays = source.arrays
    if source.is_table:
        choices = [name for name, array in arrays.items() if _has_classes(array)]
        choices += list(arrays)[1:][-1:]
    else:
        choices = [n for n, a in arrays.items() if a.is_single and n.lower() not in INPUT_NAMES]
    if len(choices) == 1 and len(arrays) > 1:
        return choices[0]
    if len(choices) > 1:
        raise entry.error(
            f"the label in {source.origin} could be any of {listed(choices)}",
            "Add 'label: NAME' to the data set, or call that one 'label'.",
        )
    for name in source.unusable:
        if name.lower() in LABEL_NAMES:
            raise absent(name, source, arrays, entry)
    raise entry.error(
        f"this network needs labels, and {source.origin} has none",
        "Add a column or array called 'label'.",
    )


def _inputs(
    source: Source, spec: DataSpec, label: str | None, wanted: bool, entry: Entry
) -> list[str]:
    arrays = source.arrays
    if source.pictures is not None:
        return []
    given = [spec.inputs] if isinstance(spec.inputs, str) else spec.inputs or []
    found = [find(name, arrays) for name in given]
    if given and all(found):
        return [name for name in found if name]
    for name in given:
        if not find(name, arrays) and name not in spec.stand_ins:
            raise absent(name, source, arrays, entry.at("inputs"))
    numeric = [n for n, a in arrays.items() if n != label and _is_numeric(a)]
    if source.is_table and numeric:
        # Row numbers would give away the class in a table that is sorted by it.
        return [name for name in numeric if _folded(name) not in _ROW_NAMES] or numeric
    named = [name for name in numeric if name == "inputs" or spec.stand_ins.get(name) == "inputs"]
    usual = [name for name in numeric if name.lower() in INPUT_NAMES]
    wide = [name for name in numeric if not arrays[name].is_single]
    for choices in (named, usual, wide, numeric):
        if len(choices) == 1:
            return choices
    if not wanted:
        return []
    if not numeric:
        raise entry.error(f"{source.origin} has no numbers to use as inputs, only {listed(arrays)}")
    if not wide:
        return numeric
    raise entry.error(
        f"the inputs in {source.origin} could be any of {listed(wide)}",
        "Add 'inputs: NAME' to the data set, or call that one 'inputs'.",
    )


def _is_numeric(array: Array) -> bool:
    """Also a column with a stray word in it, which must be refused and not just left out."""
    return array.fault.is_numeric if array.fault else not array.is_text


def _without_gaps(source: Source, needed: list[str], spec: DataSpec, entry: Entry) -> Source:
    """Refuses or drops samples with gaps in what is needed, and hides other arrays with gaps."""
    for name in needed:
        if fault := source.arrays[name].fault:
            raise entry.error(fault.cause, fault.way_out)
    gaps = {name: rows for name in needed if (rows := source.arrays[name].gaps()).any()}
    if gaps:
        lacking = np.logical_or.reduce(list(gaps.values()))
        row = int(lacking.argmax())
        where = f"sample {row + 1}" if source.lines is None else f"line {source.lines[row]}"
        summary = (
            f"{lacking.sum()} of {source.count} samples of {source.origin} with missing or "
            f"infinite values in {listed(gaps)}, first at {where}"
        )
        if spec.missing == "refuse" or lacking.all():
            hint = "." if lacking.all() else ", or add 'missing: drop' to the data set."
            raise entry.error(f"found {summary}", f"Fill them in{hint}")
        entry.note(f"Dropped {summary}.")
        source = source.keep(~lacking)
    hidden = {
        name: array.fault.cause if array.fault else "it has missing values"
        for name, array in source.arrays.items()
        if name not in needed and (array.fault or array.gaps().any())
    }
    if hidden:
        entry.note(f"Left out {listed(hidden)} of {source.origin}: missing or unclear values.")
    arrays = {name: array for name, array in source.arrays.items() if name not in hidden}
    return replace(source, arrays=arrays, unusable=source.unusable | hidden)


def _stacked(names: list[str], source: Source, entry: Entry) -> Array:
    arrays = [source.arrays[name] for name in names]
    if text := [name for name in names if source.arrays[name].is_text]:
        raise entry.at("inputs").error(
            f"{listed(text)} holds text, not numbers", "Make it a field with 'one_hot: true'."
        )
    if len(arrays) == 1 and not source.is_table:
        return arrays[0]
    values = np.hstack([array.values.reshape(source.count, -1) for array in arrays])
    return Array(values, tuple(names) if values.shape[1] == len(names) else None)


def _describe(
    source: Source, inputs: list[str], label: str | None, picked: set[str], entry: Entry
) -> None:
    unused = [name for name in source.arrays if name not in {*inputs, label, *picked}]
    entry.note(
        f"Columns of {source.origin}: inputs {listed(inputs)}"
        + (f"; label '{label}'" if label else "")
        + (f"; not among them {listed(unused)}." if unused else ".")
    )
