title: A predictive loop whose tied weights learn at every step
dt: 1 ms
parameters: {inputs: 256, causes: 512, tau: 10 ms, lam: 0.5, tau_w: 10 second, samples: 10}
data:
  patches: {samples: samples, generate: {inputs: {shape: inputs, formula: 0.3 * randn()}}}
groups:
  error:
    size: inputs
    equations: |
      err = u - prediction : 1
      u : 1
      prediction : 1
  v1:
    size: causes
    equations: |
      dx/dt = (drive + v - x) / tau : 1
      v = x - clip(x, -lam, lam) : 1
      drive : 1
synapses:
  G:
    from: v1
    to: error
    equations: |
      dw/dt = err_post * v_pre / tau_w : 1 (learned)
      prediction_post = w * v_pre : 1 (summed)
      drive_pre = w * err_post : 1 (summed)
    initial: {w: randn() / sqrt(inputs)}
protocol:
  train: {data: patches, present: {error.u: inputs}, trial: [run: 100 ms]}
