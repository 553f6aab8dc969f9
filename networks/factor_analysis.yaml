title: Factor analysis, learned by EM
about: |
  Three sensors report one hidden cause, and the first is very noisy. Factor analysis learns each
  sensor's noise along with its weight, so it trusts the quiet ones. Look at the two scatter plots:
  the factor follows the true cause, and the first principal component follows the noisy sensor.
  With --set noisy=0.5 both do well. Use your own table with --data sensors=FILE --set factors=2.
source: Dayan and Abbott (2001), Theoretical Neuroscience, equations 10.20-23 and figure 10.4

# The model is u = centre + G v + noise, with v ~ N(0, 1) and a noise variance S for each sensor.
# Recognition gives each factor its own variance psi, where the book inverts a matrix. That is exact
# for one factor. Several turn as they learn until G' S^-1 G is diagonal, which makes it exact again.
# With several factors EM can linger on a plateau, so it gets more iterations.
# Settling is stable for any G as long as tau is a step for each factor.
dt: 1 ms
parameters: {factors: 1, iterations: 2000 + 8000 * (factors > 1), tau: factors * ms, least: 1e-4,
  noisy: 3, quiet: 0.5, samples: 5000}

data:
  sensors:
    samples: samples                              # the book's 500 leave the noise levels uncertain
    missing: drop
    generate:
      cause: randn()
      inputs: {shape: 3, formula: "cause + where(i == 0, noisy, quiet) * randn()"}

groups:
  sensor:
    size: {like: sensors.inputs}
    equations: |
      u : 1
      prediction : 1
      err = u - centre - prediction : 1
      doubt : 1                                   # the variance of the prediction
      S : 1 (learned)
      centre : 1 (learned)
      spread : 1 (learned)
    events:
      survey: |                                   # the small terms cover a column that never varies
        centre = u
        spread = (u - centre)**2 + 1e-16 * centre**2 + 1e-60
        S = spread
      M_noise: [S = err**2 + doubt, "S = maximum(S, least * spread)"]
  factor:
    size: factors
    equations: |
      dv/dt = psi * (drive - v) / tau : 1         # the E step climbs the log posterior
      drive : 1
      psi = 1 / (1 + evidence) : 1
      evidence : 1
      power : 1 (learned)
    events: {gauge: power = v**2 + psi}           # in a batch, a learned variable takes the mean

synapses:
  G:
    from: factor
    to: sensor
    equations: |
      g : 1 (learned)
      prediction_post = g * v_pre : 1 (summed)
      doubt_post = g**2 * psi_pre : 1 (summed)
      drive_pre = g / S_post * err_post : 1 (summed)
      evidence_pre = g**2 / S_post : 1 (summed)
    events:
      seed: g = 0.1 * sqrt(spread_post) * randn()
      M_weights: g += (err_post * v_pre - g * psi_pre) / power_pre
      rescale: g *= sqrt(power_pre)               # not in the book: a short cut to <v^2> = 1

protocol:
  survey: {data: sensors, present: {sensor.u: inputs}, batch: all, trial: [emit: survey]}
  seed: {trial: [emit: seed]}
  em:
    data: sensors
    present: {sensor.u: inputs}
    epochs: iterations
    batch: all
    trial:
      - settle: {within: 0.01, over: 100 * tau, max: 1000 * tau}
      - emit: [gauge, M_weights, M_noise, rescale]
  test:
    data: sensors
    present: {sensor.u: inputs}
    batch: all
    learn: false
    trial: [settle: {within: 1e-4, over: 100 * tau, max: 10000 * tau}]
    record: {final: [factor.v]}
    measures:
      factor_r:
        value: max(abs(correlation(factor.v, data.cause, trial)))
        about: The correlation of the factor with the true cause.
        needs: sensors.cause
      pca_r:
        value: abs(correlation(data.inputs @ first(principal_components(data.inputs, trial, 1), component), data.cause, trial))
        about: The same for the first principal component.
        needs: sensors.cause
      noise_sd: sqrt(sensor.S)
      loadings: G.g

figures:
  recovery:
    title: Which method finds the hidden cause?
    about: The sign of a factor or component is arbitrary.
    needs: sensors.cause
    panels:
      - title: Factor analysis
        scatter: first(factor.v, neuron)
        x: data.cause
        x_label: true cause
        y_label: factor
      - title: Principal component analysis
        scatter: data.inputs @ first(principal_components(data.inputs, trial, 1), component)
        x: data.cause
        x_label: true cause
        y_label: first component
  sensors:
    title: What each sensor carries
    panels:
      - title: Loadings on each factor
        bars: rename(transpose(G.g / sqrt(rename(sensor.spread, neuron, target))), target, factor)
        x_label: sensor
        y_label: weight / the sensor's SD
      - title: Noise
        bars: sensor.S / sensor.spread
        x_label: sensor
        y_label: share of the sensor's variance
        y_range: [0, 1]
