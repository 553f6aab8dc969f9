# What makes each shipped network about ten times its size. Each entry extends that network.

# Ten times the synapses
always_on: {parameters: {patch: 18, causes: 200}}
backprop: &wide {parameters: {hidden: 1960}}
bcm: {parameters: {K: 40}}
cuba: {parameters: {neurons: 40000}}
delta_rule: {parameters: {curves: 110, width: 0.1}}
eigenfaces: {parameters: {components: 76}}
face_detector: {data: {faces: {size: [79, 79]}}, parameters: {eps: 0.003}}
feedback_alignment: *wide
helmholtz: {parameters: {causes: 50}}
learned_feedback: *wide
mixture_of_gaussians: {parameters: {components: 30}}
ocular_dominance: {parameters: {cells: 1620, side: 85}}
olshausen_field: {parameters: {patch: 21, causes: 470, eta: 1}}
predictive_classifier: *wide
rao_ballard:
  groups: {level1: {size: [3, 320]}, error1: {size: [3, 320]}}
  parameters: {start: 0.0016}
rbf: {parameters: {units: 90}}
sailnet: {parameters: {patch: 28, neurons: 820}}
sparse_coding: {parameters: {patch: 28, causes: 836}}
stdp: {parameters: {inputs: 10000, w_max: 0.001}}
steering: {parameters: {hidden_units: 290}}
supervised_hebb: {parameters: {cells: 400}}
surround: {groups: {level1: {size: [9, 320]}, error1: {size: [9, 320]}}, parameters: {haste: 1}}
td_learning: {parameters: {lags: 300}}
xor: {parameters: {hidden_units: 60, eps: 0.02}}

# Their tasks fix their shapes, so these get ten times the samples
actor_critic: {parameters: {trials: 4000, tests: 10000}}
factor_analysis: {parameters: {samples: 50000}}
free_energy: {parameters: {trials: 10000}}
hebb: {data: {cloud: {samples: 3000}}}
ica: {parameters: {instants: 10000000, length: 240000}}
oja: {parameters: {steps: 1000000}}
perceptron: {parameters: {epochs: 500}}
