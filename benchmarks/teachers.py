"""The teachers on their own, against true masks."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from benchmarks.bench import Bench
from psgnet.config import load_config
from psgnet.data.discovery import find_clips
from psgnet.metrics.masks import score
from psgnet.metrics.means import Means
from psgnet.motion.keyframes import with_matches
from psgnet.teachers.geometry import teach_from_geometry
from psgnet.teachers.lesson import Lesson
from psgnet.teachers.motion import teach_from_motion
from psgnet.teachers.records import motion_view

CLIPS = 150
COLUMNS = {"mIoU": "miou", "Precision": "precision", "Region IoU": "region_iou", "Frames taught": "frames_taught"}


def measure(bench: Bench) -> Iterator[dict[str, object]]:
    results, size = {name: Means() for name in ("Geometry", "Motion", "Both")}, load_config().model.image_size
    clips = find_clips(bench.split("train"))
    for clip in (clips if clips[0].labelled_frames else find_clips(bench.split("val")))[:CLIPS]:
        labelled = set(clip.labelled_frames)
        for frame, matches in with_matches((frame, motion_view(frame, size)) for frame in clip.frames(geometry=True)):
            if frame.name not in labelled:
                continue
            truth = clip.true_ids(frame.name)
            if frame.depth is not None:
                geometry, _ = teach_from_geometry(frame.rgb, frame.depth, clip.camera)
                results["Geometry"].add(**_miou(truth, geometry.objects))
                results["Both"].add(**_miou(truth, (teach_from_motion(matches, geometry) or geometry).objects))

            nothing = np.zeros(truth.shape, np.int16)
            motion = teach_from_motion(matches, Lesson(nothing, nothing))
            results["Motion"].add(frames_taught=float(motion is not None))
            if motion and truth.max() > 0:
                movers = motion.objects.clip(0)
                results["Motion"].add(precision=np.mean(truth[movers > 0] > 0), **_miou(truth, movers))
                results["Motion"].add(region_iou=score(movers, truth.clip(0))["mbo"])
    for name, means in results.items():
        if found := means.result():
            yield {"Teacher": name} | {
                title: f"{found[key]:.3f}" if key in found else "" for title, key in COLUMNS.items()
            }


def _miou(truth: NDArray[np.int32], labels: NDArray[np.int16]) -> dict[str, float]:
    return {"miou": score(truth, labels.clip(0))["miou"]} if truth.max() > 0 else {}
