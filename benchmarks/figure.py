"""The README's picture: the shipped weights on the first frames of three clips.

usage: psgnet generate SOURCE --clips 3 --frames 1 --size 192 --seed 1
       python benchmarks/figure.py SOURCE OUT.png
"""

import sys
from pathlib import Path

import psgnet
from psgnet.data.discovery import find_clips
from psgnet.graph.pictures import save_picture
from psgnet.graph.views import graph_pictures
from psgnet.report.contact_sheet import contact_sheet

model = psgnet.load()
frames = {clip.name: next(clip.frames()).rgb for clip in find_clips(sys.argv[1])[:3]}
rows = {name: graph_pictures(model.parse(rgb), rgb) for name, rgb in frames.items()}
save_picture(contact_sheet(rows), Path(sys.argv[2]))
