# Each stresses one way in which Brian2 differs from netsim's language.

names_that_brian2_has_taken:
  title: "coding: utf-7 \"\"\"\nraise SystemExit('title')\rraise SystemExit('return')"
  about: "\\\n\x0craise SystemExit('about') \u2028 '''"
  dt: 1 ms
  parameters: {e: 2, cm: 3, run: 4 ms, np: 2 * cm, range: exp(1), half: run / 2, step: 7, batch: 5}
  data: {d: {values: {"a\"]) #": [[1, 2], [3, 4]]}}}
  groups:
    net:
      about: "\nraise SystemExit('group')"
      size: 2
      equations: |
        dactive/dt = (e * name + cm + np + range + step / batch - active) / half : 1
        name : 1
        w = exp * active : 1
        exp : 1
      initial: {exp: 0.5}
    lambda: {size: 2, equations: "order : 1\nlen = order * 2 : 1"}
  synapses:
    ms:
      from: net
      to: lambda
      equations: "w : 1 (learned)\norder_post = w * w_pre : 1 (summed)"
      initial: {w: i + 2 * j}
      events: {"x\")\nraise SystemExit #": "volt = 0.01 * len\nw += volt * w_pre"}
  protocol:
    reset:
      data: d
      present: {net.name: "a\"]) #"}
      trial: [run: run, emit: "x\")\nraise SystemExit #"]
      record: {trace: [lambda.len, ms.w]}

functions_and_conditions:
  dt: 1 ms
  groups:
    a:
      size: [2, 3]
      equations: |
        dv/dt = (maximum(-v, 0) + minimum(v, 1*mV) + clip(v, 0, inf) + where(v > 0, 0, 1*mV)) / (9*ms) : volt
        both = (v > 0) + (row == 1) - (not col) : 1
        high = v and col > 0 : boolean
        whole = v / mV : integer
        safe = where(col != 0, 1 / (col + 1), -high) : 1
        count : integer
        flag : boolean
      initial: {v: (i - 2.5) * mV}
      every_step: "count += 1.5 * both\nflag = count"
    soft: {size: 3, type: softmax}
    winner: {size: 3, type: winner_take_all}
  synapses:
    near:
      {from: a, to: soft, connect: {where: distance < 1.2},
       equations: "drive_post = (v_pre / mV + row_pre + i_post) * exp(-distance) / N_incoming : 1 (summed)"}
    pick: {from: soft, to: winner, connect: one_to_one, equations: "drive_post = r_pre : 1 (summed)"}
  protocol: {go: {trial: [run: 4 ms], record: {trace: [winner.r, soft.r, a.both, a.safe]}}}

adam_in_batches:
  dt: 1 ms
  data: {d: {samples: 5, generate: {u: {shape: 3, formula: randn()}, y: {shape: 2, formula: rand()}}}}
  groups:
    input: {size: 3, type: input}
    output:
      size: 2
      type: [logistic, {descent: {w: b, eta: 0.1, change: y - r}}]
      equations: "y : 1\nlength2 : 1\ndtrace/dt = (r - trace) / (5*ms) : 1"
  synapses:
    W:
      from: input
      to: output
      type: [weights, {adam: {eta: 0.1, change: (y_post - trace_post) * r_pre}}, unit_incoming]
      initial: {w: randn()}
      events: {decay: "gap = r_post * w + sample\nw -= 0.01 * gap\nw += 0.02 * gap"}
  protocol:
    epochs:
      repeat: 2
      stages:
        train:
          {data: d, present: {input.r: u, output.y: 2 * y - 0.5}, batch: 3, shuffle: true,
           trial: [run: 2 ms, emit: [learn, decay, normalise]], record: {final: output.r, end: W.w}}
        test:
          {data: d, present: {input.r: u}, learn: false, batch: 2, trial: [emit: learn],
           record: {final: output.r, every_trials: 2, neurons: [1]}}

protocol_steps:
  dt: 1 ms
  parameters: {gain: 1, double: 2 * gain, length: 2 ms}
  data: {film: {values: {u: [[[1, 2], [3, 4]], [[5, 6], [7, 8]]]}, fields: {u: {frame_duration: 2 ms}}}}
  groups:
    a: {size: 2, equations: "u : 1\nwave : 1\ndx/dt = (double * u + wave - x) / (4*ms) : 1", initial: {u: 0.5}}
  protocol:
    warm: {trial: [run: 1 ms]}
    unaligned: {present: {a.wave: sin(t / ms)}, trial: [run: 5 ms], record: {trace: a.x, every: 2 ms}}
    shown:
      data: film
      present: {a.u: u}
      trial: [run: 5 ms, set: {gain: 3}, release: a.u, run: 2 ms, present: {a.x: 1, a.wave: u * gain}, run: 3 ms]
      record: {trace: [a.x, a.u, a.wave], every: 2 ms}
    swept: {sweep: {gain: [1, 2, 3]}, reset: true, trial: [run: length], record: {final: a.x}}
    longer: {sweep: {length: [1 ms, 3 ms]}, trial: [run: 2 * length], record: {final: a.x}}

held_values_and_discrete_time:
  dt: 1 ms
  groups:
    a:
      size: 3
      equations: |
        x : 1
        I : 1
        frozen = I + x : 1 (constant over dt)
        dy/dt = (I + frozen - y) / (3*ms) : 1 (transient)
      initial: {x: i}
      every_step: x = tanh(I)
      events: {look: y += frozen}
  synapses:
    S:
      from: a
      to: a
      equations: "w : 1 (learned)\nI_post = w * x_pre : 1 (summed)"
      initial: {w: randn()}
      every_step: w *= 1 + 0.1 * x_pre
  protocol: {go: {trials: 2, trial: [emit: look, run: 3 ms, {run: 2 ms, learn: false}], record: {trace: a.y}}}

delays_and_settling:
  dt: 1 ms
  data: {d: {values: {u: [[1, 2], [3, -1]]}}}
  groups:
    a: {size: 2, equations: "u : 1\nr = u + 1 : 1"}
    b: {size: 2, equations: "I : 1\ndx/dt = (I - x) / (3*ms) : 1"}
  synapses:
    quick: {from: a, to: b, equations: "I_post = 0.1 * r_pre : 1 (summed)"}
    slow:
      from: a
      to: b
      delay: 3 ms
      equations: "w : 1 (learned)\nsent = w * r_pre : 1\nI_post = sent : 1 (summed)"
      initial: {w: 0.5}
      events: {learn: w += 0.1 * r_pre * x_post}
  protocol:
    go:
      {data: d, present: {a.u: u}, record: {trace: b.x},
       trial: [{settle: {within: 0.1, max: 25 ms}}, emit: learn, run: 2 ms]}

plastic_spiking:
  dt: 0.5 ms
  groups:
    source: {size: 3, spikes: {neurons: [0, 1, 2, 0, 1], times: [1 ms, 2 ms, 3 ms, 9 ms, 12 ms]}}
    cells:
      size: 12
      method: exact
      equations: |
        dv/dt = (g + bias + gap - v) / (10*ms) : volt (unless refractory, transient)
        dg/dt = -g / (5*ms) : volt
        gap : volt
        bias : volt (constant)
      initial: {v: rand() * 10*mV, bias: 14*mV + i*mV}
      threshold: v + gap > 10*mV
      reset: v = 0
      refractory: 2 ms
      every_step: v += 0.01*mV
      events: {reward: v += 1*mV}
  synapses:
    input: {from: source, to: cells, delay: 1 ms, on_pre: v += 3*mV}
    gaps: {from: cells, to: cells, connect: {where: abs(i - j) == 1}, equations: "gap_post = (v_pre - v) / 20 : volt (summed)"}
    recurrent:
      from: cells
      to: cells
      connect: {p: 0.3}
      delay: rand() * 3*ms
      type: stdp
      initial: {w: rand()}
      on_pre: g_post += w * 2*mV
      events: {reward: w += source_trace}
  protocol:
    train: {trials: 2, trial: [run: 20 ms, emit: reward], record: {spikes: [cells, source], trace: cells.v, neurons: 2}}
    test: {learn: false, trial: [run: 20 ms], record: {spikes: cells}}

two_lessons_in_a_batch:
  dt: 1 ms
  parameters: {gain: 1}
  data: {d: {values: {u: [[1, 2], [3, -1], [0, 1]]}}}
  groups:
    a: {size: 2, equations: "u : 1"}
    b: {size: 2, equations: "I : 1\ndx/dt = (gain * I - x) / (3*ms) : 1"}
  synapses:
    S:
      from: a
      to: b
      equations: |
        dw/dt = u_pre * (1 - x_post) / (20*ms) : 1 (learned)
        I_post = w * u_pre : 1 (summed)
      initial: {w: rand()}
      events: {plus: w += 0.1 * gain * u_pre * x_post, minus: w -= 0.1 * gain * u_pre * x_post}
  protocol:
    go:
      data: d
      present: {a.u: u, b.x: u / 2}
      batch: 2
      trial: [run: 1 ms, set: {gain: 2}, emit: plus, release: b.x, {run: 2 ms, learn: false},
              set: {gain: 3}, emit: minus, present: {a.u: -u}, emit: plus]
      record: {final: b.x}
    first: {data: d, batch: all, trial: [emit: plus, present: {a.u: u}, run: 2 ms], record: {final: b.x}}

noise:
  dt: 1 ms
  groups:
    a:
      size: 40
      equations: |
        dx/dt = xi / sqrt(10*ms) : 1
        dy/dt = xi / sqrt(10*ms) : 1
        coin = int(rand() < 0.3) : 1 (constant over dt)
        common : 1 (shared)
      events: {toss: common = rand()}
    b: {size: 40, type: poisson, initial: {rate: 100 Hz}}
  protocol: {go: {trial: [run: 10 ms, emit: toss], record: {spikes: b}}}

exact_for_any_rates:
  dt: 1 ms
  parameters: {tau: 5 ms, leak: 2 * msiemens}
  groups:
    equal:
      size: 2
      method: exact
      equations: "dv/dt = (g - v) / tau : 1\ndg/dt = -g / (5*ms) : 1"
      initial: {g: 1 + i}
    each_its_own:
      size: 3
      method: exact
      equations: "dv/dt = (g + 1 - v * i) / tau : 1\ndg/dt = -g / tau : 1\ndx/dt = (1 - i * x) / tau : 1"
      initial: {g: 1}
    swinging:
      {size: 1, method: exact, equations: "dx/dt = y / tau : 1\ndy/dt = -x / tau : 1", initial: {x: 1}}
  protocol:
    free: {sweep: {tau: [5 ms, 7 ms]}, trial: [run: 3 ms], record: {trace: each_its_own.v}}
    held: {present: {equal.g: 2}, trial: [run: 2 ms]}

arithmetic_as_written:
  dt: 1 ms
  parameters: {none: 0}
  groups:
    a:
      size: 3
      method: rk4
      equations: |
        x : 1
        dv/dt = (1 / exprel(-v) - v) / (2*ms) : 1
        whole = floor(x / 49) : 1
        ratio = x / x : 1
        safe = where(none > 0, 1 / none, 2) : 1
        large = int(1e10 * x) + 2 ** (40 * i) : 1
        copy : 1
      initial: {x: 49 * i}
      every_step: "copy = x\ncopy += 1"
  protocol: {go: {trial: [run: 2 ms]}}

random_refractory_periods:
  dt: 1 ms
  groups:
    a: {size: 20, equations: "count : 1", threshold: "True", refractory: (1 + 5 * rand()) * ms, reset: count += poisson(3)}
  protocol: {go: {trial: [run: 15 ms], record: {spikes: a}}}

spikes_that_teach_a_batch:
  dt: 1 ms
  data: {d: {values: {u: [[1, 2], [3, 1], [2, 2]]}}}
  groups:
    clock: {size: 1, equations: "gain : 1", initial: {gain: 2}, spikes: {neurons: [0], times: [2 ms]}}
    a: {size: 2, equations: "u : 1\ndv/dt = u / (3*ms) : 1", threshold: v > 0.9, reset: v = 0}
  synapses:
    kick: {from: clock, to: a, on_pre: v += 0.1 * gain_pre}
    S:
      from: a
      to: a
      delay: (1 + i) * ms
      equations: "dw/dt = (v_post * t / ms - w) / (30*ms) : 1 (learned)"
      initial: {w: 0.1}
      on_pre: "v = v * 0.9 + w + 0.01 * v_pre\nw += 0.01 * v"
  protocol:
    go: {data: d, present: {a.u: u}, batch: 2, trial: [run: 6 ms], record: {spikes: a, trace: [a.v, S.w], every: 2 ms}}

greatest_inputs:
  groups:
    a: {size: 3, equations: "r : 1", initial: {r: -1 - i}}
    b: {size: 3, equations: "top : 1"}
  synapses:
    some: {from: a, to: b, connect: {where: i > j}, equations: "top_post = r_pre : 1 (max)"}
    none: {from: a, to: b, connect: {p: 0}, equations: "w : 1\ntop_post = w : 1 (max)"}
  protocol: {go: {trial: [run: 0.1 ms], record: {final: b.top}}}
