title: Sparse coding with a smooth prior, so that no cause is ever silent
extends: thresholded.yaml
parameters: {patches: 3000, eta: 1, tau: 20 ms}
groups:
  v1:
    equations: |
      dv/dt = (drive - 0.044 * v / (0.1 + v**2)) / tau : 1
      drive : 1
      length2 : 1
