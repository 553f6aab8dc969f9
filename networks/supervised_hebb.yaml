title: Supervised Hebbian learning, and how much it can store
about: |
  A teacher sets each cell's output while patterns are shown. With a decay, Hebb's rule brings the
  weights to the input-output correlation over alpha. Each row of cells is taught ten patterns more
  than the row before, and then has to recall them. Patterns interfere, so recall falls as
  Phi(sqrt(Nu / (Ns - 1))) for Ns random patterns on Nu inputs. Try --data patterns=FILE: correlated
  patterns of your own interfere more.
source: Dayan and Abbott (2001), Theoretical Neuroscience, equations 8.45 and 8.50

dt: 1 ms
parameters: {alpha: 0.5, tau: 2.5 ms, Nu: 100, rows: 20, cells: 40, steps: 60}

data:
  patterns:
    samples: 10 * rows
    limit: 10 * rows
    in_order: true
    generate:
      u: {shape: Nu, formula: sign(randn())}
    fields:    # +1 or -1 at random for the patterns that a row is taught, and 0 for the others
      taught: {shape: [rows, cells], formula: sign(randn()) * int(sample < 10 * (row + 1))}

groups:
  input: {size: {like: patterns.u}, equations: "u : 1"}
  output:
    size: [rows, cells]
    equations: |
      taught : 1
      drive : 1
      v = where(drive >= 0, 1, -1) : 1

synapses:
  W:
    from: input
    to: output
    equations: |
      drive_post = w * u_pre : 1 (summed)
      dw/dt = (taught_post * u_pre - alpha * w) / tau : 1 (learned)

protocol:
  train:    # A batch of all patterns makes the rule tau dw/dt = <v u> - alpha w.
    data: patterns
    present: {input.u: u, output.taught: taught}
    epochs: steps
    batch: all
    trial: [run: 1 ms]
  recall:
    data: patterns
    present: {input.u: u}
    batch: all
    learn: false
    trial: []
    record: {final: [output.v]}
    measures:
      weight_error:
        value: norm(W.w - outer(data.taught, data.u, trial) / alpha) / norm(W.w)
        about: The relative distance of the weights from <v u> / alpha.
      stored: mean(count(unflatten(data.taught), trial), col)
      recalled: mean(count(unflatten(output.v == data.taught), trial), col) / stored
      theory: normal_cdf(sqrt(size(first(data.u, trial)) / (stored - 1)))
      largest_gap: max(abs(recalled - theory))

figures:
  recall:
    panels:
      - title: Recall falls as patterns are added
        curve: {theory: theory}
        points: {network: recalled}
        x: stored
        x_label: patterns stored, Ns
        y_label: share recalled
      - title: The weights of one cell
        scatter: last(W.w, target)
        x: last(outer(data.taught, data.u, trial), target) / alpha
        x_label: <v u> / alpha
        y_label: learned weight
