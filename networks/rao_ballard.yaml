title: Endstopping from predictive coding
about: |
  Three modules of causes predict overlapping patches of a photograph, a second level predicts
  those causes, and error neurons carry what each prediction missed. Then the network sees bars.
  Look at the length tuning: the middle module's error neurons answer a short bar and fall quiet
  for a long one, because edges in photographs go on and so a long bar is predicted. Cut the
  feedback, or train on noise, and most of this endstopping is gone.
  Use your own pictures with --data photos=FOLDER.
source: Rao and Ballard (1999), Nature Neuroscience 2:79, Figs. 2 to 5

# Sizes and constants are the paper's, but for these:
# - Level 2 learns 20 times faster and decays 200 times less. With level 1's k2 and lambda its
#   weights shrink to nothing, unless the images are so strong that level 1 is very stiff.
# - The weights take one mean step for every 40 patches, where the paper takes 40.
# - Each level has its own time constant for the paper's k1, which moves no settled response.
# The paper gives no filter, window, image scale, starting weights or bar. The counts depend on
# them: with these, a module learns about six patterns, and each of its cells is a mixture of them.
dt: 1 ms
precision: single
parameters:
  tau1: 20 ms
  tau2: 3 ms
  s2_td: 10          # the variance of level 2's errors; level 1's is 1
  window_sd: 3
  centre_sd: 1.5
  surround_sd: 8
  variance: 0.3
  start: 0.005       # the SD of the starting weights
  feedback: 1
  length: 0          # of the bar
  patches: 8000
  noise_patches: patches

data:
  photos: {bundled: photos, patch: [16, 26], surround: [centre_sd, surround_sd], variance: variance}
  noise: {bundled: photos, control: noise, patch: [16, 26], surround: [centre_sd, surround_sd], variance: variance}

types:
  causes:
    parameters: {tau: null, alpha: null}    # alpha is the Gaussian prior's
    equations: |
      dr/dt = (drive - alpha * r) / tau : 1
      drive : 1
  predicts:
    parameters: {s2: null, k2: null, lam: null}
    equations: |
      w : 1 (learned)
      prediction_post = w * r_pre : 1 (summed)    # feedback, U r
      drive_pre = w * e_post / s2 : 1 (summed)    # feedforward, U' e
    initial: {w: start * randn()}
    events:
      learn: w += k2 / 1.015**(sample // 40) * (e_post * r_pre / s2 - lam * w)
      forget: w = start * randn()

groups:
  retina: {size: [16, 26], type: input}
  error0:
    size: [3, 16, 16]
    equations: |
      e = window * u - prediction : 1
      window = exp(-((row - 7.5)**2 + (col - 7.5)**2) / (2 * window_sd**2)) : 1
      u : 1
      prediction : 1
  level1: {size: [3, 32], type: {causes: {tau: tau1, alpha: 1}}}
  error1:
    size: [3, 32]
    equations: |
      e = u - feedback * prediction : 1
      u : 1
      prediction : 1
  level2: {size: 128, type: {causes: {tau: tau2, alpha: 0.05}}}

synapses:
  crop:
    from: retina
    to: error0
    connect: {patches: true, stride: [1, 5]}
    equations: "u_post = r_pre : 1 (summed)"
  U1: {from: level1, to: error0, connect: modules, type: {predicts: {s2: 1, k2: 1, lam: 0.02}}}
  compare:
    from: level1
    to: error1
    connect: one_to_one
    equations: |
      u_post = r_pre : 1 (summed)
      drive_pre = -e_post / s2_td : 1 (summed)    # an error pulls its cause towards the prediction
  U2: {from: level2, to: error1, type: {predicts: {s2: s2_td, k2: 20, lam: 0.0001}}}

protocol:
  untrained: &bars
    learn: false
    reset: true
    sweep: {length: {from: 1, to: 26, step: 1}}
    present:    # a dark bar, 2 pixels thick
      retina.r: -int(abs(row - 7.5) < 1) * clip((length + 1) / 2 - abs(col - 12.5), 0, 1)
    trial: [run: 1000 ms]
    record: {final: [error1.e]}
    measures:
      tuning:
        value: abs(between(first(error1.e, trial), neuron, 32, 63))
        about: The size of each error in the middle module.
      endstopping:
        value: 100 * (1 - mean(between(tuning, length, 19, 26), length) / max(tuning, length))
        about: How far the response to bars over 18 pixels long lies below the peak, in percent.
      endstopped:
        value: count(endstopping > 50, neuron)
        about: Of 32. The paper has 28 with feedback and 5 without.
      best_length: mean(argmax(tuning, length), neuron)
  train_on_noise: &training
    data: noise
    present: {retina.r: pixels}
    trials: noise_patches
    batch: 40
    trial: [run: 200 ms, emit: learn]
  after_noise: *bars
  start_again: {trial: [emit: forget]}
  train: {<<: *training, data: photos, trials: patches}
  with_feedback: *bars
  without_feedback: {<<: *bars, set: {feedback: 0}}

figures:
  length_tuning:
    title: Length tuning of the middle module's 32 error neurons
    curve:
      with feedback: mean(with_feedback.tuning, neuron)
      feedback cut: mean(without_feedback.tuning, neuron)
    x_label: bar length (pixels)
    y_label: mean size of the error
  cells:
    title: Each of those cells, as a share of its peak
    panels:
      - title: With feedback
        heatmap: with_feedback.tuning / max(with_feedback.tuning, length)
        colour_range: [0, 1]
        y_label: bar length (pixels)
      - title: Feedback cut
        heatmap: without_feedback.tuning / max(without_feedback.tuning, length)
        colour_range: [0, 1]
        y_label: bar length (pixels)
  endstopped:
    title: Endstopping needs feedback and photographs
    bars:
      with feedback: with_feedback.endstopped
      feedback cut: without_feedback.endstopped
      untrained: untrained.endstopped
      trained on noise: after_noise.endstopped
    reference: {"paper, with feedback": 28, "paper, feedback cut": 5}
    y_label: endstopped cells, of 32
  correlations:
    title: Edges in photographs go on
    about: Along and across each filtered patch's dominant orientation.
    curve:
      photographs, along: oriented_autocorrelation(photos.pixels, sample)
      photographs, across: oriented_autocorrelation(photos.pixels, sample, 90)
      noise, along: oriented_autocorrelation(noise.pixels, sample)
      noise, across: oriented_autocorrelation(noise.pixels, sample, 90)
    x_label: distance (pixels)
    y_label: correlation
  fields:
    title: What each cause of the middle module predicts
    mosaic: reshape(between(between(U1.w, source, 32, 63), target, 256, 511), target, 16, 16)
    columns: 8
