"""Fields computed by a formula from parameters, coordinates and other fields."""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache

import numpy as np

from netsim.data.entry import Entry
from netsim.data.field import Field
from netsim.data.nodes import CHUNK_VALUES, Draw, Node, Reader
from netsim.data.parts import STREAM_BITS
from netsim.language.equations.formulas import coordinates
from netsim.language.equations.quantities import read_seconds
from netsim.language.spec.data import FormulaSpec

_NAME = re.compile(r"(?<![\w.])[^\W\d]\w*")


def frame_duration(spec: FormulaSpec, entry: Entry) -> float | None:
    if spec.frame_duration is None:
        return None
    entry = entry.at("frame_duration")
    if (seconds := read_seconds(spec.frame_duration, entry.parameters, entry.place)) <= 0:
        raise entry.error("a frame must last longer than 0 s")
    return seconds


def computed(name: str, spec: FormulaSpec, known: Mapping[str, Node], entry: Entry) -> Node:
    if spec.formula is None:
        raise entry.error("there is no formula", "Add 'formula: EXPRESSION'.")
    formula, words = spec.formula, set(_NAME.findall(str(spec.formula)))
    used = {word: known[word] for word in sorted(words) if word in known}
    if clash := [word for word in used if word in entry.parameters]:
        raise entry.error(f"'{clash[0]}' is both a field and a parameter", "Rename one of them.")
    description = _described(spec, {word: node.field for word, node in used.items()}, entry)
    axes = _axes(description)
    is_random = bool(words & {"rand", "randn"})

    def evaluate(rows: np.ndarray, draw: Draw, rng: np.random.Generator) -> np.ndarray:
        arrays = axes | {"sample": (rows % (1 << STREAM_BITS)).reshape(-1, 1, 1)}
        for word, node in used.items():
            values = draw.reader(node)(rows).astype(float)
            arrays[word] = values.reshape(len(rows), -1, node.field.width)
        shape = (len(rows), description.frames or 1, description.width)
        values = entry.evaluate(formula, arrays, rng, shape)
        return values.reshape(len(rows), *description.flat_shape)

    def bind(draw: Draw) -> Reader:
        if is_random:
            return _by_blocks(
                lambda rows, block: evaluate(rows, draw, draw.rng("field", name, block=block)),
                description,
                draw.row_count,
            )
        unused = draw.rng()
        return lambda rows: evaluate(rows, draw, unused)

    # Evaluating no samples finds faults in the formula when the data set opens.
    nothing = np.empty((0, 1, 1))
    names = dict.fromkeys([*axes, "sample", *used], nothing)
    entry.evaluate(formula, names, np.random.default_rng(0), nothing.shape)
    return Node(description, bind, is_sequential=is_random)


def _described(spec: FormulaSpec, used: Mapping[str, Field], entry: Entry) -> Field:
    widest = max(used.values(), key=lambda field: field.width, default=Field((1,)))
    timed = next((field for field in used.values() if field.frames), Field((1,)))
    shape = widest.shape if spec.shape is None else entry.at("shape").shape(spec.shape)
    frames = timed.frames if spec.frames is None else entry.at("frames").count(spec.frames)
    duration = frame_duration(spec, entry) or timed.frame_duration
    if (frames is None) != (duration is None):
        raise entry.error("a formula's time axis needs both 'frames' and 'frame_duration'")
    columns = widest.columns if shape == widest.shape else None
    rate = next((field.rate for field in used.values() if field.rate), None)
    description = Field(shape, frames, duration, columns=columns, rate=rate)
    entry.check_bytes(64 * description.size, "computing one sample", "Make it smaller.")
    for name, field in used.items():
        same_time = (field.frames, field.frame_duration) in ((None, None), (frames, duration))
        if field.width not in (1, description.width) or not same_time:
            raise entry.error(
                f"'{name}' has samples of {field.flat_shape}, and this of {description.flat_shape}",
                "A formula can use single values, and fields with its own size and frames.",
            )
    return description


def _axes(description: Field) -> dict[str, np.ndarray]:
    """Coordinates that broadcast to (sample, frame, element)."""
    axes = dict(coordinates(description.shape, np.arange(description.width)))
    if description.frames and description.frame_duration:
        axes["frame"] = np.arange(description.frames)[:, None]
        axes["t"] = axes["frame"] * description.frame_duration
    return axes


def _by_blocks(
    evaluate: Callable[[np.ndarray, int], np.ndarray], description: Field, count: int | None
) -> Reader:
    """Draws in fixed blocks of rows, so that a row's values do not depend on its company."""
    length = 1 << max(0, (CHUNK_VALUES // max(description.size, 64)).bit_length() - 1)

    @lru_cache(maxsize=2)
    def block_values(block: int) -> np.ndarray:
        end = min((block + 1) * length, count or 1 << 62)
        return evaluate(np.arange(block * length, end), block)

    def read(rows: np.ndarray) -> np.ndarray:
        values = np.empty((len(rows), *description.flat_shape))
        blocks, offsets = np.divmod(rows, length)
        for block in np.unique(blocks):
            values[blocks == block] = block_values(int(block))[offsets[blocks == block]]
        return values

    return read
