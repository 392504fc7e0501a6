"""From a clip's frames to what training reads: one record a frame, at the working size, with the teachers' lesson."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from psgnet.data.camera import Camera
from psgnet.data.clip import Frame
from psgnet.data.resize import Size, resize_nearest, resize_rgb, working_shape, working_size
from psgnet.motion.keyframes import with_matches
from psgnet.teachers.geometry import teach_from_geometry
from psgnet.teachers.lesson import Lesson
from psgnet.teachers.motion import teach_from_motion

Record = NDArray[np.void]  # [1]

GEOMETRY_ZOOM, MOTION_ZOOM = 2.25, 1.5  # the teachers see up to this many times the working size
NORMAL_UNIT = 127


def record_type(shape: tuple[int, int]) -> np.dtype[np.void]:
    return np.dtype(
        [
            ("rgb", np.uint8, (*shape, 3)),
            ("normals", np.int8, (*shape, 3)),  # times NORMAL_UNIT; zeros where missing
            ("log_depth", np.float16, shape),  # NaN where missing
            ("surfaces", np.int16, shape),
            ("objects", np.int16, shape),
            ("moves", np.bool_),  # whether something was seen to move
        ]
    )


def make_records(frames: Iterable[Frame], camera: Camera, size: Size, motion: bool) -> Iterator[Record]:
    """With `motion` that teacher joins in, and a frame on which neither teacher has anything to say is left out."""
    if not motion:
        yield from (_record(frame, camera, size) for frame in frames)
        return
    for record, matches in with_matches((_record(frame, camera, size), motion_view(frame, size)) for frame in frames):
        if lesson := teach_from_motion(matches, Lesson(record["surfaces"][0], record["objects"][0])):
            record["surfaces"], record["objects"], record["moves"] = lesson.surfaces, lesson.objects, True
        if record["objects"].any():
            yield record


def motion_view(frame: Frame, size: Size) -> NDArray[np.uint8]:
    side = working_size(frame.rgb.shape, size)
    return resize_rgb(frame.rgb, working_shape(frame.rgb.shape, (side, round(MOTION_ZOOM * side))))


def _record(frame: Frame, camera: Camera, size: Size) -> Record:
    shape = working_shape(frame.rgb.shape, size)
    record = np.zeros(1, record_type(shape))
    record["rgb"], record["log_depth"] = resize_rgb(frame.rgb, shape), np.nan
    normals = frame.normals
    if frame.depth is not None:
        step = max(1.0, np.sqrt(frame.depth.size) / (GEOMETRY_ZOOM * working_size(frame.rgb.shape, size)))
        view = [max(1, round(side / step)) for side in frame.depth.shape]
        depth = resize_nearest(frame.depth, tuple(view))
        lesson, derived = teach_from_geometry(resize_rgb(frame.rgb, depth.shape), depth, camera)
        normals = derived if normals is None else normals
        record["surfaces"] = resize_nearest(lesson.surfaces, shape)
        record["objects"] = resize_nearest(lesson.objects, shape)
        depth = resize_nearest(depth, shape)
        record["log_depth"] = np.log(depth, out=np.full_like(depth, np.nan), where=depth > 0)
    if normals is not None:
        record["normals"] = np.rint(resize_nearest(normals, shape) * NORMAL_UNIT)
    return record
