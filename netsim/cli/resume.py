"""`netsim resume`"""

import argparse
from pathlib import Path

from netsim.cli.options import ASSIGNMENTS, Commands, show


def add_to(commands: Commands) -> None:
    parser = commands.add_parser("resume", help="go on with a run that was interrupted")
    parser.add_argument("folder", type=Path, metavar="RUN_FOLDER", help="the folder of the run")
    parser.add_argument("--data", metavar="NAME=PATH", help="where data has moved", **ASSIGNMENTS)
    parser.add_argument("--threads", type=int, metavar="N", help="default: as the run began")
    parser.set_defaults(action=resume)


def resume(options: argparse.Namespace) -> None:
    from netsim import api

    folder = options.folder
    show(lambda: api.resume(folder, dict(options.data), options.threads), folder)
