title: Olshausen and Field's sparse coding, with a choice of prior
about: |
  Causes v settle by tau dv/dt = G'(u - G v) + g'(v), where g is the log prior, and a Hebbian rule
  then improves G. With the heavy-tailed Cauchy prior, the columns of G become oriented edges and
  the causes are near zero more often than before. With --set prior=gaussian neither happens.
  Use your own pictures with --data photos=FOLDER.
source: Olshausen and Field (1996), Nature 381:607; constants of Olshausen's program sparsenet

# The program settles by conjugate gradients; here the network's own dynamics do it.
choices: {prior: [cauchy, gaussian, laplace]}
dt: 1 ms
precision: single
parameters: {tau: 5 ms, settling: 50 ms, lam: 0.022, sigma: 0.316, eta: 3, alpha: 0.02,
  patch: 12, causes: 144, patches: 300000, probes: 10000}

types:                                            # slope is g'(v)
  cauchy:                                         # g = -lam log(1 + v^2 / sigma^2)
    equations: "slope = -2 * lam * v / (sigma**2 + v**2) : 1"
  laplace:                                        # g = -lam |v| / sigma
    equations: "slope = -lam * sign(v) / sigma : 1"
  gaussian:                                       # weak enough to let v reach the variance sigma^2
    equations: "slope = -lam * v / (4 * sigma**2) : 1"

data:
  photos: {bundled: photos, patch: patch, whiten: true}

groups:
  error:
    size: [patch, patch]
    equations: |
      err = u - prediction : 1
      u : 1
      prediction : 1
      squared = mean(err**2) : 1
  v1:
    size: causes
    type: $prior
    equations: |
      dv/dt = (drive + slope) / tau : 1
      drive : 1
      variance : 1 (learned)
      gain : 1 (learned)
      length2 : 1
    initial: {variance: sigma**2, gain: 1}
    events:
      guess: v = drive / length2                  # each cause starts as if it were alone
      learn: |                                    # a busy cause gets a longer column, which quiets it
        variance += 0.1 * (v**2 - variance)
        gain *= (variance / sigma**2)**alpha

synapses:
  G:
    from: v1
    to: error
    equations: |
      w : 1 (learned)
      prediction_post = w * v_pre : 1 (summed)    # G v
      drive_pre = w * err_post : 1 (summed)       # G' (u - G v)
      length2_pre = w**2 : 1 (summed)
    initial: {w: randn() / patch}
    events:
      learn: w += eta / (1 + updates / 1000) * err_post * v_pre
      normalise: w *= gain_pre / sqrt(length2_pre)

protocol:
  before:
    data: photos
    present: {error.u: pixels}
    trials: probes
    batch: 100
    learn: false
    trial: [emit: guess, run: settling]
    record: {final: [v1.v, error.squared]}
  train:
    data: photos
    present: {error.u: pixels}
    trials: patches
    batch: 100
    trial: [emit: guess, run: settling, emit: [learn, normalise]]
  after:
    data: photos
    present: {error.u: pixels}
    trials: probes
    batch: 100
    learn: false
    trial: [emit: guess, run: settling]
    record: {final: [v1.v, error.squared]}
    measures:
      gabor_share:
        value: mean(gabor_energy(G.w) >= 0.8)
        about: The share of fields in which a Gabor explains 80% of the energy.
      kurtosis_before: {value: kurtosis(before.v1.v), about: "Excess kurtosis of the causes, with random fields."}
      kurtosis_after: kurtosis(v1.v)
      unexplained: mean(error.squared) / mean(data.pixels**2)

figures:
  basis: {title: What each cause predicts, mosaic: G.w}
  sparseness:
    title: The causes before and after learning
    about: A sparse code has a sharper peak and heavier tails at the same variance.
    histogram: {random fields: before.v1.v / std(before.v1.v), learned fields: v1.v / std(v1.v)}
    bins: 120
    log: y
    x_label: v / its SD
