extends: backprop
title: A classifier that learns by feedback alignment
about: |
  Backpropagation without its transposed matrices: `delta` returns through fixed random weights.
  It still learns, because the forward weights turn towards the feedback weights, which makes the
  feedback useful. Watch the angle between them fall below 90 degrees.

synapses:
  W$k: {equations: "drive_post = w * r_pre : 1 (summed)"}
  B$k:
    each: {k: [2, top]}
    from: layer$k
    to: layer$(k - 1)
    equations: |
      w : 1 (constant)
      feedback_post = w * delta_pre : 1 (summed)
    initial: {w: randn() * sqrt(0.5 / N_post)}

protocol:
  learning:
    stages:
      test:
        record: {end: [W$top.w, B$top.w]}
        measures:
          misalignment:
            value: angle(W$top.w, transpose(B$top.w), target, source)
            about: Degrees between the last matrix and its feedback partner; 90 if unrelated.

figures:
  alignment:
    title: Forward weights turn towards the fixed feedback
    curve: misalignment
    x: coordinate(misalignment, repeat) + 1
    x_label: epoch
    y_label: angle between the matrices (degrees)
    y_range: [0, 90]
