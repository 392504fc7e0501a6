"""Score the geometry teacher on its own, against clip folders that have depth and true masks.

usage: python benchmarks/teacher.py DATA
"""

import sys

from psgnet.data.discovery import find_clips
from psgnet.metrics.masks import MaskScorer
from psgnet.teachers.geometry import teach_from_geometry

scorer = MaskScorer()
for clip in find_clips(sys.argv[1]):
    scorer.add_clip(
        (clip.true_ids(frame.name), teach_from_geometry(frame.rgb, frame.depth, clip.camera)[0].objects.clip(0))
        for frame in clip.frames(geometry=True)
    )
print({name: round(value, 3) for name, value in scorer.result().items()})
