model:
  image_size: 32
  convrnn:
    widths:
    - 4
    - 6
    passes: 1
    feedback: true
  features: 1
  attributes: 2
  levels:
  - name: parts
    affinity: learned
    clustering: propagation
    threshold: 0.6
    target: objects
    min_area: 0.0
  - name: surfaces
    affinity: learned
    clustering: merging
    threshold: 0.75
    target: surfaces
    min_area: 0.0
  - name: objects
    affinity: learned
    clustering: merging
    threshold: 0.45
    target: objects
    min_area: 0.001
training:
  minutes: 15.0
  batch_size: 8
  graph_share: 0.0625
  learning_rate: 0.005
  weight_decay: 0.05
  self_training:
  - 0.1
  - 0.3
  - 0.6
  augment:
    zoom: 1.4
    colour: 1.0
    paste: 1.0
    stills: 0.7
  losses:
    links: 4.0
    backdrop: 1.0
    affinity: 0.1
    motion: 1.0
    pixel_geometry: 0.5
    texture: 0.1
    shape: 0.02
