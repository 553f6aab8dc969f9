"""One recurrent network of `tanh` neurons in double precision, bent into awkward shapes."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

import netsim
from benchmarks.harness import SPECS, Timing, Work, time_netsim
from benchmarks.works import awkward_peers as peers
from netsim.simulation.labels import build_result

GROUPS = 1000


@dataclass(frozen=True)
class Shape:
    title: str
    peer: Callable = peers.plain
    parameters: dict = field(default_factory=dict)
    group: dict = field(default_factory=dict)
    synapses: dict = field(default_factory=dict)
    stage: dict = field(default_factory=dict)
    method: str = "euler"

    def spec(self) -> dict:
        return {
            "extends": str(SPECS / "recurrent.yaml"),
            "method": self.method,
            "parameters": self.parameters,
            "groups": {"cells": self.group},
            "synapses": {"W": self.synapses},
            "protocol": {"go": self.stage},
        }


class Ring(Shape):
    """Each of many groups drives the next."""

    def spec(self) -> dict:
        one = netsim.load(super().spec()).loaded.spec.model_dump(
            by_alias=True, exclude_defaults=True
        )
        copies = {"each": {"k": [1, GROUPS]}}
        number = f"$(k % {GROUPS})"
        link = one["synapses"]["W"] | {"from": "cells$(k - 1)", "to": f"cells{number}"}
        one["protocol"]["go"]["record"] = {"final": ["cells0.x"]}
        return one | {
            "groups": {f"cells{number}": one["groups"]["cells"] | copies},
            "synapses": {f"W{number}": link | copies},
        }


def term(text: str, weights: str = "w : 1") -> dict:
    return {"equations": [weights, f"drive_post = {text} : 1 (summed)"]}


HALF = {"connect": {"p": 0.5}}
BATCH = {"samples": 37, "steps": 1000}
NOISY = [
    "dx/dt = (drive + u * sin(sample + t / (5 * tau)) - x) / tau + xi / sqrt(tau) : 1",
    *("r = tanh(x) : 1", "drive : 1", "u : 1 (constant)"),
]
HEBBIAN = "dw/dt = (r_post * r_pre / N_pre - w) / (1000 * tau) : 1 (learned)"
SHAPES = {
    "dense": Shape("1,000 neurons, all to all"),
    "odd": Shape("997 neurons", parameters={"n": 997}),
    "small": Shape("37 neurons", parameters={"n": 37, "steps": 2_000_000}),
    "half": Shape("Half the pairs", synapses=HALF),
    "no_self": Shape("No self-connections", synapses={"connect": {"where": "i != j"}}),
    "sparse": Shape(
        "20,000 neurons, 50 inputs each",
        peers.sparse,
        {"n": 20_000, "steps": 2000},
        synapses={"connect": {"p": 0.0025}},
    ),
    "plastic_half": Shape(
        "Half the pairs, learning at every step",
        peers.plastic,
        {"steps": 2000},
        synapses=HALF | term("w * r_pre", HEBBIAN),
    ),
    "delay": Shape("A delay of 20 ms", peers.delayed, synapses={"delay": "20 ms"}),
    "rk4": Shape("`rk4`", peers.runge_kutta, {"steps": 2000}, method="rk4"),
    "noise": Shape("Noise", peers.noisy, group={"equations": NOISY}),
    "traces": Shape(
        "Traces of every neuron",
        peers.traced,
        stage={"record": {"trace": ["cells.x", "cells.r"], "final": ["cells.x"]}},
    ),
    "unsplit": Shape(
        "`tanh(w * x_pre - x_post / 10000)`, which does not split",
        peers.unsplit,
        {"steps": 500, "gain": 0.5},
        synapses=term("tanh(w * x_pre - x_post / 10000)"),
    ),
    "phases": Shape(
        "`w * sin(x_pre - x_post)`",
        peers.phases,
        {"steps": 1000, "gain": 0.2},
        synapses=term("w * sin(x_pre - x_post)"),
    ),
    "batch": Shape("A batch of 37", parameters=BATCH),
    "batch_half": Shape("A batch of 37, half the pairs", parameters=BATCH, synapses=HALF),
    "batch_triangle": Shape(
        "A batch of 37, `i <= j`", parameters=BATCH, synapses={"connect": {"where": "i <= j"}}
    ),
    "crowd": Shape("3 neurons, a batch of 5,000", parameters={"n": 3, "samples": 5000}),
    "groups": Ring(f"{GROUPS:,} groups of 10", peers.ring, {"n": 10, "steps": 50_000}),
}


def with_netsim(shape: Shape) -> Timing:
    network = netsim.load(shape.spec())
    seconds, runner = time_netsim(network)
    [x] = build_result(runner)["go"].final.values()
    return _timing(shape, network, seconds, x.values)


def with_peer(shape: Shape, peer: Callable) -> Timing:
    network = netsim.load(shape.spec())
    return _timing(shape, network, *peer(peers.Recurrent(network)))


def _timing(shape: Shape, network: netsim.Network, seconds: float, x: np.ndarray) -> Timing:
    [stage] = network.stages()
    # The two draw different noise, so only its effect's size can agree.
    return Timing(seconds / stage.duration, np.std(x) if shape.peer is peers.noisy else np.ravel(x))


WORKS = [
    Work(
        f"awkward_{name}",
        shape.title,
        "a step",
        {"netsim": partial(with_netsim, shape), "JAX": partial(with_peer, shape, shape.peer)}
        | ({"SciPy": partial(with_peer, shape, peers.with_scipy)} if name == "sparse" else {}),
        targets={},
        within=0.1 if name == "noise" else 1e-9,
    )
    for name, shape in SHAPES.items()
]
