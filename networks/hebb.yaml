title: Hebb's rule, simple, averaged and with covariances
about: |
  A linear neuron, v = w.u, learns by three forms of Hebb's rule. In each, the weights grow without
  bound (straight lines on a log scale) while their direction settles. The simple and averaged rules
  turn to the top eigenvector of Q = <u u'>, which here points at the cloud's mean. The covariance
  rule ignores the mean and finds the long axis. Use your own points with --data cloud=FILE;
  the picture shows their first two columns.
source: Dayan and Abbott (2001), Theoretical Neuroscience, chapter 8 and figure 8.4

parameters: {eps: 0.01, rounds: 60}    # eps is dt / tau, and a round is 20 steps of each rule

data:
  cloud:
    samples: 300
    generate:
      along: randn()
      u: {shape: 2, formula: 2 + (1 - 2 * i) * along + 0.4 * randn()}

groups:
  input:
    size: {like: cloud.u}
    equations: |
      u : 1
      mean_u : 1 (learned)
      mean_u2 : 1 (learned)
      # The traces of Q and of the covariance. Dividing by them lets one eps suit data of any scale.
      power = sum(mean_u2) : 1
      variance = sum(mean_u2 - mean_u**2) : 1
    events:
      average: |
        mean_u = u
        mean_u2 = u**2
  cell:
    size: 1
    equations: |
      v1 : 1
      v2 : 1
      v3 : 1

types:
  linear_weights:
    parameters: {v: null}
    equations: |
      w : 1 (learned)
      v_post = w * u_pre : 1 (summed)
    initial: {w: 1 / (1 + i)**3}    # All three start alike, near the first axis.

synapses:
  simple:        # tau dw/dt = v u
    from: input
    to: cell
    type: {linear_weights: {v: v1}}
    events: {one_input: w += eps / power_pre * v1_post * u_pre}
  averaged:      # tau dw/dt = <v u> = Q w, since a batch averages the line
    from: input
    to: cell
    type: {linear_weights: {v: v2}}
    events: {all_inputs: w += eps / power_pre * v2_post * u_pre}
  covariance:    # tau dw/dt = <v (u - <u>)> = C w
    from: input
    to: cell
    type: {linear_weights: {v: v3}}
    events: {all_inputs: w += eps / variance_pre * v3_post * (u_pre - mean_u_pre)}

protocol:
  statistics: {data: cloud, present: {input.u: u}, batch: all, trial: [emit: average]}
  train:
    repeat: rounds
    stages:
      one_input: {data: cloud, present: {input.u: u}, trials: 20, shuffle: true, trial: [emit: one_input]}
      all_inputs:
        data: cloud
        present: {input.u: u}
        epochs: 20
        batch: all
        trial: [emit: all_inputs]
        record: {end: [simple.w, averaged.w, covariance.w]}
  test:
    data: cloud
    present: {input.u: u}
    batch: all
    learn: false
    trial: []
    measures:
      simple_cosine:
        value: abs(sum(simple.w @ first(eigenvectors(outer(data.u, data.u, trial)), component))) / norm(simple.w)
        about: With the top eigenvector of Q.
      averaged_cosine:
        value: abs(sum(averaged.w @ first(eigenvectors(outer(data.u, data.u, trial)), component))) / norm(averaged.w)
        about: With the top eigenvector of Q.
      covariance_cosine:
        value: abs(sum(covariance.w @ principal_components(data.u, trial, 1))) / norm(covariance.w)
        about: With the top eigenvector of the covariance.
      shortest_length: minimum(norm(simple.w), minimum(norm(averaged.w), norm(covariance.w)))

figures:
  hebb:
    panels:
      - title: The direction settles
        scatter: data.u
        arrows:
          simple: rms(data.u) * 1.6 * simple.w / norm(simple.w)
          averaged: rms(data.u) * averaged.w / norm(averaged.w)
          covariance: rms(data.u) * covariance.w / norm(covariance.w)
        x_label: u1
        y_label: u2
      - title: The length does not
        stage: all_inputs
        curve:
          simple: norm(simple.w)
          averaged: norm(averaged.w)
          covariance: norm(covariance.w)
        log: y
        x_label: round of 20 steps
        y_label: length of w
