title: The perceptron learns AND, and cannot learn XOR
about: |
  A threshold unit splits its inputs with a straight line, and each mistake moves the line. For AND
  the mistakes stop. No line separates XOR, so there they never do.
  Use your own table with --data examples=FILE. The unit then tells the first class, in sorted order,
  from all the others; --set against=1 picks the second. Accuracy is on the examples it learned from.
source: Dayan and Abbott (2001), Theoretical Neuroscience, equations 8.46 and 8.56

parameters: {eps: 0.05, epochs: 50, against: 0}

data:
  examples:    # AND
    values: {u: [[-1, -1], [1, -1], [-1, 1], [1, 1]], y: [-1, -1, -1, 1]}
    fields:
      u: {standardise: feature}
      y: {classes: true}
      vd: where(y == against, -1, 1)
  xor:         # +1 for equal inputs
    values: {u1: [-1, 1, -1, 1], u2: [-1, -1, 1, 1], vd: [1, -1, -1, 1]}
    fields: {u: [u1, u2]}

groups:
  input: {size: {like: examples.u}, equations: "u : 1"}
  unit:
    size: 1
    equations: |
      v = where(drive - mu >= 0, 1, -1) : 1
      vd : 1    # the desired output
      drive : 1
      mu : 1 (learned)
    events:
      start: mu = 0
      learn: mu -= eps * (vd - v)    # The threshold learns like a weight from an input of -1.

synapses:
  W:
    from: input
    to: unit
    equations: |
      w : 1 (learned)
      drive_post = w * u_pre : 1 (summed)
    events:
      start: w = 0.5 * randn() / sqrt(N_pre)
      learn: w += eps * (vd_post - v_post) * u_pre

protocol:
  # The same unit tries XOR, on its first two inputs, and then starts afresh on the examples.
  start_xor: {trial: [emit: start]}
  train_xor:
    data: xor
    present: {input.u: u1 * (i == 0) + u2 * (i == 1), unit.vd: vd}
    epochs: epochs
    shuffle: true
    trial: [emit: learn]
    record: {final: [unit.v]}
  test_xor:
    data: xor
    present: {input.u: u1 * (i == 0) + u2 * (i == 1)}
    trial: []
    record: {final: [unit.v], end: [W.w, unit.mu]}
    measures: {accuracy: mean(unit.v == data.vd)}
  start: {trial: [emit: start]}
  train:
    data: examples
    present: {input.u: u, unit.vd: vd}
    epochs: epochs
    shuffle: true
    trial: [emit: learn]
    record: {final: [unit.v]}
  test:
    data: examples
    present: {input.u: u}
    batch: all
    trial: []
    record: {final: [unit.v, unit.drive]}
    measures:
      accuracy: mean(unit.v == data.vd)
      guessing: {value: 0.5 + abs(mean(data.vd)) / 2, about: The accuracy of always giving the commoner answer.}
      w2:
        value: sum(sign(at(W.w, source, 1)) * sqrt(sum(W.w**2) - first(W.w, source)**2))
        about: The second weight. With more than two inputs, the length of all the weights but the first.

figures:
  boundary:
    about: With more than two inputs, u2 combines all but the first along their weights, so the line is still exact.
    panels:
      - title: The examples (AND by default)
        scatter: sum(unit.drive - sum(first(W.w, source)) * first(data.u, neuron), neuron) / w2
        x: first(data.u, neuron)
        colour: data.y
        boundary: {weights: "stack(input, sum(first(W.w, source)), w2)", threshold: unit.mu}
        x_label: u1
        y_label: u2
      - title: XOR
        stage: test_xor
        scatter: xor.u
        colour: xor.vd
        boundary: {weights: "first(W.w, source, 2)", threshold: unit.mu}
        x_label: u1
        y_label: u2
  learning:
    about: The mistakes stop only if a line separates the classes.
    panels:
      - {title: The examples, stage: train, curve: "cumsum(unit.v != data.vd, trial)", y_label: mistakes so far}
      - {title: XOR, stage: train_xor, curve: "cumsum(unit.v != data.vd, trial)", y_label: mistakes so far}
  sides:
    title: Each example's side of the boundary
    scatter: unit.drive - unit.mu
    x: trial
    colour: data.y
    x_label: example
    y_label: w.u - mu
