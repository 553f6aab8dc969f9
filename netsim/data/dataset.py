"""An opened data set, and the samples that a seed draws from it."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import DTypeLike

from netsim.data import images
from netsim.data.entry import Entry
from netsim.data.field import Field
from netsim.data.nodes import Draw, Node, gather
from netsim.data.parts import STREAM_BITS, STREAMS, divide
from netsim.data.recipes import Recipes
from netsim.data.roles import assign_roles, wants_pictures
from netsim.data.source import Source
from netsim.language.equations.brian import seconds
from netsim.language.equations.quantities import read_in_unit
from netsim.language.equations.random import stream_key
from netsim.language.spec.data import PATH_KEYS, DataSpec

# How many patches of an endless set its statistics are taken from.
FITTING_PATCHES = 50_000
Preparation = Mapping[str, np.ndarray]


class Samples:
    """One seed's split, random values and fitted statistics."""

    def __init__(
        self, nodes: Mapping[str, Node], parts: Mapping[str, int | None], draw: Draw
    ) -> None:
        self._nodes, self._parts, self._draw = nodes, parts, draw
        for node in nodes.values():
            draw.reader(node)

    def take(self, part: str, field: str, indices: np.ndarray, dtype: DTypeLike) -> np.ndarray:
        """A new array, (samples, width) or (samples, frames, width)."""
        indices = np.asarray(indices).astype(np.int64)
        size = self._parts[part] or 1 << STREAM_BITS
        if len(indices) and not 0 <= indices.min() <= indices.max() < size:
            raise IndexError(f"part '{part}' has samples 0 to {size - 1}")
        node = self._nodes[field]
        if self._draw.row_count is None:
            rows = _stream_rows(part, indices)
        else:
            rows = self._draw.groups[part][indices]
        return gather(self._draw.reader(node), rows, node.field, np.dtype(dtype))

    def preparation(self) -> dict[str, np.ndarray]:
        """The fitted statistics and class names, by `FIELD.STEP.WHAT`."""
        return {key: value.copy() for key, value in self._draw.statistics.items()}


def _stream_rows(part: str, indices: np.ndarray) -> np.ndarray:
    return indices + (STREAMS.index(part) << STREAM_BITS)


class Dataset:
    """Everything about a data set that no seed changes."""

    def __init__(
        self, name: str, source: Source, spec: DataSpec, entry: Entry, earlier: Preparation | None
    ) -> None:
        self.name = name
        self.spec, self._entry, self._earlier = spec, entry, earlier
        self._album: images.Album | None = None
        self._picture_names: list[str] = []
        if spec.samples is not None:
            count = entry.at("samples").count(spec.samples)
            entry.at("samples").check_bytes(32 * count, f"{count} samples", "Make fewer.")
        else:
            source, count = self._adopt(assign_roles(source, spec, entry))
        self.source = source
        self._row_count = count if spec.patch is None else None
        self._division = divide(count, source.part_of, spec, entry)
        self.parts: Mapping[str, int | None] = self._division.sizes(self._row_count is None)
        self._training_part = "train" if "train" in self.parts else ""
        self._recipes = self._plan(earlier)
        self.fields: Mapping[str, Field] = self._with_rate(self._recipes.fields)
        self.notes: Sequence[str] = tuple(entry.notes)

    def _with_rate(self, fields: dict[str, Field]) -> dict[str, Field]:
        if self.spec.rate is None or any(field.rate for field in fields.values()):
            return fields
        entry, hertz = self._entry.at("rate"), seconds() ** -1
        if (rate := read_in_unit(self.spec.rate, hertz, entry.parameters, entry.place)) <= 0:
            raise entry.error("a rate must be above 0", "Give one such as 8 kHz.")
        return {name: replace(field, rate=rate) for name, field in fields.items()}

    def _adopt(self, source: Source) -> tuple[Source, int]:
        """Moves any pictures into the album."""
        if source.pictures is None and not wants_pictures(self.spec):
            return source, source.count
        framed = images.with_pictures(source, self.spec, self._entry)
        self._album = images.Album.of(framed.pictures or [])
        stand_ins = [name for name, role in self.spec.stand_ins.items() if role == "inputs"]
        own = [name for name in source.arrays if name not in framed.arrays]
        self._picture_names = ["pixels", "inputs", *own, *stand_ins]
        if self.spec.patch is not None:
            unusable = dict.fromkeys(framed.arrays, "patches have only their pixels")
            framed = replace(framed, arrays={}, unusable=unusable)
        return replace(framed, pictures=None), framed.count

    def _plan(self, earlier: Preparation | None) -> Recipes:
        spec, entry = self.spec, self._entry
        recipes = Recipes(self.source, self._row_count, self._fitting_count(), earlier)
        recipes.add_arrays(spec, entry)
        if self._album:
            node = images.pixels(self._album, spec, entry)
            recipes.nodes = dict.fromkeys(self._picture_names, node) | recipes.nodes
        for name, formula in (spec.generate or {}).items():
            recipes.add_generated(name, formula, entry.at("generate", name))
        recipes.add_generated_roles(spec, entry)
        for name, given in spec.fields.items():
            recipes.add_field(name, given, entry.at("fields", name))
        return recipes

    def _fitting_count(self) -> int:
        count = self.parts[self._training_part] or FITTING_PATCHES
        return count if self._row_count else min(count, FITTING_PATCHES)

    @property
    def nbytes(self) -> int:
        """The memory held by the source and by one draw."""
        arrays = {id(array.values): array.values.nbytes for array in self.source.arrays.values()}
        spec = self.spec
        copies = 2 if spec.whiten or spec.surround or spec.variance or spec.control else 1
        pictures = copies * self._album.values.nbytes if self._album else 0
        return sum(arrays.values()) + pictures + self._recipes.cached_bytes

    def fingerprint(self) -> str:
        """A hash of the samples as read and of how they are prepared, but not of their path."""
        # Defaults are left out so that a new key does not change it; `values` count as read.
        settings = self.spec.model_dump_json(exclude={*PATH_KEYS, "values"}, exclude_defaults=True)
        digest = hashlib.sha256(settings.encode())
        arrays = {name: array.values for name, array in self.source.arrays.items()}
        if self._album:
            arrays |= {" pictures": self._album.values, " shapes": self._album.shapes}
        if self.source.part_of is not None:
            arrays[" parts"] = self.source.part_of
        shapes = {name: field.flat_shape for name, field in self.fields.items()}
        digest.update(repr((self.parts, shapes)).encode())
        hashes: dict[int, bytes] = {}
        for name, values in arrays.items():
            if id(values) not in hashes:
                hashes[id(values)] = _hash(values)
            digest.update(name.encode(errors="replace") + hashes[id(values)])
        digest.update(repr(_parameters_used(self.spec, self._entry)).encode())
        return digest.hexdigest()

    def draw(self, seed: int, preparation: Preparation | None = None) -> Samples:
        """With an earlier run's `preparation`, its statistics and class order are used."""
        recipes = self._recipes if preparation is None else self._replanned(preparation)
        rng = np.random.default_rng(int(stream_key(seed, "data", self.name, "split")))
        groups = self._division.groups(rng, limited=self._row_count is not None)
        training = groups[self._training_part]
        if self._row_count is None:
            training = _stream_rows(self._training_part, np.arange(self._fitting_count()))
        earlier = self._earlier if preparation is None else preparation
        statistics = dict(recipes.class_names)
        draw = Draw(self.name, seed, groups, training, self._row_count, earlier, statistics)
        return Samples(recipes.nodes, self.parts, draw)

    def _replanned(self, preparation: Preparation) -> Recipes:
        recipes = self._plan(preparation)
        for name, field in recipes.fields.items():
            if field.flat_shape != self.fields[name].flat_shape:
                raise self._entry.error(
                    f"'{name}' has {self.fields[name].width} classes here, and {field.width} in "
                    "the earlier run",
                    "List all of them under the field's 'classes'.",
                )
        return recipes


def _hash(values: np.ndarray) -> bytes:
    if values.dtype.kind in "UO":
        return hashlib.sha256(repr(values.tolist()).encode()).digest()
    digest = hashlib.sha256(repr((values.dtype.str, values.shape)).encode())
    digest.update(np.ascontiguousarray(values).data)
    return digest.digest()


def _parameters_used(spec: DataSpec, entry: Entry) -> list[tuple[str, float]]:
    settings = spec.model_dump_json(exclude_defaults=True, exclude=set(PATH_KEYS))
    used = entry.parameters.keys() & re.findall(r"\w+", settings)
    return [(name, entry.parameters[name].value) for name in sorted(used)]
