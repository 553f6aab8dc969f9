title: One neuron finds the long axis of its inputs
about: Oja's rule turns the weights towards the direction in which the inputs vary most.

dt: 1 ms
parameters: {tau: 5 ms, tau_w: 2 second, stretch: 3}

data:
  cloud:    # For your own table: netsim run THIS_FILE --data cloud=table.csv
    samples: 1000
    generate:
      inputs: {shape: 2, formula: "randn() * where(i == 0, 1, 1 / stretch)"}

groups:
  input:
    size: {like: cloud.inputs}
    equations: |
      u : 1
  output:
    size: 1
    equations: |
      dv/dt = (drive - v) / tau : 1
      drive : 1

synapses:
  W:
    from: input
    to: output
    equations: |
      dw/dt = v_post * (u_pre - v_post * w) / tau_w : 1 (learned)
      drive_post = w * u_pre : 1 (summed)
    initial: {w: 0.3}

protocol:
  train:
    data: cloud
    present: {input.u: inputs}
    trial:
      - run: 30 ms
    record: {final: [W.w]}
    measures:
      length: norm(last(W.w, trial), source)

figures:
  weights: {curve: W.w}
