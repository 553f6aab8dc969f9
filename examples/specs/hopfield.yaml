title: A Hopfield network restores damaged patterns
about: >
  Five random patterns of +1 and -1 are stored by Hebb's rule. Each is then shown with a fifth of
  its pixels flipped, and let go. The energy falls until the stored pattern is back.
dt: 1 ms
parameters: {side: 12, stored: 5, damage: 0.2, tau: 10 ms, gain: 10}

data:
  patterns:
    samples: stored
    generate:
      clean: {shape: [side, side], formula: sign(rand() - 0.5)}
      cue: {shape: [side, side], formula: clean * sign(rand() - damage)}

groups:
  cells:
    size: [side, side]
    equations: |
      dr/dt = (tanh(gain * drive) - r) / tau : 1
      energy = -sum(r * drive) / (2 * N) : 1
      drive : 1

synapses:
  W:
    from: cells
    to: cells
    connect: {where: i != j}
    type: [weights, {hebb: {eta: 1 / side**2}}]

protocol:
  store:
    data: patterns
    present: {cells.r: clean}
    trial: [emit: learn]
  recall:
    data: patterns
    present: {cells.r: cue}
    trial: [release: [cells.r], run: 60 ms]
    record: {final: [cells.r], trace: [cells.energy]}
    measures:
      right_before: mean(data.cue == data.clean)
      right_after: mean(sign(cells.r) == data.clean)

figures:
  recall:
    columns: 1
    panels:
      - {mosaic: data.clean, columns: 5, title: Stored}
      - {mosaic: data.cue, columns: 5, title: Shown}
      - {mosaic: cells.r, columns: 5, title: Recalled}
  energy:
    curve: cells.energy
    title: The energy falls during recall
    y_label: Energy per neuron
