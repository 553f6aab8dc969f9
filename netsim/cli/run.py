"""`netsim run`"""

import argparse

from netsim.cli.options import (
    Commands,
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
    from netsim.running import api

    network = load_network(options)
    with output_folder(options.out, network.name) as out:
        show(lambda: api.run(network, options.seed, options.engine, options.threads, out=out), out)
