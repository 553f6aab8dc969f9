title: Mixture of Gaussians, learned by EM
about: |
  Each point comes from one of several Gaussians, and nobody says which. The E step shares each
  point among them; the M step fits each to its share. Look at the ellipses round the clusters,
  and at the likelihood, which never falls. A Gaussian has a variance for each column, or just one
  with --set covariance=spherical; it cannot tilt. EM finds a local maximum, so try a few seeds.
  Use your own table with --data points=FILE --set components=2.
source: Dayan and Abbott (2001), Theoretical Neuroscience, equations 10.4 and 10.17-19

choices: {covariance: [diagonal, spherical]}
parameters: {components: 3, iterations: 100, least: 1e-4}

types:                                            # S is fitted to `scatter`, from the value `start`
  diagonal:
    equations: ["scatter = (u_pre - g)**2 : 1", "start = spread_pre : 1"]
  spherical:                                      # the form in the book
    equations: ["scatter = distance2_post / N_pre : 1", "start = mean_spread_pre : 1"]

data:
  points:
    samples: 600
    missing: drop
    generate:
      cluster: floor(3 * rand()**1.3)
      inputs:
        shape: 2
        formula: where(i == 0, 1.6 * cluster, 2 * (cluster == 1)) + (0.4 + 0.4 * (i == cluster)) * randn()

groups:
  input:
    size: {like: points.inputs}
    equations: |
      u : 1
      centre : 1 (learned)
      spread : 1 (learned)
      mean_spread = mean(spread) : 1
    events:
      survey: |                                   # the small terms cover a column that never varies
        centre = u
        spread = (u - centre)**2 + 1e-16 * centre**2 + 1e-60
  cause:
    size: components
    equations: |
      prior : 1 (learned)
      log_density : 1
      joint = log(prior) + log_density : 1
      log_likelihood = max(joint) + log(sum(exp(joint - max(joint)))) : 1
      R : 1                                       # responsibility: P[cause | u]
      distance2 : 1
    initial: {prior: 1 / N}
    events: {E: R = exp(joint - log_likelihood), M_prior: prior = R}

synapses:
  G:
    from: input
    to: cause
    type: $covariance
    equations: |
      g : 1 (learned)                             # the means
      S : 1 (learned)                             # the variances
      log_density_post = -((u_pre - g)**2 / S + log(2 * pi * S)) / 2 : 1 (summed)
      distance2_post = (u_pre - g)**2 : 1 (summed)
    initial: {S: 1}
    events:
      seed: |                                     # start on a random point, with room to move
        g += (sample == j) * (u_pre + 0.01 * sqrt(spread_pre) * randn())
        S = start
      M_mean: g = R_post * u_pre / prior_post     # in a batch, a learned variable takes the mean
      M_variance: |                               # the floor stops a collapse on to one point
        S = R_post * scatter / prior_post
        S = maximum(S, least * start)

protocol:
  survey: {data: points, present: {input.u: inputs}, batch: all, trial: [emit: survey]}
  seed:
    data: points
    present: {input.u: inputs}
    trials: components
    shuffle: true
    trial: [emit: seed]
    record: {end: [G.g, G.S]}
  em:
    repeat: iterations
    stages:
      step:
        data: points
        present: {input.u: inputs}
        batch: all
        trial: [emit: [E, M_prior, M_mean, M_variance]]
        record: {final: [cause.log_likelihood]}
  test:
    data: points
    present: {input.u: inputs}
    batch: all
    learn: false
    trial: [emit: E]
    record: {final: [cause.R, cause.log_likelihood]}
    measures:
      log_likelihood: {value: sum(cause.log_likelihood), about: Of all the points together.}
      least_gain:
        value: min(diff(sum(step.cause.log_likelihood, trial, neuron), repeat), repeat)
        about: The smallest change of the log likelihood in one iteration; below 0 only by rounding.
      priors: cause.prior
      means: G.g
      variances: G.S

figures:
  clusters:
    title: The points and their Gaussians
    about: Colours give the likeliest cause; ellipses lie at 1 and 2 SD.
    scatter: data.inputs
    colour: argmax(cause.R, neuron)
    ellipses: {centres: G.g, variances: G.S}
    x_label: first column
    y_label: second column
  responsibilities:
    title: How the E step shares each point
    scatter: cause.R
    x: first(data.inputs, neuron)
    colour: coordinate(cause.R, neuron)
    x_label: first column
    y_label: responsibility of each cause
  likelihood:
    title: The likelihood never falls
    curve: sum(step.cause.log_likelihood, trial, neuron)
    x_label: iteration
    y_label: log likelihood
