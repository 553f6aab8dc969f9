title: A face detector from one neuron
about: |
  One neuron looks for a hyperplane with faces on one side and everything else on the other. It is
  a perceptron with a smooth threshold, so its output is a probability and it also learns from narrow
  successes. Look at the weights, and at how the two classes of unseen pictures fall on either side
  of zero. Use --data faces=PATH for a folder with a subfolder for each of two classes, or an array
  file with labels. The output stands for the second class in sorted order.
source: The face detection example of CSE/NB 528, lecture 13; pictures from Labeled Faces in the Wild

parameters: {eps: 0.03, decay: 0.003, pictures: 100000}

data:
  faces:
    bundled: faces
    fields:
      pixels: {standardise: sample}    # Brightness and contrast say nothing about faces.
      label: {classes: 2}
    split: {validation: 0.2, test: 0.2}    # Data with a test part of its own keeps it.

groups:
  retina: {size: {like: faces.pixels}, equations: "u : 1"}
  detector:
    size: 1
    equations: |
      v = 1 / (1 + exp(mu - drive)) : 1
      vd : 1    # 1 for a face, else 0
      drive : 1
      mu : 1 (learned)
      rate = eps / (1 + updates / 1000) : 1
    events: {learn: mu -= 10 * rate * (vd - v)}    # Faster, to keep up with hundreds of weights.

synapses:
  W:
    from: retina
    to: detector
    equations: |
      w : 1 (learned)
      drive_post = w * u_pre : 1 (summed)
    # The perceptron's rule, here the gradient of the log likelihood, with a decay against overfitting.
    events: {learn: w += rate_post * ((vd_post - v_post) * u_pre - decay * w)}

protocol:
  train:
    data: faces.train
    present: {retina.u: pixels, detector.vd: label}
    trials: pictures
    shuffle: true
    batch: 20
    trial: [emit: learn]
    record: {final: [detector.v]}
  validation: &answer
    data: faces.validation
    present: {retina.u: pixels}
    batch: 100
    learn: false
    trial: []
    record: {final: [detector.v, detector.drive]}
    measures:
      accuracy: mean((detector.v > 0.5) == data.label)
      accuracy_by_class: mean_by(mean((detector.v > 0.5) == data.label, neuron), data.label, trial)
  test: {<<: *answer, data: faces.test}

figures:
  detector:
    stage: validation
    about: Class 1 is the second in sorted order. In the bundled pictures, those are the faces.
    panels:
      - {title: The weights, mosaic: W.w}
      - title: Pictures held out from training
        histogram:
          class 0: keep(detector.drive - detector.mu, trial, data.label == 0)
          class 1: keep(detector.drive - detector.mu, trial, data.label == 1)
        bins: 25
        marks: {boundary: 0}
        x_label: w.u - mu
  learning:
    stage: train
    title: Learning curve
    curve: block_mean((detector.v - data.label)**2, trial, 500)
    log: both
    y_label: mean squared error
