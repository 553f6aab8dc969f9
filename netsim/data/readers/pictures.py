"""Picture files, as float32 arrays with full scale at 1."""

import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from netsim.data.entry import Entry, listed
from netsim.data.readers.decoders import decoded
from netsim.data.source import PARTS, Array, Source, part_named
from netsim.errors import NetsimError
from netsim.language.spec.data import DataSpec

PICTURE_SUFFIXES = {
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".heic", ".heif", ".png", ".tif", ".tiff"),
    *(".pgm", ".ppm", ".pbm", ".pnm", ".bmp", ".gif", ".webp"),
}
PATCH_SOURCE_VALUES = 1 << 26
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


@dataclass(frozen=True)
class Framing:
    """The size and colour that pictures are brought to."""

    channel: str
    size: tuple[int, int] | None
    max_side: int

    @classmethod
    def of(cls, spec: DataSpec, entry: Entry) -> "Framing":
        size = None if spec.size is None else entry.at("size").rows_and_cols(spec.size)
        if size:
            entry.at("size").check_bytes(size[0] * size[1] * 12, "one picture", "Make it smaller.")
        if size and spec.max_side != DataSpec.model_fields["max_side"].default:
            entry.note("'size' sets the pictures' size, so 'max_side' does not apply.")
        return cls(spec.channel or "grey", size, entry.at("max_side").count(spec.max_side))

    def target(self, rows: int, cols: int) -> tuple[int, int]:
        factor = min(1, self.max_side / max(rows, cols))
        return self.size or (max(1, round(rows * factor)), max(1, round(cols * factor)))

    def least_size(self, rows: int, cols: int) -> tuple[int, int]:
        """What a decoder may reduce a picture to, which may yet be turned on its side."""
        return (max(self.size), max(self.size)) if self.size else self.target(rows, cols)

    def apply(self, picture: np.ndarray) -> np.ndarray:
        """From (rows, cols) or (rows, cols, 3 or 4); the latter are red, green, blue, alpha."""
        target = self.target(*picture.shape[:2])
        if self.channel == "rgb":
            planes = [picture] * 3 if picture.ndim == 2 else [picture[..., k] for k in range(3)]
            return np.dstack([_resized(plane, target) for plane in planes])
        if picture.ndim == 3 and self.channel == "grey":
            picture = picture[..., :3] @ _LUMA
        elif picture.ndim == 3:
            picture = picture[..., ("red", "green", "blue").index(self.channel)]
        return _resized(picture, target)


def _resized(plane: np.ndarray, target: tuple[int, int]) -> np.ndarray:
    plane = np.ascontiguousarray(plane, np.float32)
    if plane.shape == target:
        return plane
    from PIL import Image

    resized = Image.fromarray(plane).resize(target[::-1], Image.Resampling.LANCZOS, reducing_gap=3)
    # The filter overshoots at sharp edges.
    return np.clip(np.asarray(resized), plane.min(), plane.max())


def read_pictures(files: dict[Path, tuple[str, ...]], spec: DataSpec, entry: Entry) -> Source:
    """`files` gives each picture's subfolders, which name its part and its class."""
    read = _read_all(list(files), spec, entry)
    paths = [path for path in files for _ in read.get(path, ())]
    folders = [files[path] for path in paths]
    part_of = None
    parts = [part_named(folder[0]) if folder else None for folder in folders]
    if "train" in parts and all(parts):
        part_of = np.array([PARTS.index(part or "") for part in parts])
        folders = [folder[1:] for folder in folders]
    arrays, unusable = {}, {}
    if all(folders):
        arrays["label"] = Array(np.array([folder[0] for folder in folders]))
    else:
        loose = paths[folders.index(())].name
        unusable["label"] = f"labels need a subfolder per class, and {loose} is in none"
    pictures = [frame for path in files for frame in read.get(path, ())]
    return Source("the pictures", arrays, part_of, pictures=pictures, unusable=unusable)


def _read_all(paths: list[Path], spec: DataSpec, entry: Entry) -> dict[Path, list[np.ndarray]]:
    framing = Framing.of(spec, entry)
    read: dict[Path, list[np.ndarray]] = {}
    damaged: dict[str, str] = {}
    held = 0
    # A fixed scrambled order, so that stopping early leaves a fair sample of the folder.
    for k in np.random.default_rng(0).permutation(len(paths)):
        if spec.patch is not None and held >= PATCH_SOURCE_VALUES:
            entry.note(f"Used {len(read)} of the {len(paths)} pictures, to bound time and memory.")
            break
        try:
            read[paths[k]] = _frames(paths[k], framing, held, entry)
        except NetsimError:
            raise
        except Exception as error:  # The decoders fail on damaged files in many ways.
            damaged[paths[k].name] = str(error).replace(str(paths[k]), paths[k].name)
            continue
        held += sum(frame.size for frame in read[paths[k]])
        if spec.patch is None and len(read) >= 20:
            expected = 4 * len(paths) * held / len(read)
            entry.check_bytes(expected, f"{len(paths)} pictures", "Set a smaller 'size'.")
    # Patches are a random sample anyway; whole pictures are the samples themselves.
    may_skip = spec.patch is not None or spec.missing == "drop"
    if damaged and not (read and may_skip):
        name, reason = min(damaged.items())
        way_out = "Remove it, or add 'missing: drop' to the data set." if read else ""
        raise entry.error(f"{name} cannot be read as a picture: {reason}", way_out)
    if damaged:
        entry.note(f"Skipped {len(damaged)} unreadable picture(s): {listed(sorted(damaged))}.")
    return read


def _frames(path: Path, framing: Framing, held: int, entry: Entry) -> list[np.ndarray]:
    """Each page or frame of a file, given that `held` values are in memory already."""
    frames = []
    with warnings.catch_warnings(action="ignore"):  # Odd metadata, and sizes that are checked.
        for levels, full_scale in decoded(path, framing.channel == "grey", framing.least_size):
            frame = framing.apply(levels) / np.float32(full_scale)
            if not np.isfinite(frame).all():
                raise ValueError("some of its pixels are not numbers")
            frames.append(frame)
            held += frame.size
            entry.check_bytes(4 * held, "the pictures", "Set a smaller 'size'.")
    return frames
