"""`netsim check`"""

import argparse

from netsim.cli.options import Commands, add_network_options, load_network


def add_to(commands: Commands) -> None:
    parser = commands.add_parser("check", help="check a network; show its sizes and variables")
    add_network_options(parser)
    parser.add_argument("--plan", action="store_true", help="say how each projection will run")
    parser.set_defaults(action=check)


def check(options: argparse.Namespace) -> None:
    from netsim.explanation.sizes import describe
    from netsim.model.instance import Instance
    from netsim.simulation.runs import chosen_seed

    network = load_network(options)
    instance = Instance(network, chosen_seed(network, options.seed))
    print(describe(instance))
    if options.plan:
        from netsim.engines import Tuning
        from netsim.engines.compiled.plan import describe_plan
        from netsim.simulation.runner import default_threads

        print(f"\n{describe_plan(instance, Tuning(default_threads()))}")
