"""The reference engine: the plain program on real NeuronGroups and Synapses."""
