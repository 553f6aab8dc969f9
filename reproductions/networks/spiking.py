"""The CUBA benchmark, competitive STDP, and sparse coding with spikes."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import netsim
from reproductions.claims import Claim, Trial, reproduces

_GABORS = "Share of fields in which a Gabor explains 80% of the energy"

# The paper's own model: a slower membrane, 200 inhibitory inputs, and smaller steps for longer.
SONG_MILLER_ABBOTT = {
    "extends": "stdp",
    "parameters": {
        "input_rate": "10 Hz",
        "duration": "2000 s",
        "tau_m": "20 ms",
        "v_rest": "-70 mV",
        "w_max": 0.015,
        "a_plus": 0.005,
    },
    "groups": {
        "cell": {
            "equations": """
                dv/dt = (v_rest - v - g * v + g_in * (-70*mV - v)) / tau_m : volt
                dg/dt = -g / tau_e : 1
                dg_in/dt = -g_in / tau_e : 1
            """,
            "every_step": "g_in += 0.05 * poisson(200 * 10*Hz * dt)",
        }
    },
}


def inputs_per_neuron(result: netsim.Result) -> float:
    """For a run of `with_counted_inputs`."""
    return float(result.state["cells.inputs_made"].mean())


def with_counted_inputs() -> dict[str, Any]:
    cells = netsim.load("cuba").graph.nodes["cells"]["equations"]
    counting = {"equations": "inputs_made_post = 1 : 1 (summed)"}
    return {
        "extends": "cuba",
        "groups": {"cells": {"equations": [*np.atleast_1d(cells).tolist(), "inputs_made : 1"]}},
        "synapses": {"excitation": counting, "inhibition": counting},
    }


def window_error(result: netsim.Result) -> float:
    """The largest departure from two exponentials, as a share of the greatest weight."""
    window = result["pairs"].measures["window"].values
    lead = 50 - np.arange(len(window)) * 100 / len(window)
    theory = np.where(lead >= 0, 0.01, -0.0105) * np.exp(-np.abs(lead) / 20)
    return float(np.abs(window - theory).max())


@reproduces("cuba")
def balanced_network(trial: Trial) -> Iterator[Claim]:
    rate = trial.run("cuba")["run"].measures["rate"]
    yield Claim("Mean rate of 4,000 neurons, in Hz", "about 5.6", rate, 5.2, 6.0, "mean")
    large = trial.run(with_counted_inputs(), neurons=20_000)
    yield Claim("The same of 20,000", "about 5.6", large["run"].measures["rate"], 5.2, 6.0, "mean")
    yield Claim("Inputs of each of the 20,000", "80", inputs_per_neuron(large), 79.7, 80.3)


@reproduces("stdp")
def competition(trial: Trial) -> Iterator[Claim]:
    result = trial.run("stdp")
    yield Claim("Largest error of the pair window", "0", window_error(result), high=1e-12)
    flat = "over the 0.1 of a flat histogram"
    yield Claim(
        "Share of weights in the lowest tenth", flat, result["train"].measures["weak"], 0.15
    )
    yield Claim("In the highest tenth", flat, result["train"].measures["strong"], 0.15)
    middle = np.mean(np.abs(result.state["S.w"].values / 0.01 - 0.5) < 0.05)
    yield Claim("In the middle tenth, where all began", "under 0.1", middle, high=0.075)


@reproduces("stdp", seeds=1)
def with_the_papers_constants(trial: Trial) -> Iterator[Claim]:
    measures = trial.run(SONG_MILLER_ABBOTT)["train"].measures
    outer = measures["weak"] + measures["strong"]
    yield Claim("In the outer tenths, with the paper's constants", "over 0.6", outer, 0.6)


@reproduces("sailnet")
def local_sparse_coding(trial: Trial) -> Iterator[Claim]:
    result = trial.run("sailnet")
    yield Claim(_GABORS, "at least 0.85", result["test"].measures["gabor_share"], 0.85)
    counts = result["test"].final["v1.n"].values
    yield Claim("Spikes of a neuron for a patch", "the target, 0.05", counts.mean(), 0.045, 0.055)
    pairs = np.triu_indices(counts.shape[1], 1)
    near = np.mean(np.abs(np.corrcoef(counts.T)[pairs]) < 0.05)
    yield Claim("Share of pairs correlated by less than 0.05", "sharply peaked at 0", near, 0.9)
    fields, inhibition = result.state["Q.w"].values, result.state["W.w"].values
    link = np.corrcoef(np.corrcoef(fields)[pairs], inhibition[pairs])[0, 1]
    yield Claim("Correlation of inhibition with the fields' overlap", "positive", link, 0)


@reproduces("sailnet", needs=["kyoto"], seeds=1)
def local_sparse_coding_on_kyoto(trial: Trial) -> Iterator[Claim]:
    share = trial.run("sailnet", {"photos": trial.folder / "kyoto"})["test"].measures["gabor_share"]
    yield Claim("Share of Gabor fields on Kyoto", "at least 0.85", share, 0.85)
