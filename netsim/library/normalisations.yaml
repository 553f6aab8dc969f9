# Those that need a sum act on the event `normalise`, to be emitted after `learn`.
# Weights that are all 0 cannot be scaled, and stay 0.
types:
  bounded:
    about: Keeps the weights between two bounds; list it after the rule.
    parameters: {w_min: 0, w_max: 1}
    events: {learn: "w = clip(w, w_min, w_max)"}

  unit_incoming:
    about: Scales each target's weights to length 1. The target declares `length2`.
    parameters: {length2: length2}
    equations: "length2_post = w**2 : 1 (summed)"
    events: {normalise: "w /= sqrt(where(length2_post == 0, 1, length2_post))"}

  unit_outgoing:
    about: Scales each source's weights to length 1. The source declares `length2`.
    parameters: {length2: length2}
    equations: "length2_pre = w**2 : 1 (summed)"
    events: {normalise: "w /= sqrt(where(length2_pre == 0, 1, length2_pre))"}

  divisive:
    about: Scales each target's weights to add up to `budget`. The target declares `total`.
    parameters: {budget: 1, total: total}
    equations: "total_post = w : 1 (summed)"
    events: {normalise: "w *= where(w == 0, 1, budget / total_post)"}

  subtractive:
    about: Shifts each target's weights to add up to `budget`. The target declares `total`.
    parameters: {budget: 1, total: total}
    equations: "total_post = w : 1 (summed)"
    events: {normalise: w -= (total_post - budget) / N_incoming}
