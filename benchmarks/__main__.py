"""Runs netsim and its peers side by side, checks that they agree, and prints a table."""

import argparse
import os
import sys
from pathlib import Path

import numpy as np

from benchmarks.contests import in_a_fresh_process, works
from benchmarks.harness import Work, data_folder, show


def report(work: Work, only: list[str]) -> bool:
    if work.needs and not (data_folder() / work.needs).exists():
        print(f"| {work.title} | Skipped: needs {work.needs} | | | | |")
        return True
    names = [name for name in work.contestants if name == "netsim" or not only or name in only]
    timings = {name: in_a_fresh_process(work.name, name) for name in names}
    ours, sound = timings["netsim"], True
    others = [name for name in names[1:] if name not in work.targets]
    best = min(others, key=lambda name: timings[name].seconds, default=None)
    for name, timing in timings.items():
        cells = [
            f"{work.title}; {work.unit}" if name == "netsim" else "",
            name,
            show(timing.seconds),
            "",
            "",
            "",
        ]
        cells[1] += f" ({timing.remark})" if timing.remark else ""
        if name != "netsim":
            ratio, target = (
                timing.seconds / ours.seconds,
                work.targets.get("best" if name == best else name),
            )
            gap = np.linalg.norm(np.subtract(timing.output, ours.output)) / np.linalg.norm(
                ours.output
            )
            agrees = bool(gap <= work.looser.get(name, work.within))
            verdict = (
                "" if target is None else f"{target:g}x{'' if ratio >= target else ', **missed**'}"
            )
            cells[3:] = f"{ratio:.3g}x", verdict, f"{gap:.0e}{'' if agrees else ', **differs**'}"
            sound &= agrees
        print(f"| {' | '.join(cells)} |", flush=True)
    return sound


def main() -> int:
    known = works()
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "works",
        nargs="*",
        metavar="WORK",
        help=f"names or their beginnings; default: {', '.join(known)}",
    )
    parser.add_argument("--data", type=Path, default=data_folder(), help="the folder of data sets")
    parser.add_argument("--peer", action="append", default=[], help="run only these peers")
    options = parser.parse_args()
    if unknown := [it for it in options.works if not any(name.startswith(it) for name in known)]:
        parser.error(f"there is no work called {', '.join(sorted(unknown))}")
    os.environ["NETSIM_BENCHMARK_DATA"] = str(options.data.absolute())
    print("| Work | Run by | Time | netsim is faster by | Target | Outputs differ by |")
    print("|---|---|---|---|---|---|")
    chosen = [it for it in known.values() if it.name.startswith(tuple(options.works) or "")]
    results = [report(work, options.peer) for work in chosen]
    return not all(results)


if __name__ == "__main__":
    sys.exit(main())
