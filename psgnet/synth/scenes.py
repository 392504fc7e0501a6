"""The kinds of scene, each drawn at random and then filmed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from psgnet.data.camera import Camera
from psgnet.data.clip import Frame
from psgnet.synth import things
from psgnet.synth.layout import arrange
from psgnet.synth.mesh import Thing, Vectors, fitted
from psgnet.synth.paints import Paints, pick
from psgnet.synth.physics import simulate
from psgnet.synth.rooms import Room, furnished_room, plain_room
from psgnet.synth.studio import Studio
from psgnet.synth.views import View, camera_path, lighting

MAKERS = (things.toy, things.package, things.vessel, things.figure, things.cart, things.asset)


@dataclass(frozen=True)
class Setting:
    odds: float
    counts: tuple[int, int]  # the fewest and the most things
    elevations: tuple[float, float]  # of the camera, in degrees
    spans: tuple[float, float]  # half of what the camera takes in, in radii of the stage
    crowding: float  # the most
    mix: tuple[float, ...]  # the odds of each of MAKERS


SETTINGS = {
    "floor": Setting(0.50, (3, 7), (18, 56), (0.68, 1.25), 0.2, (1.5, 0.7, 1, 0.4, 0.4, 14)),
    "table": Setting(0.38, (2, 7), (22, 62), (0.95, 1.7), 1.0, (0.3, 12, 2.5, 0.1, 0.1, 3)),
    "yard": Setting(0.12, (1, 3), (3, 22), (0.8, 2.0), 0.1, (1, 0.3, 0.3, 5, 2, 4)),
}


@dataclass(frozen=True)
class Scene:
    things: list[Thing]
    stage: float  # metres: the radius that things start within
    crowding: float
    room: Room
    camera: Camera
    views: list[View]  # one a frame

    def film(self, shape: tuple[int, int], random: Generator) -> Iterator[tuple[Frame, NDArray[np.int32]]]:
        """Each frame and its true ids."""
        gloss = random.uniform(-0.4, 0.8, 1 + len(self.things)).clip(0) * np.r_[0.4, np.ones(len(self.things))]
        studio = Studio(self.room.meshes, self.things, gloss, lighting(random, self.stage))
        places = arrange(self.things, self.stage, self.crowding, self.views[0].eye, random)
        motion = simulate(self.things, places, self.room, random)
        for index, (view, poses) in enumerate(zip(self.views, motion, strict=False)):
            yield studio.photograph(f"{index:05d}", poses, view, self.camera, shape)


def primitives(paints: Paints, frames: int, moving: bool) -> Scene:
    random, camera, stage = paints.random, Camera(), 0.9
    solids = [fitted(things.solid(paints), random.uniform(0.65, 0.95)) for _ in range(random.integers(2, 6))]
    views = camera_path(random, camera, stage * random.uniform(1.15, 1.4), (25, 50), frames, moving)
    return Scene(solids, stage, 0, plain_room(paints, _eyes(views), stage), camera, views)


def playroom(paints: Paints, frames: int, moving: bool) -> Scene:
    random, camera = paints.random, Camera(round(paints.random.uniform(35, 62), 1))
    name = pick(random, list(SETTINGS), [setting.odds for setting in SETTINGS.values()])
    setting = SETTINGS[name]
    count = random.integers(*setting.counts, endpoint=True)
    mix = (*setting.mix[:-1], setting.mix[-1] * bool(paints.assets.meshes))
    toys = [fitted(pick(random, MAKERS, mix)(paints), random.uniform(0.58, 1.12)) for _ in range(count)]
    stage = 0.4 + 0.2 * np.sqrt(count)
    views = camera_path(random, camera, stage * random.uniform(*setting.spans), setting.elevations, frames, moving)
    room = furnished_room(paints, _eyes(views), stage, name)
    return Scene(toys, stage, setting.crowding * random.uniform(0.5, 1), room, camera, views)


def _eyes(views: list[View]) -> Vectors:
    return np.array([view.eye for view in views])


SCENES: dict[str, Callable[[Paints, int, bool], Scene]] = {"primitives": primitives, "playroom": playroom}
