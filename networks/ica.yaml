title: Independent component analysis of sounds
about: |
  Each microphone hears a different blend of all the sources. From the microphones alone, a layer of
  neurons learns to undo the blend by making its outputs independent. Compare the waveforms, and
  listen to the WAV files. Order, sign and loudness cannot be recovered, nor can Gaussian sources.
  Blend your own sounds with --data sounds=FOLDER; if they are blends already, add --set overlap=0.
source: Dayan and Abbott (2001), Theoretical Neuroscience, equations 10.37-40

parameters: {eps: 0.1, overlap: 1, instants: 1000000, length: 24000}

data:
  sounds:                                         # a plucked tune, a bird and a drum
    samples: length
    rate: 8 kHz
    generate:
      time: sample / 8000
      tune: exp(-14 * (time % 0.375)) * sin(2 * pi * 220 * 2**((7 * (time // 0.375)) % 12 / 12) * time)
      bird: exp(-((time % 0.7 - 0.3) / 0.07)**2) * sin(2 * pi * 1800 * time + 40 * sin(2 * pi * 13 * time))
      drum: exp(-25 * ((time + 0.1) % 0.46)) * randn()
      sound: {shape: 3, formula: "where(i == 0, tune, where(i == 1, bird, drum)) + 0.001 * randn()"}
    fields:
      s: {from: sound, standardise: feature}

groups:
  source: {size: {like: sounds.s}, equations: "s : 1"}
  microphone:
    size: {like: sounds.s}
    equations: |
      u : 1
      back : 1
  output: {size: {like: sounds.s}, equations: "v : 1"}

synapses:
  room:                                           # u = G s, unknown to the learner
    from: source
    to: microphone
    equations: |
      g : 1
      u_post = g * s_pre : 1 (summed)
    initial: {g: (1 - overlap) * (i == j) + overlap * (0.2 + rand())}
  W:
    from: microphone
    to: output
    equations: |
      w : 1 (learned)
      v_post = w * u_pre : 1 (summed)             # v = W u
      back_pre = w * v_post : 1 (summed)          # v' W
    initial: {w: (i == j) / N_pre}
    events:                                       # (1 - tanh(v) v') W, for the prior 1 / cosh(v)
      learn: w += eps / (1 + (updates / 400)**2) * (w - tanh(v_post) * back_pre)

protocol:
  train:
    data: sounds
    present: {source.s: s}
    trials: instants
    shuffle: true
    batch: 250
    trial: [emit: learn]
  listen:
    data: sounds
    present: {source.s: s}
    batch: 1000
    learn: false
    record: {final: [microphone.u, output.v]}
    measures:
      crosstalk:
        value: max(sqrt(sum((W.w @ room.g)**2, source) / max((W.w @ room.g)**2, source) - 1))
        about: In the worst output, the amplitude of all other sources over that of its own.
          It needs the true sources, so it means nothing with overlap=0.
      crosstalk_before: max(sqrt(sum(room.g**2, source) / max(room.g**2, source) - 1))

figures:
  sounds:
    title: Unmixing
    panels:
      - {title: Sources, sound: {source: data.s}}
      - {title: What the microphones hear, sound: {microphone: microphone.u}}
      - {title: What the network gives back, sound: {output: output.v}}
  unmixing:
    title: Each output keeps one source
    heatmap: abs(W.w @ room.g) / max(abs(W.w @ room.g), source)
    x_label: source
    y_label: output
    colour_label: relative strength in W G
