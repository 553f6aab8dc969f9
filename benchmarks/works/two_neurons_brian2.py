"""specs/two_neurons.yaml as a Brian2 user would write it. Arguments: the pairs, a cache."""

import sys

import brian2 as b2
import numpy as np

if __name__ == "__main__":
    b2.prefs.codegen.runtime.cython.cache_dir = sys.argv[2]
    pairs, tau, eta = np.load(sys.argv[1]), 2 * b2.ms, 0.0001
    b2.defaultclock.dt, trial = 1 * b2.ms, 5 * b2.ms
    inputs, targets = (b2.TimedArray(column.copy(), trial) for column in pairs.T)

    source = b2.NeuronGroup(1, "u : 1")
    output = b2.NeuronGroup(1, "dv/dt = (drive - v) / tau : 1\ndrive : 1\ny : 1", method="euler")
    synapse = b2.Synapses(source, output, "w : 1\ndrive_post = w * u_pre : 1 (summed)")
    synapse.connect()
    # Each trial begins by learning from the one before.
    synapse.run_regularly("w += eta * (y_post - v_post) * u_pre", dt=trial, order=-1)
    source.run_regularly("u = inputs(t)", dt=trial)
    output.run_regularly("y = targets(t)\nv = 0", dt=trial)
    b2.run(len(pairs) * trial + b2.defaultclock.dt)
    print(b2.device._last_run_time, synapse.w[0])
