"""Finds any source's `inputs` and `label`, so that a spec runs on data with other names."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from netsim.data.classes import as_spelt
from netsim.data.entry import Entry, listed
from netsim.data.identifiers import gives_away, is_identifier
from netsim.data.nodes import CHUNK_VALUES
from netsim.data.readers.bundled import BUNDLED_PICTURES
from netsim.data.source import Array, Source
from netsim.errors import SpecError, suggest
from netsim.language.spec.data import DataSpec, FormulaSpec, Role

INPUT_NAMES = frozenset(
    ["inputs", "input", "x", "u", "pixels", "images", "image", "data", "features", "sound"]
)
CLASS_NAMES = frozenset(["label", "labels", "class", "classes"])
LABEL_NAMES = CLASS_NAMES | {"target", "targets", "y"}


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


def may_be_classes(columns: list[str], spec: DataSpec) -> set[str]:
    """The columns of a table that could become its label or a field of classes."""
    names = {*LABEL_NAMES, _folded(spec.label or "")}
    if any(getattr(f, "one_hot", 0) or getattr(f, "classes", 0) for f in spec.fields.values()):
        names |= set(map(_folded, names_used(spec)))
    return {name for name in columns if _folded(name) in names} | set(columns[-1:])


def find(name: str, known: Collection[str]) -> str | None:
    """The name itself, or the only one that differs from it just in case and spacing."""
    if name in known:
        return name
    alike = [other for other in known if _folded(other) == _folded(name)]
    return alike[0] if len(alike) == 1 else None


def _folded(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.strip().lower().removeprefix("#") or "#")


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
    if implied and spec.inputs is None:
        _refuse_unclear_inputs(source, inputs, label, entry)
    needed = {*picked, *implied, *([label] if label else [])}
    source = _without_gaps(source, [name for name in source.arrays if name in needed], spec, entry)
    arrays = dict(source.arrays)
    if inputs and all(name in arrays for name in inputs):
        arrays["inputs"] = _stacked(inputs, source, entry)
    if label:
        arrays["label"] = _as_label(label, source.arrays[label])
    arrays |= {name: arrays[role] for name, role in spec.stand_ins.items() if role in arrays}
    if source.is_table and implied:
        _describe(source, inputs, label, picked, entry)
    return replace(source, arrays=arrays)


def _as_label(name: str, array: Array) -> Array:
    """Under a name such as `class`, 1.1 and 1.10 are two classes even if no field asks."""
    if _folded(name) not in CLASS_NAMES:
        return array
    values = as_spelt(array.values, array.spellings, ())
    if values is array.values:
        return array
    is_measured = len(set(values.flat)) > max(20, len(values) / 2)
    return array if is_measured else Array(values)


def _refuse_unclear_inputs(
    source: Source, inputs: list[str], label: str | None, entry: Entry
) -> None:
    """Where the columns that nobody chose could give the answer away, or lose a part of it."""
    way_out = "List the columns to use with 'inputs: [NAME, ...]'"
    # At this point a table's unusable columns are those that some part lacks.
    lost = [name for name in source.unusable if _folded(name) not in LABEL_NAMES]
    if source.is_table and lost:
        raise entry.error(f"not every table of {source.origin} has {listed(lost)}", f"{way_out}.")
    if not label or len(inputs) < 2 or not source.arrays[label].is_single:
        return
    for name in inputs:
        if gives_away(source.arrays[name], source.arrays[label]):
            raise entry.error(
                f"'{name}' in {source.origin} seems to number the samples, class by class",
                f"{way_out}, or call that one 'id'.",
            )


def wants_pictures(spec: DataSpec) -> bool:
    options = (spec.patch, spec.size, spec.channel, spec.control, spec.surround, spec.variance)
    is_reduced = spec.max_side != DataSpec.model_fields["max_side"].default
    return spec.whiten or is_reduced or any(option is not None for option in options)


def _label(source: Source, spec: DataSpec, wanted: bool, entry: Entry) -> str | None:
    arrays = source.arrays
    if spec.label is not None:
        if found := find(spec.label, arrays):
            return found
        if spec.label not in spec.stand_ins:
            raise absent(spec.label, source, arrays, entry.at("label"))
    usual = [name for name in arrays if _folded(name) in LABEL_NAMES]
    if source.is_table and (not wanted or find("x", arrays)):
        usual = [name for name in usual if name.lower() != "y"]  # A coordinate.
    if "label" in usual or len(usual) == 1:
        return "label" if "label" in usual else usual[0]
    for name in source.unusable if wanted else ():
        if name.lower() in LABEL_NAMES:
            raise absent(name, source, arrays, entry)
    last = next((name for name in reversed(arrays) if not _names_rows(name, arrays[name])), None)
    with_classes = [name for name in arrays if source.is_table and _has_classes(arrays[name])]
    # One remark on every line is no rival to real classes.
    with_classes = [n for n in with_classes if arrays[n].distinct > 1] or with_classes
    if len(arrays) > 1 and last and last in with_classes:
        return last if wanted or not (arrays[last].fault or arrays[last].gaps().any()) else None
    return _likeliest_label(source, entry) if wanted else None


def _names_rows(name: str, array: Array) -> bool:
    """An identifier that repeats, such as `species_id`, may well be the label."""
    return is_identifier(name, array) and array.distinct == len(array.values)


def _has_classes(array: Array) -> bool:
    """Text that repeats, unlike names and dates."""
    return not _is_numeric(array) and array.distinct < len(array.values)


def _likeliest_label(source: Source, entry: Entry) -> str:
    arrays = source.arrays
    if source.is_table:
        choices = [name for name, array in arrays.items() if _has_classes(array)]
        others = [name for name in list(arrays)[1:] if not _names_rows(name, arrays[name])]
        choices = list(dict.fromkeys(choices + others[-1:]))
    else:
        choices = [n for n, a in arrays.items() if a.is_single and n.lower() not in INPUT_NAMES]
    if len(choices) == 1 and len(arrays) > 1:
        return choices[0]
    if len(choices) > 1:
        raise entry.error(
            f"the label in {source.origin} could be any of {listed(choices)}",
            "Add 'label: NAME' to the data set, or call that one 'label'.",
        )
    raise entry.error(
        f"this network needs labels, and {source.origin} has none",
        "Add a column or array called 'label'.",
    )


def _inputs(
    source: Source, spec: DataSpec, label: str | None, wanted: bool, entry: Entry
) -> list[str]:
    arrays = source.arrays
    if source.pictures is not None:
        if spec.inputs not in (None, "pixels", *spec.stand_ins):
            raise entry.at("inputs").error("pictures have only their pixels", "Remove 'inputs'.")
        return []
    given = [spec.inputs] if isinstance(spec.inputs, str) else spec.inputs or []
    lacking = [name for name in given if not find(name, arrays)]
    if unknown := [name for name in lacking if name not in spec.stand_ins]:
        raise absent(unknown[0], source, arrays, entry.at("inputs"))
    if given and not lacking:
        return [find(name, arrays) or name for name in given]
    numeric = [n for n, a in arrays.items() if n != label and _is_numeric(a)]
    # Identifiers would give away the class in a table that is sorted by it.
    measured = [name for name in numeric if not is_identifier(name, arrays[name])]
    numeric = measured if measured or label else numeric
    if source.is_table and numeric:
        return numeric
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
    if signals := [name for name in names if source.arrays[name].frame_duration]:
        cause = f"{listed(signals)} has a time axis"
        raise entry.at("inputs").error(cause, "List the signals as one entry of 'fields'.")
    values = _side_by_side([array.values.reshape(source.count, -1) for array in arrays])
    dims = {array.dim for array in arrays}
    columns = tuple(names) if values.shape[1] == len(names) else None
    return Array(values, columns, dim=dims.pop() if len(dims) == 1 else None)


def _side_by_side(blocks: list[np.ndarray]) -> np.ndarray:
    """As `np.hstack`, but in bands of rows that stay in the processor's cache."""
    width = sum(block.shape[1] for block in blocks)
    values = np.empty((len(blocks[0]), width), np.result_type(*{block.dtype for block in blocks}))
    step = max(256, CHUNK_VALUES // width)
    for start in range(0, len(values), step):
        rows = slice(start, start + step)
        np.concatenate([block[rows] for block in blocks], axis=1, out=values[rows])
    return values


def _describe(
    source: Source, inputs: list[str], label: str | None, picked: set[str], entry: Entry
) -> None:
    used = {*inputs, label, *picked}
    unused = [name for name in source.arrays if name not in used]
    entry.note(
        f"Columns of {source.origin}: inputs {listed(inputs)}"
        + (f"; label '{label}'" if label else "")
        + (f"; not among them {listed(unused)}." if unused else ".")
    )
