"""Triangle meshes with their paint. The world's z axis points up, and lengths are in metres."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.transform import Rotation

Vectors = NDArray[np.float64]
Texture = NDArray[np.uint8]  # [h, w, 3], RGB; it repeats without end


@dataclass(frozen=True)
class Mesh:
    vertices: Vectors  # [V, 3]
    normals: Vectors  # [V, 3]
    uv: Vectors  # [V, 2]: across and down the texture, in its widths and heights
    faces: NDArray[np.int64]  # [F, 3]
    texture: Texture = field(default_factory=lambda: np.full((1, 1, 3), 255, np.uint8))
    tint: Vectors = field(default_factory=lambda: np.ones(3))  # [3] or [V, 3], which multiplies the texture

    def scaled(self, factors: ArrayLike) -> Self:
        """Along x, y and z, or all alike."""
        factors = np.asarray(factors)
        return replace(self, vertices=self.vertices * factors, normals=self.normals / factors * factors.mean())

    def moved(self, shift: ArrayLike = 0, rotation: Vectors | None = None) -> Self:
        """Turned about the origin by the matrix `rotation`, and then shifted."""
        rotation = np.eye(3) if rotation is None else rotation
        return replace(self, vertices=self.vertices @ rotation.T + np.asarray(shift), normals=self.normals @ rotation.T)

    def painted(self, texture: Texture, repeats: ArrayLike = 1) -> Self:
        return replace(self, texture=texture, uv=self.uv * np.asarray(repeats))


Thing = list[Mesh]  # one rigid body; each mesh collides as its convex hull


def bounds(thing: Thing) -> tuple[Vectors, Vectors]:
    """The lowest and highest corners of the box around it."""
    vertices = np.concatenate([mesh.vertices.T for mesh in thing], axis=1).copy()
    return vertices.min(1), vertices.max(1)


def extents(vertices: Vectors) -> Vectors:
    """[3], the standard deviations along the principal axes, longest first."""
    centred = vertices - vertices.mean(0)
    return np.sqrt(np.linalg.eigvalsh(centred.T @ centred / len(vertices)).clip(0))[::-1]


def fitted(thing: Thing, size: float) -> Thing:
    """Centred on the origin, with `size` as the diagonal of the box around it."""
    low, high = bounds(thing)
    factor = size / np.linalg.norm(high - low)
    return [replace(mesh, vertices=(mesh.vertices - (low + high) / 2) * factor) for mesh in thing]


def turn(axis: str, radians: float) -> Vectors:
    return Rotation.from_rotvec(radians * np.eye(3)["xyz".index(axis)]).as_matrix()
