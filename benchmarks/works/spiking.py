"""The CUBA and STDP networks, beside Brian2's C++ standalone mode."""

from functools import partial

import numpy as np

import netsim
from benchmarks.harness import Problem, Timing, Work, best_standalone, matrix, time_netsim
from benchmarks.works.hierarchy import only_stage
from netsim.model.spec_text import resolved_mapping
from netsim.simulation.labels import build_result

STDP_SECONDS = 30


def load_cuba(neurons: int, seconds: float) -> netsim.Network:
    return netsim.load("cuba", {"neurons": neurons, "duration": f"{seconds} s"})


def cuba_with_netsim(neurons: int, seconds: float) -> Timing:
    taken, runner = time_netsim(network := load_cuba(neurons, seconds))
    spikes = build_result(runner)["run"].spikes["cells"].sizes["spike"]
    return Timing(taken * network.dt.value / seconds, spikes)


def cuba_with_brian2(neurons: int, seconds: float) -> Timing:
    problem = Problem(load_cuba(neurons, seconds))
    start = problem.instance.value(problem.network.groups["cells"].variables["v"].slot)

    def script(b2):
        ms, mV = b2.ms, b2.mV
        cells = b2.NeuronGroup(
            neurons,
            "dv/dt = (ge + gi - (v - v_rest)) / tau_m : volt (unless refractory)\n"
            "dge/dt = -ge / tau_e : volt\ndgi/dt = -gi / tau_i : volt",
            threshold="v > -50*mV",
            reset="v = -60*mV",
            refractory=5 * ms,
            method="exact",
        )
        cells.v = start * b2.volt
        network = b2.Network(cells, monitor := b2.SpikeMonitor(cells))
        for name, effect in (("excitation", "ge += 1.62*mV"), ("inhibition", "gi -= 9*mV")):
            pairs = problem.instance.wiring(name).all_pairs
            network.add(synapses := b2.Synapses(cells, cells, on_pre=effect))
            synapses.connect(i=pairs["pre"], j=pairs["post"])
        names = {"v_rest": -49 * mV, "tau_m": 20 * ms, "tau_e": 5 * ms, "tau_i": 10 * ms}
        network.run(seconds * b2.second, namespace=names)
        return int(monitor.num_spikes)

    taken, spikes, remark = best_standalone(script)
    return Timing(taken * problem.dt / seconds, spikes, remark)


def load_stdp() -> netsim.Network:
    whole = netsim.load("stdp", {"duration": f"{STDP_SECONDS} s"})
    return only_stage(whole, resolved_mapping(whole)["protocol"]["train"])


def stdp_with_netsim() -> Timing:
    taken, runner = time_netsim(network := load_stdp())
    weights = matrix(runner.instance, "S.w")
    return Timing(taken * network.dt.value / STDP_SECONDS, [weights.mean(), weights.std()])


def stdp_with_brian2() -> Timing:
    """Its noise differs, so the weights are compared by their mean and spread."""
    problem = Problem(load_stdp())
    p = problem.parameters

    def script(b2):
        b2.seed(0)
        units = {"tau": b2.second, "v": b2.volt}
        names = {name: value * units.get(name.split("_")[0], 1) for name, value in p.items()}
        sources = b2.PoissonGroup(int(p["inputs"]), p["input_rate"] * b2.Hz)
        cell = b2.NeuronGroup(
            1,
            "dv/dt = (v_rest - v - g * v) / tau_m : volt\ndg/dt = -g / tau_e : 1",
            threshold="v > v_threshold",
            reset="v = v_reset",
            method="euler",
        )
        cell.v = names["v_reset"]
        plastic = b2.Synapses(
            sources,
            cell,
            "w : 1\ndx/dt = -x / tau_stdp : 1 (event-driven)\n"
            "dy/dt = -y / tau_stdp : 1 (event-driven)",
            on_pre="g_post += w\nx += a_plus\nw = clip(w - w_max * y, 0, w_max)",
            on_post="y += a_minus\nw = clip(w + w_max * x, 0, w_max)",
        )
        plastic.connect()
        plastic.w = p["w_max"] / 2
        b2.Network(sources, cell, plastic).run(STDP_SECONDS * b2.second, namespace=names)
        return [np.mean(plastic.w[:]), np.std(plastic.w[:])]

    taken, weights, remark = best_standalone(script)
    return Timing(taken * problem.dt / STDP_SECONDS, weights, remark)


WORKS = [
    *(
        Work(
            f"cuba_{neurons}",
            f"`cuba`, {neurons:,} neurons",
            "a step",
            {
                "netsim": partial(cuba_with_netsim, neurons, seconds),
                "Brian2": partial(cuba_with_brian2, neurons, seconds),
            },
            targets={"Brian2": 2},
            within=0.01,
        )
        for neurons, seconds in ((4000, 10), (100_000, 0.5))
    ),
    Work(
        "stdp",
        "`stdp`",
        "a step",
        {"netsim": stdp_with_netsim, "Brian2": stdp_with_brian2},
        targets={"Brian2": 1},
        within=0.05,
    ),
]
