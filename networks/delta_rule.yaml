title: The delta rule builds a function from tuning curves
about: |
  Eleven neurons have Gaussian tuning curves f(s). An output neuron, v = w.f(s), should answer h(s),
  and after each example its weights move down the gradient of the squared error. After 20 examples
  it fits well only near those it has seen; in the end it is about as good as any weights could be.
  Use --data examples=FILE for a table of two columns, s and then h; s is rescaled to -10..10.
source: Dayan and Abbott (2001), Theoretical Neuroscience, equation 8.61, figure 8.14 and exercise 8.8

parameters: {eps: 0.8, curves: 11, width: 1, steps: 5000}

data:
  examples:
    samples: 2000
    generate:
      s: 20 * rand() - 10
      h: cos(0.6 * s)
    inputs: s
    label: h
    fields:
      s: {shape: 1, range: [-10, 10]}

groups:
  tuned:
    size: curves
    equations: |
      f = exp(-(s - preferred)**2 / (2 * width**2)) : 1
      preferred = -10 + 20 * i / (N - 1) : 1
      s : 1
  output:
    size: 1
    equations: |
      v : 1
      h : 1

synapses:
  W:
    from: tuned
    to: output
    equations: |
      w : 1 (learned)
      v_post = w * f_pre : 1 (summed)
    initial: {w: 2 * rand() - 1}
    # The step shrinks, so that the weights come to rest where <f f'> w = <f h>.
    events: {learn: w += eps / (1 + updates / 100) * (h_post - v_post) * f_pre}

protocol:
  train:
    data: examples
    present: {tuned.s: s, output.h: h}
    trials: steps
    shuffle: true
    trial: [emit: learn]
    record: {final: [W.w, output.v]}
  test:
    data: examples
    present: {tuned.s: s}
    batch: all
    learn: false
    trial: []
    record: {final: [tuned.f, output.v]}
    measures:
      error: rms(output.v - data.h)
      best_error:
        value: rms(least_squares(tuned.f, data.h, trial) @ tuned.f - data.h)
        about: The RMS error of the least-squares weights.

figures:
  approximation:
    title: The output approaches h(s)
    curve:
      after 20 examples: at(train.W.w, trial, 20) @ tuned.f
      after 100: at(train.W.w, trial, 100) @ tuned.f
      in the end: output.v
    points: {h: "first(data.h, trial, 300)"}
    x: data.s
    x_label: s
    y_label: v
  parts:
    title: The weighted tuning curves and their sum
    curve: rename(W.w, source, neuron) * tuned.f
    reference: {sum: output.v}
    x: data.s
    x_label: s
    y_label: w f(s)
  learning:
    stage: train
    title: Learning curve
    curve: {network: "sqrt(block_mean((output.v - data.h)**2, trial, 50))"}
    reference: {best possible: test.best_error}
    log: y
    y_label: RMS error
