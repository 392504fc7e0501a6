"""Where the camera and the lamps are."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator

from psgnet.data.camera import Camera
from psgnet.synth.mesh import Vectors, turn


@dataclass(frozen=True)
class View:
    eye: Vectors  # [3], in the world
    axes: Vectors  # [3, 3]: its columns are the camera's right, up and back, in the world

    @classmethod
    def toward(cls, target: Vectors, distance: float, azimuth: float, elevation: float, roll: float = 0) -> Self:
        """Angles are in radians."""
        axes = turn("z", azimuth) @ turn("x", np.pi / 2 - elevation) @ turn("z", roll)
        return cls(target + distance * axes[:, 2], axes)

    def of(self, points: Vectors) -> Vectors:
        """World points [N, 3] in the camera's frame."""
        return points @ self.axes - self.eye @ self.axes

    def matrix(self) -> Vectors:
        """[4, 4], from the camera's frame to the world's."""
        return np.r_[np.c_[self.axes, self.eye], [(0, 0, 0, 1)]]


@dataclass(frozen=True)
class Lamp:
    view: View
    camera: Camera  # takes in all that may cast a shadow
    colour: Vectors  # [3], its strength in each channel
    softness: float  # of its shadows' edges, in texels of the shadow map


@dataclass(frozen=True)
class Lighting:
    lamps: list[Lamp]
    ambient: Vectors  # [3]
    headlight: float  # a lamp at the eye, which casts no shadow that can be seen
    occlusion: float  # how much creases darken, from 0 to 1
    gamma: float  # brightness is light to this power


def camera_path(
    random: Generator, camera: Camera, span: float, elevations: tuple[float, float], frames: int, moving: bool
) -> list[View]:
    """Views that take in `span` metres above and below the middle, from `elevations` degrees up."""
    distance = span / np.tan(np.radians(camera.fov_y_degrees) / 2) + 0.3
    target = np.r_[random.normal(0, 0.12 * span, 2), random.uniform(0.05, 0.3)]
    angles = np.array([random.uniform(0, 2 * np.pi), np.radians(random.uniform(*elevations)), random.normal(0, 0.03)])
    # Each of target, distance and angles sways, so that however long the clip the things stay in sight.
    swing = np.array([0.3 * span, 0.3 * span, 0, 0.1 * distance, 0.5, 0.25 * angles[1], 0.03]) * random.uniform(
        -1, 1, 7
    )
    sways = moving * swing * np.sin(np.arange(frames)[:, None] * random.uniform(0.03, 0.08, 7))
    return [View.toward(target + sway[:3], distance + sway[3], *(angles + sway[4:])) for sway in sways]


def lighting(random: Generator, stage: float) -> Lighting:
    """One or two lamps over a stage of this radius, and the light that comes from all round."""
    count = 1 + int(random.random() < 0.3)
    ambient, headlight, *strengths = random.dirichlet([2.4, 1.2, *[3.6 / count] * count]) * random.uniform(0.95, 1.5)
    lamps = []
    for strength in strengths:
        distance = (stage + 1) * random.uniform(1.8, 4)
        view = View.toward(np.zeros(3), distance, random.uniform(0, 2 * np.pi), np.radians(random.uniform(35, 85)))
        colour, softness = strength * random.lognormal(0, 0.06, 3), max(np.exp(random.uniform(-2.5, 2.2)), 0.5)
        lamps.append(Lamp(view, Camera.from_focal_length(distance, 2.4 * (stage + 1)), colour, softness))
    occlusion = random.uniform(-0.7, 1)
    return Lighting(
        lamps, ambient * random.lognormal(0, 0.04, 3), headlight, max(occlusion, 0), random.uniform(0.6, 1.2)
    )
