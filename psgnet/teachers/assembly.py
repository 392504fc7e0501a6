"""Put convex surfaces back together as objects. Few objects are convex, but most hang together."""

import cv2
import numpy as np
from numpy.typing import NDArray

from psgnet.jit import compiled
from psgnet.teachers.surfaces import gap

Floats = NDArray[np.float32]
Labels = NDArray[np.int32]

SEARCH_RADIUS = 4  # pixels within which two surfaces count as neighbours
# Two surfaces join if these costs come to less than 1.
GAP_COST = 4.0  # times the gap between them, as a share of depth
DISTANCE_COST = 2.7  # times the distance between their centres, as a share of the frame's side
CONTRAST_COST, MAX_CONTRAST_COST = 4.5, 0.6  # between unit RGB vectors. Many objects have parts of unlike colours
FLAT_COST = 0.5  # if both have flat faces: they are more likely two boxes than one thing
FLAT = 0.99  # the length of the mean of nine neighbouring normals


def assemble(surfaces: Labels, points: Floats, normals: Floats, rgb: NDArray[np.uint8], focal: float) -> Labels:
    """For each surface id, the id of its object. Id 0 maps to 0."""
    count, inside = surfaces.max() + 1, surfaces > 0
    ids, colours = surfaces[inside], rgb[inside] + np.float32(8)
    hues = colours / np.linalg.norm(colours, axis=1, keepdims=True)  # alike in light and shade
    flat = np.linalg.norm(cv2.blur(normals, (3, 3))[inside], axis=1) > FLAT
    values = np.ones(len(ids)), *hues.T, *points[inside].T, flat
    sums = np.stack([np.bincount(ids, value, count) for value in values], axis=1, dtype=np.float64)
    return _join(_gaps(surfaces, points, count), sums, np.sqrt(surfaces.size) / focal)


@compiled
def _gaps(surfaces: Labels, points: Floats, count: int) -> NDArray[np.float64]:
    """The least distance between each pair of neighbouring surfaces, as a share of depth; inf for the rest."""
    height, width = surfaces.shape
    gaps = np.full((count, count), np.inf)
    for y, x in np.argwhere(surfaces):
        for v in range(y, min(y + SEARCH_RADIUS + 1, height)):
            for u in range(max(x - SEARCH_RADIUS, 0), min(x + SEARCH_RADIUS + 1, width)):
                a, b = surfaces[y, x], surfaces[v, u]
                if b and a != b:
                    gaps[a, b] = gaps[b, a] = min(gaps[a, b], gap(points[y, x], points[v, u]) / -points[y, x, 2])
    return gaps


@compiled
def _join(gaps: NDArray[np.float64], sums: NDArray[np.float64], field: float) -> Labels:
    """Join the cheapest pair until none costs under 1. `field` is the frame's side as a share of depth."""
    owners, means = np.arange(len(sums)).astype(np.int32), sums / sums[:, :1]
    while True:
        least, keep, drop = 1.0, 0, 0
        for a in range(1, len(sums)):
            for b in range(1, a):
                cost = _cost(means[a], means[b], gaps[a, b], field) if gaps[a, b] < np.inf else np.inf
                if cost < least:
                    least, keep, drop = cost, b, a
        if keep == 0:
            return owners
        owners[owners == drop] = keep
        sums[keep] += sums[drop]
        means[keep] = sums[keep] / sums[keep, 0]
        gaps[keep] = gaps[:, keep] = np.minimum(gaps[keep], gaps[drop])
        gaps[drop] = gaps[:, drop] = np.inf


@compiled
def _cost(a: NDArray[np.float64], b: NDArray[np.float64], between: float, field: float) -> float:
    """`a` and `b` are surfaces' means: of 1, hue [3], position [3] and flatness."""
    return (
        GAP_COST * between
        + min(CONTRAST_COST * gap(a[1:4], b[1:4]), MAX_CONTRAST_COST)
        + DISTANCE_COST * gap(a[4:7], b[4:7]) / (field * -(a[6] + b[6]) / 2)
        + FLAT_COST * min(a[7], b[7]) ** 2
    )
