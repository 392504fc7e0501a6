"""Rigid-body motion, by MuJoCo: things settle, and then some are pushed at the others."""

from collections.abc import Iterator
from typing import Any

import mujoco
import numpy as np
from numpy.random import Generator

from psgnet.synth import shapes
from psgnet.synth.layout import Place
from psgnet.synth.mesh import Thing, Vectors, extents
from psgnet.synth.rooms import TABLE_THICKNESS, Room

Poses = tuple[Vectors, Vectors]  # each thing's position [N, 3] and rotation [N, 3, 3]

FRAME_RATE = 20
STEPS_PER_FRAME = 8
SETTLING_FRAMES = 12
PUSH_FRAMES, ROUND_FRAMES = 6, 10  # a push lasts this long, and new ones begin this often
FRICTION = 0.5
MAX_HULLS = 16  # for one thing
SKIN = 0.002  # metres that each hull is thickened by, so that even a flat part has a volume
DIRECTIONS = np.unique(np.r_[shapes.ball().normals[::3], shapes.box().vertices].round(6), axis=0)  # hulls' corners


def simulate(things: list[Thing], places: list[Place], room: Room, random: Generator) -> Iterator[Poses]:
    """The poses in each frame, without end."""
    model = _build(things, places, room)
    data = mujoco.MjData(model)
    mujoco.mj_step(model, data, SETTLING_FRAMES * STEPS_PER_FRAME)
    velocities = data.qvel.reshape(-1, 6)
    while True:
        pushes = _aim(data.xpos[1:, :2], random)
        for frame in range(ROUND_FRAMES):
            mujoco.mj_kinematics(model, data)
            yield data.xpos[1:].copy(), data.xmat[1:].reshape(-1, 3, 3).copy()
            for thing, velocity in pushes.items() if frame < PUSH_FRAMES else ():
                velocities[thing, :2] = velocity
            mujoco.mj_step(model, data, STEPS_PER_FRAME)


def _aim(positions: Vectors, random: Generator) -> dict[int, Vectors]:
    """Velocities for one or two things, each toward another thing or the middle."""
    pushes = {}
    for thing in random.permutation(len(positions))[: random.integers(1, 3)]:
        others = np.r_[np.delete(positions, thing, axis=0), np.zeros((1, 2))]
        way = others[random.integers(len(others))] - positions[thing] + random.normal(0, 0.1, 2)
        pushes[thing] = way / np.linalg.norm(way) * random.uniform(0.7, 1.5)
    return pushes


def _build(things: list[Thing], places: list[Place], room: Room) -> Any:
    spec, kinds = mujoco.MjSpec(), mujoco.mjtGeom
    spec.option.timestep, spec.option.iterations = 1 / (FRAME_RATE * STEPS_PER_FRAME), 10
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    spec.default.geom.friction[0] = FRICTION
    world = spec.worldbody
    world.add_geom(type=kinds.mjGEOM_PLANE, size=(0, 0, 1), pos=(0, 0, -room.drop))
    for (x, y), distance in zip([(1, 0), (0, 1), (-1, 0), (0, -1)], room.walls, strict=True):
        world.add_geom(type=kinds.mjGEOM_PLANE, size=(0, 0, 1), pos=(x * distance, y * distance, 0), quat=(1, y, -x, 0))
    if room.table is not None:
        world.add_geom(type=kinds.mjGEOM_BOX, size=(*room.table, TABLE_THICKNESS), pos=(0, 0, -TABLE_THICKNESS))
    for number, (thing, place) in enumerate(zip(things, places, strict=True)):
        body = world.add_body(pos=place.centre, quat=(np.cos(place.yaw / 2), 0, 0, np.sin(place.yaw / 2)))
        body.add_freejoint()
        for part, vertices in enumerate(_colliders(thing)):
            hull = spec.add_mesh(name=f"{number}.{part}", uservert=_hull(vertices).ravel())
            body.add_geom(type=kinds.mjGEOM_MESH, meshname=hull.name)
    return spec.compile()


def _colliders(thing: Thing) -> list[Vectors]:
    """The vertices of each part but slivers, or of all the parts at once if they are very many."""
    parts = [mesh.vertices for mesh in thing if extents(mesh.vertices)[1] > SKIN]
    return parts if 0 < len(parts) <= MAX_HULLS else [np.concatenate([mesh.vertices for mesh in thing])]


def _hull(vertices: Vectors) -> Vectors:
    """The few vertices that stand out furthest."""
    vertices = vertices[:: len(vertices) // 2000 + 1]
    corners = vertices[np.unique((DIRECTIONS @ vertices.T).argmax(1))]
    centre = corners.mean(0)
    thinnest = np.linalg.svd(corners - centre)[2][-1]
    return np.r_[corners, [centre + SKIN * thinnest, centre - SKIN * thinnest]]
