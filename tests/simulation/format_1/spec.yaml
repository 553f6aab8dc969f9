netsim: 1
parameters:
  steps: 12
  trials: 6
  batch: 3
  gain: 1
dt: 1 ms
data:
  drives:
    generate:
      level:
        formula: 1 + rand()
        shape: 4
    samples: 5
groups:
  cells:
    equations: |-
      dv/dt = (gain * u - v) / (3*ms) + 0.2 * xi / sqrt(ms) : 1
      u : 1
    initial:
      v: rand()
    size: 4
    threshold: v > 1
    reset: v = 0
    refractory: 2 ms
  reader:
    equations: |-
      dr/dt = (drive - r) / (5*ms) : 1
      drive : 1
    size: 2
synapses:
  S:
    equations: 'w : 1 (learned)'
    initial:
      w: 0.1
    from: cells
    to: cells
    connect:
      p: 0.6
    delay: (1 + i) * ms
    on_pre: |-
      v_post += w
      w += 0.01 * v_post
  R:
    equations: 'drive_post = v_pre : 1 (summed)'
    from: cells
    to: reader
    delay: 3 ms
protocol:
  loop:
    repeat: 2
    stages:
      train:
        data: drives
        present:
          cells.u: level
        trials: trials
        shuffle: true
        batch: batch
        trial:
        - run: steps * ms
        - run: 3 ms
        record:
          trace: [cells.v, reader.r]
          every: 2 ms
          final: [S.w]
          end: [S.w]
          spikes: [cells]
      rest:
        trial:
        - run: 9 ms
        record:
          trace: [reader.r]
          spikes: [cells]
seed: 0
made_with:
  engine: compiled
  threads: '1'
  python: 3.11.7
  netsim: not installed
  brian2: 2.9.0
  numba: 0.68.1
  numpy: 2.3.5
  scipy: 1.17.1
