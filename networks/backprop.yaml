title: A classifier that learns by backpropagation
about: |
  The first rung of a ladder, before feedback_alignment, predictive_classifier and learned_feedback.
  All four share their data, sizes, starting weights and optimiser, so compare their accuracy. Here
  each neuron has a second signal, `delta`, that runs back through the forward weights in no time
  and never touches its rate. Use your own digits with --data digits=FILE.

dt: 1 ms
precision: single
parameters:
  depth: 2                  # hidden layers
  hidden: 600
  top: depth + 1
  epochs: 12
  batch: 64
  eta: 0.0006
  half_life: 2000           # of the learning rate, in batches
  decay: 0.5
  epsilon: 1e-5

data:
  digits:
    bundled: digits
    fields: {pixels: {range: [0, 1]}, target: {from: label, one_hot: true}}
    split: {test: 0.2}

types:
  plastic:
    about: Adam with a falling rate, and weight decay.
    parameters: {w: w, term: null, decay: null}
    type: {clocked_adam: {w: w, change: term, eta: rate}}
    equations: "rate = eta * 0.5**(updates / half_life) : 1"
    events: {learn: w *= 1 - rate * decay}

groups:
  layer0: {size: {like: digits.pixels}, type: input}
  layer$k:
    each: {k: [1, depth]}
    size: hidden
    type: {plastic: {w: b, term: delta, decay: 0}}
    equations: |
      r = maximum(drive + b, 0) : 1
      delta = (r > 0) * feedback : 1
      drive : 1
      feedback : 1
  layer$top:
    size: {like: digits.target}
    type: {plastic: {w: b, term: delta, decay: 0}}
    equations: |
      r = drive + b : 1
      delta = wanted - r : 1
      drive : 1
      wanted : 1

synapses:
  W$k:
    each: {k: [1, top]}
    from: layer$(k - 1)
    to: layer$k
    type: {plastic: {term: delta_post * r_pre}}
    equations: |
      drive_post = w * r_pre : 1 (summed)
      feedback_pre = w * delta_post : 1 (summed)    # the transposed matrix
    initial: {w: randn() * sqrt(0.5 / N_pre)}
  W1: {equations: "drive_post = w * r_pre : 1 (summed)"}

protocol:
  learning:
    repeat: epochs
    stages:
      train:
        data: digits.train
        present: {layer0.r: pixels, layer$top.wanted: target}
        shuffle: true
        batch: batch
        trial: [emit: learn]
      test:
        data: digits.test
        present: {layer0.r: pixels}
        learn: false
        batch: 200
        record: {final: [layer$top.r]}
        measures:
          accuracy: mean(argmax(layer$top.r, neuron) == data.label, trial)

figures:
  learning:
    title: Accuracy on unseen digits
    curve: 100 * accuracy
    x: coordinate(accuracy, repeat) + 1
    x_label: epoch
    y_label: correct (%)
