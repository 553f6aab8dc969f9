# Rules change `w` by `eta` times their term on the event `learn`.
types:
  weights:
    about: Learned weights that sum `pre` into the target's `into`.
    parameters: {pre: r_pre, into: drive}
    equations: |
      w : 1 (learned)
      into_post = w * pre : 1 (summed)

  hebb:
    about: Cells that fire together wire together.
    parameters: {eta: null, pre: r_pre, post: r_post}
    equations: "w : 1 (learned)"
    events: {learn: w += eta * post * pre}

  oja:
    about: Hebb's rule with a decay that brings the squared length to 1 / alpha.
    parameters: {eta: null, alpha: 1, pre: r_pre, post: r_post}
    equations: "w : 1 (learned)"
    events: {learn: w += eta * post * (pre - alpha * post * w)}

  bcm:
    about: Strengthens above the threshold `theta`, and weakens below it.
    parameters: {eta: null, pre: r_pre, post: r_post, theta: theta_post}
    equations: "w : 1 (learned)"
    events: {learn: w += eta * post * (post - theta) * pre}

  sliding_threshold:
    about: For a group under `bcm`; a threshold that follows the mean squared rate.
    parameters: {eta_theta: null, r: r}
    equations: "theta : 1 (learned)"
    events: {learn: theta += eta_theta * (r**2 - theta)}

  delta:
    about: The error of the target times the rate of the source.
    parameters: {eta: null, pre: r_pre, error: error_post}
    equations: "w : 1 (learned)"
    events: {learn: w += eta * error * pre}

  three_factor:
    about: Hebb's rule, gated by a modulator such as a reward prediction error.
    parameters: {eta: null, pre: r_pre, post: r_post, modulator: modulator_post}
    equations: "w : 1 (learned)"
    events: {learn: w += eta * modulator * post * pre}

  stdp:
    about: Spike-timing-dependent plasticity over all pairs, with weights from 0 to `w_max`.
    parameters: {tau_plus: 20 ms, tau_minus: 20 ms, a_plus: 0.005, a_minus: 0.00525, w_max: 1}
    equations: |
      w : 1 (learned)
      dsource_trace/dt = -source_trace / tau_plus : 1 (event-driven, transient)
      dtarget_trace/dt = -target_trace / tau_minus : 1 (event-driven, transient)
    on_pre: |
      source_trace += a_plus
      w = clip(w - w_max * target_trace, 0, w_max)
    on_post: |
      target_trace += a_minus
      w = clip(w + w_max * source_trace, 0, w_max)
