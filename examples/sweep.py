"""Run a network for several values and seeds, and compare the table with the theory."""

import netsim

found = netsim.sweep("oja", {"alpha": [0.25, 1, 4]}, seeds=2, workers=1)

for length in found.table["train.squared_length"].mean("seed"):
    alpha = float(length["alpha"])
    print(f"alpha {alpha}: squared length {float(length):.2f}, theory {1 / alpha}")
