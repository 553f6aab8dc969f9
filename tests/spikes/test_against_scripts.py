"""Both engines against Brian2 scripts as its users write them, under an ordinary run."""

import numpy as np
import pytest

from netsim.language.equations.brian import brian2
from tests.spikes.helper import assert_same_as_script, one_run

b2 = brian2()
ms, mV, nS, pA, pF = b2.ms, b2.mV, b2.nS, b2.pA, b2.pF


@pytest.fixture(autouse=True)
def _numpy_target(monkeypatch):
    monkeypatch.setitem(b2.prefs, "codegen.target", "numpy")


def random_pairs(sources, targets, chance, seed):
    """The spec's `connect`, and the arguments of Brian2's."""
    pairs = np.argwhere(np.random.default_rng(seed).random((sources, targets)) < chance)
    return {"pairs": pairs.tolist()}, {"i": pairs[:, 0], "j": pairs[:, 1]}


def random_trains(neurons, steps, chance, seed):
    """The spec's group, and Brian2's, named `sources`."""
    when, who = np.nonzero(np.random.default_rng(seed).random((steps, neurons)) < chance)
    spikes = {"neurons": who.tolist(), "times": [f"{step / 10} ms" for step in when]}
    made = b2.SpikeGeneratorGroup(neurons, who, when / 10 * ms, name="sources")
    return {"size": neurons, "spikes": spikes}, made


def test_current_synapses_with_mixed_and_per_synapse_delays():
    equations = """
        dv/dt = (ge + gi - (v + 45*mV)) / (20*ms) : volt (unless refractory)
        dge/dt = -ge / (5*ms) : volt
        dgi/dt = -gi / (10*ms) : volt
    """
    firing = {"threshold": "v > -50*mV", "reset": "v = -60*mV", "method": "exact"}
    start, spread = "-60*mV + 10*mV * i / N", "((7*i + 3*j) % 23) * 0.13*ms"
    wirings = [random_pairs(40, 40, 0.15, seed) for seed in range(3)]

    cells = b2.NeuronGroup(40, equations, refractory=2.05 * ms, name="cells", **firing)
    cells.v = start
    at_once = b2.Synapses(cells, cells, on_pre="gi -= 2*mV", name="at_once")
    fixed = b2.Synapses(cells, cells, on_pre="ge += 1.6*mV", delay=1.26 * ms, name="fixed")
    varied = b2.Synapses(cells, cells, on_pre="v_post += 0.3*mV", name="varied")
    for synapses, (_, indices) in zip((at_once, fixed, varied), wirings, strict=True):
        synapses.connect(**indices)
    varied.delay = spread

    own = {"size": 40, "equations": equations, "refractory": "2.05 ms", "initial": {"v": start}}
    sets = {
        "at_once": {"on_pre": "gi -= 2*mV"},
        "fixed": {"on_pre": "ge += 1.6*mV", "delay": "1.26 ms"},
        "varied": {"on_pre": "v_post += 0.3*mV", "delay": spread},
    }
    for entry, (connect, _) in zip(sets.values(), wirings, strict=True):
        entry |= {"from": "cells", "to": "cells", "connect": connect}
    spec = one_run("80 ms", {"cells": own | firing}, sets)
    assert_same_as_script(spec, 80 * ms, cells, at_once, fixed, varied)


def test_conductance_synapses_with_short_term_plasticity():
    equations = """
        dv/dt = (10*nS * (-60*mV - v) + g * (0*mV - v)) / (200*pF) : volt (unless refractory)
        dg/dt = -g / (5*ms) : siemens
    """
    model = """
        du/dt = -u / (50*ms) : 1 (event-driven)
        dx/dt = (1 - x) / tau_d : 1 (event-driven)
        tau_d : second (constant)
    """
    on_pre = """
        u += 0.3 * (1 - u)
        released = u * x
        x -= released
        g_post += 6*nS * released
    """
    firing = {"threshold": "v > -50*mV", "reset": "v = -60*mV", "method": "euler"}
    given, sources = random_trains(10, 600, 0.01, seed=1)
    connect, indices = random_pairs(10, 6, 0.7, seed=2)

    cells = b2.NeuronGroup(6, equations, refractory=3 * ms, name="cells", **firing)
    cells.v = -60 * mV
    S = b2.Synapses(sources, cells, model, on_pre=on_pre, delay=0.5 * ms, name="S")
    S.connect(**indices)
    S.x, S.tau_d = 1, "(10 + 5*j) * ms"

    own = {"size": 6, "equations": equations, "refractory": "3 ms", "initial": {"v": "-60 mV"}}
    synapses = {"from": "sources", "to": "cells", "connect": connect, "delay": "0.5 ms"}
    synapses |= {"equations": model, "on_pre": on_pre}
    synapses |= {"initial": {"x": 1, "tau_d": "(10 + 5*j) * ms"}}
    spec = one_run("60 ms", {"sources": given, "cells": own | firing}, {"S": synapses})
    assert_same_as_script(spec, 60 * ms, sources, cells, S)


def test_adaptive_exponential():
    equations = """
        dvm/dt = (gL*(EL - vm) + gL*DeltaT*exp((vm - VT)/DeltaT) + I - w)/C : volt
        dw/dt = (a*(vm - EL) - w)/tauw : amp
        I : amp
    """
    firing = {"threshold": "vm > VT + 5*DeltaT", "reset": "vm = Vr; w += b", "method": "euler"}
    constants = {"C": 281 * pF, "gL": 30 * nS, "EL": -70.6 * mV, "VT": -50.4 * mV, "DeltaT": 2 * mV}
    constants |= {"tauw": 20 * ms, "a": 4 * nS, "b": 500 * pA, "Vr": -45.4 * mV}

    cells = b2.NeuronGroup(5, equations, name="cells", **firing)
    cells.vm, cells.I = constants["EL"], "(0.8 + 0.2*i) * nA"

    own = {"size": 5, "equations": equations, "initial": {"vm": "EL", "I": "(0.8 + 0.2*i) * nA"}}
    parameters = {name: repr(value) for name, value in constants.items()}
    spec = one_run("60 ms", {"cells": own | firing}, parameters=parameters)
    assert_same_as_script(spec, 60 * ms, cells, **constants)


def test_hodgkin_huxley_with_a_refractory_condition():
    equations = """
        dv/dt = (10*nS*(-60*mV-v) + ge*(0*mV-v) + I
                 - 20*uS*(m*m*m)*h*(v-50*mV) - 6*uS*n**4*(v+90*mV))/(200*pF) : volt
        dm/dt = alpha_m*(1-m)-beta_m*m : 1
        dn/dt = alpha_n*(1-n)-beta_n*n : 1
        dh/dt = alpha_h*(1-h)-beta_h*h : 1
        dge/dt = -ge*(1./(5*ms)) : siemens
        alpha_m = 0.32*(mV**-1)*4*mV/exprel((-50*mV-v)/(4*mV))/ms : Hz
        beta_m = 0.28*(mV**-1)*5*mV/exprel((v+23*mV)/(5*mV))/ms : Hz
        alpha_h = 0.128*exp((-46*mV-v)/(18*mV))/ms : Hz
        beta_h = 4./(1+exp((-23*mV-v)/(5*mV)))/ms : Hz
        alpha_n = 0.032*(mV**-1)*5*mV/exprel((-48*mV-v)/(5*mV))/ms : Hz
        beta_n = .5*exp((-53*mV-v)/(40*mV))/ms : Hz
        I : amp (constant)
    """
    firing = {"threshold": "v > -20*mV", "refractory": "v > -20*mV", "method": "exponential_euler"}

    cells = b2.NeuronGroup(5, equations, name="cells", **firing)
    cells.v, cells.h, cells.I = -60 * mV, 1, "(i + 1) * 100*pA"
    S = b2.Synapses(cells, cells, on_pre="ge += 3*nS", name="S")
    S.connect("i != j")

    initial = {"v": "-60 mV", "h": 1, "I": "(i + 1) * 100*pA"}
    own = {"size": 5, "equations": equations, "initial": initial}
    synapses = {"from": "cells", "to": "cells", "connect": {"where": "i != j"}}
    spec = one_run("40 ms", {"cells": own | firing}, {"S": synapses | {"on_pre": "ge += 3*nS"}})
    assert_same_as_script(spec, 40 * ms, cells, S, within=1e-7)


def test_stdp_with_per_synapse_delays():
    equations = "dv/dt = (ge * (0*mV - v) - 74*mV - v) / (10*ms) : volt\ndge/dt = -ge / (5*ms) : 1"
    model = """
        w : 1
        dApre/dt = -Apre / (20*ms) : 1 (event-driven)
        dApost/dt = -Apost / (20*ms) : 1 (event-driven)
    """
    pathways = {
        "on_pre": "ge += w\nApre += 0.02\nw = clip(w + Apost, 0, 0.2)",
        "on_post": "Apost -= 0.021\nw = clip(w + Apre, 0, 0.2)",
    }
    firing = {"threshold": "v > -54*mV", "reset": "v = -60*mV", "method": "euler"}
    given, sources = random_trains(20, 800, 0.01, seed=3)
    delays = np.random.default_rng(4).integers(0, 30, (3, 20)) / 10

    cells = b2.NeuronGroup(3, equations, name="cells", **firing)
    cells.v = -60 * mV
    S = b2.Synapses(sources, cells, model, name="S", **pathways)
    S.connect()
    S.w, S.delay = "0.01 * ((i + 5*j) % 20)", delays[S.j[:], S.i[:]] * ms

    own = {"size": 3, "equations": equations, "initial": {"v": "-60 mV"}}
    synapses = {"from": "sources", "to": "cells", "equations": model, **pathways}
    synapses |= {"initial": {"w": "0.01 * ((i + 5*j) % 20)"}}
    synapses |= {"delay": [[f"{delay} ms" for delay in row] for row in delays]}
    spec = one_run("80 ms", {"sources": given, "cells": own | firing}, {"S": synapses})
    assert_same_as_script(spec, 80 * ms, sources, cells, S)


def test_gap_junctions_and_clock_driven_synapses():
    equations = """
        dv/dt = (1.5 - v + summed_gap + summed_nmda) / (10*ms) : 1
        summed_gap : 1
        summed_nmda : 1
    """
    gap_model = "w : 1\nsummed_gap_post = w * (v_pre - v_post) : 1 (summed)"
    nmda_model = """
        dg/dt = -g / (30*ms) + x * (1 - g) / (2*ms) : 1 (clock-driven)
        dx/dt = -x / (2*ms) : 1 (clock-driven)
        summed_nmda_post = 0.1 * g : 1 (summed)
    """
    firing = {"threshold": "v > 1", "reset": "v = 0", "method": "exact"}
    connect, indices = random_pairs(10, 10, 0.3, seed=5)

    cells = b2.NeuronGroup(10, equations, name="cells", **firing)
    cells.v = "i / N"
    gap = b2.Synapses(cells, cells, gap_model, name="gap")
    gap.connect("abs(i - j) == 1")
    gap.w = 0.2
    nmda = b2.Synapses(cells, cells, nmda_model, on_pre="x += 1", method="rk2", name="nmda")
    nmda.connect(**indices)

    own = {"size": 10, "equations": equations, "initial": {"v": "i / N"}}
    loop = {"from": "cells", "to": "cells"}
    sets = {
        "gap": {"connect": {"where": "abs(i - j) == 1"}, "equations": gap_model},
        "nmda": {"connect": connect, "equations": nmda_model, "on_pre": "x += 1", "method": "rk2"},
    }
    sets["gap"]["initial"] = {"w": 0.2}
    spec = one_run("50 ms", {"cells": own | firing}, {name: loop | it for name, it in sets.items()})
    assert_same_as_script(spec, 50 * ms, cells, gap, nmda)


def test_a_method_and_a_kind_of_refractoriness_for_each_group():
    equations = """
        dv/dt = (2 + i - v - a) / (5*ms) : 1 (unless refractory)
        da/dt = (0.2 * v - a) / (20*ms) : 1
        pause : second
    """
    firing = {"threshold": "v > 1", "reset": "v = 0.1; a += 0.1; pause += 0.17*ms"}
    refractory = {
        "euler": "0.29*ms",
        "rk2": "pause",
        "rk4": "(1 + i) * 0.7*ms",
        "exponential_euler": "(t - lastspike) < 1.55*ms or a > 0.55",
        "heun": "0*ms",
    }
    made = [
        b2.NeuronGroup(3, equations, method=method, refractory=it, name=method, **firing)
        for method, it in refractory.items()
    ]
    groups = {
        method: {"size": 3, "equations": equations, "method": method, "refractory": it, **firing}
        for method, it in refractory.items()
    }
    assert_same_as_script(one_run("30 ms", groups), 30 * ms, *made)


def test_held_shared_integer_and_boolean_variables():
    equations = """
        dv/dt = (gain * wave + held + int(primed) - v) / (5*ms) : 1
        wave = 2 + sin(2*pi*100*Hz*t) : 1 (shared)
        held = 0.3 * v : 1 (constant over dt)
        gain : 1 (shared)
        fired : integer
        heard : integer
        primed : boolean
        high = v > 1 + 0.1*i : boolean
    """
    reset = "v = 0\nfired += 1\nprimed = fired % 3 == 0 and not primed"
    firing = {"threshold": "high and fired < 6", "reset": reset, "method": "rk4"}
    on_pre = "heard_post += fired_pre // 2 + N_incoming\nseen = True"

    cells = b2.NeuronGroup(4, equations, name="cells", **firing)
    cells.gain, cells.primed = 1.2, "i > 1"
    S = b2.Synapses(cells, cells, "seen : boolean", on_pre=on_pre, name="S")
    S.connect("i < j")

    own = {"size": 4, "equations": equations, "initial": {"gain": 1.2, "primed": "i > 1"}}
    synapses = {"from": "cells", "to": "cells", "connect": {"where": "i < j"}}
    synapses |= {"equations": "seen : boolean", "on_pre": on_pre}
    spec = one_run("30 ms", {"cells": own | firing}, {"S": synapses})
    assert_same_as_script(spec, 30 * ms, cells, S)


def test_input_at_every_step_spares_refractory_neurons():
    equations = "dv/dt = -v / (10*ms) : 1 (unless refractory)"
    firing = {"threshold": "v > 1", "reset": "v = 0", "method": "euler"}

    cells = b2.NeuronGroup(3, equations, refractory=2 * ms, name="cells", **firing)
    cells.run_regularly("v += 0.03 * (i + 1)")

    own = {"size": 3, "equations": equations, "refractory": "2 ms"}
    spec = one_run("20 ms", {"cells": own | firing | {"every_step": "v += 0.03 * (i + 1)"}})
    assert_same_as_script(spec, 20 * ms, cells)
