"""The checked network: groups, synapses and protocol, with connections and initial values."""
