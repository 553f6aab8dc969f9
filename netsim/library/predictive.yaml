# Pieces of a predictive hierarchy. Value units hold `x` and send `r`; error units send `e`.
types:
  value_unit:
    about: Moves to explain the errors that it feeds, against its own error and a pull towards 0.
    parameters: {tau: 10 ms, prior: 0}
    equations: |
      dx/dt = (feedback - own_error - prior * x) / tau : 1
      r = x : 1
      feedback : 1
      own_error : 1

  error_unit:
    about: What the summed prediction misses of `value`, divided by the variance.
    parameters: {variance: 1}
    equations: |
      e = (value - prediction) / variance : 1
      value : 1
      prediction : 1

  error_link:
    about: From value units to their own error units, one to one and both ways.
    connect: one_to_one
    equations: |
      value_post = x_pre : 1 (summed)
      own_error_pre = e_post : 1 (summed)

  predicts:
    about: From value units to the error units that they predict. One matrix serves both ways.
    equations: |
      w : 1 (learned)
      prediction_post = w * r_pre : 1 (summed)
      feedback_pre = w * e_post : 1 (summed)
