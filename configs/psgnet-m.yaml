# The paper's motion model: psgnet-s, and above it P4, which common motion (P3) teaches.
extends: psgnet-s
model:
  levels:
    - {name: parts, affinity: similarity, clustering: propagation}
    - {name: surfaces, affinity: cooccurrence, clustering: propagation, threshold: 0.66}
    - {name: objects, affinity: static, clustering: propagation}

training:
  augment: {stills: 0.0}
