title: One neuron learns to predict another, in a million short trials
dt: 1 ms
parameters: {tau: 2 ms, eta: 0.0001, samples: 1000000}
data:
  pairs: {samples: 1000, generate: {u: randn(), y: 2 * u + 0.1 * randn()}}
groups:
  input: {size: 1, equations: "u : 1"}
  output:
    size: 1
    equations: |
      dv/dt = (drive - v) / tau : 1
      drive : 1
      y : 1
synapses:
  W:
    from: input
    to: output
    equations: |
      w : 1 (learned)
      drive_post = w * u_pre : 1 (summed)
    events: {learn: w += eta * (y_post - v_post) * u_pre}
protocol:
  train:
    data: pairs
    present: {input.u: u, output.y: y}
    trials: samples
    trial: [run: 5 ms, emit: learn]
