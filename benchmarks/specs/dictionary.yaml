title: Dictionary learning, with no more steps than the learning needs
extends: thresholded.yaml
parameters: {tau: 5 ms, inference: 30 ms, eta: 6, slowing: 200, batch: 100, looks: 1e9}
synapses:
  G: {events: {learn: w += eta / (1 + updates / slowing) * err_post * v_pre}}
protocol:
  train:
    batch: batch
    trial: [run: inference, emit: learn, emit: normalise]
    record: {final: [G.w], every_trials: looks}
