"""The slider through learning and the one through a trial. report.js draws what these hold."""

import base64
import html
import json
import math
from typing import Any

import numpy as np

from netsim.explanation import Explanation
from netsim.explanation.document import element
from netsim.language.equations.quantities import show_seconds
from netsim.results import Result
from netsim.results.films import Kind, Moment, Track, read_film
from netsim.results.units import readable

ABSENT, TOP = 255, 254  # of the bytes that stand for values
_HEADINGS = {"learning": "Through learning", "trial": "Through a trial"}
_NOTHING = {
    "learning": "This network learns nothing, so there is no slider through learning.",
    "trial": "This run kept no changing activity, so there is no slider through a trial.",
}


def slider(result: Result, explanation: Explanation, kind: Kind) -> str:
    film, heading = read_film(result.extras, kind), element("h2", _HEADINGS[kind])
    # A run that stopped early never reached its later moments.
    reached = np.isfinite(film.frames).any(axis=1)
    moments = [moment for moment, seen in zip(film.reel.moments, reached, strict=True) if seen]
    if not moments:
        return heading + element("p", _NOTHING[kind])
    tracks = _distinct([(track, frames[reached]) for track, frames in film])
    if kind == "trial":
        levels = explanation.circuit.levels
        tracks.sort(key=lambda pair: levels.get(pair[0].name.partition(".")[0], 0))
    is_timed = len({moment.trials for moment in moments}) == 1 and len(moments) > 1
    data = {
        "captions": [_caption(moment, kind, is_timed) for moment in moments],
        "axis": "moments of learning" if kind == "learning" else "samples",
        "places": [moment.time for moment in moments] if kind == "trial" and is_timed else None,
        "tracks": [_encoded(*pair, rescaled=kind == "learning") for pair in tracks],
    }
    last = len(moments) - 1
    return (
        f"{heading}{element('p', _introduction(kind, is_timed))}"
        f'<div class="film" data-film="{html.escape(json.dumps(data))}"><div class="controls">'
        '<button type="button">Play</button>'
        f'<input type="range" min="0" max="{last}" value="{last}" aria-label="{_HEADINGS[kind]}">'
        '<output></output></div><div class="tracks"></div></div>'
    )


def _introduction(kind: Kind, is_timed: bool) -> str:
    if kind == "learning":
        return "What is learned, from the start to the end. Each moment has its own scale."
    if is_timed:
        return "The neurons through one late trial, on one scale throughout."
    return "A trial takes no time here, so the slider goes through the last samples."


def _caption(moment: Moment, kind: Kind, is_timed: bool) -> str:
    if is_timed and kind == "trial":
        return f"{moment.stage}: {show_seconds(moment.time)} into its last trial"
    if moment.time:
        return f"{moment.stage}: {show_seconds(moment.time)} into trial {moment.trials + 1:,}"
    if kind == "trial":
        return f"{moment.stage}: trial {moment.trials:,}"
    return f"{moment.stage}: after trial {moment.trials:,}" if moment.trials else "at the start"


def _distinct(tracks: list[tuple[Track, np.ndarray]]) -> list[tuple[Track, np.ndarray]]:
    """A variable that only copies another of its group is named beside it."""
    kept: dict[tuple[str, bytes], tuple[Track, np.ndarray]] = {}
    for track, frames in tracks:
        owner, _, own = track.name.partition(".")
        if first := kept.get(key := (owner, frames.tobytes())):
            track = first[0].model_copy(update={"name": f"{first[0].name}, {own}"})
        kept[key] = track, frames
    return [(track, frames) for track, frames in kept.values() if math.prod(track.shape)]


def _encoded(track: Track, frames: np.ndarray, rescaled: bool) -> dict[str, Any]:
    factor, unit = readable(track.units, frames)
    values = np.where(np.isfinite(frames), frames.astype(float) * factor, np.nan)
    known = np.nan_to_num(values)
    is_signed = known.min() < 0 < known.max()
    is_plot = track.shape[:2] == (1, 1)
    # A single value is drawn as a curve, which needs one scale.
    axis = 1 if rescaled and values.shape[1] > 1 else None
    low = np.nan_to_num(np.fmin.reduce(values, axis, keepdims=True))
    high = np.nan_to_num(np.fmax.reduce(values, axis, keepdims=True))
    if is_signed and not is_plot:
        high = np.maximum(high, -low)
        low = -high
    elif unit[-1:] != "V":  # Zero is no natural floor for a membrane's potential.
        low, high = np.minimum(low, 0), np.maximum(high, 0)
    high = np.where(high > low, high, low + 1)
    low = np.where(is_signed and not is_plot, -high, low)
    levels = np.nan_to_num(np.rint((values - low) / (high - low) * TOP), nan=ABSENT)
    return {
        **track.model_dump(exclude={"units"}),
        "unit": unit,
        "signed": bool(is_signed),
        "ranges": np.broadcast_to(np.hstack([low, high]), (len(values), 2)).tolist(),
        "levels": base64.b64encode(levels.astype(np.uint8).tobytes()).decode(),
    }
