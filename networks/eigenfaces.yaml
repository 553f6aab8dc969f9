title: Eigenfaces
about: |
  Hebbian neurons learn the principal components of a set of faces. Each is inhibited by those
  before it, so it learns the direction of greatest variance that they have left over. Look at the
  eigenfaces, and at how a face returns as they are added one by one to the average face.
  Use your own pictures with --data faces=FOLDER, and more eigenfaces with --set components=30.
source: Dayan and Abbott (2001), Theoretical Neuroscience, chapters 8 and 10 (Hebbian learning, PCA)

dt: 1 ms
parameters: {components: 8, passes: 160 + 5 * components, tau: 1 ms}

data:
  faces: {bundled: portraits}

groups:
  image:
    size: {like: faces.pixels}
    equations: |
      u : 1
      average : 1 (learned)
      x = u - average : 1
      prediction : 1
      missed = mean((x - prediction)**2) : 1
    events: {centre: average = u}                 # in a batch, a learned variable takes the mean
  cause:
    size: components
    equations: |
      dv/dt = (drive - inhibition - v) / tau : 1
      drive : 1
      inhibition : 1
      variance : 1 (learned)
      length2 : 1
    events: {gauge: variance = drive**2}

synapses:
  G:                                              # a column for each eigenface
    from: cause
    to: image
    type: unit_outgoing
    equations: |
      w : 1 (learned)
      drive_pre = w * x_post : 1 (summed)         # G' (u - average)
      prediction_post = w * v_pre : 1 (summed)    # u is about average + G v
    initial: {w: randn() / sqrt(N_post)}
    events: {learn: w = x_post * v_pre}           # the averaged Hebb rule, in one large step
  lateral:                                        # takes away what earlier causes predict; ends at 0
    from: cause
    to: cause
    connect: {where: i < j}
    equations: |
      m : 1 (learned)
      inhibition_post = m * v_pre : 1 (summed)
    events: {decorrelate: m = drive_post * drive_pre / variance_pre}

protocol:
  centre:
    data: faces
    present: {image.u: pixels}
    batch: all
    trial: [emit: [centre, gauge, decorrelate]]
  train:
    data: faces
    present: {image.u: pixels}
    epochs: passes
    batch: all
    trial:
      - run: components * tau                     # the inhibition works its way down the line
      - emit: [learn, normalise, gauge, decorrelate]
  test:
    data: faces
    present: {image.u: pixels}
    batch: all
    shuffle: true
    learn: false
    trial: [run: components * tau]
    record: {final: [cause.v, image.missed]}
    measures:
      explained:
        value: 1 - mean(image.missed) / mean(var(data.pixels, trial))
        about: The share of the faces' variance that the eigenfaces hold.
      cosines:
        value: abs(cosine(rename(rename(G.w, source, component), target, neuron),
          principal_components(data.pixels, trial, components), neuron))
        about: Of each eigenface with the principal component that an SVD gives.

figures:
  eigenfaces: {title: The eigenfaces in order, mosaic: G.w, columns: 4}
  reconstructions:
    title: Faces rebuilt from eigenfaces
    about: Each row adds the eigenfaces one by one to the average, and ends with the real face.
    mosaic: stack(source,
      image.average + cumsum(rename(first(cause.v, trial, 5), neuron, source) * rename(G.w, target, neuron), source),
      first(data.pixels, trial, 5))
    tile: neuron
  variance:
    title: The variance that each eigenface holds
    bars: 100 * var(cause.v, trial) / sum(var(data.pixels, trial))
    x_label: eigenface
    y_label: "% of the variance"
