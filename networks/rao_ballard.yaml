title: Endstopping from predictive coding
about: |
  Three modules of causes predict overlapping patches of a photograph, and a second level predicts
  those causes. Error neurons carry what each prediction missed. Then the network sees bars.
  Use your own pictures with --data photos=FOLDER.
source: Rao and Ballard (1999), Nature Neuroscience 2:79, Figs. 2 to 5

dt: 1 ms
precision: single
parameters:
  tau1: 40 ms
  tau2: 4 ms
  s2_td: 10
  alpha1: 1
  alpha2: 0.05
  k2: 1
  lam: 0.02
  window_sd: 3
  feedback: 1
  patches: 8000

data:
  photos: {bundled: photos, patch: [16, 26], surround: [1, 3], variance: 1}
  bars:
    samples: 26
    generate:
      length: sample + 1
      pixels: {shape: [16, 26], formula: "-int(abs(row - 7.5) < 1) * clip(length / 2 + 0.5 - abs(col - 12.5), 0, 1)"}

groups:
  retina: {size: [16, 26], type: input}
  error0:
    size: [3, 16, 16]
    equations: |
      e = exp(-((row - 7.5)**2 + (col - 7.5)**2) / (2 * window_sd**2)) * u - prediction : 1
      u : 1
      prediction : 1
  level1:
    size: [3, 32]
    equations: |
      dr/dt = (drive - above / s2_td - alpha1 * r) / tau1 : 1
      drive : 1
      above : 1
  error1:
    size: [3, 32]
    equations: |
      e = u - feedback * prediction : 1
      u : 1
      prediction : 1
  level2:
    size: 128
    equations: |
      dr/dt = (drive - alpha2 * r) / tau2 : 1
      drive : 1

types:
  predicts:
    parameters: {s2: null}
    equations: |
      w : 1 (learned)
      prediction_post = w * r_pre : 1 (summed)
      drive_pre = w * e_post / s2 : 1 (summed)
    events: {learn: w += k2 / 1.015**updates * (e_post * r_pre / s2 - lam * w)}

synapses:
  crop: {from: retina, to: error0, connect: {patches: true, stride: [1, 5]}, equations: "u_post = r_pre : 1 (summed)"}
  U1: {from: level1, to: error0, connect: modules, type: {predicts: {s2: 1}}, initial: {w: 0.05 * randn()}}
  compare:
    from: level1
    to: error1
    connect: one_to_one
    equations: |
      u_post = r_pre : 1 (summed)
      above_pre = e_post : 1 (summed)
  U2: {from: level2, to: error1, type: {predicts: {s2: s2_td}}, initial: {w: 0.05 * randn()}}

protocol:
  train:
    data: photos
    present: {retina.r: pixels}
    trials: patches
    batch: 40
    trial: [run: 200 ms, emit: learn]
  with_feedback:
    data: bars
    present: {retina.r: pixels}
    learn: false
    batch: all
    trial: [run: 2000 ms]
    record: {final: [error1.e]}

figures:
  fields: {mosaic: U1.w}
