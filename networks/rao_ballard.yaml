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
# - Level 2 learns 20 times faster and decays 200 times less. With level 1's k2 and lambda it
#   predicts too little, unless the images are so strong that level 1 is very stiff.
# - The weights take one mean step for every 40 patches, where the paper takes 40.
# - Each level has its own time constant for the paper's k1, which moves no settled response.
# The paper gives no filter, window, image scale, starting weights or bar, and the counts are
# sensitive to them, to the learning rate and to the length of training: an approximate calculation
# for fully converged weights gives about 13. With these, a module learns about six patterns, and
# each of its cells is a mixture of them. A cell's response is the size of its signed error.
dt: 1 ms
precision: single
parameters:
  tau1: 20 ms
  tau2: 3 ms
  window_sd: 3
  centre_sd: 1.5
  surround_sd: 8
  image_variance: 0.3
  start: 0.005       # the SD of the starting weights
  length: 0          # of the bar
  settling: 200 ms   # for a patch
  viewing: 1000 ms   # for a bar
  patches: 8000
  noise_patches: patches

data:
  photos: {bundled: photos, patch: [16, 26], surround: [centre_sd, surround_sd], variance: image_variance}
  noise: {bundled: photos, control: noise, patch: [16, 26], surround: [centre_sd, surround_sd], variance: image_variance}

types:
  learns:
    type: predicts
    parameters: {k2: null, lam: null}
    initial: {w: start * randn()}
    events:
      learn: w += k2 / 1.015**(sample // 40) * (e_post * r_pre - lam * w)
      forget: w = start * randn()

# Causes:  tau dr/dt = U' e_below - e_own - prior r
# Errors:  e = (value - U r_above) / variance
groups:
  retina: {size: [16, 26], type: input}
  error0: {size: [3, 16, 16], type: {error_unit: {variance: 1}}}
  level1: {size: [3, 32], type: {value_unit: {tau: tau1, prior: 1}}}
  error1: {size: [3, 32], type: {error_unit: {variance: 10}}}
  level2: {size: 128, type: {value_unit: {tau: tau2, prior: 0.05}}}

synapses:
  window:
    from: retina
    to: error0
    connect: {patches: true, stride: [1, 5]}
    equations: |
      value_post = r_pre * exp(-((row_post - 7.5)**2 + (col_post - 7.5)**2) / (2 * window_sd**2)) : 1 (summed)
  U1: {from: level1, to: error0, connect: modules, type: {learns: {k2: 1, lam: 0.02}}}
  link: {from: level1, to: error1, type: error_link}
  U2: {from: level2, to: error1, type: {learns: {k2: 20, lam: 0.0001}}}

protocol:
  untrained: &bars
    learn: false
    reset: true
    sweep: {length: {from: 1, to: 26, step: 1}}
    present:    # a dark bar, 2 pixels thick
      retina.r: &bar -int(abs(row - 7.5) < 1) * clip((length + 1) / 2 - abs(col - 12.5), 0, 1)
    trial: [run: viewing]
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
    trial: [run: settling, emit: learn]
    measures:
      correlation:
        value: at(oriented_autocorrelation(data.pixels, trial), lag, 10)
        about: Between pixels 10 apart along each patch's dominant orientation.
  after_noise: *bars
  start_again: {trial: [emit: forget]}
  train: {<<: *training, data: photos, trials: patches}
  with_feedback: *bars
  without_feedback: {<<: *bars, present: {retina.r: *bar, level2.x: 0}}    # silences level 2

figures:
  length_tuning:
    title: Length tuning of the middle module's 32 error neurons
    curve:
      with feedback: mean(with_feedback.tuning, neuron)
      feedback cut: mean(without_feedback.tuning, neuron)
    x_label: bar length (pixels)
    y_label: mean size of the error
  cells:
    title: Each error neuron's length tuning, as a share of its peak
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
