"""`netsim resume`"""

import argparse
from pathlib import Path

from netsim.cli.options import ASSIGNMENTS, Commands
from netsim.cli.presenter import presenting


def add_to(commands: Commands) -> None:
    parser = commands.add_parser("resume", help="go on with a run that was interrupted")
    parser.add_argument("folder", type=Path, metavar="RUN_FOLDER", help="the folder of the run")
    parser.add_argument("--data", metavar="NAME=PATH", help="where data has moved", **ASSIGNMENTS)
    parser.add_argument("--threads", type=int, metavar="N", help="default: as the run began")
    parser.set_defaults(action=resume)


def resume(options: argparse.Namespace) -> None:
    with presenting(options) as presenter:
        from netsim.simulation.checkpoints.resumption import resumed

        presenter.folder = options.folder
        result = resumed(
            options.folder,
            dict(options.data),
            options.threads,
            progress=True,
            figures=None,
            illustrate=presenter.illustrating,
        )
        presenter.conclude(result)
