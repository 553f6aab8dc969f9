"""Random networks of spiking neurons, with currents in picoamps and plastic, delayed synapses."""

from .draws import METHODS, in_steps

PATHWAYS = [
    {"on_pre": "I_post += w * 90*pA"},
    {"on_pre": "v_post += w * 3*mV"},
    {"on_pre": "v += 0.2 * w * (-40*mV - v)"},
    {"on_pre": "kick = w * 60*pA; kick *= 1 + 0.1 * count_pre; I_post += kick"},
    {"on_pre": "I_post = 0.5 * I_post + w * 70*pA", "on_post": "count_pre += 0.25"},
    {
        "equations": ["dp/dt = -p / tau : 1 (FLAGS)", "dq/dt = -q / tau_s : 1 (FLAGS)"],
        "on_pre": "I_post += w * 80*pA; p += 1; w -= 0.05 * q",
        "on_post": "q += 1; w += 0.06 * p",
    },
    {
        "equations": ["dp/dt = -p / tau : 1 (FLAGS)", "dq/dt = (p - q) / tau_s : 1 (FLAGS)"],
        "on_pre": "p += 1; I_post += (w + q) * 60*pA",
        "on_post": "w += 0.02 * q",
    },
    {
        "equations": ["dq/dt = (1 - q) / tau_s : 1 (FLAGS)"],
        "on_pre": "v_post += q * w * 4*mV; q *= 0.6",
    },
    {
        "equations": ["dq/dt = -q / tau_s : 1 (FLAGS)", "J_post = w * q * 40*pA : amp (summed)"],
        "on_pre": "q += 1",
    },
    {
        "equations": ["dq/dt = (count_post / 5 - q) / tau_s : 1 (clock-driven, transient)"],
        "on_pre": "q += 0.2; I_post += w * tanh(q) * 60*pA",
    },
    {
        "equations": ["arrival : second (transient)"],
        "on_pre": "arrival = t; I_post += w * 50*pA",
        "on_post": "w += 0.05 * exp(-(t - arrival) / tau)",
    },
]


def spiking_network(draw):
    spec = draw.top_level()
    spec["parameters"] = {"tick": in_steps(spec, 1), "tau": f"{draw.number(6, 14)} * tick"}
    large = draw.chance(0.2)
    steps = draw.randint(15, 30) if large else draw.choice([25, 30, 40, 50, 110])
    sizes = {name: draw.randint(40, 70) if large else draw.randint(1, 4) for name in "AB"}
    spec["groups"] = {"A": cells(draw, sizes["A"]), "B": cells(draw, sizes["B"])}
    if draw.chance(0.4):
        spec["groups"]["A"] = given_spikes(draw, sizes["A"], steps)
    receivers = [name for name, group in spec["groups"].items() if "threshold" in group]
    spec["synapses"] = {}
    for name in draw.sample(["S", "Z", "b_1"], draw.choice([1, 1, 2, 2 if large else 3])):
        source, target = draw.choice("AB"), draw.choice(receivers)
        rule = draw.connect([sizes[source]], [sizes[target]])
        if large:
            rule = {"where": f"(3 * i + 7 * j) % {draw.choice([23, 31])} == 0 and j % 5 != 1"}
        spec["synapses"][name] = {"from": source, "to": target, "connect": rule} | synapses(draw)
    watched = [f"{group}.{name}" for group in receivers for name in ("v", "I", "J", "count")]
    record = [draw.record(spec, watched, min(sizes.values())), {"spikes": ["A", "B"]}]
    if not large:
        name, chosen = draw.choice(list(spec["synapses"].items()))
        record.append({"trace": [f"{name}.q" if "dq/dt" in str(chosen) else f"{name}.w"]})
    stage = {"trial": [{"run": f"{steps} * dt"}], "record": record}
    spec["protocol"] = {"first": stage}
    if draw.chance(0.5):
        batch = draw.choice([1, 2, 3])
        samples = batch * (2 if steps < 50 and not large else 1)
        spec["data"] = {"d": {"values": {"level": draw.numbers(0, 1, samples)}}}
        stage |= {"data": "d", "batch": batch, "present": {"B.u": "level * 80*pA"}}
        if batch == 1 and draw.chance(0.5):
            stage["reset"] = False
    if draw.chance(0.4):
        second = {"trial": [{"run": "15 * dt"}], "record": record}
        spec["protocol"]["second"] = second | draw.choice([{}, {"learn": False}, {"reset": True}])
    return spec


def cells(draw, size):
    spec = {
        "size": size,
        "threshold": draw.choice(["v > -50*mV", "v >= -50*mV + count * mV"]),
        "reset": draw.choice(["v = -65*mV", "v -= 14*mV; I *= 0.5"]) + "; count += 1",
        "initial": {
            "v": f"-60*mV + 9*mV * {draw.scatter()}",
            "steady": f"210*pA + 90*pA * {draw.scatter()}",
            "tau_I": draw.time_constant(),
        },
    }
    flag = ""
    if draw.chance(0.7):
        periods = ["3 * tick", "2.9 * tick", "(1 + i % 4) * tick", "I > 25*pA"]
        spec["refractory"] = draw.choice(periods)
        flag = draw.choice(["", " (unless refractory)", " (unless refractory)"])
    if draw.chance(0.25):
        spec["method"] = draw.choice(METHODS)
    threshold_learns = draw.chance(0.15)
    if threshold_learns:
        spec["threshold"] += " + theta"
        spec["reset"] += "; theta += 0.4*mV"
    if draw.chance(0.15):
        spec["every_step"] = "v += 0.13*mV"
    spec["equations"] = [
        f"dv/dt = (-70*mV - v + 100*Mohm * (I + J + u + steady)) / tau : volt{flag}",
        "dI/dt = -I / tau_I : amp",
        "tau_I : second (constant)",
        "steady : amp (constant)",
        "J : amp",
        "u : amp",
        "count : 1 (transient)",
    ]
    if threshold_learns:
        spec["equations"].append("theta : volt (learned)")
    return spec


def given_spikes(draw, size, steps):
    spikes = sorted({(draw.randrange(size), draw.randrange(steps)) for _ in range(size + 6)})
    times = [f"{step + draw.choice([0, 0, 0.3, 0.8])} * tick" for _, step in spikes]
    return {
        "size": size,
        "equations": "count : 1 (transient)",
        "spikes": {"neurons": [neuron for neuron, _ in spikes], "times": times},
    }


def synapses(draw):
    spec = dict(draw.choice(PATHWAYS))
    flags = draw.choice(["event-driven", "event-driven", "clock-driven"]) + ", transient"
    equations = [line.replace("FLAGS", flags) for line in spec.get("equations", [])]
    spec["equations"] = [*equations, f"w : 1 ({draw.choice(['learned', 'transient'])})"]
    spec["initial"] = {"w": f"0.3 + 0.7 * {draw.weights()}"}
    if "tau_s" in str(equations):
        spec["equations"].append("tau_s : second (constant)")
        spec["initial"] |= {"tau_s": draw.time_constant("(i + j)"), "q": draw.choice([0, 0.8])}
    if draw.chance(0.6):
        delays = ["2 * tick", "((i + 2 * j) % 4) * tick", "(0.3 + 0.35 * ((i + j) % 7)) * tick"]
        spec["delay"] = delays[0] if "summed" in str(equations) else draw.choice(delays)
    return spec
