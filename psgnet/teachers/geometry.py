"""The geometry teacher: find the backdrop, cut the rest into convex surfaces, assemble those into objects."""

import cv2
import numpy as np
import scipy
from numpy.typing import NDArray

from psgnet.data.camera import Camera
from psgnet.data.depth import denoise, normals_from_depth, relative_noise
from psgnet.teachers.assembly import assemble
from psgnet.teachers.lesson import BACKDROP, UNSURE, Lesson
from psgnet.teachers.planes import Plane, find_backdrop
from psgnet.teachers.surfaces import convex_surfaces

Floats = NDArray[np.float32]

MIN_RELIEF = 2.5  # plane tolerances that most of a thing must rise to: lenses bend a floor by less
MIN_OBJECT_SHARE = 0.0015  # of the frame: smaller pieces mostly belong to something half hidden
MAX_SURFACES = 250  # the teacher abstains on all but the largest


def teach_from_geometry(rgb: NDArray[np.uint8], depth: Floats, camera: Camera) -> tuple[Lesson, Floats]:
    """Segment one frame by its depth [H, W], at any scale, with 0 for missing. Also gives its normals [H, W, 3]."""
    focal, noise = camera.focal_length(len(depth)), relative_noise(depth)
    depth = denoise(depth, camera, noise)
    points, normals = camera.unproject(depth), normals_from_depth(depth, camera)
    planes = find_backdrop(points, normals, noise)
    backdrop = _label_backdrop(points, planes)

    span = 1 + round(np.sqrt(1.2 * noise * focal))
    surfaces = _keep_largest(convex_surfaces(points, (depth > 0) & (backdrop == 0), focal, span))
    objects = assemble(surfaces, points, normals, rgb, focal)[surfaces]
    objects[np.bincount(objects.ravel())[objects] < MIN_OBJECT_SHARE * objects.size] = UNSURE
    surfaces[objects == UNSURE] = UNSURE
    if planes:
        backdrop[_out_of_range(depth)] = len(planes) + 1
    backdrop = np.where(backdrop, BACKDROP + 1 - backdrop, 0)
    return Lesson((surfaces + backdrop).astype(np.int16), (objects + backdrop).astype(np.int16)), normals


def _label_backdrop(points: Floats, planes: list[Plane]) -> NDArray[np.int32]:
    """Each pixel's plane, from 1; 0 for things and for missing depth."""
    labels, relief = np.zeros(points.shape[:2], np.int32), np.full(points.shape[:2], np.inf, np.float32)
    for label, plane in enumerate(planes, 1):
        distance = np.abs(plane.height(points))
        labels[distance < relief] = label
        relief = np.minimum(relief, distance)
    known = points[..., 2] != 0
    bumps, count = scipy.ndimage.label(known & (relief > 1))
    tall_share = np.bincount(bumps[relief > MIN_RELIEF], minlength=count + 1) / np.bincount(bumps.ravel()).clip(1)
    labels[(bumps > 0) & (tall_share[bumps] > 0.5)] = 0
    return labels


def _out_of_range(depth: Floats) -> NDArray[np.bool_]:
    """Wide stretches of missing depth that reach the frame's edge. Smaller holes may be glass, gloss or shadow."""
    missing = depth == 0
    if not missing.any():
        return missing
    side = min(depth.shape) // 32 * 2 + 1
    stretches, _ = scipy.ndimage.label(cv2.morphologyEx(missing.view(np.uint8), cv2.MORPH_OPEN, np.ones((side, side))))
    rim = np.concatenate([stretches[0], stretches[-1], stretches[:, 0], stretches[:, -1]])
    return np.isin(stretches, np.unique(rim[rim > 0]))


def _keep_largest(surfaces: NDArray[np.int32]) -> NDArray[np.int32]:
    """Renumber from 1 by falling area."""
    areas = np.bincount(surfaces.ravel())
    areas[0] = 0
    largest = np.argsort(-areas, kind="stable")[: min(np.count_nonzero(areas), MAX_SURFACES)]
    ids = np.zeros(len(areas), np.int32)
    ids[largest] = np.arange(1, len(largest) + 1)
    return ids[surfaces]
