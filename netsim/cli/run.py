"""`netsim run`"""

import argparse

from netsim.cli.options import (
    Commands,
    add_network_options,
    add_run_options,
    load_network,
    output_folder,
)
from netsim.cli.presenter import presenting


def add_to(commands: Commands) -> None:
    parser = commands.add_parser("run", help="run a network; save its results and figures")
    add_network_options(parser)
    add_run_options(parser)
    parser.set_defaults(action=run)


def run(options: argparse.Namespace) -> None:
    with presenting(options) as presenter:
        from netsim.simulation import runs

        network = load_network(options)
        with output_folder(options.out, network.name) as out:
            runner = runs.new_runner(network, options.seed, options.engine, options.threads, out)
            presenter.folder = out
            presenter.conclude(runs.complete_in(out, runner, presenter.illustrating))
