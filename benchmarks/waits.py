"""Times what a user waits for besides the steps, beside a script that saves one small figure.

Run it on an idle machine. Each time is the median of several.
"""

import itertools
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import netsim
from benchmarks.phases import phases_of
from benchmarks.works.awkward import SHAPES
from netsim.simulation import runs

ROOT = Path(__file__).absolute().parents[1]
REFERENCE = """
import matplotlib.pyplot as plt
import numpy as np
plt.plot(np.arange(100) ** 2)
plt.savefig("reference.png")
"""
SHIPPED = "oja xor hebb bcm perceptron delta_rule free_energy td_learning cuba"
NETWORKS = [*SHIPPED.split(), *map(str, sorted(ROOT.glob("examples/specs/*.yaml")))]
SLIDERS = {"oja": "alpha", "delta_rule": "width", "bcm": "K", "td_learning": "eps"}
REPEATS = 3
_numbers = itertools.count(1)


def seconds(job: Callable[[], object]) -> float:
    started = time.perf_counter()
    job()
    return time.perf_counter() - started


def median(timing: Callable[[], float]) -> float:
    return statistics.median(timing() for _ in range(REPEATS))


def python(folder: Path, *arguments: str, cache: str = "cache") -> float:
    """Seconds for a whole process. As in an installed package, bytecode is kept."""
    settings = {"NETSIM_CACHE": str(folder / cache), "PYTHONPATH": str(ROOT)}
    settings["PYTHONDONTWRITEBYTECODE"] = ""
    options = {"cwd": folder, "env": os.environ | settings, "capture_output": True, "check": True}
    return seconds(lambda: subprocess.run([sys.executable, *arguments], **options))


def run(folder: Path, network: str, is_cold: bool) -> float:
    number = next(_numbers)
    arguments = ["run", network, "--seed", str(number), "--out", f"run{number}"]
    return python(folder, "-m", "netsim", *arguments, cache=f"new{number}" if is_cold else "cache")


def print_runs(folder: Path) -> None:
    print("| `netsim run` | Reference | Again, new seed (target 2x) | Empty cache (3.5x) |")
    print("|---|---|---|---|")
    for network in NETWORKS:
        run(folder, network, is_cold=False)
        reference = median(lambda: python(folder, "-c", REFERENCE))
        times = [median(lambda: run(folder, network, cold)) for cold in (False, True)]  # noqa: B023
        cells = " | ".join(f"{took:.2f} s, {took / reference:.1f}x" for took in times)
        print(f"| `{Path(network).stem}` | {reference:.2f} s | {cells} |", flush=True)


def commands(folder: Path) -> Iterator[tuple[str, float, str]]:
    """A title, the seconds and the target."""
    for command, network in itertools.product(("check", "explain", "audit"), ("oja", "cuba")):
        arguments = folder, "-m", "netsim", command, network
        python(*arguments)
        yield f"`netsim {command} {network}`", median(lambda: python(*arguments)), "0.7 s"  # noqa: B023


def compiling(folder: Path) -> Iterator[tuple[str, float, str]]:
    def once() -> float:
        return phases_of({"extends": "rao_ballard"}, folder / f"new{next(_numbers)}")["Compile"]

    yield "Compiling `rao_ballard`", median(once), "1.5 s"


def moves() -> Iterator[tuple[str, float, str]]:
    for name, parameter in SLIDERS.items():
        sliders = netsim.explore(name, [parameter])

        def move(slider=sliders.controls[parameter]) -> None:
            slider.index += 1

        def steps(sliders=sliders, name=name) -> float:
            network = netsim.load(name, sliders.settings)
            runner, took = runs.new_runner(network, None, "compiled", None, None), 0.0
            runner.snapshots.forgo()
            while not runner.finished:
                runner.make_ready()
                took += seconds(runner.advance)
            return took

        beyond = median(lambda: seconds(move) - steps())
        yield f"A move of `{parameter}` in `{name}`, beyond the steps", beyond, "0.1 s"


def planning(folder: Path) -> Iterator[tuple[str, float, str]]:
    def once() -> float:
        phases = phases_of(SHAPES["groups"].spec(), folder / "cache")
        return phases["Load and check"] + phases["Plan"]

    yield "Loading and planning 1,000 small groups, imports included", median(once), "2 s"


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        print_runs(folder)
        print("\n| Work | Time | Target |\n|---|---|---|")
        rows = itertools.chain(commands(folder), compiling(folder), moves(), planning(folder))
        for title, took, target in rows:
            print(f"| {title} | {took:.2f} s | {target} |", flush=True)


if __name__ == "__main__":
    main()
