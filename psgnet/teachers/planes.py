"""The backdrop of a depth map: the floor, walls and table tops that objects are seen against."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from psgnet.jit import compiled

Floats = NDArray[np.float32]

SAMPLES = 1500  # points on which planes are judged
PROPOSALS = 96
MAX_PLANES = 6
FLATNESS = 0.003  # how far even noiseless floors stray from a plane (rugs, boards), as a share of depth
MIN_BOUNDING_SHARE = 0.004  # of the points, for a plane with nothing behind it
MIN_SUPPORT_SHARE = 0.2  # of the points, for a plane with things behind it, such as a table top
MAX_BEHIND_SHARE = 0.01


@dataclass(frozen=True)
class Plane:
    normal: Floats  # [3], unit, toward the camera
    offset: float  # the camera's height above the plane
    tolerance: float  # as a share of depth

    def height(self, points: Floats) -> NDArray[np.floating]:
        """Of [..., 3] points above the plane, in tolerances: within 1 is on it. Missing points give inf."""
        with np.errstate(divide="ignore"):
            return (points @ self.normal + self.offset) / (self.tolerance * np.abs(points[..., 2]))


def find_backdrop(points: Floats, normals: Floats, noise: float) -> list[Plane]:
    """Planes that bound the scene or take up much of it, largest first. Both arrays are [H, W, 3], denoised."""
    usable = np.flatnonzero(normals.any(axis=-1))
    chosen = np.random.default_rng(0).choice(usable, min(SAMPLES, len(usable)), replace=False)
    points, normals = points.reshape(-1, 3)[chosen], normals.reshape(-1, 3)[chosen]
    free = np.ones(len(points), np.bool_)
    planes: list[Plane] = []
    while len(planes) < MAX_PLANES:
        normal, offset, tolerance = _best_plane(points, normals, free, max(FLATNESS, noise))
        if tolerance == 0:
            break
        planes.append(Plane(normal, offset, tolerance))
        free &= np.abs(planes[-1].height(points)) > 1.5
    return planes


@compiled
def _best_plane(
    points: Floats, normals: Floats, free: NDArray[np.bool_], tolerance: float
) -> tuple[Floats, float, float]:
    """The backdrop plane that holds most free points, as (normal, offset, tolerance); tolerance 0 if none does."""
    best, most = (np.zeros(3, np.float32), 0.0, 0.0), max(MIN_BOUNDING_SHARE * len(points), 5)
    candidates = np.flatnonzero(free)
    open_points, open_normals = points[candidates], normals[candidates]
    tried = np.zeros(len(candidates), np.bool_)
    for seed in range(0, len(candidates), len(candidates) // PROPOSALS + 1):
        if tried[seed]:
            continue
        normal, reach = open_normals[seed].copy(), 4 * tolerance
        offset = -_dot(open_points[seed], normal)
        members = _members(open_points, open_normals, normal, offset, reach)
        for _ in range(4):
            if len(members) < 5:
                break
            normal, offset, spread = _fit(open_points[members])
            reach = min(max(tolerance, 3 * spread), 3 * tolerance)
            members = _members(open_points, open_normals, normal, offset, reach)
        tried[members] = True
        if len(members) <= most:
            continue
        behind = 0
        for point in points:
            behind += _dot(point, normal) + offset < 4 * reach * point[2]
        if behind <= MAX_BEHIND_SHARE * len(points) or len(members) >= MIN_SUPPORT_SHARE * len(points):
            best, most = (normal, offset, reach), len(members)
    return best


@compiled
def _members(points: Floats, normals: Floats, normal: Floats, offset: float, reach: float) -> NDArray[np.int64]:
    members, count = np.empty(len(points), np.int64), 0
    for index in range(len(points)):
        near = abs(_dot(points[index], normal) + offset) < -reach * points[index, 2]
        if near and _dot(normals[index], normal) > 0.85:
            members[count] = index
            count += 1
    return members[:count]


@compiled
def _fit(points: Floats) -> tuple[Floats, float, float]:
    """Regress inverse depth on image position. Gives the normal, the offset and the residual as a share of depth."""
    u, v, w = -points[:, 0] / points[:, 2], -points[:, 1] / points[:, 2], -1 / points[:, 2]
    du, dv = u - u.mean(), v - v.mean()
    uu, uv, vv = (du * du).sum() + 1e-9, (du * dv).sum(), (dv * dv).sum() + 1e-9
    uw, vw = (du * (w - w.mean())).sum(), (dv * (w - w.mean())).sum()
    a, b = (uw * vv - vw * uv) / (uu * vv - uv * uv), (vw * uu - uw * uv) / (uu * vv - uv * uv)
    c = w.mean() - a * u.mean() - b * v.mean()
    offset = 1 / np.sqrt(a * a + b * b + c * c)
    normal = np.array([-a * offset, -b * offset, c * offset], np.float32)
    return normal, offset, offset * np.sqrt(((w - a * u - b * v - c) ** 2).mean())


@compiled
def _dot(a: Floats, b: Floats) -> float:
    return float(a[0] * b[0] + a[1] * b[1] + a[2] * b[2])
