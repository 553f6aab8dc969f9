"""Small networks with everything that a checkpoint must hold, and a comparison of results."""

import numpy as np

SPIKING = """
dt: 1 ms
parameters: {steps: 12, trials: 6, batch: 1, gain: 1}
data:
  drives: {samples: 5, generate: {level: {shape: 4, formula: 1 + rand()}}}
groups:
  cells:
    size: 4
    equations: |
      dv/dt = (gain * u - v) / (3*ms) + 0.2 * xi / sqrt(ms) : 1
      u : 1
    initial: {v: rand()}
    threshold: v > 1
    reset: v = 0
    refractory: 2 ms
  reader:
    size: 2
    equations: |
      dr/dt = (drive - r) / (5*ms) : 1
      drive : 1
synapses:
  S:
    from: cells
    to: cells
    connect: {p: 0.6}
    equations: "w : 1 (learned)"
    initial: {w: 0.1}
    delay: (1 + i) * ms
    on_pre: |
      v_post += w
      w += 0.01 * v_post
  R:
    from: cells
    to: reader
    equations: "drive_post = v_pre : 1 (summed)"
    delay: 3 ms
protocol:
  loop:
    repeat: 2
    stages:
      train:
        data: drives
        present: {cells.u: level}
        trials: trials
        batch: batch
        shuffle: true
        trial: [run: steps * ms, run: 3 ms]
        record: {trace: [cells.v, reader.r], every: 2 ms, final: [S.w], end: [S.w], spikes: [cells]}
      rest:
        trial: [run: 9 ms]
        record: {trace: [reader.r], spikes: [cells]}
"""

SETTLING = """
dt: 1 ms
parameters: {batch: 2}
data:
  points:
    values: {x: [[1.0, 2], [0, -1], [3, 0.5], [2, 2], [-4, 1]]}
    fields: {z: {from: x, standardise: feature}}
groups:
  input: {size: 2, equations: "u : 1"}
  output:
    size: 2
    equations: |
      dr/dt = (drive - r) / (2*ms) : 1
      drive : 1
synapses:
  W:
    from: input
    to: output
    delay: 2 ms
    equations: |
      w : 1 (learned)
      drive_post = w * u_pre : 1 (summed)
    initial: {w: randn()}
    events: {learn: w += 0.1 / (1 + updates) * r_post * (u_pre - r_post * w)}
protocol:
  train:
    data: points
    present: {input.u: z}
    epochs: 2
    batch: batch
    shuffle: true
    trial: [settle: {within: 0.05, max: 12 ms}, emit: learn]
    record: {trace: [output.r], final: [output.r]}
    measures: {size: mean(final(output.r)**2)}
"""


def written(folder, text, name="net.yaml"):
    (folder / name).write_text(text)
    return folder / name


def arrays(result):
    found = {f"state/{name}": it for name, it in result.state.stored.items()}
    found |= {f"extras/{name}": it for name, it in result.extras.items()}
    for name, stage in result.stages.items():
        for kind in ("trace", "final", "end"):
            found |= {f"{name}/{kind}/{k}": it for k, it in getattr(stage, kind).stored.items()}
        for group, spikes in stage.spikes.items():
            found |= {f"{name}/spikes/{group}/{k}": it for k, it in spikes.items()}
        found |= {f"{name}/measures/{k}": it for k, it in stage.measures.items()}
        found |= {} if stage.order is None else {f"{name}/order": stage.order}
    return {name: np.asarray(it) for name, it in found.items()}


def assert_same_bits(result, expected):
    found, wanted = arrays(result), arrays(expected)
    assert found.keys() == wanted.keys()
    for name, values in wanted.items():
        np.testing.assert_array_equal(found[name], values, err_msg=name, strict=True)
    assert (result.notes, result.status) == (expected.notes, expected.status)
