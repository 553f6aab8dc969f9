"""`netsim new`"""

import argparse
import json
import shlex
from pathlib import Path

from netsim import catalogue
from netsim.cli.options import Commands
from netsim.errors import Place, SpecError

STARTER = Path(__file__).with_name("starter.yaml")


def add_to(commands: Commands) -> None:
    parser = commands.add_parser("new", help="write a spec file to start from")
    parser.add_argument("name", metavar="NAME", help="the file is NAME.yaml")
    parser.add_argument("--from", dest="source", metavar="NETWORK", help="start from this network")
    parser.set_defaults(action=new)


def new(options: argparse.Namespace) -> None:
    has_ending = options.name.lower().endswith((".yaml", ".yml"))
    path = Path(options.name if has_ending else f"{options.name}.yaml")
    source = catalogue.locate(options.source) if options.source else STARTER
    content = source.read_bytes()
    folders = (STARTER.parent, catalogue.FOLDER, path.parent)
    if source.parent.resolve() not in (folder.resolve() for folder in folders):
        # A copy would lose the files that the original finds beside itself.
        content = f"extends: {json.dumps(str(source.absolute()))}\n".encode()
    try:
        with path.open("xb") as file:
            file.write(content)
    except OSError as error:
        cause = f"cannot write a new file: {error.strerror}"
        raise SpecError(Place(str(path)), cause, "Choose another name.") from None
    print(f"Wrote {path}. Edit it, then: netsim run {shlex.quote(str(path))}")
