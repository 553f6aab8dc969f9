"""`netsim run`"""

import argparse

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
    from netsim.running import api
    from netsim.running.runner import Runner

    network = load_network(options)
    seed, tuning = api.chosen_seed(network, options.seed), api.tuning(options.threads)
    with output_folder(options.out, network.name) as out:
        runner = Runner(network, seed, options.engine, tuning, api.work_folder(out))
        summary = Summary()
        show(
            lambda: api.complete_in(
                out, runner, progress=True, figures=True, before_drawing=summary.print
            ),
            out,
            summary,
        )
