"""`netsim check`"""

import argparse

from netsim.cli.options import Commands, add_network_options, load_network


def add_to(commands: Commands) -> None:
    parser = commands.add_parser("check", help="check a network; show its sizes and variables")
    add_network_options(parser)
    parser.set_defaults(action=check)


def check(options: argparse.Namespace) -> None:
    from netsim.running.api import chosen_seed
    from netsim.running.summary import describe

    network = load_network(options)
    print(describe(network, chosen_seed(network, options.seed)))
