title: Thresholded sparse coding in batches
extends: sparse_coding
parameters: {causes: 512, patches: 10000}
protocol:
  train: {record: null, measures: null}
figures: null
