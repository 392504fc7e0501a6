"""Colour at each pixel: textures, lamps and their shadows. Points and normals are in the camera's frame."""

import numpy as np
from numpy.typing import NDArray

from psgnet.jit import compiled
from psgnet.synth.mesh import Vectors
from psgnet.synth.raster import Floats, dot, unit

SHADOW_BIAS = 1.0  # texels that a point is lifted off its surface, so as not to shade itself
CREASE_REACH = 0.12  # metres
# Sixteen points spread over a disc. Each pixel of a 2x2 block tries four of them.
SPIRAL = np.sqrt(np.arange(0.5, 16) / 16) * np.exp(2.39996j * np.arange(16))


@compiled
def look_up(texels: NDArray[np.uint8], table: NDArray[np.int64], which: NDArray[np.int64], uv: Floats) -> Floats:
    """Bilinear colours [H, W, 3]. A row of `table` is a texture's start in `texels` [N, 3], its height and width."""
    colours = np.empty((*which.shape, 3), np.float32)
    for y in range(which.shape[0]):
        for x in range(which.shape[1]):
            start, height, width = table[which[y, x], 0], table[which[y, x], 1], table[which[y, x], 2]
            left, right, across = _straddle(uv[y, x, 0], width)
            top, bottom, down = _straddle(uv[y, x, 1], height)
            upper, lower = start + top * width, start + bottom * width
            for channel in range(3):
                above = (1 - across) * texels[upper + left, channel] + across * texels[upper + right, channel]
                below = (1 - across) * texels[lower + left, channel] + across * texels[lower + right, channel]
                colours[y, x, channel] = (1 - down) * above + down * below
    return colours


@compiled
def _straddle(position: float, size: int) -> tuple[int, int, float]:
    """The texels on each side of a position that wraps round at 1, and how far it is from the first."""
    texel = (position - np.floor(position)) * size + 0.5
    after = int(texel)
    return after - 1 if after else size - 1, after if after < size else 0, texel - after


@compiled
def shine(points: Floats, normals: Floats, lamp: Vectors, shadows: Floats, focal: float, softness: float) -> Floats:
    """One lamp's diffuse light and highlight, [H, W, 2].

    `lamp` [4, 4] leads from the lamp's frame to the camera's. `shadows` is the inverse depth that the lamp sees.
    """
    light, side = np.zeros((*points.shape[:2], 2), np.float32), len(shadows)
    right, up, back = (
        (lamp[0, 0], lamp[1, 0], lamp[2, 0]),
        (lamp[0, 1], lamp[1, 1], lamp[2, 1]),
        (lamp[0, 2], lamp[1, 2], lamp[2, 2]),
    )
    for y in range(points.shape[0]):
        for x in range(points.shape[1]):
            point, normal = _triple(points, y, x), _triple(normals, y, x)
            away = point[0] - lamp[0, 3], point[1] - lamp[1, 3], point[2] - lamp[2, 3]
            toward = unit(away, -1)
            facing = dot(normal, toward)
            if facing <= 0:
                continue
            lift = (SHADOW_BIAS + softness) * -dot(away, back) / focal
            away = away[0] + lift * normal[0], away[1] + lift * normal[1], away[2] + lift * normal[2]
            inverse, lit = -1 / dot(away, back), 1.0
            for tap in range(y % 2 * 2 + x % 2, len(SPIRAL), 4):
                u = side / 2 + focal * inverse * dot(away, right) + softness * SPIRAL[tap].real
                v = side / 2 - focal * inverse * dot(away, up) + softness * SPIRAL[tap].imag
                if inverse > 0 and 0 <= u < side and 0 <= v < side and shadows[int(v), int(u)] > inverse:
                    lit -= 0.25
            eye = unit(point, -1)
            halfway = unit((eye[0] + toward[0], eye[1] + toward[1], eye[2] + toward[2]), 1)
            light[y, x, 0], light[y, x, 1] = lit * facing, lit * dot(normal, halfway) ** 32
    return light


@compiled
def enclosure(points: Floats, normals: Floats, focal: float) -> Floats:
    """[H, W]: the share of the sky that surfaces close by shut out."""
    height, width = points.shape[:2]
    shut = np.zeros((height, width), np.float32)
    for y in range(height):
        for x in range(width):
            point, normal = _triple(points, y, x), _triple(normals, y, x)
            reach = CREASE_REACH * focal / max(-point[2], CREASE_REACH)
            for tap in range(y % 2 * 2 + x % 2, len(SPIRAL), 4):
                v, u = int(y + 0.5 + reach * SPIRAL[tap].imag), int(x + 0.5 + reach * SPIRAL[tap].real)
                other = _triple(points, min(max(v, 0), height - 1), min(max(u, 0), width - 1))
                step = other[0] - point[0], other[1] - point[1], other[2] - point[2]
                length = np.sqrt(dot(step, step)) + 1e-6
                shut[y, x] += max(dot(step, normal) / length, 0) / (1 + (length / CREASE_REACH / 1.5) ** 4) / 4
    return shut


@compiled
def _triple(vectors: Floats, y: int, x: int) -> tuple[float, float, float]:
    return np.float64(vectors[y, x, 0]), np.float64(vectors[y, x, 1]), np.float64(vectors[y, x, 2])
