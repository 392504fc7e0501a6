"""Balls and boxes on a chequered floor, by ray casting: scenes whose depth, normals and ids are exact."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from psgnet.data.camera import Camera
from psgnet.data.clip import Frame

Vectors = NDArray[np.float64]

WALL_DISTANCE = 2.0  # metres behind the scene's centre
SPOTS = [(x, z) for x in (-0.75, 0.0, 0.75) for z in (-0.8, 0.0, 0.7)]  # far enough apart for no two solids to meet


@dataclass(frozen=True)
class Solid:
    """In the world's frame, where the floor is y = 0."""

    centre: Vectors  # [3], metres
    radius: float  # half of a box's side
    colour: Vectors  # [3], from 0 to 1
    turn: float | None = None  # a box's angle about the vertical, in radians; None for a ball

    def hit(self, eye: Vectors, rays: Vectors) -> tuple[Vectors, Vectors]:
        """How far along each ray [H, W, 3] the solid lies (inf for a miss), and its normal there."""
        start = eye - self.centre
        if self.turn is None:
            a, b = (rays * rays).sum(-1), rays @ start
            reach = b * b - a * (start @ start - self.radius**2)
            distance = (-b - np.sqrt(np.abs(reach))) / a
            return np.where(reach > 0, distance, np.inf), (start + rays * distance[..., None]) / self.radius
        axes = Rotation.from_euler("y", self.turn).as_matrix()
        start, rays = start @ axes, rays @ axes + 1e-12
        enter, leave = ((side * np.sign(rays) * self.radius - start) / rays for side in (-1, 1))
        faces = -np.sign(rays) * np.eye(3)[enter.argmax(-1)]
        return np.where(enter.max(-1) < leave.min(-1), enter.max(-1), np.inf), faces @ axes.T


def random_solids(random: Generator) -> list[Solid]:
    solids = []
    for x, z in random.permutation(SPOTS)[: random.integers(2, 6)]:
        box = random.random() < 0.5
        radius = random.uniform(0.14, 0.22) * (1 if box else 1.35)
        centre = np.array([x, radius, z]) + random.uniform(-0.06, 0.06, 3) * (1, 0, 1)
        solids.append(Solid(centre, radius, random.uniform(0.1, 1, 3), random.uniform(0, np.pi) if box else None))
    return solids


def draw(
    solids: list[Solid], camera: Camera, shape: tuple[int, int], random: Generator
) -> tuple[Frame, NDArray[np.int32]]:
    """A frame and its true ids. `random` chooses the view, the light and the room's colours."""
    view = Rotation.from_euler("xy", [random.uniform(-0.75, -0.4), random.uniform(-0.3, 0.3)]).as_matrix()
    eye = view @ (0, 0, random.uniform(2.6, 3.2))
    rays = camera.unproject(np.ones(shape, np.float32)) @ view.T  # so that distance along a ray is planar depth
    to_floor, to_wall = (
        -eye[1] / np.minimum(rays[..., 1], -1e-9),
        -(eye[2] + WALL_DISTANCE) / np.minimum(rays[..., 2], -1e-9),
    )
    depth, on_floor = np.minimum(to_floor, to_wall), (to_floor < to_wall)[..., None]
    floor, wall = random.uniform(0.35, 0.8, (2, 3))
    squares = np.floor((eye + rays * depth[..., None])[..., ::2] * random.uniform(1, 4)).sum(-1, keepdims=True) % 2
    colour = np.where(on_floor, floor * (1 - 0.25 * squares), wall)
    normals = np.where(on_floor, (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))

    ids = np.zeros(shape, np.int32)
    for number, solid in enumerate(solids, 1):
        distance, normal = solid.hit(eye, rays)
        nearer = distance < depth
        depth[nearer], normals[nearer], colour[nearer], ids[nearer] = (
            distance[nearer],
            normal[nearer],
            solid.colour,
            number,
        )
    light = np.array([random.uniform(-0.6, 0.6), 0.7, 0.4])
    rgb = 255 * colour * (0.35 + 0.65 * (normals @ light).clip(0, 1))[..., None]
    return Frame("00000", rgb.astype(np.uint8), depth.astype(np.float32), (normals @ view).astype(np.float32)), ids
