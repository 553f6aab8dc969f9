"""Reads back the spec that a run saved, and builds its network on data prepared as it was."""

import contextlib
import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from netsim.errors import Place, SpecError
from netsim.model.network import Network, build_network
from netsim.running.labelling import FROM_PYTHON
from netsim.running.origin import Preparations
from netsim.spec.document import Entry, read_mapping, read_text
from netsim.spec.loading import LoadedSpec


def read_saved(text: str, place: Place) -> Entry:
    """A spec with big arrays in it was saved as JSON, and may be past the limits of a typed one."""
    if not text.startswith("{"):
        return read_text(text, place)
    try:
        return Entry(read_mapping(json.loads(text, object_hook=_with_arrays)).value, place)
    except (ValueError, RecursionError) as error:
        raise SpecError(place, f"this is damaged ({error})", "Use another copy.") from None


def _with_arrays(table: dict[str, Any]) -> dict[str, Any]:
    for key, value in table.items():
        if isinstance(value, list):
            with contextlib.suppress(ValueError):  # Its rows differ in length.
                array = np.array(value)
                table[key] = array if array.size > 100 and array.dtype.kind in "if" else value
    return table


def rebuilt(loaded: LoadedSpec, data: Mapping[str, Any], preparations: Preparations) -> Network:
    specs = loaded.spec.data
    for name in loaded.spec.made_with.get(FROM_PYTHON, "").split():
        if name in specs and name not in data:
            cause = f"the data '{name}' was handed over in Python, and the run has no copy"
            raise SpecError(loaded.places("data", name), cause, f"Give data={{'{name}': ...}}.")
    return build_network(loaded, data, preparation=preparations)
