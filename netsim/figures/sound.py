"""Waveforms to look at, and WAV files to listen to."""

from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path

import numpy as np

from netsim.errors import SpecError
from netsim.figures.curves import draw_line
from netsim.figures.panel import Panel, colour, inputs
from netsim.results import FigureData
from netsim.results.deferred import Array, xr
from netsim.results.files import file_names, new_file

MAX_SOUNDS = 16
MAX_RATE = 1_000_000


def waveforms(panel: Panel) -> None:
    waves, rate = _waves(panel.series("sound")), _rate(panel.arrays)
    duration = xr.DataArray(
        [max(map(len, waves.values()), default=0) / rate], attrs={"units": "second"}
    )
    factor = panel.set_axis("x", "time", [duration])
    for number, wave in enumerate(waves.values()):
        times = np.arange(len(wave)) / rate * factor
        draw_line(panel.axes, times, 0.47 * wave - number, color=colour(number, len(waves)), lw=0.6)
    panel.axes.set_yticks(-np.arange(len(waves)), list(waves))
    panel.axes.tick_params(axis="y", length=0)
    panel.axes.spines["left"].set_visible(False)
    panel.axes.margins(x=0)


def save_sounds(figures: Mapping[str, FigureData], folder: Path) -> list[Path]:
    sounds = list(_sounds(figures))
    paths = [folder / f"{stem}.wav" for stem in file_names(name for name, _, _ in sounds)]
    for path, (_, wave, rate) in zip(paths, sounds, strict=True):
        from scipy.io import wavfile

        with new_file(path) as scratch:
            wavfile.write(scratch, rate, np.round(wave * 0.9 * 32767).astype(np.int16))
    return paths


def _sounds(figures: Mapping[str, FigureData]) -> Iterator[tuple[str, np.ndarray, int]]:
    for name, data in figures.items():
        for number in range(len(data.spec.panels or [data.spec])):
            if "sound" in (arrays := inputs(data, number)):
                try:
                    rate = _rate(arrays)
                except SpecError:
                    continue  # the figure shows the fault, and the result's notes have it
                for label, wave in _waves(arrays["sound"]).items():
                    yield f"{name} {label}", wave, rate


def _rate(arrays: dict[str, dict[str, Array]]) -> int:
    rate = arrays["rate"][""].values
    if rate.size != 1 or not 1 <= rate.item() <= MAX_RATE:
        raise SpecError(None, f"A sound's rate must be one number from 1 to {MAX_RATE:,} Hz")
    return round(rate.item())


def _waves(series: dict[str, Array]) -> dict[str, np.ndarray]:
    """Each waveform about zero with its peak at 1, as a network's output has any scale."""

    def each() -> Iterator[tuple[str, np.ndarray]]:
        for label, array in series.items():
            values = np.atleast_1d(array.values)
            rows = np.moveaxis(values, np.argmax(values.shape), -1).reshape(-1, max(values.shape))
            for number, row in enumerate(rows):
                wave = np.nan_to_num(row.astype(float), posinf=0, neginf=0)
                wave -= wave.mean()
                name = label if len(rows) == 1 else f"{label} {number}".strip()
                yield name, wave / (np.abs(wave).max() or 1)

    return dict(islice(each(), MAX_SOUNDS))
