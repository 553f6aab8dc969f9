"""Ways out of netsim and into it: Brian2 scripts, YAML and networkx graphs."""

from netsim.interop.brian2.script import to_brian2
from netsim.interop.graphs import from_graph
from netsim.interop.specs import to_yaml

__all__ = ["from_graph", "to_brian2", "to_yaml"]
