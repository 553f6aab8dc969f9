"""`netsim schema`"""

import argparse
import json

from netsim.cli.options import Commands


def add_to(commands: Commands) -> None:
    parser = commands.add_parser("schema", help="print the JSON Schema of specs, for editors")
    parser.set_defaults(action=show)


def show(options: argparse.Namespace) -> None:
    from netsim.language.spec.json_schema import json_schema

    print(json.dumps(json_schema(), indent=1))
