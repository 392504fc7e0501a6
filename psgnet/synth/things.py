"""What lies about in a scene: plain solids, and the toys and household goods of a playroom."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from psgnet.synth import patterns, shapes
from psgnet.synth.assets import is_painted, load_thing
from psgnet.synth.mesh import Mesh, Thing, Vectors, turn
from psgnet.synth.paints import Paints, pick

WAYS_UP = (np.eye(3), turn("x", np.pi / 2), turn("y", np.pi / 2))


def solid(paints: Paints) -> Thing:
    return [_shape(paints.random, 0.2).painted(patterns.plain(patterns.colour(paints.random, 1)))]


def toy(paints: Paints) -> Thing:
    """A few shapes of different colours, each set into one of the earlier ones."""
    random = paints.random
    parts = [_shape(random, 0.35).painted(paints.finish())]
    for _ in range(random.integers(0, 5)):
        host = pick(random, parts).vertices
        joint = 0.8 * host[random.integers(len(host))] + 0.2 * host.mean(0)
        rotation = Rotation.random(rng=random).as_matrix() if random.random() < 0.5 else None
        part = _shape(random, 0.5).scaled(random.uniform(0.3, 0.75)).moved(joint, rotation)
        parts.append(part.painted(paints.finish() if random.random() < 0.6 else parts[0].texture))
    return parts


def package(paints: Paints) -> Thing:
    """A printed box, book, tin or tube."""
    random = paints.random
    if random.random() < 0.78:
        carton = shapes.box().scaled(random.uniform((0.45, 0.15, 1), (0.95, 0.5, 1))).painted(paints.label())
        return [carton.moved(0, pick(random, WAYS_UP))]
    height = np.exp(random.uniform(-1, 1.3))
    parts = [shapes.cylinder().scaled((1, 1, height)).painted(paints.label())]
    if random.random() < 0.6:
        parts.append(shapes.cylinder().scaled((1.02, 1.02, 0.08)).moved((0, 0, height / 2)).painted(paints.finish(0.3)))
    return [part.moved(0, turn("x", np.pi / 2)) for part in parts] if random.random() < 0.1 * height else parts


def vessel(paints: Paints) -> Thing:
    """A bowl, cup, vase or bottle, sometimes with a handle."""
    random, rise = paints.random, np.linspace(0, 1, 8)
    height = np.exp(random.uniform(-1.3, 0.9))
    foot, belly, mouth = random.uniform((0.25, 0.42, 0.4 if height < 1.3 else 0.1), (0.48, 0.52, 0.55))
    outside = np.stack([np.polyval(np.polyfit([0, 0.5, 1], [foot, belly, mouth], 2), rise), height * rise], axis=1)
    inside = (outside * (0.92, 0.94) + (0, 0.06 * height))[::-1]
    paint = paints.label() if random.random() < 0.25 else paints.finish(0.4)
    parts = [shapes.lathe([(0, 0), *outside, *inside, (0, inside[-1, 1])]).painted(paint, (1, 2))]
    if 0.6 < height < 1.5 and random.random() < 0.6:
        handle = (
            shapes.ring(0.2).scaled(0.6 * height).moved((belly + 0.22 * height, 0, height / 2), turn("x", np.pi / 2))
        )
        parts.append(handle.painted(paint))
    return parts


def figure(paints: Paints) -> Thing:
    """An animal on four legs, or a doll on two."""
    random, coat = paints.random, paints.finish(0.25)
    upright, girth = random.random() < 0.4, random.uniform(0.35, 0.55)
    shoulder, hip = np.array([(0, 0, 0.35), (0, 0, -0.35)] if upright else [(0.35, 0, 0), (-0.35, 0, 0)])
    crown = shoulder + random.uniform((0, -0.1, 0.2), (0.1 if upright else 0.4, 0.1, 0.45))
    parts = [_limb(1.4 * hip, 1.4 * shoulder, girth), _limb(shoulder, crown, girth / 2)]
    parts.append(shapes.ball().scaled(random.uniform(0.22, 0.4, 3)).moved(crown))
    length, thickness = random.uniform(0.4, 0.85), random.uniform(0.1, 0.2)
    for root in (shoulder, hip):
        for side in (-1, 1):
            start, swing = root + np.array([0, side * girth / 3, 0]), 0.4 if upright and root is shoulder else 0.15
            parts.append(_limb(start, start + np.r_[random.normal(0, swing, 2), -length], thickness))
    return [part.painted(coat if random.random() < 0.7 else paints.finish(0.4)) for part in parts]


def cart(paints: Paints) -> Thing:
    random, paint, tyre = paints.random, paints.finish(), patterns.plain(patterns.colour(paints.random, 0.2) / 2)
    width, height, wheel = random.uniform((0.35, 0.15, 0.18), (0.55, 0.3, 0.32))
    cabin = pick(random, (shapes.box(), shapes.ball())).scaled((random.uniform(0.35, 0.75), 0.9 * width, 0.35))
    wheels = shapes.cylinder().scaled((wheel, wheel, width + 0.06)).painted(tyre)
    return [
        shapes.box().scaled((1, width, height)).painted(paint),
        cabin.moved((random.uniform(-0.15, 0.1), 0, height / 2)).painted(pick(random, (paint, paints.finish()))),
        *(wheels.moved((x, 0, -height / 2), turn("x", np.pi / 2)) for x in (-0.3, 0.3)),
    ]


def asset(paints: Paints) -> Thing:
    """One of the user's meshes, any way up. One that has no colours of its own is painted."""
    random = paints.random
    thing = load_thing(pick(random, paints.assets.meshes))
    if not is_painted(thing) or random.random() < 0.15:
        paint, projection = paints.finish(), Rotation.random(rng=random).as_matrix()[:, :2]
        thing = [replace(mesh, uv=mesh.vertices @ projection + 0.5, texture=paint, tint=np.ones(3)) for mesh in thing]
    rotation = pick(random, WAYS_UP, (3, 2, 1))
    stretch = random.lognormal(0, 0.1, 3)
    return [mesh.scaled(stretch).moved(0, rotation) for mesh in thing]


def _shape(random: Generator, unevenness: float) -> Mesh:
    angular = shapes.cylinder(pick(random, (0, 0.5)), pick(random, (3, 4, 6)))
    rounded = (shapes.ball(), shapes.cylinder(), shapes.cylinder(0), shapes.capsule(), shapes.ring())
    shape = pick(random, (shapes.box(), angular, *rounded), (3, 1, 3, 2, 1, 1, 1))
    return shape.scaled(random.lognormal(0, unevenness, 2)[[0, 0, 1]] * random.lognormal(0, unevenness / 3, 3))


def _limb(start: Vectors, end: Vectors, thickness: float) -> Mesh:
    x, y, z = along = end - start
    rotation = turn("z", np.arctan2(y, x)) @ turn("y", np.arctan2(np.hypot(x, y), z))
    return (
        shapes.capsule().scaled((thickness, thickness, float(np.linalg.norm(along)))).moved((start + end) / 2, rotation)
    )
