"""`netsim run`"""

import argparse
from functools import partial
from typing import Any

from netsim.cli.options import (
    Commands,
    Summary,
    add_network_options,
    add_run_options,
    load_network,
    output_folder,
    show,
)


def add_to(commands: Commands) -> None:
    parser = commands.add_parser("run", help="run a network; save its results and figures")
    add_network_options(parser)
    add_run_options(parser)
    parser.set_defaults(action=run)


def run(options: argparse.Namespace) -> None:
    from netsim import api
    from netsim.simulation import runs

    network, summary = load_network(options), Summary()

    def illustrate(result: Any, *where: Any) -> None:
        summary.print(result)  # Drawing may take longer than the run did.
        api.illustrate(result, *where)

    with output_folder(options.out, network.name) as out:
        runner = runs.new_runner(network, options.seed, options.engine, options.threads, out)
        complete = partial(
            runs.complete_in, out, runner, progress=True, figures=True, illustrate=illustrate
        )
        show(complete, out, summary)
