title: A balanced network of spiking neurons (the CUBA benchmark)
about: |
  Integrate-and-fire neurons, four in five of them excitatory, are joined at random by
  current-based synapses. Alone, each would fire like a clock at 19 Hz. Together, strong inhibition
  holds them just under threshold, and chance decides when they cross it: look for a speckled
  raster, a rate near 5.6 Hz, and wandering voltages. --set neurons=100000 keeps 80 inputs a neuron.
source: Benchmark 2 of Brette et al. (2007), J. Comput. Neurosci. 23:349, as in Brian2's example

dt: 0.1 ms
parameters:
  neurons: 4000
  inputs: 80                # synapses onto each neuron, on average
  duration: 1 s
  tau_m: 20 ms
  tau_e: 5 ms
  tau_i: 10 ms
  v_rest: -49 mV            # above the threshold, so the network needs no input
  v_threshold: -50 mV
  v_reset: -60 mV
  w_e: 1.62 mV
  w_i: -9 mV

groups:
  cells:
    size: neurons
    equations: |
      dv/dt = (ge + gi - (v - v_rest)) / tau_m : volt (unless refractory)
      dge/dt = -ge / tau_e : volt
      dgi/dt = -gi / tau_i : volt
    method: exact
    threshold: v > v_threshold
    reset: v = v_reset
    refractory: 5 ms
    initial: {v: v_reset + rand() * (v_threshold - v_reset)}

synapses:
  excitation:
    from: cells
    to: cells
    connect: {where: i < 0.8 * neurons, p: inputs / neurons}
    on_pre: ge_post += w_e
  inhibition:
    from: cells
    to: cells
    connect: {where: i >= 0.8 * neurons, p: inputs / neurons}
    on_pre: gi_post += w_i

protocol:
  run:
    trial: [run: duration]
    record: {spikes: [cells], trace: [cells.v], neurons: 2}
    measures:
      rate: mean(rates(cells))
      irregularity:
        value: median(keep(isi_cv(cells), neuron, isfinite(isi_cv(cells))))
        about: The coefficient of variation of intervals; 0 for a clock, 1 for a Poisson process.

figures:
  activity:
    title: Asynchronous, irregular firing
    columns: 1
    panels:
      - raster: cells
      - {curve: "population_rate(cells, 5 ms)", y_label: population rate}
      - {curve: trace(cells.v), reference: {threshold: v_threshold}, y_label: voltage}
  rates:
    title: Rates of single neurons
    histogram: rates(cells)
    x_label: rate
    x_range: [0 Hz, 40 Hz]
    bins: 20
