"""What can be read off a depth map at any scale: its noise, a cleaner copy, and its normals.

The work is done on inverse depth, in which a plane is a linear ramp across the image and a stereo or
structured-light sensor's noise is even. Depth 0 means missing.
"""

import numpy as np
import scipy
from numpy.typing import NDArray

from psgnet.data.camera import Camera
from psgnet.data.resize import resize_nearest
from psgnet.jit import compiled

Floats = NDArray[np.float32]

NOISE_BASELINE = 3  # pixels: sensors' errors are shared between close neighbours
TOLERABLE_SLOPE_NOISE = 0.15  # noise as a share of the distance between neighbouring points
MAX_SMOOTHING_RADIUS = 4  # pixels
ALIGNMENT_SIZE = 64  # pixels a side
MIN_TERRACES = 16  # fewer distinct depths than this are flat things, not rounding


def invert(depth: Floats) -> Floats:
    """Depth to inverse depth, or back. Missing stays 0."""
    return np.divide(1, depth, out=np.zeros_like(depth), where=depth > 0)


def relative_noise(depth: Floats) -> float:
    """The standard deviation of depth's noise as a share of depth."""
    return max(_roughness(depth), _rounding_step(depth) / 2)


def _rounding_step(depth: Floats) -> float:
    """The gap between the values that a sensor or a file can give. Its terraces look smooth, but are noise."""
    values = np.unique(depth[depth > 0])
    return float(np.quantile(np.diff(values) / values[1:], 0.75)) if len(values) >= MIN_TERRACES else 0.0


def _roughness(depth: Floats) -> float:
    """Judged where the scene is flattest."""
    inverse, step = invert(depth[::2]), NOISE_BASELINE
    left, middle, right = inverse[:, : -2 * step], inverse[:, step:-step], inverse[:, 2 * step :]
    known = (left > 0) & (middle > 0) & (right > 0)
    if not known.any():
        return 0.0
    bend = np.abs(left + right - 2 * middle)[known] / middle[known]
    # A mean over the flat part, not a median: coarse quantisation makes most bends exactly 0.
    flat = bend[bend <= 2 * np.quantile(bend, 0.6)]
    return float(flat.mean()) / 1.8  # the same statistic for unit Gaussian noise


def denoise(depth: Floats, camera: Camera, noise: float) -> Floats:
    """Smooth [H, W] depth just enough to take slopes from it, without smoothing across steps."""
    slope_noise = noise * camera.focal_length(len(depth))
    radius = min(int(np.sqrt(slope_noise / TOLERABLE_SLOPE_NOISE)), MAX_SMOOTHING_RADIUS)
    return invert(_smooth(invert(depth), radius, 7 * noise)) if radius else depth


@compiled
def _smooth(inverse: Floats, radius: int, tolerance: float) -> Floats:
    """Average opposite pairs of neighbours that are in line with the centre, which leaves planes as they are."""
    height, width = inverse.shape
    smooth = inverse.copy()
    for y in range(height):
        for x in range(width):
            centre = inverse[y, x]
            if centre == 0:
                continue
            total, count = 0.0, 0
            reach_y, reach_x = min(radius, y, height - 1 - y), min(radius, x, width - 1 - x)
            for dy in range(-reach_y, reach_y + 1):
                for dx in range(-reach_x, reach_x + 1):
                    a, b = inverse[y + dy, x + dx], inverse[y - dy, x - dx]
                    if a > 0 and b > 0 and abs(a + b - 2 * centre) <= tolerance * centre:
                        total += (a + b) / 2
                        count += 1
            smooth[y, x] = total / count
    return smooth


def normals_from_depth(depth: Floats, camera: Camera) -> Floats:
    """Unit normals [H, W, 3] in the camera's frame, and zeros where a slope cannot be had."""
    return _normals(invert(depth), camera.focal_length(len(depth)))


def align_normals(normals: Floats, depth: Floats, camera: Camera) -> Floats:
    """Swap and flip the axes of `normals` [H, W, 3] to the camera's, by how they agree with the slopes of `depth`."""
    coarse = tuple(max(1, side * ALIGNMENT_SIZE // max(depth.shape)) for side in depth.shape)
    derived = normals_from_depth(resize_nearest(depth, coarse), camera)
    agreement = derived.reshape(-1, 3).T @ resize_nearest(normals, coarse).reshape(-1, 3)
    axes, stored = scipy.optimize.linear_sum_assignment(np.abs(agreement), maximize=True)
    return normals[..., stored] * np.sign(agreement[axes, stored])


@compiled
def _normals(inverse: Floats, focal: float) -> Floats:
    height, width = inverse.shape
    normals = np.zeros((height, width, 3), np.float32)
    for y in range(height):
        for x in range(width):
            if inverse[y, x] == 0:
                continue
            across, down = _slope(inverse[y], x), _slope(inverse[:, x], y)
            nx, ny = -focal * across, focal * down
            nz = inverse[y, x] - (x - (width - 1) / 2) * across - (y - (height - 1) / 2) * down
            length = np.sqrt(nx * nx + ny * ny + nz * nz)
            if length > 0:  # false for NaN too
                normals[y, x, 0], normals[y, x, 1], normals[y, x, 2] = nx / length, ny / length, nz / length
    return normals


@compiled
def _slope(line: Floats, at: int) -> float:
    """The slope on whichever side is straighter, so that it is never taken across an edge. NaN if alone."""
    slope, least_bend = np.nan, np.inf
    for side in (-1, 1):
        near, far = at + side, at + 2 * side
        if 0 <= near < len(line) and line[near] > 0:
            beyond = line[far] if 0 <= far < len(line) else 0.0
            bend = abs(line[at] - 2 * line[near] + beyond)
            if bend < least_bend:
                slope, least_bend = side * (line[near] - line[at]), bend
    return slope
