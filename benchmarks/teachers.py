"""Score the teachers on their own, against clip folders that have true masks.

usage: python benchmarks/teacher.py DATA
"""

import sys

import numpy as np

from psgnet.data.discovery import find_clips
from psgnet.metrics.masks import score
from psgnet.metrics.means import Means
from psgnet.motion.keyframes import with_matches
from psgnet.teachers.geometry import teach_from_geometry
from psgnet.teachers.lesson import Lesson
from psgnet.teachers.motion import teach_from_motion
from psgnet.teachers.records import motion_view

IMAGE_SIZE = 128


def miou(truth, labels):
    return {"miou": score(truth, labels.clip(0))["miou"]} if truth.max() > 0 else {}


results = {name: Means() for name in ("geometry", "motion", "both")}
for clip in find_clips(sys.argv[1]):
    for frame, matches in with_matches((frame, motion_view(frame, IMAGE_SIZE)) for frame in clip.frames(geometry=True)):
        truth = clip.true_ids(frame.name)
        if frame.depth is not None:
            geometry, _ = teach_from_geometry(frame.rgb, frame.depth, clip.camera)
            results["geometry"].add(**miou(truth, geometry.objects))
            results["both"].add(**miou(truth, (teach_from_motion(matches, geometry) or geometry).objects))

        nothing = np.zeros(truth.shape, np.int16)
        motion = teach_from_motion(matches, Lesson(nothing, nothing))
        results["motion"].add(frames_taught=float(motion is not None))
        if motion and truth.max() > 0:
            movers = motion.objects.clip(0)
            results["motion"].add(precision=np.mean(truth[movers > 0] > 0), **miou(truth, movers))
            results["motion"].add(region_iou=score(movers, truth.clip(0))["mbo"])

for name, means in results.items():
    print(name, {key: round(float(value), 3) for key, value in means.result().items()})
