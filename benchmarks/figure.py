"""The README's picture. Each row: a frame, its levels, and the RGB, depth and normals that level 1 renders.

usage: python benchmarks/figure.py MODEL SOURCE OUT.png
"""

import sys

import numpy as np
from PIL import Image

import psgnet
from psgnet.data.discovery import find_clips
from psgnet.report.pictures import depth_picture, normals_picture

model = psgnet.load(sys.argv[1])
rows = []
for clip in find_clips(sys.argv[2])[:3]:
    rgb = next(clip.frames()).rgb
    graph = model.parse(rgb)
    palette = np.random.default_rng(1).integers(60, 256, (len(graph.level(1)) + 1, 3), np.uint8)
    palette[0] = 0
    levels = [palette[graph.owners(level.name) + 1] for level in graph.levels[:-1]]
    rendering = graph.render()
    depth, normals = depth_picture(rendering.depth), normals_picture(rendering.normals)
    rows.append(np.hstack([rgb, *levels, palette[graph.masks()], rendering.rgb, depth, normals]))
Image.fromarray(np.vstack(rows)).save(sys.argv[3], optimize=True)
