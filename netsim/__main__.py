import sys

from netsim.cli import as_program

sys.exit(as_program())
