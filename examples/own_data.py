"""Train a shipped network on arrays of your own, then ask it about new samples."""

import numpy as np

import netsim

rng = np.random.default_rng(0)
points = rng.normal(size=(200, 2))
above = points[:, 1] > points[:, 0]

network = netsim.load("perceptron", data={"examples": {"u": points, "y": above.astype(int)}})
trained = netsim.run(network)
print(trained)

new = np.array([[-1.0, 2.0], [2.0, -1.0]])
answers = netsim.apply(trained, data={"examples": {"u": new}})
print("Above the diagonal?", answers["test"].final["unit.v"].values.ravel() > 0)
