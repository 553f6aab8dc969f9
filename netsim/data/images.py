"""From pictures to the field `pixels`: filtered, and whole or cut into random patches."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from netsim.data import filters
from netsim.data.entry import Entry
from netsim.data.field import Field
from netsim.data.nodes import Draw, Node, Reader
from netsim.data.parts import STREAM_BITS, STREAMS
from netsim.data.readers.pictures import Framing
from netsim.data.source import Source
from netsim.language.equations.random import uniform
from netsim.language.spec.data import DataSpec

BORDER = 4
FILTERED_VARIANCE = 0.1
# Below this share of its level, a picture's variation is rounding error.
_FLAT = 1e-5


def with_pictures(source: Source, spec: DataSpec, entry: Entry) -> Source:
    """Treats the inputs as pictures, and keeps those that the spec can use."""
    if source.pictures is None:
        source = _from_inputs(source, spec, entry)
    if spec.patch is None:
        return replace(source, pictures=_of_one_size(source.pictures or [], entry))
    rows, cols = (side + 2 * BORDER for side in entry.at("patch").rows_and_cols(spec.patch))
    tests: dict[str, Callable[[np.ndarray], bool]] = {
        f"smaller than {rows}x{cols}, the patch with its border": lambda picture: (
            picture.shape[0] < rows or picture.shape[1] < cols
        ),
        "of one flat colour": lambda picture: spec.control != "noise" and _is_flat(picture),
    }
    for reason, fails in tests.items():
        kept = np.array([not fails(picture) for picture in source.pictures or []])
        if not kept.any():
            raise entry.at("patch").error(f"every picture is {reason}", "Give other pictures.")
        if not kept.all():
            entry.note(f"Skipped {np.sum(~kept)} picture(s) {reason}.")
            source = source.keep(kept)
    entry.note(f"Patches come from {source.count} picture(s).")
    return source


def _of_one_size(pictures: list[np.ndarray], entry: Entry) -> list[np.ndarray]:
    ((rows, cols), count), *others = Counter(p.shape[:2] for p in pictures).most_common()
    if not others:
        return pictures
    entry.check_bytes(4 * len(pictures) * rows * cols, "the pictures", "Set a smaller 'size'.")
    entry.note(f"Resized {len(pictures) - count} picture(s) to the commonest size, {rows}x{cols}.")
    framing = Framing("rgb" if pictures[0].ndim == 3 else "grey", (rows, cols), max(rows, cols))
    return [framing.apply(picture) for picture in pictures]


def _from_inputs(source: Source, spec: DataSpec, entry: Entry) -> Source:
    inputs = source.arrays["inputs"]
    values = inputs.values
    others = {name: array for name, array in source.arrays.items() if array is not inputs}
    is_one = values.ndim == 2 or (values.ndim == 3 and values.shape[2] in (3, 4))
    if spec.patch is not None and is_one and not source.is_table and not others:
        values = values[None]
    elif values.ndim == 2 and (side := round(values.shape[1] ** 0.5)) ** 2 == values.shape[1] > 16:
        entry.note(f"Took each row of {source.origin} as a {side}x{side} picture.")
        values = values.reshape(-1, side, side)
    if values.ndim == 4 and values.shape[1] in (1, 3) and values.shape[3] > 4:
        values = np.moveaxis(values, 1, 3)
    if values.ndim == 4 and values.shape[3] == 1:
        values = values[..., 0]
    if values.ndim != 3 and (values.ndim != 4 or values.shape[3] not in (3, 4)):
        raise entry.error(
            f"this data set needs pictures, but {source.origin} has shape {values.shape}",
            "Give pictures, or an array of shape (count, rows, cols) or (count, rows, cols, 3).",
        )
    framing = Framing.of(spec, entry)
    rows, cols = framing.target(*values.shape[1:3])
    entry.check_bytes(4 * len(values) * rows * cols, "the pictures")
    return replace(source, arrays=others, pictures=[framing.apply(value) for value in values])


def _is_flat(picture: np.ndarray) -> bool:
    return bool(np.ptp(picture, axis=(0, 1)).max() <= _FLAT * np.abs(picture).max())


@dataclass(frozen=True)
class Album:
    """Pictures of any sizes, end to end in one array."""

    values: np.ndarray
    shapes: np.ndarray
    starts: np.ndarray
    channels: tuple[int, ...]

    @classmethod
    def of(cls, pictures: list[np.ndarray]) -> "Album":
        values = np.concatenate([picture.ravel() for picture in pictures], dtype=np.float32)
        starts = np.cumsum([0] + [picture.size for picture in pictures])
        shapes = np.array([picture.shape[:2] for picture in pictures])
        return cls(values, shapes, starts, pictures[0].shape[2:])

    def picture(self, k: int) -> np.ndarray:
        values = self.values[self.starts[k] : self.starts[k + 1]]
        return values.reshape(*self.shapes[k], *self.channels)

    def changed(self, change: Callable[[np.ndarray, int], np.ndarray]) -> "Album":
        """`change` takes a picture, with its colours first, and its number."""
        album = replace(self, values=np.empty_like(self.values))
        for k in range(len(self.shapes)):
            planes = np.moveaxis(np.atleast_3d(self.picture(k)), 2, 0).astype(float)
            target = album.picture(k)
            target[...] = np.moveaxis(change(planes, k), 0, 2).reshape(target.shape)
        return album

    def patches(
        self, chosen: np.ndarray, down: np.ndarray, across: np.ndarray, patch: tuple[int, int]
    ) -> np.ndarray:
        """From the chosen pictures, at shares `down` and `across` of the room in each."""
        depth = self.channels[0] if self.channels else 1
        rows, cols = self.shapes[chosen].T
        top = BORDER + (down * (rows - patch[0] - 2 * BORDER + 1)).astype(np.int64)
        left = BORDER + (across * (cols - patch[1] - 2 * BORDER + 1)).astype(np.int64)
        corner = self.starts[chosen] + (top * cols + left) * depth
        row_starts = corner[:, None] + (cols * depth)[:, None] * np.arange(patch[0])
        strips = sliding_window_view(self.values, patch[1] * depth)
        return strips[row_starts].reshape(len(chosen), -1)


def surround_widths(raw: tuple[float | str, float | str], entry: Entry) -> tuple[float, float]:
    centre, surround = map(entry.positive, raw)
    if centre >= surround:
        raise entry.error("the centre must be narrower than the surround", "Try [1.3, 2.6].")
    return centre, surround


def pixels(album: Album, spec: DataSpec, entry: Entry) -> Node:
    patch = None if spec.patch is None else entry.at("patch").rows_and_cols(spec.patch)
    widths = spec.surround and surround_widths(spec.surround, entry.at("surround"))
    variance = FILTERED_VARIANCE if spec.whiten or widths else None
    if spec.variance is not None:
        variance = entry.at("variance").positive(spec.variance)
    if variance:
        entry.note(f"The pictures are scaled to a mean variance of {variance:g}.")

    def prepared(planes: np.ndarray, k: int, draw: Draw) -> np.ndarray:
        if spec.control == "noise":
            planes = draw.rng("control", block=k).standard_normal(planes.shape)
        elif spec.control == "scrambled":
            planes = filters.scrambled(planes, draw.rng("control", block=k))
        if variance:
            is_flat = planes.std() <= _FLAT * np.abs(planes).max()
            planes = 0 * planes if is_flat else (planes - planes.mean()) / planes.std()
        planes = filters.whitened(planes) if spec.whiten else planes
        return filters.centre_surround(planes, *widths) if widths else planes

    def bind(draw: Draw) -> Reader:
        own = album
        if variance or spec.control:
            own = album.changed(lambda planes, k: prepared(planes, k, draw))
        if variance:
            own.values[...] *= _gain(own, variance, draw, entry)
        if patch:
            return _patch_reader(own, patch, draw)
        return own.values.reshape(len(own.shapes), -1).__getitem__

    return Node(Field((*(patch or map(int, album.shapes[0])), *album.channels)), bind)


def _gain(album: Album, variance: float, draw: Draw, entry: Entry) -> np.ndarray:
    def fit() -> tuple[np.ndarray]:
        training = draw.groups.get("train", draw.groups[""])
        present = np.mean([album.picture(k).var(dtype=float) for k in training])
        return (np.sqrt(variance / (present or variance)),)

    return draw.fitted({"pictures.gain": ()}, fit, entry)[0]


def _patch_reader(album: Album, patch: tuple[int, int], draw: Draw) -> Reader:
    groups = [draw.groups.get(part, np.empty(0, np.int64)) for part in STREAMS]
    counts = np.array([len(group) for group in groups])
    firsts, members = np.cumsum(counts) - counts, np.concatenate(groups)
    keys = [draw.key("patches", what) for what in ("picture", "down", "across")]

    def read(rows: np.ndarray) -> np.ndarray:
        which, down, across = (uniform(key, rows.astype(np.uint64)) for key in keys)
        part = rows >> STREAM_BITS
        chosen = members[firsts[part] + (which * counts[part]).astype(np.int64)]
        return album.patches(chosen, down, across, patch)

    return read
