"""WAV files: a sample per instant, with files and channels side by side."""

import warnings
from pathlib import Path

import numpy as np

from netsim.data.entry import Entry
from netsim.data.source import Array, Source

MAX_RATE = 1_000_000


def read_wav(path: Path, entry: Entry) -> tuple[int, np.ndarray]:
    """The rate, and (instant, channel) values with full scale at 1."""
    from scipy.io import wavfile

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", category=wavfile.WavFileWarning)  # Tags and cue points.
        warnings.filterwarnings("error", "Reached EOF", wavfile.WavFileWarning)
        rate, values = wavfile.read(path)
    if not len(values) or not 0 < rate <= MAX_RATE:
        raise ValueError(f"it has {len(values)} samples at {rate} Hz")
    entry.check_bytes(values.size * 8, path.name)
    sound = values.reshape(len(values), -1).astype(float)
    if values.dtype.kind == "u":
        return rate, sound / 128 - 1
    return rate, sound / 2 ** (8 * values.itemsize - 1) if values.dtype.kind == "i" else sound


def side_by_side(sounds: dict[Path, tuple[int, np.ndarray]], origin: str, entry: Entry) -> Source:
    rate = min(own_rate for own_rate, _ in sounds.values())
    tracks, columns = [], []
    for path, (own_rate, sound) in sounds.items():
        if own_rate != rate:
            from scipy.signal import resample_poly

            sound = resample_poly(sound, rate, own_rate)
            entry.note(f"Resampled {path.name} from {own_rate} to {rate} Hz.")
        tracks.append(sound)
        channels = range(1, sound.shape[1] + 1)
        columns += [f"{path.stem} {k}" for k in channels] if len(channels) > 1 else [path.stem]
    length = min(map(len, tracks))
    if length < max(map(len, tracks)):
        entry.note(f"Cut the sounds to the shortest, {length / rate:.2f} s.")
    values = np.hstack([track[:length] for track in tracks])
    return Source(origin, {"sound": Array(values, tuple(columns), float(rate))})
