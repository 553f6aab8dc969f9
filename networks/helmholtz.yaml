title: A Helmholtz machine learns bars by wake and sleep
about: |
  Binary causes generate pictures through G, and W recognises the causes of a picture. Awake, the
  machine sees real pictures and improves G; asleep, it dreams pictures and improves W. Look for a
  cause for each of the four bars (a dark bar is a cause that stands for its absence), and compare
  the dreams with the data. Use your own pictures with --data pictures=FILE --set causes=20.
source: Dayan and Abbott (2001), Theoretical Neuroscience, equations 10.41-43 and exercise 10.10

# The exercise has 400 pictures, and takes 100,000 steps of size 0.1.
parameters: {eps: 0.3, causes: 5, steps: 20000, samples: 2000, dreams: 5000}

data:
  pictures:                                       # four upright bars; a tenth of the pixels flip
    samples: samples
    generate:
      bar0: rand() < 0.4
      bar1: rand() < 0.4
      bar2: rand() < 0.4
      bar3: rand() < 0.4
      pixels:
        shape: [4, 4]
        formula: where(col < 2, where(col == 0, bar0, bar1), where(col == 2, bar2, bar3)) != (rand() < 0.1)
    fields:
      grey: {from: pixels, range: [0, 1]}
      u: int(grey > 0.5)

groups:
  visible:
    size: {like: pictures.u}
    equations: |
      u : 1
      down : 1
      h : 1 (learned)
      p = 1 / (1 + exp(-h - down)) : 1            # generation: P[u = 1 | v]
    events:
      wake: h += eps * (u - p)
      dream_picture: u = int(rand() < p)
  hidden:
    size: causes
    equations: |
      v : 1
      up : 1
      g : 1 (learned)
      b : 1 (learned)
      prior = 1 / (1 + exp(-g)) : 1               # generation: P[v = 1]
      q = 1 / (1 + exp(-b - up)) : 1              # recognition: Q[v = 1 | u]
    events:
      recognise: v = int(rand() < q)
      wake: g += eps * (v - prior)
      dream_causes: v = int(rand() < prior)
      sleep: b += eps * (v - q)

synapses:
  G:
    from: hidden
    to: visible
    equations: |
      w : 1 (learned)
      down_post = w * v_pre : 1 (summed)
    events: {wake: w += eps * (u_post - p_post) * v_pre}
  W:
    from: visible
    to: hidden
    equations: |
      w : 1 (learned)
      up_post = w * u_pre : 1 (summed)
    events: {sleep: w += eps * (v_post - q_post) * u_pre}

protocol:
  train:
    data: pictures
    present: {visible.u: u}
    trials: 20 * steps
    batch: 20
    shuffle: true
    trial:
      - emit: [recognise, wake]
      - release: visible.u
      - emit: [dream_causes, dream_picture, sleep]
  dream:
    trials: dreams
    batch: 100
    learn: false
    trial: [emit: [dream_causes, dream_picture]]
    record: {final: [visible.u]}
    measures:
      worst_bar:
        value: min(max(abs(sum(unflatten(G.w, target), row)) / (2 * norm(G.w, target)), source))
        about: The cosine of the worst-learned bar with its nearest cause, whatever the sign.
        needs: pictures.bar0
      dream_error:
        value: max(abs(outer(visible.u, visible.u, trial) - outer(pictures.u, pictures.u, sample)))
        about: The largest gap between dreams and data in how often two pixels are on together.

figures:
  causes:
    title: What each cause draws
    mosaic: G.w
    scale: shared
    columns: 5
  dreams:
    panels:
      - {title: Real pictures, mosaic: "first(pictures.u, sample, 36)"}
      - {title: Dreams, mosaic: "first(visible.u, trial, 36)"}
