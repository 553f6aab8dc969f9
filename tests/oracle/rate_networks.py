"""Random graphs of rate neurons, with plasticity, under a random protocol."""

import itertools
from typing import NamedTuple

import numpy as np

from .draws import METHODS, in_steps


class Scale(NamedTuple):
    """A group's `x` lies within about one `span` of `rest`."""

    unit: str
    rest: str
    span: str


SCALES = [
    Scale("1", "0", "1"),
    Scale("1", "0", "1"),
    Scale("1", "100", "1"),
    Scale("volt", "(-70*mV)", "(10*mV)"),
    Scale("volt", "(-70*mV)", "(0.2*mV)"),
    Scale("amp", "(0*pA)", "(5*pA)"),
    Scale("amp", "(200*pA)", "(20*pA)"),
]
RATES = [
    "z",
    "tanh(z)",
    "maximum(z - 0.6, 0)",
    "clip(z - 0.5, 0, inf)",
    "1 / (1 + exp(-3 * z))",
    "1 / exprel(-z)",
    "where(z > 0.1, z, 0.1 * z)",
    "log1p(z**2) + expm1(-abs(z))",
    "arctan(z) * cos(t / (7 * dt))",
    "sqrt(1 + z**2) * (1 + row - col) / (N + module)",
]
RATES_OVER_A_GROUP = [
    "z - mean(z) / 2",
    "exp(z) / sum(exp(z))",
    "minimum(z, max(z) / 2) + min(z) / 4",
]
# `far` is the side that is read, and `near` the one summed into.
TERMS = [
    "w * r_{far}",
    "w * r_{far}",
    "w * z_{far}",
    "w * r_{far} * (1 - z_{near})",
    "w * (r_{far} - r_{near})",
    "w * sin(a_{far} - a_{near})",
    "w * cos(3 * (a_{far} - a_{near}) + 0.3)",
    "w * exp(a_{far} - a_{near}) / 3",
    "w**2 * r_{far} + 0.1",
    "tanh(w * r_{far} + a_{near})",
    "w * r_{far} * N_pre / (N_incoming + N_outgoing)",
    "abs(w) * maximum(z_{far} - z_{near}, 0)",
]
TERMS_OF_LIKE_GROUPS = [
    "w * (x_{far} - x_{near}) / {span}",
    "w * (x_{far} - x_{near}) / {span}",
    "(x_{far} - x_{near}) * (x_{far} - x_{near}) / {span}**2 / 4",
    "w * ((x_{far} - x_{near}) / {span})**2 / 4",
    "w * (x_{far} - x_{near}) * (a_{far} - a_{near}) / {span}",
    "w * (x_{far} - {rest}) * (x_{near} - {rest}) / {span}**2",
]
LEARNING_EVENTS = [
    "w += eta * r_pre * r_post",
    "w += eta * r_post * (r_pre - r_post * w)",
    "w -= eta * (z_pre - z_post)",
    "change = r_pre * a_post; change -= 0.1 * w; w += eta * change",
    "w += eta * r_pre * drive_post; w = clip(w, -0.8, 0.8)",
    "w *= 0.97; w += eta * a_pre / (1 + updates)",
    "w = tanh(r_pre + a_post)",
    "w += eta * r_post * cos(t_in_timesteps + sample)",
]
LEARNING_SLOPES = ["r_pre * r_post - w", "r_post * (r_pre - r_post * w)", "a_pre - a_post"]
SIDES = [("post", "pre"), ("pre", "post")]
SMALL_SHAPES = [[1], [2], [3], [5], [7], [2, 3], [2, 2], [2, 2, 2]]
# Synapses times samples times evaluations: it keeps the oracle's work to a fraction of a second.
WORK = 6e5


def rate_network(draw):
    spec = draw.top_level(["euler", "euler", "rk4", *METHODS])
    spec["parameters"] = {
        "half": in_steps(spec, draw.number(2, 10)),
        "tau": "2 * half",
        "gain": draw.number(0.2, 1),
        "eta": draw.number(0.01, 0.2),
    }
    shapes, first_rule = shapes_and_rule(draw)
    scale = draw.choice(SCALES)
    scales = {name: scale if draw.chance(0.7) else draw.choice(SCALES) for name in shapes}
    spec["groups"] = {
        name: group(draw, shape, scales[name], spec["method"]) for name, shape in shapes.items()
    }
    spec["synapses"] = {}
    for name in draw.sample(["S", "Z", "b_1"], draw.choice([1, 1, 2, 2, 3])):
        source, target = draw.choices(list(shapes), k=2)
        rule = draw.connect(shapes[source], shapes[target])
        if first_rule:
            (source, target), rule, first_rule = shapes, first_rule, None
        like = scales[source] if scales[source] == scales[target] else None
        spec["synapses"][name] = {"from": source, "to": target, "connect": rule}
        spec["synapses"][name] |= synapses(draw, spec, source, target, rule, like)
    add_protocol(draw, spec)
    return spec


def shapes_and_rule(draw):
    """The groups' shapes, and any rule from the first to the second that they were made for."""
    if draw.chance(0.15):
        return draw.choice(
            [
                ({"A": [5, 6], "B": [3, 4]}, {"field": [3, 3], "stride": 1}),
                ({"A": [7, 8], "B": [2, 3, 3]}, {"field": [3, 4], "stride": 2}),
                ({"A": [3, 7], "B": [3, 3, 3]}, {"patches": True, "stride": [1, 2]}),
                ({"A": [4, 5], "B": [4, 2, 3]}, {"patches": True, "stride": 2}),
                ({"A": [3, 16], "B": [3, 4, 5]}, "modules"),
                ({"A": [8, 8], "B": [5, 5]}, {"field": [4, 4], "where": "(i + j) % 3 > 0"}),
            ]
        )
    if draw.chance(0.5):
        sizes = [draw.randint(40, draw.choice([64, 150])), draw.randint(40, 64)]
        return {name: [draw.choice(sizes)] for name in "AB"[: draw.randint(1, 2)]}, None
    return {name: draw.choice(SMALL_SHAPES) for name in "ABm"[: draw.choice([1, 1, 2, 2, 3])]}, None


def group(draw, shape, scale, top_method):
    unit, rest, span = scale
    spec = {"size": shape}
    if draw.chance(0.25):
        spec["method"] = draw.choice(METHODS)
    method = spec.get("method", top_method)
    leaks = ["z", "z", "z * (1 + drive**2)"]
    if method != "exact":
        leaks.append("z * (1 + a**2)")
    if method not in ("exact", "exponential_euler"):
        leaks += ["z - 0.3 * r", "z + 0.2 * z**3", "z + sin(t / tau)"]
    leak = draw.choice(leaks)
    # The manual does not say whether an object's own method holds a reduction for the step.
    rates = RATES if leak == "z - 0.3 * r" and "method" in spec else RATES + RATES_OVER_A_GROUP
    equations = [
        f"dx/dt = {span} * (drive + u + bias - gain * a - ({leak})) / tau : {unit}",
        "da/dt = (z - a) / tau_a : 1 (transient)",
        f"z = (x - {rest}) / {span} : 1",
        f"r = {draw.choice(rates)} : 1" + (" (constant over dt)" if draw.chance(0.1) else ""),
        "drive : 1",
        "u : 1",
    ]
    initial = {"x": f"{rest} + {span} * {draw.scatter()}", "bias": f"0.3 * {draw.scatter()}"}
    if draw.chance(0.7):
        initial["a"] = draw.choice(["z / 2", draw.scatter(), draw.number(-1, 1)])
    time_constant = draw.time_constant()
    if draw.chance(0.5):
        equations.append(f"tau_a = {time_constant} : second")
    else:
        equations.append("tau_a : second (constant)")
        initial["tau_a"] = time_constant
    extras = [
        (["bias : 1 (constant)"], {}),
        (["bias : 1 (learned)"], {"events": {"learn": "bias += eta * (0.2 - r)"}}),
        (["bias : 1 (transient)"], {"events": {"kick": "old = bias; bias = a; a = old + drive"}}),
        (["bias : 1 (transient)"], {"every_step": "bias = 0.9 * bias + 0.05 * tanh(drive - z)"}),
        (
            ["bias : 1", "level : 1 (shared, transient)"],
            {"events": {"kick": "level += mean(r) + 0.1; a -= level / 2"}},
        ),
        (["dbias/dt = -0.1 * (z + bias) / tau : 1 (learned)"], {}),
    ]
    declarations, handlers = draw.choice(extras if method in ("euler", "rk4") else extras[:-1])
    return spec | {"equations": equations + declarations, "initial": initial} | handlers


def synapses(draw, network, source, target, rule, like):
    terms = TERMS + (TERMS_OF_LIKE_GROUPS * 2 if like else [])
    scale = like._asdict() if like else {}
    equations = []
    for near, far in draw.choice([[("post", "pre")]] * 2 + [[("pre", "post")], SIDES]):
        term = draw.choice(terms).format(near=near, far=far, **scale)
        equations.append(f"drive_{near} = ({term}) / N_{far} : 1 (summed)")
    spec = {"equations": equations, "initial": {"w": draw.weights()}}
    ends = [network["groups"][name] for name in (source, target)]
    sources, targets = (int(np.prod(end["size"])) for end in ends)
    if draw.chance(0.2):
        spec["initial"]["w"] = draw.number(-1, 1)
    elif sources * targets < 30 and rule == "all":
        spec["initial"]["w"] = draw.numbers(-1, 1, targets, sources)
    match draw.choice(["fixed", "fixed", "event", "event", "slope", "trace", "every_step"]):
        case "fixed":
            equations.append(draw.choice(["w : 1", "w : 1 (constant)", "w : 1 (learned)"]))
        case "event":
            equations.append("w : 1 (learned)")
            spec["events"] = {"learn": draw.choice(LEARNING_EVENTS)}
        case "slope":
            flag = draw.choice(["learned", "learned, clock-driven", "transient"])
            equations.append(f"dw/dt = eta * ({draw.choice(LEARNING_SLOPES)}) / tau : 1 ({flag})")
            if draw.chance(0.3):
                spec["method"] = draw.choice(METHODS)
        case "trace":
            equations += [
                "w : 1 (learned)",
                "pairing = r_pre * a_post : 1",
                "dq/dt = (pairing - q) / tau : 1 (transient)",
            ]
            spec["events"] = {"learn": "w += eta * q"}
        case "every_step":
            equations.append("w : 1 (learned)")
            spec["every_step"] = "w += 0.1 * eta * (r_pre * r_post - w)"
    # The manual does not say what a delay gives within a Runge-Kutta step.
    if network["method"] not in ("rk2", "rk4") and draw.chance(0.25):
        spec["delay"] = in_steps(network, draw.choice([1, 2, 5]))
    return spec


def add_protocol(draw, spec):
    sizes = {name: int(np.prod(group["size"])) for name, group in spec["groups"].items()}
    pairs = sum(sizes[part["from"]] * sizes[part["to"]] for part in spec["synapses"].values())
    cost = {"rk4": 4, "rk2": 2, "exact": 2}.get(spec["method"], 1)
    batch = draw.choice([1, 1, 1, 2, 3, 8, draw.randint(9, 70)])
    batch = max(1, min(batch, int(WORK / (pairs * cost * 4))))
    samples = batch * draw.choice([1, 1, 2]) + draw.choice([0, 0, 1])
    shape = [samples, sizes["A"]] if sizes["A"] * samples < 200 else [samples]
    spec["data"] = {"d": {"values": {"level": draw.numbers(-1, 1, *shape)}}}
    stages = {name: stage(draw, spec, sizes, batch, samples) for name in ("first", "second")}
    if draw.chance(0.7):
        del stages["second"]
    repeats = 2 if draw.chance(0.15) else 1
    batches = repeats * sum(batch_count(stage, samples) for stage in stages.values())
    steps = min(draw.choice([12, 24, 48, 120]) / cost**0.5, WORK / (pairs * batch * cost))
    for each in stages.values():
        each["trial"] = trial(draw, spec, each, max(2, int(steps / batches)))
    if repeats > 1:
        for each in stages.values():
            if "trials" in each:
                each.pop(
                    "sweep", None
                )  # the manual does not say where in the data each value starts
        stages = {"loop": {"repeat": repeats, "stages": stages}}
    if "level" not in str(stages):
        del spec["data"]
    spec["protocol"] = stages


def batch_count(stage, samples):
    trials = stage.get("trials", stage.get("epochs", 1) * samples if "data" in stage else 1)
    batch = samples if stage.get("batch") == "all" else stage.get("batch", 1)
    return -(-trials // batch) * (2 if "sweep" in stage else 1)


def stage(draw, spec, sizes, batch, samples):
    names = [f"{group}.{name}" for group in sizes for name in ("x", "a", "r", "drive")]
    record = draw.record(spec, names, min(sizes.values()))
    weights = f"{draw.choice(list(spec['synapses']))}.w"
    kinds = ["end", "final", "trace"] if max(sizes.values()) < 9 else ["end"]
    stage = {"record": [record, {draw.choice(kinds): [weights]}]}
    if draw.chance(0.8):
        shown = ["level * cos(0.7 * i)", "gain * level + 0.1", "level * sin(t / tau + i)"]
        shown.append("level + 0.01 * sample")
        stage |= {"data": "d", "present": {"A.u": draw.choice(shown)}}
        stage["batch"] = "all" if samples < batch + 2 and draw.chance(0.3) else batch
        stage |= draw.choice([{}, {}, {"epochs": 2}, {"trials": draw.randint(1, samples + 2)}])
    elif draw.chance(0.5):
        stage["trials"] = 2
    if draw.chance(0.2):
        stage["learn"] = False
    if stage.get("batch", 1) == 1 and draw.chance(0.3):
        stage["reset"] = draw.chance(0.3)
    if draw.chance(0.2):
        stage["set"] = {"eta": draw.number(0.01, 0.2)}
        if not any("tau_a" in group["initial"] for group in spec["groups"].values()):
            stage["set"]["half"] = in_steps(spec, draw.number(2, 10))
    if draw.chance(0.15):
        stage["sweep"] = {"gain": draw.choice([[0.3, 0], {"from": 0.25, "to": 0.5, "step": 0.25}])}
    return stage


def trial(draw, spec, stage, steps):
    parts = [*spec["groups"].values(), *spec["synapses"].values()]
    events = sorted(set(itertools.chain(*[part.get("events", {}) for part in parts])))
    first = draw.randint(1, steps - 1)
    between = [[], [], [{"set": {"eta": 0.05}}], [{"present": {"A.a": "0.3 * cos(i)"}}]]
    if "gain" not in str(stage):  # neither swept nor presented
        between.append([{"set": {"gain": 0.1}}])
    if "present" in stage:
        between.append([{"release": ["A.u"]}])
    actions = [{"run": f"{first} * dt"}, *draw.choice(between)]
    if events and draw.chance(0.3):
        actions.insert(draw.choice([0, 1]), {"emit": draw.choice(events)})
    actions.append({"run": f"{steps - first} * dt"} | draw.choice([{}, {}, {"learn": False}]))
    if "present" in stage and draw.chance(0.15):
        stage["present"]["A.a"] = "level / 2"
        actions.insert(0, {"release": ["A.a"]})
    return actions + ([{"emit": draw.sample(events, len(events))}] if events else [])
