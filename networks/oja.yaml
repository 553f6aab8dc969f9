title: Oja's rule finds the first principal component
about: |
  Hebb's rule with a decay that grows with v squared. The weights turn to the long axis of the
  cloud, the top eigenvector of its covariance, and their squared length settles at 1 / alpha.
  Use your own points with --data cloud=FILE; the picture shows their first two columns.
source: Oja's rule as in Dayan and Abbott (2001), Theoretical Neuroscience, equation 8.16

dt: 1 ms
parameters: {alpha: 0.25, tau: 500 ms, steps: 100000}

data:
  cloud:
    samples: 500
    generate:
      along: randn()
      u: {shape: 2, formula: (1 - 0.4 * i) * along + 0.4 * randn()}
    fields:
      u: {centre: feature, standardise: all}    # One scale for all columns keeps the cloud's shape.

groups:
  input: {size: {like: cloud.u}, equations: "u : 1"}
  cell: {size: 1, equations: "v : 1"}

synapses:
  W:
    from: input
    to: cell
    equations: |
      v_post = w * u_pre : 1 (summed)
      # The time constant grows with the number of inputs, as their total variance does.
      dw/dt = (v_post * u_pre - alpha * v_post**2 * w) / (tau * N_pre) : 1 (learned)
    initial: {w: randn() / sqrt(N_pre)}

protocol:
  train:
    data: cloud
    present: {input.u: u}
    trials: steps
    shuffle: true
    trial: [run: 1 ms]
    record: {final: [W.w], every_trials: 100}
    measures:
      cosine:
        value: abs(sum(state(W.w) @ principal_components(cloud.u, sample, 1))) / norm(state(W.w))
        about: Of the weights with the top eigenvector.
      squared_length: {value: sum(state(W.w)**2), about: The theory says 1 / alpha.}

figures:
  oja:
    panels:
      - title: The weights find the long axis
        scatter: cloud.u
        arrows: {learned w: state(W.w)}
        path: {its path: W.w}
        x_label: u1
        y_label: u2
      - title: Their length settles
        curve: {learned: "sum(W.w**2, target, source)"}
        reference: {1 / alpha: 1 / alpha}
        log: x
        y_label: squared length of w
