"""Draws rate networks that mix the features of the language, and stay bounded."""

import random

import numpy as np

RATES = (
    "tanh(x)",
    "x - clip(x, -0.1, 0.1)",
    "x",
    "1 / (1 + exp(-x))",
    "maximum(x, 0) / (1 + mean(x**2))",
)
TERMS = (
    "w * r_{other}",
    "r_{other} * gain * w / 2",
    "w * (r_{other} - 0.3 * r_{own})",
    "(w * r_{other} + w**2 * x_{other}) * cos(i_{own})",
    "tanh(w * r_{other} + r_{own}) / N_{other}",
    "w * exp(-distance / 9) * r_{other}",
)
CHANGES = (
    "r_post * r_pre",
    "r_post * (r_pre - r_post * w)",
    "sin(r_post - r_pre) - w",
    "(r_pre - 0.1 * sample) * x_post / (1 + updates) + r_post",
)
CONNECTIONS = (
    "all",
    "all",
    "modules",
    {"p": 0.4},
    {"where": "i <= j"},
    {"where": "i == j % N_pre"},
)


def random_network(seed, widths=(1, 3, 9, 11)):
    pick = random.Random(seed)
    method = pick.choice(["euler", "euler", "euler", "rk2", "rk4"])
    settles = pick.random() < 0.25
    groups = {name: _group(pick, method, settles, widths) for name in "abc"[: pick.randint(1, 3)]}
    synapses = {f"S{n}": _synapses(pick, groups) for n in range(pick.randint(1, 3))}
    if pick.random() < 0.3:
        synapses["self"] = _synapses(pick, {"a": None}) | {"connect": "one_to_one"}
    if pick.random() < 0.6:
        groups["error"], synapses["G"] = _predictive_loop(pick)
    inputs = np.random.default_rng(seed).normal(size=(7, np.prod(groups["a"]["size"])))
    moving = {"settle": {"within": 0.3, "max": "40 ms"}} if settles else {"run": "40 ms"}
    train = {
        "data": "samples",
        "present": {"a.u": "u"},
        "epochs": 2,
        "shuffle": True,
        "batch": pick.choice([1, 1, 3, 7]),
        "trial": [
            moving | ({} if settles else {"learn": pick.random() < 0.5}),
            {"run": "2 ms"},
            {"emit": "learn"},
        ],
        "record": [
            {"trace": ["a.r"], "every": f"{pick.choice([1, 7])} ms", "final": ["a.drive"]},
            {"final": ["S0.w"], "every_trials": 3},
        ],
    }
    return {
        "dt": "1 ms",
        "method": method,
        "parameters": {"tau": "9 ms", "gain": 0.8},
        "data": {"samples": {"values": {"u": inputs}}},
        "groups": groups,
        "synapses": synapses,
        "protocol": {"train": train, "free": {"set": {"gain": 0.5}, "trial": [{"run": "3 ms"}]}},
    }


def _group(pick, method, settles, widths):
    noise = method == "euler" and not settles and pick.random() < 0.2
    slope = "(tanh(drive) + u + b - x) / tau" + " + 0.1 * xi / sqrt(tau)" * noise
    group = {
        "size": [2, pick.choice(widths)],
        "equations": [
            f"dx/dt = {slope} : 1",
            f"r = {pick.choice(RATES)} : 1",
            "drive : 1",
            "u : 1",
            "b : 1 (learned)",
        ],
        "initial": {"x": "0.3 * randn()"},
        "events": {"learn": "b += 0.05 * (0.1 - r)"},
    }
    own = not noise and pick.choice([None, None, None, "exact", "rk2"])
    return group | ({"method": own} if own else {})


def _synapses(pick, groups):
    sides = pick.choice([[("post", "pre")], [("post", "pre"), ("pre", "post")]])
    equations = [
        f"drive_{own} = {pick.choice(TERMS).format(own=own, other=other)} : 1 (summed)"
        for own, other in sides
    ]
    change, continuous = pick.choice(CHANGES), pick.random() < 0.35
    flag = pick.choice(["learned", "learned", "transient"])
    return {
        "from": pick.choice(list(groups)),
        "to": pick.choice(list(groups)),
        "connect": pick.choice(CONNECTIONS),
        "delay": pick.choice([None, None, None, "2 ms"]),
        "equations": [
            *equations,
            f"dw/dt = ({change}) / second : 1 ({flag})" if continuous else "w : 1 (learned)",
        ],
        "initial": {"w": "0.2 * randn()"},
        "events": {}
        if continuous
        else {"learn": f"w += 0.05 * ({change})\nw = clip(w, -0.5, 0.5)"},
    }


def _predictive_loop(pick):
    """A linear error between tied weights, which the optimiser can fold."""
    error = pick.choice(["level - guess", "(level - 2 * guess) / 3", "cos(i) * (level - guess)"])
    group = {
        "size": [2, 13],
        "equations": [f"e = {error} : 1", "guess : 1", "level = sin(i + sample) : 1"],
    }
    flipped = pick.random() < 0.5
    cause, effect = ("post", "pre") if flipped else ("pre", "post")
    synapses = {
        "from": "error" if flipped else "a",
        "to": "a" if flipped else "error",
        "connect": pick.choice(["all", "modules"]),
        "equations": [
            "w : 1 (learned)",
            f"guess_{effect} = w * r_{cause} : 1 (summed)",
            f"drive_{cause} = e_{effect} * w : 1 (summed)",
        ],
        "initial": {"w": "0.2 * randn()"},
        "events": {"learn": f"w += 0.05 * e_{effect} * r_{cause}"},
    }
    return group, synapses
