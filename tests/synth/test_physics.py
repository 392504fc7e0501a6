from itertools import islice

import numpy as np
import pytest

from psgnet.synth import physics, shapes
from psgnet.synth.layout import Place, arrange
from psgnet.synth.mesh import turn
from psgnet.synth.rooms import Room

CUBE, HALF = [shapes.box().scaled(0.4)], np.full(3, 0.2)
ROOM = Room([], walls=np.array([1.5, 1.0, 2.0, 1.2]))


def run(centres, frames, room=ROOM):
    places = [Place(np.array(centre, float), HALF, 0.0) for centre in centres]
    motion = physics.simulate([CUBE] * len(places), places, room, np.random.default_rng(0))
    return np.array([positions for positions, _ in islice(motion, frames)])


def test_dropped_cubes_come_to_rest_in_a_stack():
    np.testing.assert_allclose(run([(0, 0, 0.25), (0.05, 0, 0.7)], 1)[0], [(0, 0, 0.2), (0.05, 0, 0.6)], atol=0.012)


def test_a_table_holds_what_is_on_it_and_the_rest_falls():
    room = Room([], ROOM.walls, drop=0.8, table=np.array([0.4, 0.4]))
    np.testing.assert_allclose(run([(0, 0, 0.21), (-1, 0, 0.21)], 1, room)[0, :, 2], [0.2, -0.6], atol=0.02)


def test_a_pushed_cube_moves_the_one_in_its_way_and_no_other(monkeypatch):
    monkeypatch.setattr(physics, "_aim", lambda *_: {0: np.array([1.0, 0])})
    path = run([(-0.55, 0, 0.2), (0, 0, 0.2), (0, -0.7, 0.2)], 8)
    moved = np.linalg.norm(path - path[0], axis=-1)
    assert moved[2, 0] == pytest.approx(2 / physics.FRAME_RATE, abs=0.02)
    assert moved[2, 1] < 0.002 < 0.03 < moved[-1, 1]
    assert moved[-1, 2] < 0.002


@pytest.mark.parametrize(("way", "wall"), [((1, 0), 1.5), ((0, 1), 1.0), ((-1, 0), 2.0), ((0, -1), 1.2)])
def test_each_wall_stops_things(monkeypatch, way, wall):
    monkeypatch.setattr(physics, "_aim", lambda *_: {0: np.array(way, float)})
    assert run([(0, 0, 0.2)], 100)[-1, 0, :2] @ way == pytest.approx(wall - 0.2, abs=0.03)


@pytest.mark.parametrize("seed", range(10))
def test_no_two_things_start_inside_each_other(seed):
    random = np.random.default_rng(seed)
    boxes = [[shapes.box().scaled(random.uniform(0.1, 0.7, 3))] for _ in range(7)]
    places = arrange(boxes, 0.9, 0.8, np.array([0, -3, 2]), random)

    points = np.concatenate(
        [random.uniform(-1, 1, (500, 3)) * at.half @ turn("z", -at.yaw) + at.centre for at in places]
    )
    holders = sum((np.abs((points - at.centre) @ turn("z", at.yaw)) <= at.half).all(1) for at in places)
    assert (holders == 1).all()
