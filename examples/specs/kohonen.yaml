title: A Kohonen map unfolds over a square
about: >
  The unit nearest to each point wins, and it and its neighbours on the grid move towards the point.
  As the neighbourhood shrinks, the grid spreads over the square and keeps its order.
parameters: {side: 10, points: 4000, eta_start: 0.5, eta_end: 0.02, width_start: side / 2, width_end: 0.5}

data:
  square:
    samples: points + 500
    generate: {point: {shape: 2, formula: rand()}}
    split: {test: 500}

groups:
  input: {size: 2, type: input}
  map:
    size: [side, side]
    equations: |
      mismatch : 1    # squared distance from the point
      winner = min(where(mismatch == min(mismatch), i, N)) : 1
      apart2 = (row - winner // side)**2 + (col - winner % side)**2 : 1
      width = width_start * (width_end / width_start)**(updates / points) : 1
      eta = eta_start * (eta_end / eta_start)**(updates / points) : 1
      pull = eta * exp(-apart2 / (2 * width**2)) : 1

synapses:
  W:
    from: input
    to: map
    equations: |
      w : 1 (learned)
      mismatch_post = (r_pre - w)**2 : 1 (summed)
    initial: {w: 0.45 + 0.1 * rand()}
    events: {learn: w += pull_post * (r_pre - w)}

protocol:
  train: {data: square.train, present: {input.r: point}, trial: [emit: learn]}
  test:
    data: square.test
    present: {input.r: point}
    learn: false
    trial: []
    record: {final: [map.mismatch]}
    measures:
      error:
        value: mean(sqrt(min(map.mismatch, neuron)))
        about: The mean distance from a new point to its winner. A regular grid gives 0.38 / side.

figures:
  map:
    scatter: W.w
    x_label: x
    y_label: y
    x_range: [0, 1]
    y_range: [0, 1]
    title: Where each unit lies in the square
  order:
    panels:
      - {heatmap: "at(W.w, source, 0)", title: Preferred x, colour_label: x}
      - {heatmap: "at(W.w, source, 1)", title: Preferred y, colour_label: y}
