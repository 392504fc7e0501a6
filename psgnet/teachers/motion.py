"""The motion teacher: what moves together is one thing. Where depth has taught a frame, motion mends that lesson."""

import numpy as np
from numpy.typing import NDArray

from psgnet.data.resize import resize_nearest
from psgnet.motion.flow import Match
from psgnet.motion.movers import find_movers
from psgnet.teachers.lesson import STILL, UNSURE, Lesson

Labels = NDArray[np.int16]

MAX_MOVING_SHARE = 0.6  # of the frame: past it, the camera was mistaken
MOVING_SHARE, RESTING_SHARE = 0.7, 0.95  # of a surface, for the whole of it to count as such
MIN_PART = 0.003  # of the frame, for either part of an object that is cut in two
MIN_HIDDEN = 0.5  # of a mover, for it to count as a thing that depth missed


def teach_from_motion(matches: list[Match], geometry: Lesson) -> Lesson | None:
    """A lesson the size of `geometry`, which is all `UNSURE` for a frame without depth. None if nothing moves."""
    if not any(found.pace for found in matches):
        return None
    movers = find_movers(matches)
    labels = resize_nearest(np.where(movers.still, STILL, movers.ids).astype(np.int16), geometry.objects.shape)
    if not 0 < np.mean(labels > 0) < MAX_MOVING_SHARE:
        return None
    return combine(geometry, labels) if geometry.objects.any() else Lesson(labels, labels)


def combine(geometry: Lesson, motion: Labels) -> Lesson:
    """Depth has the sharper edges, so motion only parts movers from what they touch, and adds those without depth.

    It joins nothing: one object that pushes another moves with it.
    """
    surfaces, objects = geometry.surfaces.copy(), geometry.objects.copy()
    resting = _mostly(motion == STILL, surfaces, RESTING_SHARE)
    moving = _mostly(motion > 0, surfaces, MOVING_SHARE)
    for thing in np.unique(objects[moving]):
        inside = objects == thing
        if min(np.mean(inside & resting), np.mean(inside & moving)) > MIN_PART:
            objects[inside & resting] = objects.max() + 1

    hidden = _mostly(objects == UNSURE, motion, MIN_HIDDEN) & (objects == UNSURE)
    surfaces[hidden] = objects[hidden] = motion[hidden] + max(surfaces.max(), objects.max(), 0)
    return Lesson(surfaces, objects)


def _mostly(region: NDArray[np.bool_], labels: Labels, share: float) -> NDArray[np.bool_]:
    """The pixels of those things in `labels` that have more than `share` of their area in `region`."""
    ids = labels.clip(0)
    covered = np.bincount(ids.ravel(), region.ravel()) > share * np.bincount(ids.ravel())
    return covered[ids] & (ids > 0)
