"""`netsim check`"""

import argparse

from netsim.cli.options import Commands, add_network_options, load_network


def add_to(commands: Commands) -> None:
    parser = commands.add_parser("check", help="check a network; show its sizes and variables")
    add_network_options(parser)
    parser.add_argument("--plan", action="store_true", help="say how each projection will run")
    parser.add_argument("--program", action="store_true", help="print operations and kernels")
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
    if options.program:
        from netsim.engines.compiled.sources import kernel_sources
        from netsim.program.lowering import lower
        from netsim.program.text import program_text

        for name, plan in network.plans.items():
            program = lower(network, plan.variants[0], first=True)
            print(f"\nProgram of the stage {name}\n{program_text(program)}\n\nIts kernels")
            print(*kernel_sources(program, instance), sep="\n\n")
