"""Where things start: apart, side by side, or one on another. Physics then lets them settle."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from psgnet.synth.mesh import Thing, Vectors, bounds

WAYS = ("on", "on", "beside", "in line", "in line")
TRIES = 24
GAP = 0.004  # metres
MAX_REST = 0.75  # metres: nothing is stacked on anything higher


@dataclass(frozen=True)
class Place:
    """The box around a thing, turned about the vertical."""

    centre: Vectors  # [3]
    half: Vectors  # [3], half of each side
    yaw: float  # radians

    def overlaps(self, other: "Place") -> bool:
        """As seen from above."""
        a, b = ((1000 * place.centre[:2], 2000 * place.half[:2], np.degrees(place.yaw)) for place in (self, other))
        return bool(cv2.rotatedRectangleIntersection(a, b)[0])  # type: ignore[arg-type]


def arrange(things: list[Thing], stage: float, crowding: float, eye: Vectors, random: Generator) -> list[Place]:
    """Places within about `stage` metres of the origin. `crowding` is the chance that a thing is put by another."""
    places: list[Place] = []
    for thing in things:
        half = bounds(thing)[1]
        way = random.choice(WAYS) if places and random.random() < crowding else "anywhere"
        for attempt in range(TRIES):
            if way == "anywhere" or attempt > TRIES // 2:
                angle, reach = random.uniform(0, 2 * np.pi), stage * np.sqrt(random.random())
                spot, yaw = reach * np.array([np.cos(angle), np.sin(angle)]), random.uniform(0, 2 * np.pi)
            else:
                spot, yaw = _by(places[random.integers(len(places))], half, way, eye, random)
            below = filter(Place(np.r_[spot, 0], half, yaw).overlaps, places)
            rest = max((other.centre[2] + other.half[2] for other in below), default=0.0)
            if rest <= MAX_REST * (way == "on") and np.hypot(*spot) <= 1.1 * stage:
                break
        places.append(Place(np.r_[spot, rest + half[2] + GAP], half, yaw))
    return places


def _by(host: Place, half: Vectors, way: str, eye: Vectors, random: Generator) -> tuple[Vectors, float]:
    """A spot [2] and a yaw: `on` the host, touching `beside` it, or `in line` so that one partly hides the other."""
    offset, yaw = random.uniform(-0.4, 0.4, 2) * host.half[:2], host.yaw + random.normal(0, 0.6)
    if way == "in line":
        sight = (eye - host.centre)[:2] / np.hypot(*(eye - host.centre)[:2])
        offset = sight * random.choice([-1, 1]) * random.uniform(0.25, 0.65) + random.normal(0, 0.13, 2)
        return host.centre[:2] + offset, yaw
    if way == "beside":
        axis, skew = random.integers(2), random.choice([0, random.uniform(-0.8, 0.8)])
        reach = half[axis] * np.cos(skew) + half[1 - axis] * abs(np.sin(skew))
        offset, yaw = 2 * offset, host.yaw + skew
        offset[axis] = random.choice([-1, 1]) * (host.half[axis] + reach + GAP)
    cos, sin = np.cos(host.yaw), np.sin(host.yaw)
    return host.centre[:2] + offset @ [(cos, sin), (-sin, cos)], yaw
