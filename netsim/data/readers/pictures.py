"""Picture files, as float32 arrays with full scale at 1."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from netsim.data.entry import Entry, listed
from netsim.data.source import PARTS, Array, Source, part_named
from netsim.spec.data import DataSpec

PICTURE_SUFFIXES = frozenset(
    ".jpg .jpeg .jpe .jfif .png .tif .tiff .pgm .ppm .pbm .pnm .bmp .gif .webp".split()  # noqa: SIM905
)
# Pillow picks a decoder by content, and some of the others start outside programs.
_FORMATS = ("JPEG", "PNG", "TIFF", "PPM", "BMP", "GIF", "WEBP")
MAX_PIXELS = 170_000_000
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
        return cls(spec.channel or "grey", size, entry.at("max_side").count(spec.max_side))

    def target(self, rows: int, cols: int) -> tuple[int, int]:
        factor = min(1, self.max_side / max(rows, cols))
        return self.size or (max(1, round(rows * factor)), max(1, round(cols * factor)))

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


def read_picture(path: Path, framing: Framing) -> np.ndarray:
    from PIL import Image, ImageOps

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Odd metadata, and a size that is checked here.
        with Image.open(path, formats=_FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise ValueError(f"it has over {MAX_PIXELS:,} pixels")
            rows, cols = framing.target(image.height, image.width)
            if framing.size:  # The picture may yet be turned on its side.
                rows = cols = max(rows, cols)
            image.draft("L" if framing.channel == "grey" else None, (cols, rows))
            upright = ImageOps.exif_transpose(image)
    picture = _levels(upright, framing)
    if not np.isfinite(picture).all():
        raise ValueError("some of its pixels are not numbers")
    return picture


def _levels(image: Any, framing: Framing) -> np.ndarray:
    from PIL import Image

    if image.mode == "F":
        return framing.apply(np.asarray(image))
    if image.mode.startswith("I"):
        return framing.apply(np.asarray(image)) / np.float32(65535)
    if image.has_transparency_data:
        # The colour stored under a transparent pixel is arbitrary; viewers show white.
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    plain = image.convert("L" if framing.channel == "grey" else "RGB")
    return framing.apply(np.asarray(plain)) / np.float32(255)


def read_pictures(files: dict[Path, tuple[str, ...]], spec: DataSpec, entry: Entry) -> Source:
    """`files` gives each picture's subfolders, which name its part and its class."""
    read = dict(_read_all(list(files), spec, entry))
    paths = [path for path in files if path in read]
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
    pictures = [read[path] for path in paths]
    return Source("the pictures", arrays, part_of, pictures=pictures, unusable=unusable)


def _read_all(paths: list[Path], spec: DataSpec, entry: Entry) -> Iterator[tuple[Path, np.ndarray]]:
    from PIL import Image

    framing = Framing.of(spec, entry)
    damaged: dict[str, str] = {}
    held = used = 0
    # A fixed scrambled order, so that stopping early leaves a fair sample of the folder.
    for k in np.random.default_rng(0).permutation(len(paths)):
        if spec.patch is not None and held >= PATCH_SOURCE_VALUES:
            entry.note(f"Used {used} of the {len(paths)} pictures, to bound time and memory.")
            break
        try:
            picture = read_picture(paths[k], framing)
        except (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError) as error:
            damaged[paths[k].name] = str(error)
            continue
        held, used = held + picture.size, used + 1
        if spec.patch is None:
            expected = 4 * len(paths) * (held / used if used >= 20 else held / len(paths))
            entry.check_bytes(expected, f"{len(paths)} pictures", "Set a smaller 'size'.")
        yield paths[k], picture
    if not used:
        name, reason = min(damaged.items())
        raise entry.error(f"{name} cannot be read as a picture: {reason}")
    if damaged:
        entry.note(f"Skipped {len(damaged)} unreadable picture(s): {listed(sorted(damaged))}.")
