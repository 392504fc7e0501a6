# The paper's static model: P1, then P2, by label propagation. It learns from rendering, with no teacher.
model:
  convrnn: {widths: [24, 32, 64, 96], passes: 3}
  features: 24
  levels:
    - {name: parts, affinity: similarity, clustering: propagation}
    - {name: objects, affinity: cooccurrence, clustering: propagation, threshold: 0.66}

training:
  batch_size: 4
  graph_share: 1.0
  learning_rate: 0.002
  augment: {paste: 0.0}
  losses: {affinity: 1.0, pixel_geometry: 0.0, texture: 1.0}
