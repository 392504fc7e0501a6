"""Basic shapes, each about one unit across and centred on the origin."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from psgnet.synth.mesh import Mesh, turn

ROUND = 24  # sides that pass for a circle


def sheet() -> Mesh:
    """A square that faces up."""
    uv = np.array([(0.0, 1), (1, 1), (1, 0), (0, 0)])
    vertices = np.stack([uv[:, 0] - 0.5, 0.5 - uv[:, 1], np.zeros(4)], axis=1)
    return Mesh(vertices, np.tile([0.0, 0, 1], (4, 1)), uv, np.array([(0, 1, 2), (0, 2, 3)]))


@cache
def box() -> Mesh:
    """Its six faces share out the texture, three across and two down."""
    sides = [turn("z", quarter * np.pi / 2) @ turn("x", np.pi / 2) for quarter in range(4)]
    faces = [sheet().moved(side[:, 2] / 2, side) for side in (*sides, np.eye(3), turn("x", np.pi))]
    return Mesh(
        np.concatenate([face.vertices for face in faces]),
        np.concatenate([face.normals for face in faces]),
        np.concatenate([(face.uv + np.array([index % 3, index // 3])) / (3, 2) for index, face in enumerate(faces)]),
        np.concatenate([face.faces + 4 * index for index, face in enumerate(faces)]),
    )


def lathe(profile: ArrayLike, sides: int = ROUND) -> Mesh:
    """Spin (radius, height) points [P, 2] about the z axis. Give a point twice to keep its edge sharp."""
    radii, heights = np.asarray(profile, float).T
    angles = np.linspace(0, 2 * np.pi, sides + 1)[:, None]
    cos, sin, ones = np.cos(angles), np.sin(angles), np.ones_like(angles)
    outward, upward = np.gradient(heights), -np.gradient(radii)
    normals = np.stack([cos * outward, sin * outward, ones * upward], axis=-1) / np.hypot(outward, upward)[:, None]
    along = np.cumsum(np.hypot(np.diff(radii, prepend=radii[0]), np.diff(heights, prepend=heights[0])))
    uv = np.stack(np.broadcast_arrays(angles / (2 * np.pi), 1 - along / along[-1]), axis=-1)
    index = np.arange(uv[..., 0].size).reshape(uv.shape[:2])
    a, b, c, d = index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]
    vertices = np.stack([cos * radii, sin * radii, ones * heights], axis=-1)
    faces = np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)
    return Mesh(vertices.reshape(-1, 3), normals.reshape(-1, 3), uv.reshape(-1, 2), faces)


@cache
def ball() -> Mesh:
    angles = np.linspace(0, np.pi, ROUND // 2 + 1)
    return lathe(np.stack([np.sin(angles), -np.cos(angles)], axis=1) / 2)


@cache
def cylinder(top: float = 0.5, sides: int = ROUND) -> Mesh:
    """A `top` radius of 0 makes a cone, and few `sides` make a prism or a pyramid."""
    top = max(top, 1e-3)
    return lathe([(0, -0.5), (0.5, -0.5), (0.5, -0.5), (top, 0.5), (top, 0.5), (0, 0.5)], sides)


@cache
def capsule() -> Mesh:
    angles = np.linspace(0, np.pi, ROUND // 2)
    return lathe(np.stack([np.sin(angles) / 2, -np.cos(angles) / 4 + np.sign(angles - np.pi / 2) / 4], axis=1))


@cache
def ring(thickness: float = 0.25) -> Mesh:
    angles = np.linspace(0, 2 * np.pi, ROUND // 2 + 1)
    return lathe(np.stack([1 - thickness + thickness * np.cos(angles), thickness * np.sin(angles)], axis=1) / 2)
