title: Sparse coding with spikes and local rules (SAILnet)
about: |
  Integrate-and-fire neurons see an image patch and inhibit one another. Three rules use only what
  a synapse or a neuron can know: thresholds hold each rate at a low target, inhibition grows
  between neurons that fire together, and Oja's rule shapes the inputs. Look at the mosaic for
  oriented fields like those of V1, and at the pair correlations, which gather at 0.
  Use your own pictures with --data photos=FOLDER.
source: Zylberberg, Murphy and DeWeese (2011), PLoS Comput. Biol. 7:e1002250, and the authors' program

dt: 1 ms
precision: single
parameters:
  patch: 16
  neurons: 256
  patches: 500000           # the authors' program shows 2.5 million
  test_patches: 30000
  tau: 10 ms
  p: 0.05                   # the target: spikes of a neuron for a patch
  alpha: 1                  # learning rates of inhibition, inputs and thresholds
  beta: 0.01
  gamma: 0.1

data:
  photos: {bundled: photos, patch: patch, whiten: true, fields: {pixels: {standardise: sample}}}

groups:
  image: {size: [patch, patch], equations: "x : 1"}
  v1:
    size: neurons
    equations: |
      du/dt = (drive - inhibition - u) / tau : 1
      dinhibition/dt = -inhibition / dt : 1    # a spike inhibits for one step
      drive : 1
      n : 1                                    # spikes for this patch
      theta : 1 (learned)
    threshold: u > theta
    reset: u = 0; n += 1
    initial: {theta: 2}
    events: {learn: theta += gamma * (n - p)}

synapses:
  Q:
    from: image
    to: v1
    equations: |
      w : 1 (learned)
      drive_post = w * x_pre : 1 (summed)
    initial: {w: randn() / patch}
    events: {learn: w += beta * n_post * (x_pre - n_post * w)}
  W:
    from: v1
    to: v1
    equations: "w : 1 (learned)"
    on_pre: inhibition_post += w
    events:
      learn: |
        w += alpha * (n_pre * n_post - p**2)
        w = maximum(w, 0) * (i != j)           # only inhibition, and none of a neuron by itself

protocol:
  train:
    data: photos
    present: {image.x: pixels}
    trials: patches
    batch: 100
    trial: [run: 50 ms, emit: learn]
  test:
    data: photos
    present: {image.x: pixels}
    trials: test_patches
    batch: 100
    learn: false
    trial: [run: 50 ms]
    record:
      - {final: [v1.n], spikes: [v1]}
      - {trace: [v1.u], every_trials: test_patches, neurons: 8}
    measures:
      gabor_share:
        value: mean(gabor_energy(Q.w) >= 0.8)
        about: The share of fields in which a Gabor explains 80% of the energy.
      spikes_per_patch: mean(v1.n)
      correlation:
        value: rms(off_diagonal(correlation_matrix(v1.n, trial)))
        about: The root mean square of the correlations between two neurons' spike counts.

figures:
  fields: {title: Receptive fields, mosaic: Q.w}
  statistics:
    columns: 3
    panels:
      - {histogram: "mean(v1.n, trial)", marks: {target: p}, x_label: spikes for a patch}
      - {histogram: "off_diagonal(correlation_matrix(v1.n, trial))", x_label: pair correlation}
      - {histogram: off_diagonal(W.w), log: y, x_label: inhibitory weight}
  response:
    title: The answer to one patch
    columns: 1
    panels:
      - {raster: v1, trial: 0}
      - {curve: trace(v1.u), y_label: potential}
