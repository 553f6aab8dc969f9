title: A ring attractor remembers a direction
about: >
  Cells on a ring excite their neighbours and inhibit the rest. A brief cue raises a bump of
  activity, which stays where it is after the cue has gone.
dt: 1 ms
parameters: {cells: 64, tau: 10 ms, excitation: 10, inhibition: 2}

data:
  cues:
    samples: 8
    generate:
      direction: 2 * pi * (sample - 3.5) / 8
      bump: {shape: cells, formula: exp(4 * (cos(2 * pi * i / cells - pi - direction) - 1))}

groups:
  ring:
    size: cells
    equations: |
      dr/dt = (tanh(maximum(drive + cue, 0)) - r) / tau : 1
      preferred = 2 * pi * i / N - pi : 1
      drive : 1
      cue : 1

synapses:
  W:
    from: ring
    to: ring
    equations: |
      w = (excitation * cos(preferred_post - preferred_pre) - inhibition) / N_pre : 1
      drive_post = w * r_pre : 1 (summed)

protocol:
  remember:
    data: cues
    present: {ring.cue: bump}
    trial: [run: 50 ms, release: [ring.cue], run: 450 ms]
    record: {trace: [ring.r], every: 5 ms, final: [ring.r, ring.preferred]}
    measures:
      remembered: >
        arctan2(dot(ring.r, sin(ring.preferred), neuron), dot(ring.r, cos(ring.preferred), neuron))
      worst_error: max(abs(remembered - data.direction))
      height: min(max(ring.r, neuron))

figures:
  bump:
    heatmap: at(trace(ring.r), trial, 2)
    title: The cue ends at 50 ms
    colour_label: Rate
  memory:
    curve: ring.r
    x: neuron
    y_label: Rate
    title: The ring 450 ms after each of eight cues
