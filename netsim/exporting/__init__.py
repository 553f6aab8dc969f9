"""Ways out of netsim and into it: Brian2 scripts, YAML and networkx graphs."""

from netsim.exporting.brian2.script import to_brian2
from netsim.exporting.graphs import from_graph
from netsim.exporting.specs import to_yaml

__all__ = ["from_graph", "to_brian2", "to_yaml"]
