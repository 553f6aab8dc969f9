title: Sparse coding of natural images
about: |
  Causes predict an image patch, and error neurons send back what the prediction missed. A
  threshold keeps most causes silent. Look at the mosaic: from photographs alone, each cause
  learns a small oriented edge, like the receptive field of a simple cell in V1.
  Use your own pictures with --data photos=FOLDER.
source: Olshausen and Field (1996), Nature 381:607; dynamics of Rozell et al. (2008), Neural Comput. 20:2526

dt: 1 ms
precision: single
parameters: {tau: 10 ms, lam: 0.5, eta: 4, patch: 16, causes: 256, patches: 300000}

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
    equations: |
      dx/dt = (drive + v - x) / tau : 1
      v = x - clip(x, -lam, lam) : 1
      drive : 1
      length2 : 1
      active = mean(v != 0) : 1
      penalty = lam * sum(abs(v)) : 1

synapses:
  G:
    from: v1
    to: error
    equations: |
      w : 1 (learned)
      prediction_post = w * v_pre : 1 (summed)    # feedback, G v
      drive_pre = w * err_post : 1 (summed)       # feedforward, G' (u - G v)
      length2_pre = w**2 : 1 (summed)
    initial: {w: randn() / patch}
    events:
      learn: w += eta / (1 + updates / 1000) * err_post * v_pre
      normalise: w /= sqrt(length2_pre)

protocol:
  train:
    data: photos
    present: {error.u: pixels}
    trials: patches
    batch: 100
    trial:
      - run: 100 ms
      - emit: learn
      - emit: normalise
    record: {final: [error.squared, v1.active, v1.penalty]}
    measures:
      gabor_share:
        value: mean(gabor_energy(G.w) >= 0.8)
        about: The share of fields in which a Gabor explains 80% of the energy.
      unexplained: mean(last(error.squared, trial, 1000)) / mean(photos.pixels**2)
      active: mean(last(v1.active, trial, 1000))

figures:
  basis: {title: What each cause predicts, mosaic: G.w}
  learning:
    title: Learning curve
    curve:
      total: patch**2 * error.squared / 2 + v1.penalty
      prediction error: patch**2 * error.squared / 2
      activity: v1.penalty
    smooth: 3000
    y_label: cost of a patch
