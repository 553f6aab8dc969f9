"""netsim beside its peers: `python -m benchmarks`."""
