# For the whole of Playroom or Gibson on a GPU, at the paper's input size. It has not been run on one.
extends: general
model:
  image_size: 256
  convrnn: {widths: [48, 96, 192, 256, 256], passes: 2}
  features: 16
  attributes: 64

training:
  minutes: 240
  batch_size: 32
  graph_share: 0.015625  # one frame in 64, since the GPU waits while it is clustered
  learning_rate: 0.002
