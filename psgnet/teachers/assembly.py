"""Put convex surfaces back together as objects. Few objects are convex, but most hang together."""

import numpy as np
from numpy.typing import NDArray

from psgnet.jit import compiled
from psgnet.teachers.surfaces import gap

Floats = NDArray[np.float32]
Labels = NDArray[np.int32]

SEARCH_RADIUS = 4  # pixels within which two surfaces count as neighbours
# Two surfaces of this area stay apart if they have either this gap or this contrast.
TYPICAL_AREA = 0.015  # share of the frame
TYPICAL_GAP = 0.055  # share of depth
TYPICAL_CONTRAST = 0.2  # distance between unit RGB vectors
MAX_COLOUR_COST = 1.3  # many objects have parts of quite different colours


def assemble(surfaces: Labels, points: Floats, rgb: NDArray[np.uint8]) -> Labels:
    """For each surface id, the id of its object. Id 0 maps to 0."""
    count = surfaces.max() + 1
    inside = surfaces > 0
    ids, colours = surfaces[inside], rgb[inside] + np.float32(8)
    hues = colours / np.linalg.norm(colours, axis=1, keepdims=True)  # alike in light and shade
    areas = np.bincount(ids, minlength=count) / surfaces.size
    hue_sums = np.stack([np.bincount(ids, hue, count) for hue in hues.T], axis=1) / surfaces.size
    return _join(_gaps(surfaces, points, count), areas, hue_sums)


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
def _join(gaps: NDArray[np.float64], areas: NDArray[np.float64], hue_sums: NDArray[np.float64]) -> Labels:
    """Join the cheapest pair until none costs under 1. Near, alike and small pairs are cheap."""
    owners = np.arange(len(areas)).astype(np.int32)
    while True:
        least, keep, drop = 1.0, 0, 0
        for a in range(1, len(areas)):
            for b in range(1, a):
                if gaps[a, b] < np.inf:
                    contrast = gap(hue_sums[a] / areas[a], hue_sums[b] / areas[b])
                    smaller, larger = min(areas[a], areas[b]), max(areas[a], areas[b])
                    size = np.cbrt(smaller * np.sqrt(larger) / TYPICAL_AREA**1.5)
                    cost = size * (gaps[a, b] / TYPICAL_GAP + min(contrast / TYPICAL_CONTRAST, MAX_COLOUR_COST))
                    if cost < least:
                        least, keep, drop = cost, b, a
        if keep == 0:
            return owners
        owners[owners == drop] = keep
        areas[keep] += areas[drop]
        hue_sums[keep] += hue_sums[drop]
        gaps[keep] = gaps[:, keep] = np.minimum(gaps[keep], gaps[drop])
        gaps[drop] = gaps[:, drop] = np.inf
