title: Temporal difference learning of a delayed reward
about: |
  A cue is followed by a reward. A neuron learns to predict all the reward still to come, from an
  error that behaves like the firing of dopamine neurons. Look at that error: over trials it moves
  back from the reward to the cue, and it dips below zero when an expected reward is left out.
source: Dayan and Abbott (2001), Theoretical Neuroscience, equations 9.6 and 9.10, figure 9.2, exercise 9.5

# The book's unit of time is a millisecond here. The reward lasts two steps, and so totals 2.
dt: 5 ms
parameters: {eps: 0.4, cue_at: 100 ms, reward_at: 200 ms, reward: 1, duration: 250 ms, lags: 30, trials: 100}

groups:
  memory:                                         # neuron i holds the cue of i steps ago, u(t - i)
    size: lags
    equations: |
      since_cue = timestep(t, dt) - timestep(cue_at, dt) : 1
      u = int(since_cue == i) : 1
      u_next = int(since_cue + 1 == i) : 1
  dopamine:
    size: 1
    equations: |
      since_reward = timestep(t, dt) - timestep(reward_at, dt) : 1
      r = reward * int(since_reward == 0 or since_reward == 1) : 1
      v : 1
      v_next : 1
      delta = r + v_next - v : 1                  # r(t) + v(t + 1) - v(t)

synapses:
  W:
    from: memory
    to: dopamine
    equations: |
      w : 1 (learned)
      v_post = w * u_pre : 1 (summed)
      v_next_post = w * u_next_pre : 1 (summed)
    every_step: w += eps * delta_post * u_pre

protocol:
  naive:
    learn: false
    reset: true
    trial: [run: duration]
    record: {trace: [dopamine.delta, dopamine.v]}
  train:
    trials: trials
    trial: [run: duration]
    record: {trace: [dopamine.delta]}
  trained:
    learn: false
    reset: true
    trial: [run: duration]
    record: {trace: [dopamine.delta, dopamine.v]}
  omitted:
    learn: false
    reset: true
    set: {reward: 0}
    trial: [run: duration]
    record: {trace: [dopamine.delta]}
    measures:
      peak_time_before: mean(argmax(naive.dopamine.delta, time))
      peak_time_after:
        value: mean(argmax(trained.dopamine.delta, time))
        about: One step before the cue, as delta(t) looks at v(t + 1).
      peak_after: max(trained.dopamine.delta)
      dip: {value: min(dopamine.delta), about: The error when the reward is left out.}

figures:
  error:
    title: The prediction error moves from the reward to the cue
    heatmap: train.dopamine.delta
    colour_label: delta
  trials:
    columns: 1
    panels:
      - title: Prediction error
        curve: {before learning: naive.dopamine.delta, after learning: trained.dopamine.delta}
        marks: {"cue, then reward": "stack(item, cue_at, reward_at)"}
        y_label: delta
      - title: Prediction error when the reward is left out
        curve: omitted.dopamine.delta
        marks: {"cue, then reward": "stack(item, cue_at, reward_at)"}
        y_label: delta
      - title: Predicted future reward
        curve: {before learning: naive.dopamine.v, after learning: trained.dopamine.v}
        marks: {"cue, then reward": "stack(item, cue_at, reward_at)"}
        y_label: v
