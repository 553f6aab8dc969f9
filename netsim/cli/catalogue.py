"""`netsim list`"""

import argparse
import re

from netsim.catalogue import shipped
from netsim.cli.options import Commands


def add_to(commands: Commands) -> None:
    commands.add_parser("list", help="list the shipped networks").set_defaults(action=show)


def show(options: argparse.Namespace) -> None:
    networks = shipped()
    width = max(map(len, networks)) + 2
    for name, path in networks.items():
        # Parsing all the YAML would take ten times as long; a test holds the two readings equal.
        [title] = re.findall(r"(?m)^title: (.*)$", path.read_text(encoding="utf-8"))
        print(name.ljust(width) + title.strip('"'))
