"""`netsim audit`"""

import argparse
import json

from netsim.cli.explain import SUBJECT, add_changes, show, subject_named
from netsim.cli.options import Commands


def add_to(commands: Commands) -> None:
    parser = commands.add_parser("audit", help="say what a brain could not do; compare networks")
    parser.add_argument("networks", nargs="+", metavar="NETWORK", help=SUBJECT)
    add_changes(parser)
    parser.add_argument("--json", action="store_true", help="list the findings as JSON")
    parser.set_defaults(action=audit)


def audit(options: argparse.Namespace) -> None:
    from netsim import plausibility

    audits = [plausibility.audit(subject_named(name, options)) for name in options.networks]
    if options.json:
        show(json.dumps([record for it in audits for record in it.records()], indent=2) + "\n")
    else:
        show(plausibility.comparison(audits) if len(audits) > 1 else str(audits[0]))
