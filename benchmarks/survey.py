"""Times networks that nothing was tuned to, every shipped network, and how time grows with size."""

import argparse
import tempfile
import time
from pathlib import Path

import netsim
from benchmarks.harness import SPECS, time_netsim
from netsim.catalogue import shipped
from netsim.running.runner import default_threads

BASE = {"extends": str(SPECS / "recurrent.yaml")}
UNSPLIT = {"equations": "w : 1\ndrive_post = tanh(w * x_pre - x_post / 100) : 1 (summed)"}
NOISY = {"equations": "dx/dt = (drive - x) / tau + xi / sqrt(tau) : 1\nr = tanh(x) : 1\ndrive : 1"}
COPIES = {"each": {"k": [1, 1000]}}


def changed(parameters=None, group=None, synapses=None, stage=None, **top):
    changes = {"groups": {"cells": group or {}}, "synapses": {"W": synapses or {}}}
    return BASE | changes | {"parameters": parameters or {}, "protocol": {"go": stage or {}}} | top


def many_groups():
    one = netsim.load(changed({"n": 10})).loaded.spec.model_dump(
        by_alias=True, exclude_defaults=True
    )
    link = one["synapses"]["W"] | {"from": "cells$(k % 1000 + 1)", "to": "cells$k"}
    return one | {
        "groups": {"cells$k": one["groups"]["cells"] | COPIES},
        "synapses": {"W$k": link | COPIES},
    }


AWKWARD = {
    "1,000 neurons, all to all": changed,
    "997 neurons": lambda: changed({"n": 997}),
    "Half the pairs": lambda: changed(synapses={"connect": {"p": 0.5}}),
    "No self-connections": lambda: changed(synapses={"connect": {"where": "i != j"}}),
    "20,000 neurons, 50 inputs each": lambda: changed(
        {"n": 20_000}, synapses={"connect": {"p": 0.0025}}
    ),
    "A delay of 20 ms": lambda: changed(synapses={"delay": "20 ms"}),
    "`rk4`": lambda: changed(method="rk4"),
    "Noise": lambda: changed(group=NOISY),
    "Traces of every neuron": lambda: changed(stage={"record": {"trace": ["cells.x", "cells.r"]}}),
    "A term that does not split": lambda: changed({"duration": "100 ms"}, synapses=UNSPLIT),
    "A batch of 37": lambda: changed({"samples": 37, "duration": "100 ms"}),
    "A batch of 37, half the pairs": lambda: changed(
        {"samples": 37, "duration": "100 ms"}, synapses={"connect": {"p": 0.5}}
    ),
    "1,000 groups of 10": many_groups,
}


def clocked(job, *arguments, **options):
    started = time.perf_counter()
    value = job(*arguments, **options)
    return time.perf_counter() - started, value


def awkward():
    print("| Network | Load | A step | For each synapse and sample |\n|---|---|---|---|")
    for title, make in AWKWARD.items():
        loading, network = clocked(netsim.load, make())
        seconds, runner = time_netsim(network, repeats=1)
        [stage] = network.stages()
        step, synapses = seconds / stage.duration, sum(map(runner.instance.size, network.synapses))
        each = step / synapses / stage.batch
        print(f"| {title} | {loading:.2f} s | {step * 1e6:,.0f} µs | {each * 1e9:.2g} ns |")


def every_shipped_network(names):
    from netsim.figures import save_figures

    print("| Network | Load | Run and measure | Draw | Save |\n|---|---|---|---|---|")
    for name in names or shipped():
        loading, network = clocked(netsim.load, name)
        running, result = clocked(netsim.run, network, progress=False)
        with tempfile.TemporaryDirectory() as folder:
            drawing, saving = (
                clocked(save_figures, result, folder)[0],
                clocked(result.save, folder)[0],
            )
        times = " | ".join(f"{it:.2f} s" for it in (loading, running, drawing, saving))
        print(f"| `{name}` | {times} |")


def scaling(path):
    from matplotlib.figure import Figure

    def tied(n):
        return netsim.load(
            SPECS / "tied_loop.yaml",
            {
                "inputs": n // 2,
                "causes": n,
                "samples": max(2**22 // n**2, 1) * 8 if n < 2048 else 1,
            },
        )

    def cuba(n):
        return netsim.load("cuba", {"neurons": n, "duration": f"{max(4_000_000 // n, 50)} ms"})

    figure = Figure(figsize=(9, 3.4), layout="constrained")
    curves = (
        (
            "Tied loop, learning at every step",
            "causes (and half as many inputs)",
            tied,
            [32, 128, 512, 2048, 4096],
        ),
        ("cuba", "neurons", cuba, [1000, 4000, 16_000, 64_000, 256_000]),
    )
    for axes, (title, label, load, sizes) in zip(figure.subplots(1, 2), curves, strict=True):
        networks = [load(size) for size in sizes]
        for threads, colour in zip((1, default_threads()), ("#0072B2", "#D55E00"), strict=True):
            steps = [
                sum(it.trials * it.duration for it in network.stages()) for network in networks
            ]
            times = [
                time_netsim(it, 1, threads)[0] / n * 1e6
                for it, n in zip(networks, steps, strict=True)
            ]
            axes.loglog(sizes, times, "o-", color=colour, label=f"{threads} thread(s)")
        axes.set(title=title, xlabel=label, ylabel="time for a step (µs)")
        axes.legend(frameon=False)
    figure.savefig(path, dpi=100)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.survey", description=__doc__)
    parser.add_argument("what", choices=("awkward", "shipped", "scaling"))
    parser.add_argument("networks", nargs="*", help="for `shipped`; default: all")
    options = parser.parse_args()
    if options.what == "scaling":
        scaling(Path("docs/scaling.png"))
    else:
        awkward() if options.what == "awkward" else every_shipped_network(options.networks)
