"""Where things start: apart, side by side, or one on another. Physics then lets them settle."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from psgnet.synth.mesh import Thing, Vectors, bounds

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
        return bool(cv2.rotatedRectangleIntersection(a, b)[0])  # type: ignore[call-overload]


def arrange(things: list[Thing], stage: float, crowding: float, random: Generator) -> list[Place]:
    """Places within about `stage` metres of the origin. `crowding` is the chance that a thing touches another."""
    places: list[Place] = []
    for thing in things:
        half = bounds(thing)[1]
        crowds = bool(places) and random.random() < crowding
        stacks = crowds and random.random() < 0.4
        for attempt in range(TRIES):
            if crowds:
                place = _by(places[random.integers(len(places))], half, stacks, random)
            else:
                angle, reach = random.uniform(0, 2 * np.pi), stage * np.sqrt(random.random())
                place = Place(reach * np.array([np.cos(angle), np.sin(angle), 0]), half, random.uniform(0, 2 * np.pi))
            below = [other for other in places if place.overlaps(other)]
            rest = max((other.centre[2] + other.half[2] for other in below), default=0.0)
            if rest <= stacks * MAX_REST and np.hypot(*place.centre[:2]) <= 1.1 * stage:
                break
            if attempt == TRIES // 2:
                crowds = stacks = False
        places.append(Place(np.r_[place.centre[:2], rest + half[2] + GAP], half, place.yaw))
    return places


def _by(host: Place, half: Vectors, on_top: bool, random: Generator) -> Place:
    offset, yaw = random.uniform(-0.4, 0.4, 2) * host.half[:2], host.yaw + random.normal(0, 0.6)
    if not on_top:
        axis, skew = random.integers(2), random.choice([0, random.uniform(-0.8, 0.8)])
        reach = half[axis] * np.cos(skew) + half[1 - axis] * abs(np.sin(skew))
        offset, yaw = 2 * offset, host.yaw + skew
        offset[axis] = random.choice([-1, 1]) * (host.half[axis] + reach + GAP)
    cos, sin = np.cos(host.yaw), np.sin(host.yaw)
    return Place(np.r_[host.centre[:2] + offset @ [(cos, sin), (-sin, cos)], 0], half, yaw)
