title: XOR needs a hidden layer
about: |
  No single line separates XOR, but two layers can. The first network is wired by hand: its output
  is +1 where u1 + u2 + 2 Theta(-u1 - u2 - 1.5) > -1, so for equal inputs. The
  second starts from random weights and learns the same table by backpropagation. The maps show
  each network's answer over the whole plane: both carve out a region that no one line could.
source: The two-layer perceptron of CSE/NB 528, lecture 13, "From Unsupervised Learning to Supervised Learning"

parameters: {eps: 0.2, hidden_units: 6, epochs: 1000, side: 61}

data:
  table:
    values: {u: [[-1, -1], [1, -1], [-1, 1], [1, 1]], vd: [1, -1, -1, 1]}
  plane:    # A grid of points from -1.5 to 1.5, row by row from the top, for the maps.
    samples: side**2
    generate:
      u: {shape: 2, formula: "3 * where(i == 0, sample % side, side - 1 - sample // side) / (side - 1) - 1.5"}

groups:
  input: {size: 2, type: input}

  # Wired by hand. A threshold unit gives r = Theta(drive + b), which is +1 or -1.
  both_off: {size: 1, type: threshold_unit, initial: {b: -1.5}}
  wired: {size: 1, type: threshold_unit, initial: {b: 1}}

  # Learned. A tanh unit gives r = tanh(drive + b), and its derivative as `slope`.
  hidden:
    size: hidden_units
    type: tanh
    equations: |
      delta = slope * blame : 1
      blame : 1
    initial: {b: 0.5 * randn()}
    events: {learn: b += eps * delta}
  learned:
    size: 1
    type: tanh
    equations: |
      delta = slope * (vd - r) : 1
      vd : 1
    events: {learn: b += eps * delta}

synapses:
  detect: {from: input, to: both_off, type: weights, initial: {w: -1}}
  direct: {from: input, to: wired, type: weights, initial: {w: 1}}
  override: {from: both_off, to: wired, type: weights, initial: {w: 2}}

  W1:
    from: input
    to: hidden
    type: weights
    initial: {w: randn()}
    events: {learn: w += eps * delta_post * r_pre}
  W2:
    from: hidden
    to: learned
    type: weights
    equations: "blame_pre = w * delta_post : 1 (summed)"    # The error goes back along the same weights.
    initial: {w: 0.3 * randn()}
    events: {learn: w += eps * delta_post * r_pre}

protocol:
  train:
    data: table
    present: {input.r: u, learned.vd: vd}
    epochs: epochs
    batch: all
    trial: [emit: learn]
    record: {final: [learned.r]}
  map: {data: plane, present: {input.r: u}, batch: all, trial: [], record: {final: [wired.r, learned.r]}}
  test:
    data: table
    present: {input.r: u}
    learn: false
    trial: []
    record: {final: [wired.r, learned.r]}
    measures:
      wired_accuracy: mean(wired.r == data.vd)
      learned_accuracy: mean(sign(learned.r) == data.vd)
      largest_error: max(abs(learned.r - data.vd))

figures:
  regions:
    panels:
      # Adding zero times two grids gives the rows and columns their coordinates.
      - title: Wired by hand
        heatmap: 0 * grid(u2, 1.5, -1.5, side) * grid(u1, -1.5, 1.5, side)
          + rename(rename(unflatten(reshape(sum(map.wired.r, neuron), trial, side, side)), row, u2), col, u1)
        colour_label: output
      - title: Learned
        heatmap: 0 * grid(u2, 1.5, -1.5, side) * grid(u1, -1.5, 1.5, side)
          + rename(rename(unflatten(reshape(sum(map.learned.r, neuron), trial, side, side)), row, u2), col, u1)
        colour_label: output
  learning:
    stage: train
    title: Learning curve
    curve: block_mean((learned.r - data.vd)**2, trial, 4)
    log: y
    y_label: mean squared error
