"""The engines give the same spikes and state on networks that nobody chose."""

from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tests.networks.agreement import assert_engines_agree

pick = st.sampled_from

NEURON = """
    dv/dt = (2 + sin(i) + g + gap - v) / (4*ms) : 1 {flag}
    dg/dt = -g / (3*ms) : 1
    gap : 1
    n : integer
    bias : 1 (learned)
"""
SYNAPSE = """
    w : 1 (learned)
    dx/dt = -x / (7*ms) : 1 (event-driven)
    y : 1 (transient)
"""
THRESHOLDS = ["v > 1 + bias", "rand() < 0.3 * v", "v > mean(v) + 0.1 or v + gap > 1.5"]
RESETS = ["v = 0", "v -= 1; n += 1", "old = v; v = rand() / 2; g -= old / 9", "v = 0; bias += 0.01"]
REFRACTORY = [None, "2 ms", "(1 + i) * ms", "g > 0.3", "4 * rand() * ms"]
ON_PRE = [
    "g_post += w",
    "v_post += w / 3",
    "x += 1; g += w * x / 4",
    "g_post += w * (rand() < 0.5)",
    "w -= 0.02 * x; y = t / second",
    "g_post = clip(g_post + w, -0.2, 0.4)",
    "g_pre -= 0.05; n_post += 1",
    "y += v_post; g_post += v_pre / 10",
    "y += g_post; g_post += w",
    "g_post += tanh(g_pre) / N_pre",
    "v_post = v_post / 2 + w",
]
ON_POST = ["", "w += 0.03 * x", "x += 0.5; y += v_pre", "g_pre += w / 5", "g_post -= w; y += g"]
CONNECT = ["all", {"p": 0.5}, {"where": "i != j"}, {"where": "i <= j", "p": 0.8}, {"p": 0}]
DELAYS = [None, "1 ms", "4 ms", "5*ms * rand()", "(i + j) % 3 * ms"]


@st.composite
def groups(draw):
    refractory = draw(pick(REFRACTORY))
    return {
        "size": draw(pick([3, 1, 9, 70])),
        "equations": NEURON.format(flag="(unless refractory)" if refractory else ""),
        "method": draw(pick([None, "exact", "rk2", "exponential_euler"])),
        "threshold": draw(pick(THRESHOLDS)),
        "reset": draw(pick(RESETS)),
        "refractory": refractory,
        "initial": {"v": "rand()"},
    }


@st.composite
def synapses(draw):
    delay = draw(pick(DELAYS))
    summed = draw(st.booleans())
    return {
        "from": draw(pick("ab")),
        "to": draw(pick("ab")),
        "connect": draw(pick(CONNECT)),
        "equations": SYNAPSE + summed * "gap_post = w * (x - v_post) / N_pre : 1 (summed)",
        "on_pre": draw(st.lists(pick(ON_PRE), min_size=1, max_size=2)),
        "on_post": draw(pick(ON_POST)),
        "delay": delay,
        "initial": {"w": "(rand() - 0.4) / sqrt(N_pre)"},
    }


@st.composite
def networks(draw):
    stage = draw(pick([{}, {"trials": 2}, {"trials": 3, "batch": 2}]))
    stage = stage | {"trial": [{"run": "15 ms"}], "record": {"spikes": ["a", "b"]}}
    return {
        "dt": "1 ms",
        "seed": draw(st.integers(0, 99)),
        "groups": {"a": draw(groups()), "b": draw(groups())},
        "synapses": {"S": draw(synapses()), "T": draw(synapses())},
        "protocol": {"go": stage},
    }


@settings(max_examples=6, phases=[Phase.generate])
@given(networks())
def test_the_engines_agree(spec):
    assert_engines_agree(spec)
