"""Cut a point map into convex surfaces: at depth steps and at concave creases."""

import numpy as np
import scipy
from numpy.typing import NDArray

from psgnet.jit import compiled

Floats = NDArray[np.float32]
Labels = NDArray[np.int32]

CREASE_DEGREES = 20.0
MIN_CORE_PIXELS = 4
REACHES = (2.0, 3.0, 5.0, 8.0)  # pixel widths across which a surface claims loose points, nearest first


def convex_surfaces(points: Floats, wanted: NDArray[np.bool_], focal: float, span: int) -> Labels:
    """Label the wanted pixels of `points` [H, W, 3] from 1; the rest are 0.

    Creases are measured over `span` pixels each way: more for noisier depth.
    """
    cores, _ = scipy.ndimage.label(wanted & ~_hollows(points, wanted, span))
    cores[np.bincount(cores.ravel())[cores] < MIN_CORE_PIXELS * span**2] = 0
    for reach in REACHES:
        _grow(cores, points, wanted, reach / focal)
    strays, _ = scipy.ndimage.label(wanted & (cores == 0), np.ones((3, 3)))
    return np.where(strays > 0, strays + cores.max(), cores)


@compiled
def _hollows(points: Floats, wanted: NDArray[np.bool_], span: int) -> NDArray[np.bool_]:
    """Where the surface turns toward the camera: in a concave crease, or on the far side of a step."""
    height, width = wanted.shape
    straight = np.cos(np.radians(CREASE_DEGREES))
    hollow = np.zeros_like(wanted)
    for y in range(span, height - span):
        for x in range(span, width - span):
            if not wanted[y, x]:
                continue
            for dy, dx in ((0, span), (span, 0), (span, span), (span, -span)):
                a, b, c = points[y - dy, x - dx], points[y, x], points[y + dy, x + dx]
                if a[2] == 0 or c[2] == 0 or 1 / a[2] + 1 / c[2] >= 2 / b[2]:
                    continue
                first, second = gap(a, b), gap(b, c)
                if gap(a, c) ** 2 - first**2 - second**2 < 2 * first * second * straight:
                    hollow[y, x] = True
    hollow[:span] = hollow[height - span :] = True
    hollow[:, :span] = hollow[:, width - span :] = True
    return hollow


@compiled
def _grow(labels: Labels, points: Floats, wanted: NDArray[np.bool_], reach: float) -> None:
    """Give each loose pixel the label of its nearest neighbour in space, within `reach` times its depth."""
    height, width = labels.shape
    rows, columns = np.nonzero(wanted & (labels == 0))
    while len(rows):
        claims = np.zeros(len(rows), np.int32)
        for index in range(len(rows)):
            y, x = rows[index], columns[index]
            nearest = -reach * points[y, x, 2]
            for v in range(max(y - 1, 0), min(y + 2, height)):
                for u in range(max(x - 1, 0), min(x + 2, width)):
                    if labels[v, u] and gap(points[y, x], points[v, u]) < nearest:
                        nearest, claims[index] = gap(points[y, x], points[v, u]), labels[v, u]
        if not claims.any():
            return
        for index in range(len(rows)):
            labels[rows[index], columns[index]] = claims[index]
        rows, columns = rows[claims == 0], columns[claims == 0]


@compiled
def gap(a: NDArray[np.floating], b: NDArray[np.floating]) -> float:
    """The distance between two points."""
    return float(np.sqrt((a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2 + (a[2] - b[2]) ** 2))
