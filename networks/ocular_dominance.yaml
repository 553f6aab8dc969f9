title: Ocular dominance stripes from Hebbian learning
about: |
  Each cortical cell starts with equal input from both eyes. Under Hebb's rule with subtractive
  normalisation, what one eye gains the other loses, until the cell is monocular. Near neighbours
  excite each other and farther ones inhibit, so the eyes win alternating stripes, at the period
  where the Fourier transform of K peaks: 0.79 mm on a ring. The same rule draws a map on a sheet.
  Without normalisation, both weights grow to their limit and every cell stays binocular.
source: Dayan and Abbott (2001), Theoretical Neuroscience, equations 8.14, 8.31 and 8.32, and exercise 8.3

precision: single
# Lengths are in millimetres. The exercise's eps of 0.01 would need five times the steps.
parameters: {s: 0.066, length: 10, cells: 512, side: 48, pitch: 0.06, eps: 0.05, steps: 300}

data:
  views:    # Left and right eye. Q = <u u'> is 2/3 within an eye, and 1/3 between the eyes.
    values: {u: [[1, 0], [0, 1], [1, 1]]}

types:
  cortex:
    equations: |
      h : 1    # W u
      v : 1    # K W u
      free_input : 1
      free_count : 1
      dominance : 1
  lateral:
    parameters: {spacing: null}
    equations: |
      k : 1 (constant)
      v_post = k * h_pre : 1 (summed)
    initial: {k: exp(-(spacing * ring_distance / s)**2 / 2) - exp(-(spacing * ring_distance / s)**2 / 18) / 9}
  hebbian:
    parameters: {subtract: 1}
    equations: |
      w : 1 (learned)
      h_post = w * u_pre : 1 (summed)
      free = int(w > 0 and w < 1) : 1    # A saturated weight is frozen, and left out of the mean.
      free_input_post = free * u_pre : 1 (summed)
      free_count_post = free : 1 (summed)
      dominance_post = (2 * i - 1) * w : 1 (summed)    # right minus left
    initial: {w: 0.5 + 0.01 * randn()}
    events:
      learn: |
        w += eps * free * v_post * (u_pre - subtract * free_input_post / maximum(free_count_post, 1))
        w = clip(w, 0, 1)

groups:
  eyes: {size: 2, equations: "u : 1"}
  ring: {size: cells, type: cortex}
  control: {size: cells, type: cortex}
  sheet: {size: [side, side], type: cortex}

synapses:
  W_ring: {from: eyes, to: ring, type: hebbian}
  W_control: {from: eyes, to: control, type: {hebbian: {subtract: 0}}}
  W_sheet: {from: eyes, to: sheet, type: hebbian}
  K_ring: {from: ring, to: ring, type: {lateral: {spacing: length / cells}}}
  K_control: {from: control, to: control, type: {lateral: {spacing: length / cells}}}
  K_sheet: {from: sheet, to: sheet, type: {lateral: {spacing: pitch}}}

protocol:
  develop:
    data: views
    present: {eyes.u: u}
    epochs: steps
    batch: all
    trial: [emit: learn]
    record: {end: [ring.dominance, control.dominance, sheet.dominance]}
    measures:
      monocular:
        value: mean(abs(ring.dominance) > 0.9)
        about: The share of the ring's cells whose two weights differ by more than 0.9.
      monocular_in_sheet: mean(abs(sheet.dominance) > 0.9)
      monocular_in_control: mean(abs(control.dominance) > 0.9)
      period:
        value: 2 * length / count(ring.dominance * roll(ring.dominance, neuron, 1) < 0)
        about: The mean width of a left and a right stripe together, in mm.
      predicted_period: 4 * pi * s / sqrt(log(3))

figures:
  map:
    title: Ocular dominance on a sheet of cortex
    heatmap: sheet.dominance
    colour_label: right minus left
  stripes:
    columns: 1
    panels:
      - title: A ring of cortex
        curve: {normalised: ring.dominance, not normalised: control.dominance}
        x: coordinate(ring.dominance, neuron) * length / cells
        x_label: position (mm)
        y_label: right minus left
        y_range: [-1.1, 1.9]
      - title: Stripes grow near the frequency that K amplifies most
        curve:
          power of the stripes: spectrum(ring.dominance, neuron) / max(spectrum(ring.dominance, neuron))
          gain of K: sqrt(spectrum(first(K_ring.k, target), source) / max(spectrum(first(K_ring.k, target), source)))
        x: coordinate(spectrum(ring.dominance, neuron), frequency) * cells / length
        x_range: [0.1, 5]
        marks: {predicted: 1 / predicted_period}
        x_label: cycles per mm
        y_label: relative to the peak
