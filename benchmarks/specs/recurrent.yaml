title: A driven recurrent rate network, which benchmarks/works/awkward.py bends into awkward shapes
dt: 1 ms
parameters: {n: 1000, tau: 10 ms, steps: 5000, samples: 1, gain: 0.8}
groups:
  cells:
    size: n
    equations: |
      dx/dt = (drive + u * sin(sample + t / (5 * tau)) - x) / tau : 1
      r = tanh(x) : 1
      drive : 1
      u : 1 (constant)
    initial: {u: randn()}
synapses:
  W:
    from: cells
    to: cells
    equations: |
      w : 1
      drive_post = w * r_pre : 1 (summed)
    initial: {w: gain * randn() / sqrt(N_incoming)}
protocol:
  go: {trials: samples, batch: samples, trial: [run: steps * dt], record: {final: [cells.x]}}
