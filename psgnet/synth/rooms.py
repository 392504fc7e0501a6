"""The backdrop. Things stand at z = 0, about the origin, on a floor or a table."""

from dataclasses import dataclass

import numpy as np

from psgnet.synth import patterns, shapes
from psgnet.synth.mesh import Mesh, Texture, Vectors, turn
from psgnet.synth.paints import Paints, pick

HEIGHT = 12.0  # metres, of the walls and so of the ceiling
CLEARANCE = 0.5  # metres between the camera and any wall
TABLE_THICKNESS = 0.06


@dataclass(frozen=True)
class Room:
    meshes: list[Mesh]
    walls: Vectors  # [4], metres from the origin toward +x, +y, -x and -y
    drop: float = 0.0  # metres from the table's top to the floor
    table: Vectors | None = None  # [2], half of its length and width


def plain_room(paints: Paints, eyes: Vectors, stage: float) -> Room:
    """`eyes` [T, 3] are the camera's places, and `stage` is the radius that things are put within."""
    walls = _walls(paints, eyes, stage)
    floor, wall = (patterns.plain(60 + 0.6 * patterns.colour(paints.random, 0)) for _ in range(2))
    return Room(_shell(walls, 0, (floor, 1), [(wall, 1)] * 4), walls)


def furnished_room(paints: Paints, eyes: Vectors, stage: float, setting: str) -> Room:
    """The `setting` is `floor`, `table`, or `yard`: rough ground, with scenery painted all round."""
    random, walls = paints.random, _walls(paints, eyes, stage)

    def covering(scenery: float) -> tuple[Texture, float]:
        if random.random() < scenery:
            return patterns.mural(random), random.uniform(2.5, 7)
        return paints.material(), np.exp(random.uniform(-0.2, 1.6))

    outdoors = setting == "yard"
    floor, wall = covering(0.5 if outdoors else 0.04), covering(0.9 if outdoors else 0.15)
    sides = [wall] * 4 if random.random() < 0.6 else [wall, covering(0.9 if outdoors else 0.15)] * 2
    drop = random.uniform(0.7, 1.6) if setting == "table" else 0.0
    meshes, table = _shell(walls, drop, floor, sides), None
    if drop:
        table = np.minimum(stage + random.uniform(0.5, 2.2, 2), np.minimum(walls[:2], walls[2:]))
        pale = patterns.grain(random, 130 + 0.45 * patterns.colour(random, 0), 0.08)
        meshes += _table(table, drop, pick(random, (paints.material(), pale), (2, 1)))
    for layer in range(pick(random, (0, 1, 2), (8, 2, 0) if drop else (5, 4, 1))):
        sides_of_rug = random.uniform(0.6, 1.4, 2) * stage * (1 if drop else pick(random, (1, 2.2)))
        place = np.r_[random.normal(0, 0.2 if drop else 0.5, 2) * stage, 0.001 * (layer + 1)]
        rug = shapes.sheet().scaled((*sides_of_rug, 1)).moved(place, turn("z", random.uniform(0, np.pi)))
        meshes.append(rug.painted(paints.rug()))
    return Room(meshes, walls, drop, table)


def _walls(paints: Paints, eyes: Vectors, stage: float) -> Vectors:
    reach = np.r_[eyes[:, :2].max(0), -eyes[:, :2].min(0)] + CLEARANCE
    return np.maximum(stage + 0.4 + paints.random.exponential(1.2, 4).clip(0, 6), reach)


def _shell(walls: Vectors, drop: float, floor: tuple[Texture, float], sides: list[tuple[Texture, float]]) -> list[Mesh]:
    """Each covering is a texture and the metres that it spans."""
    span = 2 * walls.max() + 1

    def panel(covering: tuple[Texture, float], height: float) -> Mesh:
        return shapes.sheet().scaled((span, height, 1)).painted(covering[0], np.array([span, height]) / covering[1])

    meshes = [panel(floor, span).moved((0, 0, -drop)), panel(sides[0], span).moved((0, 0, HEIGHT - drop))]
    for quarter, (distance, covering) in enumerate(zip(walls, sides, strict=True)):
        facing = turn("z", (quarter - 1) * np.pi / 2)
        meshes.append(
            panel(covering, HEIGHT).moved((0, distance, HEIGHT / 2 - drop), turn("x", np.pi / 2)).moved(0, facing)
        )
    return meshes


def _table(half: Vectors, height: float, texture: Texture) -> list[Mesh]:
    top = shapes.box().scaled((*2 * half, TABLE_THICKNESS)).moved((0, 0, -TABLE_THICKNESS / 2))
    leg = shapes.box().scaled((0.1, 0.1, height - TABLE_THICKNESS))
    corners = [(*(half - 0.15) * (x, y), -(height + TABLE_THICKNESS) / 2) for x in (-1, 1) for y in (-1, 1)]
    return [top.painted(texture, (3, 2)), *(leg.moved(corner).painted(texture) for corner in corners)]
