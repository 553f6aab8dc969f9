title: ALVINN learns to steer from pictures of the road
about: |
  A camera's 30 x 32 pixels feed a layer of hidden units, and these feed 30 outputs from sharp left to
  sharp right. Backpropagation teaches the outputs a hill of activity centred on the driver's
  direction. Look at the hills on roads that it has never seen, and at the hidden units' weights,
  which become detectors of the road's place. Use --data roads=FILE for your own pictures, with an
  array called steering. The last fifth is held out, since neighbouring frames of a drive are alike.
source: Pomerleau's ALVINN as shown in CSE/NB 528, lecture 13

precision: single
# The first ALVINN had 29 hidden units. The later one's 5 do too, but vary more from seed to seed.
# The first layer learns more slowly, because 960 weights add up in each of its units.
parameters: {hidden_units: 29, eps1: 0.002, eps2: 0.2, frames: 60000}

data:
  roads:
    samples: 1500
    generate:    # A road in perspective, with its own bend, offset, width and contrast, in noise.
      bend: 2 * rand() - 1
      offset: 2 * rand() - 1
      width: 0.8 + 0.4 * rand()
      contrast: 0.3 + 0.4 * rand()
      steering: 0.7 * bend + 0.3 * offset
      pixels:
        shape: [30, 32]
        formula: contrast / (1 + exp(2 * (abs(col - 15.5 - 12 * bend * (1 - row / 29)**2 - 5 * offset * row / 29) - width * (1.5 + row / 4)))) + 0.15 * randn()
    label: steering
    size: [30, 32]
    channel: blue
    fields:
      pixels: {standardise: sample}
      direction: {from: steering, range: [0, 29]}
      hill: {shape: 30, formula: exp(-(i - direction)**2 / 10)}
    split: {test: 0.2}
    in_order: true

groups:
  retina: {size: [30, 32], type: input}
  hidden:    # r = tanh(drive + b), with derivative `slope`
    size: hidden_units
    type: tanh
    equations: |
      delta = slope * blame : 1
      blame : 1
    events: {learn: b += eps1 * delta}
  output:    # r = 1 / (1 + exp(-drive - b))
    size: 30
    type: logistic
    equations: |
      desired : 1
      delta = desired - r : 1    # the gradient of the cross-entropy
      centre = sum(i * r) / sum(r) : 1
    initial: {b: -1.5}
    events: {learn: b += eps2 * delta}

synapses:
  W1:
    from: retina
    to: hidden
    type: weights
    initial: {w: 0.01 * randn()}
    events: {learn: w += eps1 * delta_post * r_pre}
  W2:
    from: hidden
    to: output
    type: weights
    equations: "blame_pre = w * delta_post : 1 (summed)"    # The error goes back along the same weights.
    initial: {w: 0.1 * randn()}
    events: {learn: w += eps2 * delta_post * r_pre}

protocol:
  train:
    data: roads.train
    present: {retina.r: pixels, output.desired: hill}
    trials: frames
    shuffle: true
    batch: 20
    trial: [emit: learn]
    record: {final: [output.centre]}
  test:
    data: roads.test
    present: {retina.r: pixels}
    batch: 100
    learn: false
    trial: []
    record: {final: [output.r, output.centre]}
    measures:
      within_two:
        value: mean(abs(argmax(output.r, neuron) - data.direction) <= 2)
        about: The share of new roads on which the most active unit is within two of the right direction.
      r:
        value: correlation(mean(output.centre, neuron), data.direction, trial)
        about: The correlation of the centre of the hill with the right direction.

figures:
  steering:
    columns: 2
    panels:
      - {title: New roads, mosaic: "first(every(data.pixels, trial, 20), trial, 12)", columns: 4}
      - {title: The hidden units' weights, mosaic: W1.w, columns: 6}
      - title: The outputs for the first three
        curve: first(every(output.r, trial, 20), trial, 3)
        reference: {desired: "first(every(data.hill, trial, 20), trial, 3)"}
        x: neuron
        x_label: output unit, left to right
        y_label: activity
      - title: All new roads
        scatter: mean(output.centre, neuron)
        x: data.direction
        x_label: right direction
        y_label: centre of the hill
  learning:
    stage: train
    title: Learning curve
    curve: sqrt(block_mean((output.centre - data.direction)**2, trial, 500))
    y_label: RMS error, in output units
