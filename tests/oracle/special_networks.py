"""Families that each tempt one kind of short cut."""

from .draws import METHODS, in_steps

# `p` is 0 at every seventh source, which no synapse reads.
TERMS_WITH_A_POLE = ["w * log(p_pre)", "w / p_pre", "w * y_post / p_pre", "w * p_pre / p_pre"]
TERMS_WITH_A_POLE += ["w * sqrt(p_pre - 0.01)", "w * log(p_pre) * (y_post - p_pre)"]
TERMS_OF_TINY_VALUES = [
    "(g / nS * I_pre / I_post)**4",
    "g * I_pre / (nS * I_post)",
    "(I_pre / I_post)**2 * (g / nS)**3",
    "g / nS * ((I_pre - I_post) / pA)**2",
    "g / nS * exp((v_pre - v_post) / (0.5*mV))",
    "g * (v_pre - v_post) / I_post",
    "(v_pre - v_post) * (v_pre - v_post) / (0.3*mV)**2",
    "w * ((v_pre - v_post) / (0.3*mV))**3",
    "w * sign(v_pre - v_post)",
]
# Each is finite, though a part of it is infinite or not a number where `p` is 0.
GUARDED = [
    "where(p > 0, p / p, 2)",
    "int(p > 0 and p / p == 1)",
    "int(1 / p > 1e6)",
    "int(0 * (1 / p) == 0)",
    "where(p > 0, log(p), -3)",
    "where(p > 0, p * log(p), 0)",
    "exp(-1 / p)",
    "exp(log(p))",
    "minimum(1 / p, 5)",
    "clip(log(p), -2, inf)",
    "tanh(1 / p) + arctan(-1 / p)",
    "1 / (1 + exp(200 * (1 - 5 * p)))",
    "1 / exprel(p * 1e-5) + exprel(-p)",
    "p**0 + 0**p",
    "floor((49 * (i + 1)) / 49) + ceil(i / 3) + (i - 4) // 3 + (i - 4) % 3",
]


def extreme_network(draw):
    """Poles, infinities, tiny quantities, and small differences of large values."""
    spec = draw.top_level(["euler", "euler", *METHODS])
    size = draw.choice([draw.randint(2, 9), draw.randint(40, 64), draw.randint(40, 110)])
    spread = draw.choice(["0*mV", "0.03*mV", "0.3*mV"])
    group = {
        "size": size,
        "equations": [
            "dp/dt = -p / (300 * dt) : 1",
            "dI/dt = -I / (200 * dt) : amp",
            "dv/dt = (-70*mV - v) / (400 * dt) : volt",
            "dy/dt = (tanh(total / N) + guarded / N - y) / (20 * dt) : 1",
            f"guarded = {draw.choice(GUARDED)} : 1",
            "total : 1",
        ],
        "initial": {
            "p": f"(i % 7 != 0) * (1 + 0.5 * {draw.scatter()})",
            "I": f"(2 + {draw.scatter()}) * pA",
            "v": f"-69.5*mV + {spread} * {draw.choice([draw.scatter(), '(i % 2)'])}",
        },
    }
    if spec["method"] == "exact":
        group["equations"][3] = "dy/dt = (tanh(total / N) - y) / (20 * dt) : 1"
    if draw.chance(0.5):
        term = draw.choice(TERMS_WITH_A_POLE)
        also = draw.choice(["i != j + 1", "i <= j", "(i + j) % 2 == 1", "j % 5 != 3"])
        rule = {"where": f"i % 7 != 0 and ({also})"}
    else:
        term = draw.choice(TERMS_OF_TINY_VALUES)
        rule = draw.connect([size], [size])
    spec["groups"] = {"G": group}
    spec["synapses"] = {
        "S": {
            "from": "G",
            "to": "G",
            "connect": rule,
            "equations": ["w : 1", "g : siemens", f"total_post = {term} : 1 (summed)"],
            "initial": {"w": draw.weights(), "g": "(1 + w / 2) * nS"},
        }
    }
    steps = draw.choice([3, 20, 110]) if size < 65 and spec["method"] != "rk4" else 12
    record = draw.record(spec, ["G.total", "G.guarded", "G.y"], size)
    spec["protocol"] = {"go": {"trial": [{"run": f"{steps} * dt"}], "record": record}}
    return spec


def predictive_network(draw):
    """A loop through one matrix and its transpose, which holds still while the rates relax."""
    spec = draw.top_level(["euler"] * 6 + METHODS)
    batch = draw.choice([1, 1, 2, 5, draw.randint(6, 70)])
    inputs = draw.choice([draw.randint(2, 9), draw.randint(40, 150 if batch < 3 else 50)])
    causes = draw.randint(2, 9) if batch > 5 else draw.choice([3, 12, draw.randint(40, 50)])
    cost = inputs * causes * batch * {"rk4": 4, "rk2": 2}.get(spec["method"], 1)
    steps = max(6, min(draw.choice([30, 110, 130]), 700_000 // cost))
    samples = batch * draw.choice([1, 2])
    rate = draw.choice(["x", "x", "x", "maximum(x - 0.05, 0)", "tanh(x)"])
    offset = draw.choice([0, 0, 70])
    spec["parameters"] = {"tau": in_steps(spec, draw.number(5, 12))}
    spec["data"] = {"d": {"values": {"level": draw.numbers(0.5, 3, samples)}}}
    spec["groups"] = {
        "error": {"size": inputs, "equations": ["u : 1", "guess : 1"]},
        "cause": {
            "size": causes,
            "equations": [
                f"dx/dt = (drive - {draw.choice([0, 0.1, 1])} * x) / tau : 1",
                f"r = {rate} : 1",
                "drive : 1",
            ],
        },
    }
    error = f"u - {offset} - guess"
    spec["groups"]["error"]["equations"].append(
        draw.choice([f"e = {error} : 1"] * 3 + [f"de/dt = ({error} - e) / (0.5 * tau) : 1"])
    )
    spec["synapses"] = {
        "W": {
            "from": "cause",
            "to": "error",
            "connect": draw.choice(["all", draw.connect([causes], [inputs])]),
            "equations": [
                "w : 1 (learned)",
                "guess_post = w * r_pre : 1 (summed)",
                "drive_pre = w * e_post : 1 (summed)",
            ],
            "initial": {"w": f"{draw.weights()} / sqrt(N_pre + N_post)"},
            "events": {"learn": "w += 0.1 * e_post * r_pre"},
        }
    }
    relax = {"run": f"{steps} * dt"}
    if draw.chance(0.3):
        within = draw.choice([0.3, 0.05, {"cause.x": 0.1, "default": 0.2}])
        relax = {"settle": {"within": within, "max": f"{steps} * dt", "over": in_steps(spec, 10)}}
    record = draw.record(
        spec, ["cause.x", "cause.r", "error.e", "error.guess"], min(inputs, causes)
    )
    if draw.chance(0.6):
        record = {"final": record["final"]}
    spec["protocol"] = {
        "train": {
            "data": "d",
            "batch": batch,
            "present": {"error.u": f"{offset} + sin(level * (i + 1))"},
            "trial": [relax, {"emit": "learn"}],
            "record": record,
        }
    }
    return spec


def slow_network(draw):
    """In single precision, changes of under a last place at each step, and times kept for long."""
    steps = draw.randint(500, 700)
    method = draw.choice(METHODS)
    unit, start, goal = draw.choice(
        [("1", "0.5", "0.6"), ("volt", "-70*mV", "-60*mV"), ("amp", "200*pA", "150*pA")]
    )
    slope = f"({goal} - x) / ({draw.number(400, 1500)} * second)"
    group = {"size": draw.choice([1, 3, 48]), "initial": {"x": f"{start} * (1 + i / 1000)"}}
    spec = {"precision": "single", "method": method, "groups": {"G": group}}
    spec["protocol"] = {"go": {"trial": [{"run": f"{steps} * dt"}]}}
    match draw.choice(["neuron", "every_step", "synapse", "time"]):
        case "neuron":
            group["equations"] = [f"dx/dt = {slope} : {unit}"]
        case "every_step":
            group |= {"equations": [f"x : {unit}"], "every_step": f"x += dt * {slope}"}
        case "synapse":
            synapses = {"from": "G", "to": "G", "initial": group.pop("initial")}
            group |= {"size": 3, "equations": ["y : 1"]}
            spec["synapses"] = {"S": synapses | {"equations": [f"dx/dt = {slope} : {unit}"]}}
        case "time":
            group |= {
                "equations": ["stamp : second", "y : 1"],
                "initial": {},
                "events": {"mark": "stamp = t", "read": "y = exp(-(t - stamp) / dt)"},
            }
            after = [{"emit": "mark"}, {"run": f"{draw.randint(1, 3)} * dt"}, {"emit": "read"}]
            spec["protocol"]["go"]["trial"] += after
    return spec
