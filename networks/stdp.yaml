title: Competition between synapses through spike timing
about: |
  A synapse grows if its spike comes just before the neuron's, and shrinks, a little more, if it
  comes just after. The first stage measures that window with one pair of spikes for each synapse.
  Then 1,000 random inputs compete to make the neuron fire. Look at the histogram: weights that all
  began in the middle drift apart, and pile up at the two bounds.
source: Song, Miller and Abbott (2000), Nature Neurosci. 3:919, with the constants of Brian2's example

dt: 0.1 ms
# The paper also has fixed inhibition, and learns half as fast over a much longer run.
parameters:
  inputs: 1000
  input_rate: 15 Hz
  duration: 300 s
  tau_m: 10 ms
  tau_e: 5 ms
  v_rest: -74 mV
  v_threshold: -54 mV
  v_reset: -60 mV
  w_max: 0.01               # conductances are in units of the leak
  tau_stdp: 20 ms
  a_plus: 0.01
  a_minus: 1.05 * a_plus    # depression wins for spikes that are unrelated

groups:
  sources:
    size: inputs
    equations: |
      rate : Hz
      lead : second         # how long before the neuron it fires in the stage `pairs`
    threshold: rand() < rate * dt
    initial: {rate: input_rate, lead: "50*ms - dt * timestep(100*ms * i / N, dt)"}
  cell:
    size: 1
    equations: |
      dv/dt = (v_rest - v - g * v) / tau_m : volt    # excitation reverses at 0 mV
      dg/dt = -g / tau_e : 1
    threshold: v > v_threshold
    reset: v = v_reset
    initial: {v: v_reset}

synapses:
  S:
    from: sources
    to: cell
    equations: |
      w : 1 (learned)
      dx/dt = -x / tau_stdp : 1 (event-driven)    # the trace of the source's spikes
      dy/dt = -y / tau_stdp : 1 (event-driven)    # and of the neuron's
    on_pre: |
      g_post += w
      x += a_plus
      w = clip(w - w_max * y, 0, w_max)
    on_post: |
      y += a_minus
      w = clip(w + w_max * x, 0, w_max)
    initial: {w: w_max / 2}

protocol:
  pairs:                    # every source fires once, and the clamped neuron does at 50 ms
    present:
      sources.rate: (timestep(t, dt) == timestep(100*ms * i / N, dt)) / dt
      cell.v: where(timestep(t, dt) == timestep(50*ms, dt), 0*mV, v_rest)
    trial: [run: 100 ms]
    record: {end: [S.w]}
    measures:
      window: rename(first(end(S.w), target), source, neuron) / w_max - 0.5
  train:
    reset: true
    trial: [run: duration]
    record:
      - {spikes: [cell]}
      - {trace: [S.w], every: duration / 100}
    measures:
      weak: mean(state(S.w) < 0.1 * w_max)
      strong: mean(state(S.w) > 0.9 * w_max)
      output_rate: mean(last(rates(cell, duration / 10), time))
  test:
    learn: false
    reset: true
    trial: [run: 500 ms]
    record: {spikes: [sources, cell], trace: [cell.v]}

figures:
  weights:
    title: The weights split towards both bounds
    histogram: state(S.w) / w_max
    bins: 20
    x_label: weight, as a share of the greatest
  window:
    title: What one pair of spikes does
    curve: {simulated: pairs.window}
    x: sources.lead
    reference:
      theory: where(sources.lead >= 0 ms, a_plus, -a_minus) * exp(-abs(sources.lead) / tau_stdp)
    x_label: lead of the source's spike
    y_label: change, as a share of the greatest weight
  learning:
    stage: train
    columns: 1
    panels:
      - {curve: "first(trace(S.w), source, 12) / w_max", y_label: twelve weights}
      - {curve: "population_rate(cell, duration / 100)", y_label: output rate}
  activity:
    title: After learning
    columns: 1
    panels:
      - raster: sources
      - {curve: trace(cell.v), reference: {threshold: v_threshold}, y_label: voltage}
