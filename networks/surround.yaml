title: Surround suppression and figure-ground from predictive coding
about: |
  Nine modules of sparse causes predict overlapping patches of a photograph, and a second level
  predicts those causes. Each error neuron of the middle module then sees its favourite grating.
  Look at the responses: a surround of the same orientation makes the centre predictable and
  quiets the cell, a crossed one does not, and a surround alone does little. So a texture gives
  more response as a figure than as ground, but only once feedback has had time to act.
  Use your own pictures with --data photos=FOLDER.
source: |
  Rao and Ballard (1999), Nature Neuroscience 2:79, Fig. 6, which they compare with
  Zipser, Lamme and Schiller (1996), J. Neurosci. 16:7376

# The graph, tanh, the sparse prior, the adapting gains and the order of training are the paper's.
# It lists no constants for this network: the errors' variances are those of `rao_ballard`, and the
# rest were chosen for oriented fields and strong effects on these photographs. The prior has a scale,
# log(1 + r**2 / sigma2), because tanh can only predict causes that stay well below 1.
# The effects are weaker after training on foliage. Training on noise also gives suppression, but
# it depends much less on the surround's orientation.
dt: 1 ms
precision: single
parameters:
  image_variance: 0.02
  contrast: 0.2
  period: 4.5        # of the gratings, in pixels
  viewing: 400 ms
  patches1: 40000
  patches2: 60000
  learn1: 0
  learn2: 0
  haste: 1           # training needs only settled responses, so it shortens the time constants

data:
  photos: {bundled: photos, patch: 14, whiten: true, variance: image_variance}
  stimuli:           # 8 orientations x 4 phases; `inside` is the middle module's field
    samples: 32
    generate:
      angle: pi * (sample // 4) / 8
      phase: pi * (sample % 4) / 4
      x: {shape: [14, 14], formula: (col - 6.5) * cos(angle) - (row - 6.5) * sin(angle)}
      y: {shape: [14, 14], formula: (col - 6.5) * sin(angle) + (row - 6.5) * cos(angle)}
      inside: {shape: [14, 14], formula: abs(row - 6.5) < 4 and abs(col - 6.5) < 4}
      grating: {shape: [14, 14], formula: contrast * cos(2 * pi * y / period + phase)}
      crossed: {shape: [14, 14], formula: contrast * cos(2 * pi * x / period + phase)}
      bars: {shape: [14, 14], formula: grating * (cos(2 * pi * x / 7) > -0.8)}
      crossed_bars: {shape: [14, 14], formula: crossed * (cos(2 * pi * y / 7) > -0.8)}

types:
  sparse:            # each cause's gain adapts until its mean square is `goal`
    parameters: {time: null, alpha: null, sigma2: null, goal: null, learning: null}
    type: {value_unit: {tau: time / haste, prior: alpha / (1 + x**2 / sigma2)}}
    equations: |
      power : 1 (learned)
      gain : 1 (learned)
      length2 : 1
    initial: {power: goal, gain: 1}
    events:
      learn: |
        power += learning * 0.1 * (r**2 - power)
        gain *= (power / goal)**(learning * 0.002)
  tanh_error:
    parameters: {variance: null}
    equations: |
      e = (value - prediction) / variance : 1
      prediction = tanh(drive) : 1
      sent = (1 - prediction**2) * e : 1    # the error times the slope of tanh
      value : 1
      drive : 1
  learns:
    parameters: {eta: null}
    equations: |
      w : 1 (learned)
      drive_post = w * r_pre : 1 (summed)
      feedback_pre = w * sent_post : 1 (summed)
      length2_pre = w**2 : 1 (summed)
    initial: {w: randn() / sqrt(N_outgoing)}
    events:
      learn: w += eta / (1 + sample // 100 / 200) * sent_post * r_pre
      normalise: w *= gain_pre / sqrt(length2_pre)

groups:
  retina: {size: [14, 14], type: input}
  error0: {size: [9, 8, 8], type: {tanh_error: {variance: 1}}}
  level1: {size: [9, 32], type: {sparse: {time: 40 ms, alpha: 2.2, sigma2: 0.012, goal: 0.009, learning: learn1}}}
  error1: {size: [9, 32], type: {tanh_error: {variance: 10}}}
  level2: {size: 64, type: {sparse: {time: 5 ms, alpha: 0.63, sigma2: 0.0035, goal: 0.013, learning: learn2}}}

synapses:
  crop: {from: retina, to: error0, connect: {patches: true, stride: 3}, equations: "value_post = r_pre : 1 (summed)"}
  U1: {from: level1, to: error0, connect: modules, type: {learns: {eta: 42 * learn1}}}
  link: {from: level1, to: error1, type: error_link}
  U2: {from: level2, to: error1, type: {learns: {eta: 160 * learn2}}}

protocol:
  train_level1:
    data: photos
    present: {retina.r: pixels, level2.x: 0}
    trials: patches1
    batch: 100
    set: {learn1: 1, haste: 6}
    trial: [run: 40 ms, emit: learn, emit: normalise]
  train_level2:
    data: photos
    present: {retina.r: pixels}
    trials: patches2
    batch: 100
    set: {learn2: 1, haste: 6}
    trial: [run: 50 ms, emit: learn, emit: normalise]
  preference: &test    # without feedback, so that the choice favours no surround effect
    data: stimuli
    present: {retina.r: grating * inside, level2.x: 0}
    learn: false
    batch: all
    trial: [run: viewing]
    record: {final: [error1.e]}
    measures:
      best:
        value: argmax(abs(between(error1.e, neuron, 128, 159)), trial)
        about: The favourite grating of each error neuron in the middle module.
  centre_alone: &probe
    <<: *test
    present: {retina.r: grating * inside}
    record: {trace: [error1.e], every: 4 ms}
    measures: &response
      course: abs(at(between(error1.e, neuron, 128, 159), trial, preference.best))
      response: mean(between(course, time, viewing / 2, viewing), time)
  iso_surround:
    <<: *probe
    present: {retina.r: grating}
    measures: &change
      <<: *response
      change:
        value: 100 * (mean(response) / mean(centre_alone.response) - 1)
        about: The 32 cells' mean response, in percent above that to the centre alone.
      each_change: 100 * (response / centre_alone.response - 1)
  cross_surround: {<<: *probe, present: {retina.r: "where(inside, grating, crossed)"}, measures: *change}
  surround_alone: {<<: *probe, present: {retina.r: grating * (1 - inside)}, measures: *change}
  ground: {<<: *probe, present: {retina.r: bars}}
  figure:
    <<: *probe
    present: {retina.r: "where(inside, bars, crossed_bars)"}
    measures:
      <<: *response
      change:
        value: 100 * (mean(response) / mean(ground.response) - 1)
        about: The 32 cells' sustained response, in percent above that to the same bars as ground.
      each_change: 100 * (response / ground.response - 1)
      early_change:
        value: 100 * (mean(between(course, time, 0 ms, 20 ms)) / mean(between(ground.course, time, 0 ms, 20 ms)) - 1)
        about: The same in the first 20 ms.

figures:
  figure_ground:
    title: The same bars as figure and as ground
    about: The mean of the middle module's 32 error neurons. The pixels in their field are the same.
    curve:
      figure: mean(figure.course, neuron)
      ground: mean(ground.course, neuron)
      difference: mean(figure.course - ground.course, neuron)
    y_label: size of the error
  responses:
    title: A surround of the same orientation suppresses
    curve:
      centre alone: mean(centre_alone.course, neuron)
      same surround: mean(iso_surround.course, neuron)
      crossed surround: mean(cross_surround.course, neuron)
      surround alone: mean(surround_alone.course, neuron)
    y_label: mean size of the error
  cells:
    title: All 32 cells, beside the paper's single example
    panels:
      - title: Same surround
        histogram: iso_surround.each_change
        marks: {paper: -85.3}
        x_label: change from centre alone (%)
        y_label: cells
      - title: Crossed surround
        histogram: cross_surround.each_change
        marks: {paper: 19.1}
        x_label: change from centre alone (%)
        y_label: cells
  stimuli:
    title: Centre alone, same, crossed, surround alone, ground, figure
    mosaic: >
      at(stack(kind, data.grating * data.inside, data.grating, where(data.inside, data.grating, data.crossed),
      data.grating * (1 - data.inside), data.bars, where(data.inside, data.bars, data.crossed_bars)), trial, 16)
    columns: 6
  fields:
    title: What each cause of the middle module predicts
    mosaic: reshape(between(between(U1.w, source, 128, 159), target, 256, 319), target, 8, 8)
    columns: 8
