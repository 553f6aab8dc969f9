"""Times whole commands and measures their peak memory, each against its limit."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

# Not from the harness: a child starts out with the memory of whatever its parent imported.
SPECS = Path(__file__).absolute().with_name("specs")

DENSE = ["--set", "inputs=10000", "--set", "causes=10000", "--set", "samples=1"]
SPARSE = ["--set", "neurons=100000", "--set", "inputs=100", "--set", "duration=200ms"]
COMMANDS = {
    "`netsim --help`": (["--help"], "0.3 s"),
    "`netsim list`": (["list"], "0.3 s"),
    "`netsim run sparse_coding`, empty cache": (["run", "sparse_coding"], "20 s"),
    "The same again": (["run", "sparse_coding"], "20 s"),
    "A plastic 10,000 x 10,000 projection in double (800 MB), 100 steps": (
        ["run", SPECS / "tied_loop.yaml", *DENSE],
        "1,600 MB",
    ),
    "`netsim check` of 100,000 neurons and 10 million synapses, which builds them": (
        ["check", "cuba", *SPARSE],
        "10 s",
    ),
    "Running those for 200 ms": (["run", "cuba", *SPARSE], "1,000 MB"),
}


def measure(arguments: list, folder: str) -> tuple[float, float]:
    """Seconds and megabytes."""
    started = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "netsim", *arguments],
        cwd=folder,
        env=os.environ | {"NETSIM_CACHE": str(Path(folder, "cache"))},
        stdout=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"netsim {' '.join(map(str, arguments))} failed")
    return time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e6


if __name__ == "__main__":
    print("| Command | Time | Peak memory | Limit |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for title, (arguments, limit) in COMMANDS.items():
            seconds, megabytes = measure(arguments, folder)
            print(f"| {title} | {seconds:.2f} s | {megabytes:,.0f} MB | {limit} |", flush=True)
