"""`netsim audit`"""

import argparse
import json

from netsim.cli.explain import SUBJECT, show, subject_named
from netsim.cli.options import Commands, add_changes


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
        records = [record for audit in audits for record in audit.records()]
        show(json.dumps(records, indent=2) + "\n")
    else:
        show(plausibility.comparison(audits) if len(audits) > 1 else str(audits[0]))
