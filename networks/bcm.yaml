title: The BCM rule makes a neuron selective
about: |
  Responses above a threshold strengthen their synapses, and those below it weaken them. The
  threshold slides to the mean of v squared, so the patterns compete. The neuron starts by answering
  all of them and ends by answering one. With K equally likely, linearly independent patterns, that
  answer and the threshold both settle at K.
  Use your own with --data patterns=FILE: a few rows, and at least as many columns.
source: The rule of Bienenstock, Cooper and Munro, as in Dayan and Abbott (2001), equations 8.12 and 8.13

dt: 1 ms
# The threshold must be slower than the patterns change, and faster than the weights.
parameters: {K: 4, tau_theta: 200 ms, tau_w: 1 s, steps: 40000}

data:
  patterns:    # Overlapping bumps on a ring of inputs.
    samples: K
    generate:
      u: {shape: 5 * K, formula: exp(K**2 / 8 * (cos(2 * pi * (i / 5 - sample) / K) - 1))}
    fields:
      u: {length: 1}

groups:
  input: {size: {like: patterns.u}, equations: "u : 1"}
  cell:
    size: 1
    equations: |
      v : 1
      dtheta/dt = (v**2 - theta) / tau_theta : 1 (learned)

synapses:
  W:
    from: input
    to: cell
    equations: |
      v_post = w * u_pre : 1 (summed)
      dw/dt = v_post * u_pre * (v_post - theta_post) / tau_w : 1 (learned)
    initial: {w: 2 * rand() / sqrt(N_pre)}

protocol:
  train:
    data: patterns
    present: {input.u: u}
    trials: steps
    shuffle: true
    trial: [run: 1 ms]
    record: {final: [W.w, cell.theta], every_trials: 50}
  test:
    data: patterns
    present: {input.u: u}
    learn: false
    trial: []
    record: {final: [cell.v]}
    measures:
      selectivity:
        value: max(cell.v) / sum(abs(cell.v))
        about: The best pattern's share of all responses.
      best_response: max(cell.v)
      threshold: mean(state(cell.theta))
      predicted: {value: size(cell.v), about: "K, which holds only for linearly independent patterns."}

figures:
  selectivity:
    title: One pattern wins, and the threshold follows its response
    stage: train
    curve: {v: "rename(W.w @ patterns.u, sample, pattern)"}
    reference: {threshold: cell.theta, predicted: test.predicted}
    y_label: response
  weights:
    panels:
      - {title: The patterns, curve: {u: "rename(patterns.u, sample, pattern)"}, x: neuron, x_label: input, y_label: u}
      - title: The weights
        curve: {before: "first(train.W.w, trial)", after: state(W.w)}
        x_label: input
        y_label: w
