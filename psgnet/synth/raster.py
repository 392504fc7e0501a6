"""Triangles to pixels, with no graphics driver. Points are in a camera's frame: x right, y up, z toward the viewer."""

import numpy as np
from numpy.typing import NDArray

from psgnet.jit import compiled
from psgnet.synth.mesh import Vectors

Floats = NDArray[np.float32]
Faces = NDArray[np.int64]
Triple = tuple[float, float, float]

NEAR = 1e-3  # metres
SMOOTH_COSINE = 0.85  # a vertex normal further than this from its face's belongs to a sharp edge


@compiled
def rasterise(points: Vectors, faces: Faces, focal: float, height: int, width: int) -> tuple[Floats, NDArray[np.int32]]:
    """Each pixel's inverse depth and face, [H, W] each; 0 and -1 where there is none.

    A ray meets a triangle if it lies on the inner side of the three planes through the eye and an edge.
    That holds for triangles that reach behind the eye too, so nothing needs clipping.
    """
    nearness, seen = np.zeros((height, width), np.float32), np.full((height, width), -1, np.int32)
    middle_x, middle_y = (width - 1) / 2, (height - 1) / 2
    rows = middle_y + focal * points[:, 1] / np.minimum(points[:, 2], -NEAR)
    for face in range(len(faces)):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        top, bottom = 0.0, height - 1.0
        if max(points[a, 2], points[b, 2], points[c, 2]) < -NEAR:
            top = max(top, np.ceil(min(rows[a], rows[b], rows[c]) - 1e-6))
            bottom = min(bottom, np.floor(max(rows[a], rows[b], rows[c]) + 1e-6))
        if top > bottom:
            continue
        edges = _cross(points, b, c), _cross(points, c, a), _cross(points, a, b)
        volume = points[a, 0] * edges[0][0] + points[a, 1] * edges[0][1] + points[a, 2] * edges[0][2]
        if volume == 0:
            continue
        for y in range(int(top), int(bottom) + 1):
            left, right, slope, level = -middle_x, middle_x, 0.0, 0.0
            for edge in edges:
                rise, start = edge[0] / volume, (edge[1] * (middle_y - y) - edge[2] * focal) / volume
                slope, level = slope + rise, level + start
                if rise > 0:
                    left = max(left, -start / rise)
                elif rise < 0:
                    right = min(right, -start / rise)
                elif start < 0:
                    left = np.inf
            if left <= right + 1e-6:
                for x in range(int(np.ceil(left + middle_x - 1e-6)), int(np.floor(right + middle_x + 1e-6)) + 1):
                    inverse = (slope * (x - middle_x) + level) / focal
                    if inverse > nearness[y, x]:
                        nearness[y, x], seen[y, x] = inverse, face
    return nearness, seen


@compiled
def interpolate(points: Vectors, values: Floats, faces: Faces, seen: NDArray[np.int32], focal: float) -> Floats:
    """Vertices' `values` [V, C] at each pixel. The first three are a normal, which is made unit and faces the eye."""
    height, width = seen.shape
    out = np.zeros((height, width, values.shape[1]), np.float32)
    for y in range(height):
        for x in range(width):
            if seen[y, x] < 0:
                continue
            a, b, c = faces[seen[y, x], 0], faces[seen[y, x], 1], faces[seen[y, x], 2]
            p, q, r = _cross(points, b, c), _cross(points, c, a), _cross(points, a, b)
            ray = x - (width - 1) / 2, (height - 1) / 2 - y, -focal
            flat = p[0] + q[0] + r[0], p[1] + q[1] + r[1], p[2] + q[2] + r[2]
            total = dot(ray, flat)
            u, v = dot(ray, p) / total, dot(ray, q) / total
            for channel in range(values.shape[1]):
                out[y, x, channel] = u * values[a, channel] + v * values[b, channel] + (1 - u - v) * values[c, channel]
            flat = unit(flat, -total)
            smooth = float(out[y, x, 0]), float(out[y, x, 1]), float(out[y, x, 2])
            smooth = unit(smooth, dot(smooth, flat))
            out[y, x, 0], out[y, x, 1], out[y, x, 2] = smooth if dot(smooth, flat) > SMOOTH_COSINE else flat
    return out


@compiled
def dot(a: Triple, b: Triple) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@compiled
def unit(vector: Triple, sign: float) -> Triple:
    """Of length 1, and turned round if `sign` is negative."""
    factor = np.copysign(1 / np.sqrt(dot(vector, vector)), sign)
    return vector[0] * factor, vector[1] * factor, vector[2] * factor


@compiled
def _cross(points: Vectors, a: int, b: int) -> Triple:
    return (
        points[a, 1] * points[b, 2] - points[a, 2] * points[b, 1],
        points[a, 2] * points[b, 0] - points[a, 0] * points[b, 2],
        points[a, 0] * points[b, 1] - points[a, 1] * points[b, 0],
    )
