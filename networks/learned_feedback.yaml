extends: predictive_classifier
title: Predictive coding with separate, learned feedback weights
about: |
  The predictive classifier without its transposed matrices. Errors return through synapses of
  their own, which start at random and learn by the same local rule. A forward synapse and its
  partner see the same two neurons, so they change alike, and decay wears away how they differed.
  Watch the angle between the matrices fall. With --set decay=20 it nearly closes, at some cost in
  accuracy.
source: After Whittington and Bogacz (2017), Neural Comput. 29:1229

synapses:
  W$k: {equations: "prediction_post = w * r_pre : 1 (summed)"}
  B$k:
    each: {k: [2, top]}
    from: error$k
    to: layer$(k - 1)
    type: {plastic: {term: e_pre * r_post}}
    equations: "feedback_post = w * e_pre : 1 (summed)"
    initial: {w: randn() * sqrt(0.02 / N_post)}

protocol:
  start$k: null
  compare: null
  learning:
    stages:
      test:
        record: {end: [W$top.w, B$top.w]}
        measures:
          misalignment:
            value: angle(W$top.w, transpose(B$top.w), target, source)
            about: Degrees between the last matrix and its feedback partner; 90 if unrelated.

figures:
  angle: null
  alignment:
    title: Forward and feedback weights come into line
    curve: misalignment
    x: coordinate(misalignment, repeat) + 1
    x_label: epoch
    y_label: angle between the matrices (degrees)
    y_range: [0, 90]
