# Each moves the variable `w` along `change` on the event `learn`. For a bias, give `w: b`.
types:
  descent:
    about: A plain step.
    parameters: {eta: null, change: null, w: w}
    equations: "w : 1 (learned)"
    events: {learn: w += eta * change}

  momentum:
    about: A step along a running sum of the changes.
    parameters: {eta: null, change: null, w: w, inertia: 0.9}
    equations: |
      w : 1 (learned)
      w_change : 1 (learned)
      w_velocity : 1 (learned)
    events:
      learn: |
        w_change = change
        w_velocity = inertia * w_velocity + w_change
        w += eta * w_velocity

  adam:
    about: Kingma and Ba's Adam. Each `fill` is the share of its average that has been filled.
    parameters: {eta: null, change: null, w: w, beta1: 0.9, beta2: 0.999, epsilon: 1e-8}
    equations: |
      w : 1 (learned)
      w_change : 1 (learned)
      w_mean : 1 (learned)
      w_square : 1 (learned)
      w_mean_fill : 1 (learned)
      w_square_fill : 1 (learned)
    events:
      learn: |
        w_change = change
        w_mean = beta1 * w_mean + (1 - beta1) * w_change
        w_square = beta2 * w_square + (1 - beta2) * w_change**2
        w_mean_fill = beta1 * w_mean_fill + (1 - beta1)
        w_square_fill = beta2 * w_square_fill + (1 - beta2)
        w += eta * w_mean / (w_mean_fill * (sqrt(w_square / w_square_fill) + epsilon))

  clocked_adam:
    about: Adam whose step number is `updates` + 1, which spares two values for each weight.
    parameters: {eta: null, change: null, w: w, beta1: 0.9, beta2: 0.999, epsilon: 1e-8}
    equations: |
      w : 1 (learned)
      w_change : 1 (learned)
      w_mean : 1 (learned)
      w_square : 1 (learned)
    events:
      learn: |
        w_change = change
        w_mean = beta1 * w_mean + (1 - beta1) * w_change
        w_square = beta2 * w_square + (1 - beta2) * w_change**2
        w += eta / (1 - beta1**(updates + 1)) * w_mean / (sqrt(w_square * (1 / (1 - beta2**(updates + 1)))) + epsilon)
