"""`netsim run`"""

import argparse
import contextlib
from pathlib import Path

from netsim.cli.options import Commands, add_network_options, load_network, new_folder


def add_to(commands: Commands) -> None:
    parser = commands.add_parser("run", help="run a network; save its results and figures")
    add_network_options(parser)
    parser.add_argument(
        "--engine", default="compiled", metavar="E", help="compiled (default) or brian2"
    )
    parser.add_argument("--threads", type=int, metavar="N", help="default: one for each core")
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: a new folder in runs/")
    parser.set_defaults(action=run)


def run(options: argparse.Namespace) -> None:
    from netsim.figures import save_figures
    from netsim.running import api

    network = load_network(options)
    folder = new_folder(options.out, network.name)
    try:
        result = api.run(network, options.seed, options.engine, options.threads)
    except BaseException:
        with contextlib.suppress(OSError):
            folder.rmdir()
        raise
    try:
        figures = save_figures(result, folder / "figures")
    finally:
        result.save(folder)
    print(result)
    print(f"Saved in {folder}", *(f"  {it}" for it in figures if it.suffix != ".svg"), sep="\n")
