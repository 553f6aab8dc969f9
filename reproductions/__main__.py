"""Prints a table of claim, reference and measured value; exits with 1 if a claim fails."""

import argparse
import importlib
import pkgutil
import sys
from pathlib import Path

from reproductions import networks
from reproductions.claims import REPRODUCTIONS, Reproduction, Trial


def report(reproduction: Reproduction, folder: Path, seeds: int) -> bool:
    if missing := [name for name in reproduction.needs if not (folder / name).exists()]:
        print(f"| `{reproduction.network}` | Skipped: needs {', '.join(missing)} | | | |")
        return True
    runs = [list(reproduction.claims(Trial(seed, folder))) for seed in range(seeds)]
    all_hold = True
    for claims in zip(*runs, strict=True):
        values = [float(claim.measured) for claim in claims]
        holds, verdict = claims[0].verdict(values)
        ends = dict.fromkeys(f"{value:.4g}" for value in (min(values), max(values)))
        cells = (claims[0].text, claims[0].reference, " to ".join(ends), verdict)
        print(f"| `{reproduction.network}` | {' | '.join(cells)}{'' if holds else ', **fails**'} |")
        all_hold &= holds
    return all_hold


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m reproductions", description=__doc__)
    parser.add_argument("networks", nargs="*", metavar="NETWORK", help="default: all")
    parser.add_argument("--data", type=Path, default=Path("data"), help="the folder of data sets")
    parser.add_argument("--seeds", type=int, help="how many, from 0; default: five")
    options = parser.parse_args()
    for module in pkgutil.iter_modules(networks.__path__):
        importlib.import_module(f"{networks.__name__}.{module.name}")
    if unknown := set(options.networks) - {it.network for it in REPRODUCTIONS}:
        parser.error(f"nothing reproduces {', '.join(sorted(unknown))}")
    chosen = [it for it in REPRODUCTIONS if not options.networks or it.network in options.networks]
    print("| Network | Claim | Reference | Measured | Holds |\n|---|---|---|---|---|")
    return not all([report(it, options.data, options.seeds or it.seeds) for it in chosen])  # noqa: C419


if __name__ == "__main__":
    sys.exit(main())
