title: A classifier that learns by predictive coding
about: |
  Each layer predicts the next, and error neurons carry what it missed. With the digit clamped at
  one end and its label at the other, the layers between settle. Then each synapse learns from the
  two neurons that it joins. Look at the angle: as the output's variance grows, this local update
  turns into backpropagation's. Use your own digits with --data digits=FILE.
source: Whittington and Bogacz (2017), Neural Comput. 29:1229

# The authors' program has logistic units, batches of 20, a fixed rate, and a step that it halves
# when inference overshoots. These constants learn in fewer epochs, and need no such supervisor.
dt: 1 ms
precision: single
parameters:
  depth: 2                  # hidden layers
  hidden: 600
  top: depth + 1
  tau: 10 ms
  settling: 10 ms
  output_variance: 10
  eta: 0.001
  half_life: 1500           # of the learning rate, in batches
  batch: 64
  epochs: 12
  taught: 0                 # 1 while the label is clamped

data:
  digits:
    bundled: digits
    fields: {pixels: {range: [0, 1]}, target: {from: label, one_hot: true}}
    split: {test: 0.2}

types:
  plastic:
    parameters: {w: w, term: null}
    type: {adam: {w: w, change: output_variance * term, eta: eta * 0.5**(updates / half_life)}}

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
    type: {plastic: {w: b, term: e}}
    equations: |
      e = value - prediction - b : 1
      value : 1
      prediction : 1
  error$top:
    size: {like: digits.target}
    type: {plastic: {w: b, term: e}}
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
      feedback_pre = w * e_post : 1 (summed)
    initial: {w: randn() * sqrt(0.5 / N_pre)}
  W1: {equations: "prediction_post = w * r_pre : 1 (summed)"}

protocol:
  learning:
    repeat: epochs
    stages:
      train:
        data: digits.train
        present: {layer0.r: pixels, error$top.value: target}
        shuffle: true
        batch: batch
        trial: [run: depth * ms, set: {taught: 1}, run: settling, emit: learn]
      test:
        data: digits.test
        present: {layer0.r: pixels}
        learn: false
        batch: 200
        trial: [run: depth * ms]
        record: {final: [error$top.guess]}
        measures:
          accuracy: mean(argmax(error$top.guess, neuron) == data.label, trial)
