import numpy as np
import pytest
from solids import Solid, draw

import psgnet
from psgnet.data.camera import Camera
from psgnet.teachers.geometry import teach_from_geometry
from psgnet.teachers.lesson import BACKDROP, UNSURE

RED, BLUE = np.array([1.0, 0.1, 0.1]), np.array([0.1, 0.1, 1.0])


def teach(frame, depth=None):
    return teach_from_geometry(frame.rgb, frame.depth if depth is None else depth.astype(np.float32), Camera())[0]


@pytest.mark.parametrize("scale", [0.001, 1, 1000])
def test_clean_scenes_at_any_scale(scene, scale):
    frames, truth = zip(*(scene(seed, (128, 128)) for seed in range(6)), strict=True)
    found = [teach(frame, frame.depth * scale).objects.clip(0) for frame in frames]
    assert psgnet.score(np.stack(truth), np.stack(found))["miou"] > 0.95


@pytest.mark.parametrize("noise", [0.001, 0.003, 0.006])
def test_a_sensor_with_noise_steps_and_holes(scene, noise):
    random, scores = np.random.default_rng(0), []
    for seed in range(4):
        frame, truth = scene(seed, (240, 320))
        steps = 1 / (3 * noise / 2)  # of inverse depth, as in a stereo camera
        depth = steps / np.rint(steps / frame.depth * random.normal(1, noise, truth.shape))
        holes = random.random(truth.shape) < 0.03
        objects = teach(frame, depth * ~holes).objects
        assert (objects[holes] == UNSURE).all()
        scores.append(psgnet.score(np.where(holes, -1, truth), objects.clip(0))["miou"])
    assert np.mean(scores) > 0.85


def test_a_crease_parts_a_ball_from_the_box_under_it():
    solids = [Solid(np.array([0, 0.35, 0]), 0.35, RED, 0.5), Solid(np.array([0, 0.85, 0]), 0.25, BLUE)]
    frame, truth = draw(solids, Camera(), (128, 128), np.random.default_rng(0))
    assert psgnet.score(truth, teach(frame).objects.clip(0))["miou"] > 0.95


def test_two_lumps_of_one_colour_are_two_surfaces_of_one_object():
    solids = [Solid(np.array([x, 0.25, 0]), 0.25, RED) for x in (-0.18, 0.18)]
    frame, _ = draw(solids, Camera(), (128, 128), np.random.default_rng(0))
    lesson = teach(frame)
    assert [len(np.unique(ids[ids > 0])) for ids in (lesson.surfaces, lesson.objects)] == [2, 1]


def test_floor_and_wall_are_two_backdrops():
    frame, _ = draw([], Camera(), (96, 96), np.random.default_rng(0))
    objects = teach(frame).objects
    assert sorted(np.unique(objects)) == [BACKDROP - 1, BACKDROP]
    assert objects[0, 48] != objects[-1, 48]


@pytest.mark.parametrize("depth", [np.zeros((20, 20)), np.ones((1, 1)), np.ones((2, 300)), np.ones((20, 20))])
def test_degenerate_depth_gives_a_lesson_of_its_size(depth):
    lesson, _ = teach_from_geometry(np.zeros((*depth.shape, 3), np.uint8), depth.astype(np.float32), Camera())
    assert lesson.objects.shape == depth.shape
    assert (lesson.objects[depth == 0] == UNSURE).all()
