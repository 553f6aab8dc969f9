title: A recurrent rate network, which benchmarks/survey.py bends into awkward shapes
dt: 1 ms
parameters: {n: 1000, tau: 10 ms, duration: 1 s, samples: 1}
groups:
  cells:
    size: n
    equations: |
      dx/dt = (drive - x) / tau : 1
      r = tanh(x) : 1
      drive : 1
    initial: {x: randn()}
synapses:
  W:
    from: cells
    to: cells
    equations: |
      w : 1
      drive_post = w * r_pre : 1 (summed)
    initial: {w: 1.5 * randn() / sqrt(N_incoming)}
protocol:
  go: {trials: samples, batch: samples, trial: [run: duration]}
