title: The same loop, settling and then learning
extends: tied_loop.yaml
parameters: {eta: 0.01}
synapses:
  G:
    equations: |
      w : 1 (learned)
      prediction_post = w * v_pre : 1 (summed)
      drive_pre = w * err_post : 1 (summed)
    events: {learn: w += eta * err_post * v_pre}
protocol:
  train: {trial: [run: 100 ms, emit: learn]}
