title: Perception as inference, from Bogacz's free-energy tutorial
about: |
  An animal guesses the size of a morsel from the light that it reflects, which is about the size
  squared. It expects size 3 and sees light 2. Gradient ascent finds the most likely size,
  1.5674684, and so do three neurons, which ring on the way. Then an error neuron with an
  inhibitory interneuron learns the variance of its input by a Hebbian rule.
source: Bogacz (2017), J. Math. Psychol. 76:198, exercises 1, 2, 3 and 5

# The tutorial's unit of time is tau here, and its step is 0.01 tau.
dt: 0.1 ms
parameters:
  tau: 10 ms
  light: 2
  light_variance: 1
  expected: 3
  prior_variance: 1
  true_mean: 5
  true_variance: 2
  eta: 0.01
  trials: 1000

data:
  sizes: {samples: trials, generate: {inputs: true_mean + sqrt(true_variance) * randn()}}

groups:
  # Inference in one equation: climb the log posterior.
  gradient:
    size: 1
    equations: |
      dphi/dt = ((expected - phi) / prior_variance + 2 * phi * (light - phi**2) / light_variance) / tau : 1
    initial: {phi: expected}

  # The same, with a neuron for each of the two errors.
  guess:
    size: 1
    equations: |
      dphi/dt = (2 * phi * from_below - from_above) / tau : 1
      from_below : 1
      from_above : 1
    initial: {phi: expected}
  prior_error:
    size: 1
    equations: |
      de/dt = (value - expected - prior_variance * e) / tau : 1
      value : 1
  light_error:
    size: 1
    equations: |
      de/dt = (light - prediction - light_variance * e) / tau : 1
      prediction : 1

  # Learning a variance: e settles at (u - true_mean) / w, and w at the variance of u.
  error:
    size: 1
    equations: |
      de/dt = (u - true_mean - inhibition) / tau : 1
      u : 1
      inhibition : 1
    initial: {u: true_mean}
  interneuron: {size: 1, type: leaky}

synapses:
  to_prior:
    from: guess
    to: prior_error
    equations: |
      value_post = phi_pre : 1 (summed)
      from_above_pre = e_post : 1 (summed)
  to_light:
    from: guess
    to: light_error
    equations: |
      prediction_post = phi_pre**2 : 1 (summed)
      from_below_pre = e_post : 1 (summed)
  inhibit: {from: interneuron, to: error, equations: "inhibition_post = r_pre : 1 (summed)"}
  variance:
    from: error
    to: interneuron
    type: {weights: {pre: e_pre}}
    initial: {w: 1}
    events: {learn: w += eta * (e_pre * r_post - 1)}

protocol:
  infer:
    trial: [run: 50 * tau]
    record: {trace: [gradient.phi, guess.phi, prior_error.e, light_error.e]}
    measures:
      by_gradient: mean(last(gradient.phi, time))
      by_error_neurons: mean(last(guess.phi, time))
  train:
    data: sizes
    present: {error.u: inputs}
    trial: [run: 20 * tau, emit: learn]
    record: {final: [variance.w]}
    measures:
      learned_variance:
        value: mean(last(variance.w, trial, ceil(trials / 2)))
        about: The weight, averaged over the second half of the trials.

figures:
  inference:
    stage: infer
    panels:
      - title: By gradient ascent
        curve: {guess: "between(gradient.phi, time, 0 * tau, 8 * tau)"}
        reference: {most likely size: by_gradient}
        y_label: size
        y_range: [-2, 3.2]
      - title: By error neurons
        curve:
          guess: between(guess.phi, time, 0 * tau, 8 * tau)
          prior error: between(prior_error.e, time, 0 * tau, 8 * tau)
          light error: between(light_error.e, time, 0 * tau, 8 * tau)
        reference: {most likely size: by_gradient}
        y_label: activity
        y_range: [-2, 3.2]
  posterior:
    title: The exact posterior, which no neuron computes
    stage: infer
    curve: >-
      exp(-(grid(size, 0.01, 5, 500) - expected)**2 / (2 * prior_variance)
      - (light - grid(size, 0.01, 5, 500)**2)**2 / (2 * light_variance))
    marks: {where the neurons settle: by_error_neurons}
    y_label: prior times likelihood
  variance:
    title: The interneuron's weight learns the variance
    curve: {weight: variance.w}
    reference: {variance of the input: true_variance}
    y_label: weight
