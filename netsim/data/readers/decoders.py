"""From a picture file to the levels of each of its frames, upright and on white."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np

MAX_PIXELS = 170_000_000
# Pillow picks a decoder by content, and some of the others start outside programs.
_FORMATS = ("JPEG", "PNG", "TIFF", "PPM", "BMP", "GIF", "WEBP")
_TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_ORIENTATION = 274

# Values of (rows, cols) or (rows, cols, 3), and the value that is white.
Levels = tuple[np.ndarray, float]


def decoded(
    path: Path, as_grey: bool, least_size: Callable[[int, int], tuple[int, int]]
) -> Iterator[Levels]:
    """`least_size` gives the rows and columns that a large JPEG may be reduced to."""
    # Given a path, Pillow maps the file into memory, which scrambles a turned TIFF.
    with path.open("rb") as stream:
        start = stream.read(32)
        if start.startswith(_TIFF_STARTS):
            yield from _tiff_pages(path, stream, as_grey)
            return
        image = _opened(stream, is_heif=start[4:8] == b"ftyp")
        # PNG's header gives the bits, then the colour type. Pillow keeps 16 bits only of grey.
        if image.format == "PNG" and start[24] == 16 and start[25] != 0:
            yield _deep_png(path, image)
            return
        # A JPEG's further pictures are previews and depth maps.
        for frame in range(1 if image.format == "MPO" else getattr(image, "n_frames", 1)):
            image.seek(frame)
            if image.format in ("JPEG", "MPO"):
                image.draft("L" if as_grey else None, least_size(image.height, image.width)[::-1])
            yield _pillow_levels(image, as_grey)


def _opened(stream: IO[bytes], is_heif: bool = False) -> Any:
    from PIL import Image, UnidentifiedImageError

    stream.seek(0)
    if is_heif:
        from pillow_heif import HeifImageFile

        image: Any = HeifImageFile(stream)
    else:
        try:
            image = Image.open(stream, formats=_FORMATS)
        except UnidentifiedImageError:
            raise ValueError("it is damaged, or in no format that netsim reads") from None
    _check_pixels(image.width * image.height)
    return image


def _check_pixels(count: int) -> None:
    if count > MAX_PIXELS:
        raise ValueError(f"it has over {MAX_PIXELS:,} pixels")


def _pillow_levels(image: Any, as_grey: bool) -> Levels:
    from PIL import Image, ImageOps

    _check_pixels(image.width * image.height)
    image = ImageOps.exif_transpose(image)
    if image.mode == "F":
        return np.asarray(image), 1
    if image.mode.startswith("I"):
        return np.asarray(image), 65535
    if image.has_transparency_data:
        # The colour stored under a transparent pixel is arbitrary; viewers show white.
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    return np.asarray(image.convert("L" if as_grey else "RGB")), 255


def _deep_png(path: Path, image: Any) -> Levels:
    from imagecodecs import png_decode

    values = png_decode(path.read_bytes())
    if values.shape[2] in (2, 4):
        values = _on_white(values, 65535, is_premultiplied=False)
    return _upright(values, image.getexif().get(_ORIENTATION, 1)), 65535


def _tiff_pages(path: Path, stream: IO[bytes], as_grey: bool) -> Iterator[Levels]:
    """Pillow knows the colour spaces of pages up to 8 bits, and tifffile every greater depth."""
    import tifffile

    image = None
    with tifffile.TiffFile(path) as tiff:
        _check_complete(tiff)
        pages = [(k, page.aspage()) for k, page in enumerate(tiff.pages)]
        full = [(k, page) for k, page in pages if not (page.is_reduced or page.is_mask)]
        for number, page in full or pages[:1]:
            _check_pixels(page.imagewidth * page.imagelength * page.imagedepth)
            _check_channels(page)
            if page.dtype is None or page.dtype.kind not in "bu" or page.dtype.itemsize > 1:
                yield _deep_page(page)
            else:
                image = image or _opened(stream)
                image.seek(number)
                yield _pillow_levels(image, as_grey)


def _check_complete(tiff: Any) -> None:
    """tifffile stops quietly at a page that it cannot reach."""
    count = len(tiff.pages)
    if not count:
        raise ValueError("it has no pages")
    tiff.filehandle.seek(tiff.pages.next_page_offset)
    has_more = any(tiff.filehandle.read(tiff.tiff.offsetsize))
    announced = (tiff.imagej_metadata or {}).get("images", 0)
    if has_more or announced > count * tiff.pages[0].samplesperpixel:
        raise ValueError(f"only {count} of its pages can be found")


def _check_channels(page: Any) -> None:
    is_grey = page.photometric in (0, 1)
    has_alpha = tuple(page.extrasamples) in ((1,), (2,))
    if page.imagedepth > 1 or (is_grey and page.samplesperpixel > 1 + has_alpha):
        raise ValueError("it has several channels or planes in a page; save each as its own page")


def _deep_page(page: Any) -> Levels:
    white_is_zero, grey, rgb = 0, 1, 2
    if page.photometric not in (white_is_zero, grey, rgb) or page.samplesperpixel > 4:
        raise ValueError("above 8 bits, only grey and RGB are read")
    values = page.asarray()
    if values.dtype.kind not in "iuf":
        raise ValueError(f"its pixels are {values.dtype}")
    bits = page.bitspersample - (values.dtype.kind == "i")
    full_scale = 1 if values.dtype.kind == "f" else 2**bits - 1
    if page.axes.startswith("S"):
        values = np.moveaxis(values, 0, -1)
    if page.photometric == white_is_zero:
        values = values.astype(float)
        np.atleast_3d(values)[..., 0] = full_scale - np.atleast_3d(values)[..., 0]
    if tuple(page.extrasamples) in ((1,), (2,)):
        values = _on_white(values, full_scale, is_premultiplied=page.extrasamples[0] == 1)
    return _upright(values, page.tags.valueof(_ORIENTATION, 1)), full_scale


def _on_white(values: np.ndarray, full_scale: float, is_premultiplied: bool) -> np.ndarray:
    colour, opacity = values[..., :-1], values[..., -1:] / full_scale
    seen = (colour if is_premultiplied else colour * opacity) + full_scale * (1 - opacity)
    return seen[..., 0] if seen.shape[2] == 1 else seen


def _upright(values: np.ndarray, orientation: int) -> np.ndarray:
    """Codes 5 to 8 are 1 to 4 with rows and columns exchanged."""
    if orientation in (5, 6, 7, 8):
        values = values.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        values = values[:, ::-1]
    return values[::-1] if orientation in (3, 4, 7, 8) else values
