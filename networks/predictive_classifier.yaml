title: A classifier that learns by predictive coding
about: |
  Each layer predicts the next, and error neurons carry what it missed. With the digit clamped at
  one end and its label at the other, the layers between settle. Then each synapse learns from the
  two neurons that it joins. Look at the angle: as the output's variance grows, this local update
  turns into backpropagation's. Use your own digits with --data digits=FILE.
source: Whittington and Bogacz (2017), Neural Comput. 29:1229

# The authors' program has logistic units, batches of 20, a fixed rate, and an inference step that
# it halves on overshooting. These constants, chosen on 10,000 held-out training images of MNIST,
# need few epochs and no halving. Inference stops short of rest, and Adam makes up the size.
dt: 1 ms
precision: single
parameters:
  depth: 2                  # hidden layers
  hidden: 600
  top: depth + 1
  tau: 20 ms
  settling: 10 ms
  output_variance: 10
  taught: 0                 # 1 once the label acts on the layers
  epochs: 12
  batch: 64
  eta: 0.0006
  half_life: 2000           # of the learning rate, in batches
  decay: 0.5
  epsilon: 1e-5             # with Adam's usual 1e-8, weights grow until inference overshoots

data:
  digits:
    bundled: digits
    fields: {pixels: {range: [0, 1]}, target: {from: label, one_hot: true}}
    split: {test: 0.2}

types:
  plastic:
    about: Adam with a falling rate, and weight decay. A synapse keeps its own statistics.
    parameters: {w: w, term: null, decay: null}
    type: {clocked_adam: {w: w, change: output_variance * term, eta: rate}}
    equations: "rate = eta * 0.5**(updates / half_life) : 1"
    events: {learn: w *= 1 - rate * decay}

groups:
  layer0: {size: {like: digits.pixels}, type: input}
  layer$k:
    each: {k: [1, depth]}
    size: hidden
    # Untaught, a layer takes its predicted value in one step: the forward pass.
    equations: |
      dx/dt = where(taught, ((x > 0) * feedback - own_error) / tau, -own_error / dt) : 1
      r = maximum(x, 0) : 1
      feedback : 1
      own_error : 1
  error$k:
    each: {k: [1, depth]}
    size: hidden
    type: {plastic: {w: b, term: e, decay: 0}}
    equations: |
      e = value - prediction - b : 1
      value : 1
      prediction : 1
  error$top:
    size: {like: digits.target}
    type: {plastic: {w: b, term: e, decay: 0}}
    equations: |
      e = (value - guess) / output_variance : 1
      guess = prediction + b : 1
      value : 1
      prediction : 1

synapses:
  link$k: {each: {k: [1, depth]}, from: layer$k, to: error$k, type: error_link}
  W$k:
    each: {k: [1, top]}
    from: layer$(k - 1)
    to: error$k
    type: {plastic: {term: e_post * r_pre}}
    equations: |
      prediction_post = w * r_pre : 1 (summed)
      feedback_pre = w * e_post : 1 (summed)      # the same weights carry the errors back
    initial: {w: randn() * sqrt(0.5 / N_pre)}
  W1: {equations: "prediction_post = w * r_pre : 1 (summed)"}

protocol:
  # Before learning: the first matrix's update, once inference is at rest, against backpropagation's.
  start$k: {each: {k: [1, top]}, learn: false, record: {end: [W$k.w]}}
  compare:
    data: digits.train
    present: {layer0.r: pixels, error$top.value: target}
    trials: 32
    batch: 32
    learn: false
    sweep: {output_variance: [1, 4, 16, 64, 256]}
    set: {tau: 4 ms}
    trial: [run: depth * dt, set: {taught: 1}, run: 20 * tau]
    record: {final: [error1.e]}
    measures:
      rate0: {keep: false, value: data.pixels}
      rate$k: {each: {k: [1, depth]}, keep: false, value: "maximum(start$k.W$k.w @ rate$(k - 1), 0)"}
      delta$top: {keep: false, value: data.target - start$top.W$top.w @ rate$depth}
      delta$(top - k):
        each: {k: [1, depth]}
        keep: false
        value: (rate$(top - k) > 0) * (delta$(top - k + 1) @ start$(top - k + 1).W$(top - k + 1).w)
      angle:
        value: angle(outer(error1.e, rate0, trial), outer(delta1, rate0, trial), target, source)
        about: Degrees from backpropagation's update, for each variance of the output.

  learning:
    repeat: epochs
    stages:
      train:
        data: digits.train
        present: {layer0.r: pixels, error$top.value: target}
        shuffle: true
        batch: batch
        trial: [run: depth * dt, set: {taught: 1}, run: settling, emit: learn]
      test:
        data: digits.test
        present: {layer0.r: pixels}
        learn: false
        batch: 200
        trial: [run: depth * dt]
        record: {final: [error$top.guess]}
        measures:
          accuracy: mean(argmax(error$top.guess, neuron) == data.label, trial)

figures:
  learning:
    title: Accuracy on unseen digits
    curve: 100 * accuracy
    x: coordinate(accuracy, repeat) + 1
    x_label: epoch
    y_label: correct (%)
  angle:
    title: The local update approaches backpropagation's
    stage: compare
    curve: angle
    log: both
    x_label: variance of the output
    y_label: angle between the updates (degrees)
