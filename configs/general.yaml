# For a long run on many kinds of scene. It made the shipped weights.
model:
  image_size: [128, 256]
  convrnn: {widths: [32, 64, 128, 128]}
  levels:
    - {name: parts, affinity: learned, clustering: propagation, threshold: 0.6}
    - {name: surfaces, affinity: learned, clustering: merging, threshold: 0.7, target: surfaces}
    - {name: objects, affinity: learned, clustering: merging, threshold: 0.45, min_area: 0.001}

training:
  learning_rate: 0.003
  augment: {zoom: 1.25, colour: 0.6, paste: 0.5, degrade: 0.3}
