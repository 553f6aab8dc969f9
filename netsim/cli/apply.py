"""`netsim apply`"""

import argparse
from pathlib import Path
from typing import Any

from netsim.cli.options import Commands, add_change_options, add_run_options, output_folder
from netsim.cli.presenter import presenting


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
    with presenting(options) as presenter, output_folder(options.out, "applied") as out:
        from netsim.simulation import runs
        from netsim.simulation.trained.application import applied

        data, changes = dict(options.data), dict(options.set)
        work = options.protocol, options.stage, options.record
        settings = options.seed, options.engine, options.threads
        with applied(options.folder, data, *work, changes, options.learn) as (network, origin):
            runner = runs.new_runner(network, *settings, out, origin)
        presenter.folder = out
        presenter.conclude(runs.complete_in(out, runner, presenter.illustrating))
