title: Dictionary learning, with no more steps than the learning needs
extends: thresholded.yaml
parameters: {tau: 4 ms, inference: 25 ms, eta: 6, looks: 1e9}
protocol:
  train:
    trial: [run: inference, emit: learn, emit: normalise]
    record: {final: [G.w], every_trials: looks}
