types:
  input:
    about: Holds what is presented, as its rate.
    equations: "r : 1"

  linear:
    about: The rate is the summed input, at once.
    equations: |
      r = drive : 1
      drive : 1

  biased:
    about: The summed input plus a learned bias; the base of the units below.
    equations: |
      x = drive + b : 1
      drive : 1
      b : 1 (learned)

  logistic:
    about: A rate from 0 to 1. `slope` is its derivative.
    type: biased
    equations: |
      r = 1 / (1 + exp(-x)) : 1
      slope = r * (1 - r) : 1

  tanh:
    about: A rate from -1 to 1. `slope` is its derivative.
    type: biased
    equations: |
      r = tanh(x) : 1
      slope = 1 - r**2 : 1

  rectified:
    about: A rate that is never negative. `slope` is its derivative.
    type: biased
    equations: |
      r = maximum(x, 0) : 1
      slope = int(x > 0) : 1

  threshold_unit:
    about: +1 from zero upwards, and -1 below.
    type: biased
    equations: "r = where(x >= 0, 1, -1) : 1"

  softmax:
    about: Rates that add up to 1 over the group.
    type: biased
    equations: |
      odds = exp(x - max(x)) : 1
      r = odds / sum(odds) : 1

  winner_take_all:
    about: 1 for the most driven neuron, the first of several, and 0 for the others.
    type: biased
    equations: "r = int(i == min(where(x == max(x), i, N))) : 1"

  leaky:
    about: The rate follows the summed input with a time constant.
    parameters: {tau: 10 ms}
    equations: |
      dr/dt = (drive - r) / tau : 1
      drive : 1

  prediction_error:
    about: What the summed prediction misses of the input `u`.
    equations: |
      r = u - prediction : 1
      u : 1
      prediction : 1

  poisson:
    about: Fires at random, at a `rate` that is initial, presented or summed.
    equations: "rate : Hz"
    threshold: rand() < rate * dt

  integrate_and_fire:
    about: A leaky integrate-and-fire neuron; `drive` is its input current times its resistance.
    parameters: {tau_m: 20 ms, v_rest: -70 mV, v_threshold: -50 mV, v_reset: -70 mV, pause: 2 ms}
    equations: |
      dv/dt = (v_rest - v + drive) / tau_m : volt (unless refractory)
      drive : volt
    initial: {v: v_rest}
    threshold: v > v_threshold
    reset: v = v_reset
    refractory: pause
