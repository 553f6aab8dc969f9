"""Inference and learning in continuous time, against closed forms."""

from collections.abc import Iterator

import numpy as np

from reproductions.claims import Claim, Trial, reproduces

MOST_LIKELY_SIZE = 1.5674684


@reproduces("free_energy")
def tutorial(trial: Trial) -> Iterator[Claim]:
    result = trial.run("free_energy")
    for way in ("gradient", "error_neurons"):
        miss = abs(result["infer"].measures[f"by_{way}"] - MOST_LIKELY_SIZE)
        text = f"Inference by {way.replace('_', ' ')}: distance from {MOST_LIKELY_SIZE}"
        yield Claim(text, "under 1e-7", miss, high=1e-7)
    learned = result["train"].measures["learned_variance"]
    yield Claim("The variance that the interneuron learns", "2, within 0.3", learned, 1.7, 2.3)


@reproduces("always_on")
def streaming(trial: Trial) -> Iterator[Claim]:
    result = trial.run("always_on")
    start = result["train"].final["up.w"][0], result["train"].final["down.w"][0]
    up, down = start[0].values.ravel(), start[1].values.T.ravel()
    before = np.degrees(np.arccos(up @ down / np.linalg.norm(up) / np.linalg.norm(down)))
    measures = result["train"].measures
    yield Claim("Degrees between the two matrices at first", "about 90", before, 85, 95)
    yield Claim("The same at the end", "under 1", measures["misalignment"], high=1)
    text = "Share of fields in which a Gabor explains 80% of the energy"
    yield Claim(text, "at least 0.75", measures["gabor_share"], low=0.75)


@reproduces("always_on", seeds=1)
def delayed(trial: Trial) -> Iterator[Claim]:
    result = trial.run("always_on", dt="0.05 ms", spacing="0.5 ms", loops=50, patches=1)
    onset = result["delays"].measures["onset"] * 1e3
    text = "Delay in ms at which the loop oscillates, with dt = 0.05 ms"
    yield Claim(text, "22.46 by linear theory, within 0.5", onset, 21.96, 22.96)
