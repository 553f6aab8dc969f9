"""Times each phase of one network's run, in a process of its own, as `netsim run` would."""

import contextlib
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

PHASES = (
    "Load and check",
    "Data and wiring",
    "Plan",
    "Compile",
    "Steps",
    "Measures",
    "Draw",
    "Save",
)


def phases_of(spec: dict, cache: Path) -> dict[str, float]:
    """Seconds for each of `PHASES`, and the peak memory in "MB"."""
    done = subprocess.run(
        [sys.executable, __file__],
        input=json.dumps(spec),
        env=os.environ | {"NETSIM_CACHE": str(cache)},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    return json.loads(done.stdout)


def _measure(spec: dict, folder: Path) -> dict[str, float]:
    times: dict[str, float] = Counter()
    loading, building, planning, compiling, stepping, measuring, drawing, saving = PHASES

    @contextlib.contextmanager
    def clock(phase: str):
        started = time.perf_counter() - sum(times.values())
        yield
        # Less the time of any phase within this one.
        times[phase] += time.perf_counter() - sum(times.values()) - started

    # Each phase bears the imports that it is the first to need.
    with clock(loading):
        from netsim import api
        from netsim.simulation import runs

        network = api.load(spec)
    with clock(planning):
        import netsim.engines.compiled.executor  # noqa: F401
        from netsim.engines.compiled.native import machine_code

        machine_code.address_of = clock(compiling)(machine_code.address_of)
    with clock(building):
        runner = runs.Runner(network, 0, "compiled", runs.tuning(None))
    while not runner.finished:
        with clock(planning):
            runner.make_ready()
        with clock(stepping):
            runner.advance()
    with clock(measuring):
        result = runs.measured_result(runner)
    with clock(drawing):
        api.illustrate(result, network, folder)
    with clock(saving):
        result.save(folder)
    if missing := [note for note in result.notes if "missing." in note]:
        sys.exit(missing[0])
    # Linux counts in KiB.
    return {**times, "MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6}


if __name__ == "__main__":
    from netsim.cli import collect_rarely

    collect_rarely()
    with tempfile.TemporaryDirectory() as temporary:
        print(json.dumps(_measure(json.load(sys.stdin), Path(temporary))))
