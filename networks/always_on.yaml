title: Predictive coding that is always on
about: |
  Image patches stream in. Nothing is reset, batched or switched: error neurons, causes, thresholds
  and two separate matrices all follow their differential equations at once. The matrices start
  unrelated, come into alignment, and grow oriented fields. Beside them, copies of a two-neuron
  loop show how long a conduction delay may be before prediction and error chase each other.
  Use your own pictures with --data photos=FOLDER.
source: Sparse coding of Olshausen and Field (1996), Nature 381:607, with every variable in continuous time

dt: 1 ms
precision: single
parameters:
  tau: 20 ms
  tau_error: 5 ms
  tau_w: 2 s
  decay: 0.003              # holds the weights' size, in place of a normalisation
  tau_theta: 10 s
  activity: 0.04            # the share of time for which a cause should fire
  patch: 10
  causes: 64
  glance: 40 ms
  patches: 100000
  loops: 16
  spacing: 2 ms             # between their delays
  gain: 2                   # round each of the loops

data:
  photos: {bundled: photos, patch: patch, whiten: true}

types:
  slow_error:
    equations: |
      de/dt = (u - prediction - e) / tau_error : 1
      u : 1
      prediction : 1
  cause:
    equations: |
      dx/dt = (drive - x) / tau : 1
      r = maximum(x - theta, 0) : 1
      drive : 1

groups:
  error: {size: [patch, patch], type: slow_error}
  v1:
    size: causes
    type: cause
    equations: "dtheta/dt = (int(r > 0) - activity) / tau_theta : 1 (learned)"
  loop_error: {size: loops, type: slow_error, initial: {u: 1}}
  loop_cause: {size: loops, type: cause, equations: "theta = 0 : 1"}

synapses:
  # The two synapses of a pair see the same two neurons, so their difference only decays.
  up:
    from: error
    to: v1
    equations: |
      drive_post = w * e_pre : 1 (summed)
      dw/dt = (e_pre * r_post - decay * w) / tau_w : 1 (learned)
    initial: {w: randn() / patch}
  down:
    from: v1
    to: error
    equations: |
      prediction_post = w * r_pre : 1 (summed)
      dw/dt = (e_post * r_pre - decay * w) / tau_w : 1 (learned)
    initial: {w: randn() / patch}

  # Each loop is one error neuron and one cause, with the round trip's whole delay on the way down.
  loop_up:
    from: loop_error
    to: loop_cause
    connect: one_to_one
    equations: "drive_post = gain * e_pre : 1 (summed)"
  loop_down$k:
    each: {k: [0, loops - 1]}
    from: loop_cause
    to: loop_error
    connect: {where: i == $k and j == $k}
    delay: $k * spacing
    equations: "prediction_post = r_pre : 1 (summed)"

protocol:
  delays:
    trial: [run: 2 s]
    record: {trace: [loop_cause.r]}
    measures:
      early: {keep: false, value: "std(between(loop_cause.r, time, 1 s, 1.5 s), time, trial)"}
      swing: {keep: false, value: "std(between(loop_cause.r, time, 1.5 s, 2 s), time, trial)"}
      delay: {keep: false, value: "coordinate(swing, neuron) * spacing"}
      onset:
        value: min(where(swing > maximum(0.9 * early, 0.01), delay, inf * ms))
        about: The shortest delay at which the oscillation does not die away.
      # Linear theory: (1 + s tau)(1 + s tau_error) + gain exp(-s delay) = 0 has a root s = i omega.
      squares: {keep: false, value: tau**2 + tau_error**2}
      omega:
        keep: false
        value: sqrt(2 * (gain**2 - 1) / (squares + sqrt(squares**2 + 4 * (gain**2 - 1) * (tau * tau_error)**2)))
      predicted_onset:
        value: (pi - arctan(omega * tau) - arctan(omega * tau_error)) / omega
        about: In continuous time. Euler's steps bring the onset forward by about 2 dt.
  train:
    data: photos
    present: {error.u: pixels}
    trials: patches
    reset: false
    trial: [run: glance]
    record: {final: [up.w, down.w], every_trials: ceil(patches / 50)}
    measures:
      misalignment:
        value: angle(state(up.w), transpose(state(down.w)), target, source)
        about: Degrees between the two matrices at the end; 90 if unrelated.
      gabor_share:
        value: mean(gabor_energy(state(up.w)) >= 0.8)
        about: The share of fields in which a Gabor explains 80% of the energy.

figures:
  fields:
    panels:
      - {title: Feedforward weights, mosaic: state(up.w)}
      - {title: Feedback weights, mosaic: state(down.w)}
  alignment:
    title: The two matrices come into alignment
    curve: angle(up.w, transpose(down.w), target, source)
    x_label: patches seen
    y_label: angle between the matrices (degrees)
  delays:
    stage: delays
    panels:
      - title: Where the loop starts to oscillate
        curve: {simulated: swing}
        x: delay
        marks: {theory (continuous time): predicted_onset}
        x_label: delay of the round trip
        y_label: lasting swing of the rate (SD)
      - title: The answer to a step of input
        curve:
          no delay: between(at(loop_cause.r, neuron, 0), time, 0 s, 0.4 s)
          half the longest: between(at(loop_cause.r, neuron, loops // 2), time, 0 s, 0.4 s)
          the longest: between(at(loop_cause.r, neuron, -1), time, 0 s, 0.4 s)
        y_label: rate
        y_range: [0, 2.2]
