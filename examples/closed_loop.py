"""Step a spiking neuron from Python, and steer its drive until it fires at 50 Hz."""

import netsim

cell = {
    "size": 1,
    "equations": ["dv/dt = (drive - v) / (10*ms) : 1", "drive : 1"],
    "threshold": "v > 1",
    "reset": "v = 0",
}
simulation = netsim.Simulation({"groups": {"cell": cell}, "protocol": {"unused": {}}})

for second in range(1, 21):
    simulation.run("1 s")
    rate = len(simulation.spikes("cell").time)
    simulation["cell.drive"] += 0.005 * (50 - rate)
    print(f"{second:2} s: {rate} Hz")
