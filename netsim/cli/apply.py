"""`netsim apply`"""

import argparse
from pathlib import Path
from typing import Any

from netsim.cli.options import Commands, add_change_options, add_run_options, output_folder, show


def add_to(commands: Commands) -> None:
    parser = commands.add_parser("apply", help="run a trained network on new data or stimuli")
    parser.add_argument("folder", type=Path, metavar="RUN_FOLDER", help="the run that trained it")
    parser.add_argument("--protocol", type=Path, metavar="FILE", help="new stages to go through")
    many: dict[str, Any] = {"action": "append", "default": []}
    parser.add_argument("--stage", metavar="NAME", help="default: the run's test stage", **many)
    parser.add_argument("--record", metavar="NAME.VAR", help="keep it for each trial", **many)
    parser.add_argument("--learn", action="store_true", help="go on learning")
    add_change_options(parser)
    add_run_options(parser)
    parser.set_defaults(action=apply)


def apply(options: argparse.Namespace) -> None:
    from netsim import api

    same = ("protocol", "record", "learn", "seed", "engine", "threads")
    given = {name: getattr(options, name) for name in same}
    given |= {"data": dict(options.data), "set": dict(options.set), "stages": options.stage}
    with output_folder(options.out, "applied") as out:
        show(lambda: api.apply(options.folder, out=out, **given), out)
