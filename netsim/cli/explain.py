"""`netsim explain`"""

import argparse
import io
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from netsim.cli.options import Commands, add_changes
from netsim.errors import Place, SpecError

if TYPE_CHECKING:
    from netsim.explanation.subjects import Subject

SUBJECT = "a spec file, a name from `netsim list`, or a run's folder"


def add_to(commands: Commands) -> None:
    parser = commands.add_parser("explain", help="show a network's circuit, equations and protocol")
    parser.add_argument("network", metavar="NETWORK", help=SUBJECT)
    add_changes(parser)
    parser.add_argument(
        "--format", metavar="F", help="text (default), markdown, latex, svg, graphml or dot"
    )
    parser.add_argument("--out", type=Path, metavar="FILE", help="its ending chooses the format")
    parser.set_defaults(action=explain)


def subject_named(name: str, options: argparse.Namespace) -> "Subject":
    from netsim.api import load
    from netsim.explanation.subjects import is_run_folder

    if not is_run_folder(name):
        return load(name, dict(options.set), dict(options.data))
    if options.set or options.data:
        way_out = f"Leave them out, or name {Path(name, 'spec.yaml')}."
        raise SpecError(Place(name), "--set and --data cannot change a finished run", way_out)
    return name


def show(text: str) -> None:
    """Arrows and Greek letters must reach a file or a pipe whatever the system's own encoding."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    sys.stdout.write(text)


def explain(options: argparse.Namespace) -> None:
    from netsim.explanation import explain as explanation_of

    explanation = explanation_of(subject_named(options.network, options))
    if options.out:
        print(f"Saved {explanation.save(options.out, options.format)}", file=sys.stderr)
    else:
        show(explanation.to(options.format or "text"))
