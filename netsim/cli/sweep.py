"""`netsim sweep`"""

import argparse
import contextlib
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from netsim.cli.options import Commands, add_network_options, assignment, new_folder
from netsim.errors import NetsimError, Place, SpecError


def add_to(commands: Commands) -> None:
    parser = commands.add_parser("sweep", help="run a grid of parameters and seeds; get one table")
    add_network_options(parser)
    add = parser.add_argument
    many: dict[str, Any] = {"action": "append", "default": [], "type": assignment}
    values = "such as tau=5ms,10ms or eta=0.01:1:5:log (first, last, count)"
    add("--grid", metavar="NAME=VALUES", help=values, **many)
    add("--seeds", type=_seeds, metavar="SEEDS", help="a count, or a list such as 3,7 or 10-19")
    add("--measure", metavar="[STAGE.]NAME=EXPRESSION", help="add a measure", **many)
    add("--engine", default="compiled", metavar="E", help="compiled (default) or brian2")
    add("--workers", type=int, metavar="N", help="default: one for each core")
    add("--cluster", metavar="ADDRESS", help="run on this Dask scheduler's workers")
    add("--keep", action="store_true", help="save each point's whole result too")
    add("--out", type=Path, metavar="DIR", help="a new folder, or that of a sweep to go on with")
    parser.set_defaults(action=run)


def _seeds(text: str) -> int | Sequence[int]:
    if span := re.fullmatch(r"(\d+)-(\d+)", text):
        return range(int(span[1]), int(span[2]) + 1)
    if not re.fullmatch(r"\d+(, *\d+)*,?", text):
        raise argparse.ArgumentTypeError(f"'{text}' should be like 5, 3,7 or 10-19")
    return [int(seed) for seed in text.rstrip(",").split(",")] if "," in text else int(text)


def run(options: argparse.Namespace) -> None:
    from netsim.sweeps.api import sweep

    if len(dict(options.grid)) < len(options.grid):
        raise SpecError(Place("--grid"), "a parameter is given twice", "List its values once.")
    seeds = options.seeds
    if options.seed is not None:
        if not isinstance(seeds, int | None):
            raise SpecError(Place("--seed"), "--seeds already lists the seeds", "Leave this out.")
        seeds = range(options.seed, options.seed + (1 if seeds is None else seeds))
    folder = options.out or new_folder(None, f"{Path(options.network).stem}-sweep")
    shared = {key: getattr(options, key) for key in ("engine", "workers", "cluster", "keep")}
    given = {"set": options.set, "data": options.data, "measures": options.measure}
    shared |= {key: dict(pairs) for key, pairs in given.items()}
    try:
        found = sweep(options.network, dict(options.grid), seeds, out=folder, **shared)
    except BaseException as error:
        if not isinstance(error, SpecError) and (folder / "points").is_dir():
            print(f"To go on, give the same command with --out {folder}", file=sys.stderr)
        elif not options.out:
            with contextlib.suppress(OSError):
                folder.rmdir()
        raise
    print(found)
    print(f"Saved in {folder}: table.csv, table.nc and plot.png")
    if not (found.table["status"] == "finished").any():
        raise NetsimError(None, "No point finished", "The table's last column says why.")
