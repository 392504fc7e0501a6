"""Milliseconds a frame to parse and to score, beside scikit-image's Felzenszwalb on the same frames.

usage: python benchmarks/speed.py MODEL SOURCE
"""

import sys
import timeit
from itertools import islice

import numpy as np
from skimage.segmentation import felzenszwalb

import psgnet
from psgnet.data.discovery import find_clips

model = psgnet.load(sys.argv[1], device="cpu")
frames = np.stack(list(islice((frame.rgb for clip in find_clips(sys.argv[2]) for frame in clip.frames()), 120)))
graph = model.parse(frames, stills=True)
masks, few = graph.masks(), frames[: max(1, 2_000_000 // frames[0, ..., 0].size)]
jobs = {
    "parse and masks": (lambda: model.parse(frames, stills=True).masks(), len(frames)),
    "render": (graph.render, len(frames)),
    "score": (lambda: psgnet.score(masks, masks[::-1]), len(frames)),
    "Felzenszwalb": (lambda: [felzenszwalb(rgb, scale=600, sigma=0.5, min_size=50) for rgb in few], len(few)),
}
print(f"{len(frames)} frames of {frames.shape[2]}x{frames.shape[1]}")
for name, (job, count) in jobs.items():
    print(f"{name:<18}{1000 * min(timeit.repeat(job, number=1, repeat=3)) / count:8.2f}")
