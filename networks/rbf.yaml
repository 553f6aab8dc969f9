title: A radial basis function network learns where to put its Gaussians
about: |
  The output is a weighted sum of Gaussians. At first only the weights learn, and evenly spaced
  Gaussians miss the narrow peak. Then the means and widths follow the gradient too: one Gaussian
  narrows onto the peak and the error falls far below what any weights on the fixed ones can reach.
  Use --data examples=FILE for a table whose last column is to be predicted from the others.
  Errors are on held-out examples, in standard deviations of the target.
source: The RBF network of CSE/NB 528, lecture 13, with gradient descent on the squared error

parameters: {units: 9, eps: 0.1, eps_shape: 0.02, steps: 150000}

data:
  examples:
    samples: 1000
    generate:
      x: 4 * rand() - 2
      y: sin(2 * x) + 2 * exp(-30 * (x - 0.2)**2) + 0.05 * randn()
    fields:
      x: {standardise: feature}
      y: {standardise: feature}
    split: {test: 0.25}

groups:
  input: {size: {like: examples.x}, equations: "x : 1"}
  hidden:
    size: units
    equations: |
      h = exp(-d2 / (2 * sigma**2)) : 1
      d2 : 1
      sigma = exp(log_sigma) : 1    # Learning the logarithm keeps a width positive.
      log_sigma : 1 (learned)
      blame : 1
    initial: {log_sigma: log(3.5 / units)}
    events: {learn: log_sigma += eps_shape * blame * h * d2 / sigma**2}
  output:
    size: 1
    equations: |
      out : 1
      y : 1

synapses:
  means:
    from: input
    to: hidden
    equations: |
      w : 1 (learned)
      d2_post = (x_pre - w)**2 / N_pre : 1 (summed)    # A mean, so one width suits any number of inputs.
    initial: {w: "where(i == 0, 3.5 * ((j + 0.5) / N_post - 0.5), 0.5 * randn())"}
    events: {learn: w += eps_shape * blame_post * h_post * (x_pre - w) / (N_pre * sigma_post**2)}
  weights:
    from: hidden
    to: output
    equations: |
      v : 1 (learned)
      out_post = v * h_pre : 1 (summed)
      blame_pre = v * (y_post - out_post) : 1 (summed)
    events: {learn: v += eps * (y_post - out_post) * h_pre}

protocol:
  train_fixed: &train
    data: examples.train
    present: {input.x: x, output.y: y}
    set: {eps_shape: 0}
    trials: steps
    shuffle: true
    batch: 10
    trial: [emit: learn]
    record: {final: [output.out]}
  fixed: &test
    data: examples.test
    present: {input.x: x}
    batch: all
    learn: false
    trial: []
    record: {final: [input.x, hidden.h, output.out]}
    measures: {error: rms(output.out - data.y)}
  train: {<<: *train, set: {}}
  test: *test

figures:
  fit:
    title: Fixed and learned Gaussians on held-out examples
    curve: {fixed: fixed.output.out, learned: output.out}
    points: {examples: data.y}
    x: first(input.x, neuron)
    x_label: first input
    y_label: y
  gaussians:
    columns: 1
    panels:
      - {title: Fixed, curve: fixed.hidden.h, x: "first(input.x, neuron)", x_label: first input, y_label: h}
      - {title: Learned, curve: hidden.h, x: "first(input.x, neuron)", x_label: first input, y_label: h}
  predictions:
    title: Predictions, for any number of inputs
    scatter: output.out
    x: data.y
    x_label: y
    y_label: output
  learning:
    title: Learning curves
    curve:
      weights alone: sqrt(block_mean((train_fixed.output.out - train_fixed.data.y)**2, trial, 750))
      then means and widths too: sqrt(block_mean((train.output.out - train.data.y)**2, trial, 750))
    log: y
    y_label: RMS error
