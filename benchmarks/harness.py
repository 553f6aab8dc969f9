"""What a benchmark is, and how netsim is timed in one."""

import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

import netsim
from netsim.engines import Tuning
from netsim.model.instance import Instance
from netsim.simulation.order import sample_order
from netsim.simulation.runner import Runner, default_threads

SPECS = Path(__file__).with_name("specs")
REPEATS = 3


@dataclass(frozen=True)
class Timing:
    seconds: float
    """For one unit of the work."""
    output: Any
    """What was computed, to hold against netsim's."""
    remark: str = ""


@dataclass(frozen=True)
class Work:
    name: str
    title: str
    unit: str
    contestants: Mapping[str, Callable[[], Timing]]
    """netsim comes first."""
    targets: Mapping[str, float]
    """The least ratio over a peer; "best" stands for the fastest of those not named."""
    within: float
    """How far outputs may differ, relative to the size of netsim's."""
    looser: Mapping[str, float] = field(default_factory=dict)
    """The same, for peers that cannot take exactly the same steps."""
    needs: str | None = None


def data_folder() -> Path:
    return Path(os.environ.get("NETSIM_BENCHMARK_DATA", "data"))


def show(seconds: float) -> str:
    scale, unit = next(
        it for it in ((1, "s"), (1e-3, "ms"), (1e-6, "µs"), (0, "ns")) if seconds >= it[0]
    )
    return f"{seconds / (scale or 1e-9):.3g} {unit}"


def best_of(job: Callable[[], Any], repeats: int = REPEATS) -> tuple[float, Any]:
    """The shortest time and the output, after a first call that compiles."""
    output, times = job(), []
    for _ in range(repeats):
        started = time.perf_counter()
        output = job()
        times.append(time.perf_counter() - started)
    return min(times), output


def time_netsim(
    network: netsim.Network, repeats: int = REPEATS, threads: int | None = None
) -> tuple[float, Runner]:
    """The whole protocol with its kernels cached, feeding data and recording included."""
    times = []
    for _ in range(repeats + 1):
        runner = Runner(network, 0, "compiled", Tuning(threads or default_threads()))
        started = time.perf_counter()
        while not runner.finished:
            runner.advance()
        times.append(time.perf_counter() - started)
    return min(times[1:] or times), runner


def matrix(instance: Instance, name: str) -> np.ndarray:
    """A synaptic variable as (target, source): at the start, or as a run has left it."""
    slot = instance.network.definitions.declared.find(name, netsim.errors.Place()).slot
    wiring = instance.wiring(slot.owner)
    dense = np.zeros((wiring.sizes["post"], wiring.sizes["pre"]), instance.network.dtype)
    dense[wiring.all_pairs["post"], wiring.all_pairs["pre"]] = instance.value(slot)
    return dense


class Problem:
    """Gives a peer the very weights, samples and parameters that netsim starts from."""

    def __init__(self, network: netsim.Network) -> None:
        self.network, self.instance = network, Instance(network, 0)
        self.parameters = {name: it.value for name, it in network.loaded.parameters.items()}
        self.dt = network.dt.value

    def initial(self, name: str) -> np.ndarray:
        return matrix(self.instance, name)

    def presented(self, field: str, stage_name: str = "train") -> np.ndarray:
        stage = self.network.plans[stage_name].variants[0]
        samples = self.network.datasets[stage.data].draw(0)
        return samples.take(stage.part, field, sample_order(stage, 0, 0), self.network.dtype)


@contextmanager
def standalone(threads: int) -> Iterator[Any]:
    """Brian2 in C++ standalone mode, with a fresh project."""
    import brian2

    brian2.device.reinit()
    brian2.set_device("cpp_standalone", directory=None)
    brian2.prefs.devices.cpp_standalone.openmp_threads = threads
    yield brian2


def best_standalone(script: Callable[[Any], Any]) -> tuple[float, Any, str]:
    """The main loop's time at Brian2's best thread count, without its compiling."""
    runs = []
    for threads in dict.fromkeys((0, default_threads())):
        with standalone(threads) as brian2:
            output = script(brian2)
            runs.append((brian2.device._last_run_time, output, f"{max(threads, 1)} thread(s)"))
    return min(runs, key=lambda run: run[0])
