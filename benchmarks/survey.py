"""Times every shipped network at its own size and at ten times that, and time against size."""

import argparse
import tempfile
from pathlib import Path

from ruamel.yaml import YAML

import netsim
from benchmarks.harness import SPECS, time_netsim
from benchmarks.phases import PHASES, phases_of
from benchmarks.works.awkward import SHAPES
from netsim.catalogue import shipped
from netsim.simulation.runner import default_threads

GROUPS = "awkward_groups"


def table(names: list[str], tenfold: bool) -> None:
    changes = YAML(typ="safe").load(SPECS / "tenfold.yaml")
    print(f"| Network | {' | '.join(PHASES)} | MB |\n{'|---' * (len(PHASES) + 2)}|")
    for name in names or [*shipped(), *[GROUPS] * (not tenfold)]:
        spec = {"extends": name} | (changes[name] if tenfold else {})
        with tempfile.TemporaryDirectory() as cache:
            found = phases_of(SHAPES["groups"].spec() if name == GROUPS else spec, Path(cache))
        times = " | ".join(f"{found[it]:.2f}" for it in PHASES)
        print(f"| `{name}` | {times} | {found['MB']:,.0f} |", flush=True)


def scaling(path):
    from matplotlib.figure import Figure

    def tied(n):
        return netsim.load(
            SPECS / "tied_loop.yaml",
            {
                "inputs": n // 2,
                "causes": n,
                "samples": max(min(2**28 // n**2, 40_000), 8),
            },
        )

    def cuba(n):
        return netsim.load("cuba", {"neurons": n, "duration": f"{max(150_000_000 // n, 500)} ms"})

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
    parser.add_argument("what", choices=("shipped", "tenfold", "scaling"))
    parser.add_argument("networks", nargs="*", help="for the two tables; default: all")
    options = parser.parse_args()
    if options.what == "scaling":
        scaling(Path("docs/scaling.png"))
    else:
        table(options.networks, options.what == "tenfold")
