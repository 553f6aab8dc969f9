# Small specs for corners of the manual. The oracle supplies their answers.

durations_may_mention_dt:
  groups: {G: {size: 1, equations: "dx/dt = (1 - x) / ms : 1"}}
  protocol:
    go:
      trial: [settle: {within: 0.5, max: 20 * dt, over: 10 * dt}]
      record: {trace: [G.x], every: 2 * dt}

a_batch_shares_a_learned_variable_within_a_groups_own_method:
  dt: 1 ms
  data: {d: {values: {u: [1, 3]}}}
  groups:
    G:
      size: 1
      method: rk2
      equations: ["dx/dt = b / (2*ms) : 1", "db/dt = u / ms : 1 (learned)", "u : 1"]
  protocol: {go: {data: d, batch: 2, present: {G.u: u}, trial: [run: 1 ms], record: {final: [G.x]}}}

a_repeat_goes_on_through_the_data:
  data: {d: {values: {u: [1, 2, 3]}}}
  groups: {G: {size: 1, equations: "u : 1"}}
  protocol:
    loop:
      repeat: 2
      stages:
        train: &stage {data: d, trials: 2, present: {G.u: u}, record: {final: [G.u]}}
        again: {<<: *stage, restart: true}
        test: {<<: *stage, learn: false}

zero_over_zero_is_not_a_number:
  groups:
    G:
      size: 2
      equations:
        - "p : 1"
        - "quotient = int(p / p == 1) : 1"
        - "product = int(p * (1 / p) > 0.5) : 1"
        - "times_zero = int(0 * (1 / p) == 0) : 1"
        - "difference = int(1 / p - 1 / p == 0) : 1"
      initial: {p: [0, 2]}
  protocol: {go: {trial: [run: 0.1 ms]}}

exact_with_equal_and_nearly_equal_time_constants:
  method: exact
  precision: single
  groups:
    G:
      size: 3
      equations: ["dv/dt = (g - v) / tau : 1", "dg/dt = -g / ms : 1", "tau : second (constant)"]
      initial: {g: 1, tau: [1 ms, 1.000001 ms, 1.001 ms]}
  protocol: {go: {trial: [run: 1 ms]}}

exact_with_a_damped_oscillation:
  method: exact
  groups:
    G:
      size: 2
      equations: ["dx/dt = (-x - a) / ms : 1", "da/dt = (x - a) / tau : 1", "tau : second (constant)"]
      initial: {x: 1, tau: [1 ms, 2 ms]}
  protocol: {go: {trial: [run: 1 ms]}}

exact_with_a_conductance_that_is_held:
  method: exact
  groups:
    G:
      size: 2
      equations: ["dx/dt = (a - x * (1 + g)) / ms : 1", "da/dt = (x - a) / ms : 1", "g : 1"]
      initial: {x: [1, 2]}
  synapses: {S: {from: G, to: G, equations: "g_post = x_pre : 1 (summed)"}}
  protocol: {go: {trial: [run: 1 ms]}}

exact_with_a_rate_near_zero:
  method: exact
  groups:
    G:
      size: 3
      equations: ["dw/dt = r * (1 - r * w) / ms : 1", "r : 1"]
      initial: {w: 0.5, r: [0, 1e-7, 1e-4]}
  protocol: {go: {trial: [run: 1 ms]}}

equal_neurons_exchange_exactly_nothing:
  groups:
    G: {size: 60, equations: ["dv/dt = 0 * volt / second : volt", "d : 1"], initial: {v: -69.5 mV}}
  synapses:
    S:
      from: G
      to: G
      equations: "d_post = (v_pre - v_post) * (v_pre - v_post) / (0.3*mV)**2 : 1 (summed)"
  protocol: {go: {trial: [run: 2 ms], record: {trace: [G.d]}}}

a_batch_shares_a_learned_variable_under_exact:
  dt: 1 ms
  method: exact
  data: {d: {values: {u: [1, 3]}}}
  groups: {G: {size: 1, equations: ["db/dt = -u * b / ms : 1 (learned)", "u : 1"], initial: {b: 1}}}
  protocol: {go: {data: d, batch: 2, present: {G.u: u}, trial: [run: 1 ms]}}

pooling_by_the_greatest_term:
  dt: 1 ms
  groups:
    G:
      size: [4, 4]
      equations: ["dx/dt = (sin(i + sample) - won * x) / (5*ms) : 1", "won : 1"]
      initial: {x: cos(3 * i) - 2}
    P: {size: [2, 2], equations: ["m : 1", "dy/dt = (m - y) / (3*ms) : 1"]}
  synapses:
    S:
      from: G
      to: P
      connect: {field: [2, 2], stride: 2, where: j > 0}
      equations: ["m_post = x_pre : 1 (max)", "won_pre = int(x_pre == m_post) : 1 (summed)"]
    D: {from: P, to: P, connect: {where: i == 1 and j == 2}, delay: 2 ms,
        equations: "m_post = y_pre - 1 : 1 (max)"}
  protocol: {go: {trials: 3, batch: 3, trial: [run: 12 ms], record: {trace: [P.m, G.x]}}}
